package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf"
)

func TestAChainsCurvesLeaveOutItsGivenLabels(t *testing.T) {
	table, err := dataset.Read(strings.NewReader("x,y\n1,5\n2,\n3,7\n"), "chain.csv", nil)
	if err != nil {
		t.Fatal(err)
	}
	mean := []float64{5, 6, 7}
	p := &ccnf.TablePrediction{
		Estimates: []dataset.Estimate{{Name: "y", Mean: mean, SD: []float64{0, 1, 0}, Lo: mean, Hi: mean}},
		Truth:     [][]float64{nil}, Sequences: []dataset.Sequence{{Rows: []int{0, 1, 2}, Steps: []int{0, 1, 2}}},
	}
	view := ccnfView{table: table, level: 0.9}
	channels := view.channels(p)
	channels[0].Paths = [][]float64{{5, 6.5, 7}}
	if _, err := view.figure(p, channels); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(channels[0].Observed, channels[0].Mean, channels[0].Paths); got != "[5 NaN 7] [NaN 6 NaN] [[NaN 6.5 NaN]]" {
		t.Errorf("the labels, the mean and the draw are %s", got)
	}
}
