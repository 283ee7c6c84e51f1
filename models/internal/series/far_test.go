package series

import (
	"math"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/internal/dense"
)

func TestFarTellsCodesAndSlipsFromEventsAndTails(t *testing.T) {
	for name, c := range map[string]struct {
		swing float64
		from  []float64 // the values from row 10 on
		want  []int
	}{
		"a slip":             {1, []float64{300}, []int{10}},
		"a code, in a run":   {1, []float64{-9999, -9999, math.NaN(), 0, 1e6}, []int{10, 11, 14}},
		"a stoppage":         {1, []float64{-100, -100}, nil},
		"an episode":         {1, []float64{300, 310, 305}, nil},
		"a heavy tail":       {1, []float64{8, 0, 40, 0, 200}, nil},
		"a rare pulse":       {0, []float64{7}, nil},
		"a code in a series": {0, []float64{1, 0, -9999}, []int{12}},
	} {
		x := dense.New(200, 1)
		for i := range x.Data {
			x.Data[i] = c.swing * math.Sin(float64(i))
		}
		copy(x.Data[10:], c.from)
		var got []int
		for _, cell := range (Series{X: x, Lengths: []int{200}}).Far(5, 200) {
			got = append(got, cell.Row)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got the rows %v, want %v", name, got, c.want)
		}
	}
}
