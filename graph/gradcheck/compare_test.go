package gradcheck_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/optim"
)

// regression compiles a Gaussian regression of two outputs, with a penalty on a
// share, and returns its gradient by hand at the current parameters.
func regression(t *testing.T) (*graph.Objective, func() gradcheck.Gradient) {
	const rows = 40
	xs, ys := mat.NewDense(rows, 3, nil), mat.NewDense(rows, 2, nil)
	xs.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(i*(j+1) + 1)) }, xs)
	ys.Apply(func(i, j int, _ float64) float64 { return math.Cos(float64(i*i + j)) }, ys)
	w := graph.NewParam("w", mat.NewDense(3, 2, []float64{1, -2, 0.5, 0.3, -1, 2}))
	sd := graph.NewScalar("sd", 0.7, graph.Positive)
	share := graph.NewScalar("share", 0.2, graph.Interval(0, 1))

	g := graph.New()
	z := g.Data("y", ys).Sub(g.Data("x", xs).MatMul(g.Param(w))).Div(g.Param(sd))
	objective, err := graph.Compile(z.Square().Scale(0.5).Add(g.Param(sd).Log()).Sum().Add(g.Param(share).AddConst(-0.6).Square()))
	if err != nil {
		t.Fatal(err)
	}
	return objective, func() gradcheck.Gradient {
		var residual, dw mat.Dense
		s := sd.Value().Float()
		residual.Mul(xs, w.Value())
		residual.Sub(&residual, ys)
		dw.Mul(xs.T(), &residual)
		dw.Scale(1/(s*s), &dw)
		return gradcheck.Gradient{
			"w":     dw.RawMatrix().Data,
			"sd":    {2*rows/s - math.Pow(mat.Norm(&residual, 2), 2)/(s*s*s)},
			"share": {2 * (share.Value().Float() - 0.6)},
		}
	}
}

func TestRightGradientPassesEvenAtTheMinimum(t *testing.T) {
	objective, byHand := regression(t)
	for range 2 {
		if report, err := gradcheck.Compare(objective, byHand(), nil); err != nil || report.Checked != 8 {
			t.Errorf("%v, %v", report, err)
		}
		if _, err := gradcheck.Check(objective, nil); err != nil {
			t.Error(err)
		}
		if _, err := optim.Minimize(t.Context(), objective, nil, &optim.Settings{GradientTolerance: 1e-13, CostTolerance: -1, Iterations: 200}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCompareFindsTheWrongElement(t *testing.T) {
	objective, byHand := regression(t)
	for _, factor := range []float64{-1, 1.001, 1 + 1e-8} {
		want := byHand()
		want["w"][3] *= factor
		report, err := gradcheck.Compare(objective, want, nil)
		if !errors.Is(err, gradcheck.ErrMismatch) || report.Failed != 1 ||
			report.Rows[0].Parameter != "w" || !slices.Equal(report.Rows[0].Index, []int{1, 1}) {
			t.Errorf("a factor of %v gave %v", factor, report)
		}
	}
}

func TestUnconstrainedGradient(t *testing.T) {
	objective, byHand := regression(t)
	want := gradcheck.Gradient{"sd": {0.7 * byHand()["sd"][0]}}
	if report, err := gradcheck.Compare(objective, want, &gradcheck.Settings{Unconstrained: true}); err != nil || report.Checked != 1 {
		t.Errorf("%v, %v", report, err)
	}
	if _, err := gradcheck.Compare(objective, want, nil); !errors.Is(err, gradcheck.ErrMismatch) {
		t.Errorf("the derivative by log sd passed for that by sd: %v", err)
	}
}

func TestDirectionsStayWithinAParameter(t *testing.T) {
	objective, _ := regression(t)
	report, err := gradcheck.Check(objective, &gradcheck.Settings{Elements: 1, Directions: 3})
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range report.Rows {
		if (row.Direction > 0) != (row.Parameter == "w") || report.Checked != 5 {
			t.Fatal(report)
		}
	}
}

func TestCompareErrors(t *testing.T) {
	objective, _ := regression(t)
	for want, gradient := range map[string]gradcheck.Gradient{
		"is empty": nil,
		`"W" is none of the free parameters ["sd" "share" "w"]`: {"W": {1}},
		`2 derivatives are given for the 6 elements of "w"`:     {"w": {1, 2}},
		`"sd" is NaN`: {"sd": {math.NaN()}},
	} {
		if _, err := gradcheck.Compare(objective, gradient, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
