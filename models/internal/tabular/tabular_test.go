package tabular

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestSpreadAtAnyScale(t *testing.T) {
	for _, unit := range []float64{1, 1e-160, 1e200} {
		centre, sd := Spread([]float64{unit, 3 * unit})
		expect.Near(t, "mean and sd", []float64{centre / unit, sd / unit}, []float64{2, 1}, 1e-15)
	}
	if centre, sd := Spread([]float64{0.1, 0.1, math.Nextafter(0.1, 1)}); centre != 0.1 || sd != 0 {
		t.Errorf("a constant has the mean %v and the sd %v", centre, sd)
	}
}

func TestLogMatchesTheLogNormal(t *testing.T) {
	l := expect.Must(NewLog([]float64{0, 2, math.NaN(), 40}))(t)
	want := distuv.LogNormal{Mu: 3, Sigma: 0.7}
	mean, sd := l.Moments(want.Mu, want.Sigma)
	density := distuv.Normal{Mu: want.Mu, Sigma: want.Sigma}.LogProb(l.Apply(9)) + l.LogSlope(9)
	expect.Near(t, "mean, sd and density", []float64{mean, sd, density}, []float64{want.Mean() - 1, want.StdDev(), want.LogProb(10)}, 1e-12)
	expect.Near(t, "restored values", []float64{l.Restore(l.Apply(7)), l.Restore(l.Apply(0)), l.Restore(-9)}, []float64{7, 0, 0}, 1e-12)

	dry := expect.Must(NewLog([]float64{0, 0, 0, 0, 1e-6, 4, 9}))(t)
	expect.Near(t, "the offset where most values are zero", []float64{dry.Offset}, []float64{2}, 0)

	_, err := NewLog([]float64{1, -2})
	expect.Error(t, err, "negative value -2")
}
