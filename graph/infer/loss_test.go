package infer_test

import (
	"math"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/infer"
)

func TestRobustLosses(t *testing.T) {
	const n = 401
	times, noise := draw(n, func(i int) float64 { return float64(i) / 100 }), normals(1, n)
	y := draw(n, func(i int) float64 {
		if i%10 == 0 {
			return 30
		}
		return 10*math.Exp(-0.5*times[i]) + noise[i]/10
	})
	for loss, pull := range map[infer.Loss]func(z float64) float64{
		infer.Huber:  func(z float64) float64 { return max(min(z, 1.345), -1.345) },
		infer.Cauchy: func(z float64) float64 { return z / (1 + z*z/2.385/2.385) },
		infer.Tukey:  func(z float64) float64 { return z * math.Pow(max(1-z*z/4.685/4.685, 0), 2) },
	} {
		m := newModel()
		start, rate := m.scalar("start", 1), m.scalar("rate", 1, graph.Positive)
		residuals := m.column(y...).Sub(m.column(times...).Mul(rate).Neg().Exp().Mul(start))
		r := must(infer.LeastSquares(t.Context(), residuals, &infer.LeastSquaresSettings{Loss: loss}))
		e := r.Estimates[1]
		if math.Abs(e.Value-0.5) > 0.01 || !(e.StdErr > 0.001 && e.StdErr < 0.002) || len(r.Warnings) > 0 {
			t.Errorf("loss %d:\n%v", loss, r)
		}
		at := must(residuals.Eval(nil)).Data()
		scale, balance := slices.Sorted(slices.Values(draw(n, func(i int) float64 { return math.Abs(at[i]) })))[n/2]/0.6744897501960817, 0.0
		for i, v := range at {
			balance += pull(v/scale) * math.Exp(-e.Value*times[i])
		}
		low, high, err := r.Profile(t.Context(), rate)
		if math.Abs(balance) > 1e-5 || err != nil {
			t.Errorf("loss %d: the pulls add up to %v (%v)", loss, balance, err)
		}
		near(t, "the profile's width", high-low, e.Hi-e.Lo, 0.1)
	}
}

func TestLeastSquaresAtEdges(t *testing.T) {
	m := newModel()
	x := m.column(1, 2, 3, 4)
	r := must(infer.LeastSquares(t.Context(), m.column(3, 5, 7, 9).Sub(x.Mul(m.scalar("a", 0))).Sub(m.scalar("b", 0)), nil))
	if match(t, r.Estimates, []float64{2, 1}, nil, 1e-14); !(r.Estimates[0].StdErr < 1e-14) || !r.Converged {
		t.Errorf("an exact fit:\n%v", r)
	}
	r = must(infer.LeastSquares(t.Context(), m.column(4, 3.5, 2, 1).Sub(x.Mul(m.scalar("c", 1, graph.Positive))).Sub(m.scalar("d", 0)), nil))
	expectFaults(t, r, "c ended on a bound", "c")
	near(t, "the intercept", r.Estimates[1].Value, 2.625, 1e-8)

	p := readJSON[[]nistProblem]("../../optim/testdata/nist.json")[0]
	r = must(infer.LeastSquares(t.Context(), p.residuals(p.Starts[0]), &infer.LeastSquaresSettings{Iterations: 2}))
	expectFaults(t, r, "no minimum", "b1 b2")
}
