package gradcheck_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/optim"
)

// A problem is the cost offset + Σ weightᵢ·f(uᵢ) + 0.1·weightᵢ·uᵢ·uᵢ₊₁ − shift,
// where uᵢ = xᵢ/scaleᵢ.
type problem struct {
	f             func(u float64) (value, slope float64)
	dim           int
	scale, weight func(i int) float64
	offset, shift float64
	// spoil multiplies one element of the gradient, unless it is zero.
	spoil       float64
	spoiled     int
	evaluations int
}

func wave(u float64) (float64, float64) { return math.Sin(u) + u*u*u/10, math.Cos(u) + 0.3*u*u }

func constant(v float64) func(int) float64 { return func(int) float64 { return v } }

// decades cycles through the powers of ten from −span to span.
func decades(span int) func(int) float64 {
	return func(i int) float64 { return math.Pow10(i*7%(2*span+1) - span) }
}

func (p *problem) objective(seed uint64) optim.Objective {
	rng := rand.New(rand.NewPCG(seed, 1))
	x, scale, weight := make([]float64, p.dim), make([]float64, p.dim), make([]float64, p.dim)
	for i := range x {
		scale[i], weight[i] = p.scale(i), p.weight(i)
		x[i] = (0.2 + rng.Float64()) * scale[i]
	}
	return optim.Func(x, func(x, grad []float64) float64 {
		p.evaluations++
		var cost float64
		for i := range x {
			j := (i + 1) % len(x)
			u, v := x[i]/scale[i], x[j]/scale[j]
			value, slope := p.f(u)
			cost += weight[i] * (value + 0.1*u*v)
			grad[i] += weight[i] * (slope + 0.1*v) / scale[i]
			grad[j] += weight[i] * 0.1 * u / scale[j]
		}
		if p.spoil != 0 {
			grad[p.spoiled] *= p.spoil
		}
		return (cost + p.offset) - p.shift
	})
}

// problems are hard for finite differences, but leave an error of 0.1% visible.
func problems(dim int) map[string]*problem {
	one := constant(1)
	return map[string]*problem{
		"plain":           {f: wave, dim: dim, scale: one, weight: one},
		"mixed units":     {f: wave, dim: dim, scale: decades(8), weight: one},
		"mixed weights":   {f: wave, dim: dim, scale: one, weight: decades(2)},
		"tiny cost":       {f: wave, dim: dim, scale: one, weight: constant(1e-30)},
		"huge cost":       {f: wave, dim: dim, scale: one, weight: constant(1e30)},
		"huge offset":     {f: wave, dim: dim, scale: one, weight: one, offset: 1e8},
		"hidden rounding": {f: wave, dim: dim, scale: one, weight: one, offset: 1e7, shift: 1e7},
		"near an edge": {dim: dim, scale: constant(1e-6), weight: one,
			f: func(u float64) (float64, float64) { return math.Log(u), 1 / u }},
		"steep": {dim: dim, scale: one, weight: one,
			f: func(u float64) (float64, float64) { return math.Exp(5 * u), 5 * math.Exp(5*u) }},
		"fine ripples": {dim: dim, scale: one, weight: one,
			f: func(u float64) (float64, float64) { return 2*u + math.Sin(1e4*u)/1e4, 2 + math.Cos(1e4*u) }},
		"kinks": {dim: dim, scale: one, weight: one,
			f: func(u float64) (float64, float64) { return math.Abs(u - 0.7), math.Copysign(1, u-0.7) }},
	}
}

func TestNoFalseAlarm(t *testing.T) {
	for _, dim := range []int{17, 400} {
		cases, one := problems(dim), constant(1)
		cases["drowned terms"] = &problem{f: wave, dim: dim, scale: decades(5), weight: decades(12)}
		cases["drowned cost"] = &problem{f: wave, dim: dim, scale: one, weight: one, offset: 1e15}
		cases["all rounding"] = &problem{f: wave, dim: dim, scale: one, weight: one, offset: 1e12, shift: 1e12}
		for name, p := range cases {
			for seed := range uint64(seeds) {
				if _, err := gradcheck.Check(p.objective(seed), &gradcheck.Settings{Seed: seed}); err != nil {
					t.Errorf("%s, seed %d: %v", name, seed, err)
					break
				}
			}
		}
	}
}

const seeds = 16

func TestFindsTheWrongElement(t *testing.T) {
	for _, dim := range []int{17, 400} {
		for name, p := range problems(dim) {
			for seed := range uint64(seeds / 4) {
				p.spoil, p.spoiled = []float64{1.001, -1}[seed%2], int(seed*131+5)%dim
				report, err := gradcheck.Check(p.objective(seed), &gradcheck.Settings{Seed: seed})
				if !errors.Is(err, gradcheck.ErrMismatch) {
					t.Errorf("%s, seed %d: a factor of %v on element %d went unseen: %v", name, seed, p.spoil, p.spoiled, report)
					break
				}
				worst := report.Rows[0]
				if !slices.Equal(worst.Index, []int{p.spoiled}) || math.Abs(worst.Got/worst.Want-p.spoil) > 2e-4 || dim < 200 && report.Failed != 1 {
					t.Errorf("%s, seed %d: a factor of %v on element %d gave %v", name, seed, p.spoil, p.spoiled, report)
					break
				}
			}
		}
	}
}

func TestLargeModelTakesFewEvaluations(t *testing.T) {
	p := problems(20_000)["plain"]
	if _, err := gradcheck.Check(p.objective(1), nil); err != nil || p.evaluations > 50 {
		t.Errorf("%d evaluations, and %v", p.evaluations, err)
	}
	p.spoil, p.spoiled = 1.001, 13_415
	if report, _ := gradcheck.Check(p.objective(1), nil); !slices.Equal(report.Rows[0].Index, []int{13_415}) {
		t.Error(report)
	}
}

func TestZeroSlopes(t *testing.T) {
	for claim, ok := range map[[2]float64]bool{{0, 0}: true, {1e-6, 0}: false, {0, 1e-6}: false} {
		// The cost is at its minimum in x[0], and ignores x[1].
		report, err := gradcheck.Check(optim.Func([]float64{0, 2}, func(x, grad []float64) float64 {
			copy(grad, claim[:])
			return math.Exp(x[0]) - x[0]
		}), nil)
		if report == nil || report.OK() != ok {
			t.Errorf("claiming %v gave %v and %v", claim, report, err)
		}
	}
	forgotten := optim.Func([]float64{1}, func(x, _ []float64) float64 { return 5 + 1e-6*x[0] })
	if _, err := gradcheck.Check(forgotten, nil); !errors.Is(err, gradcheck.ErrMismatch) {
		t.Errorf("a forgotten gradient gave %v", err)
	}
}

func TestValueInTinyUnitsAtZero(t *testing.T) {
	for _, factor := range []float64{1, 1.001} {
		report, _ := gradcheck.Check(optim.Func([]float64{0}, func(x, grad []float64) float64 {
			grad[0] = factor * 1e-12 * math.Exp(1e-12*x[0])
			return math.Exp(1e-12 * x[0])
		}), nil)
		if report.OK() != (factor == 1) || report.Unresolved > 0 {
			t.Errorf("a factor of %v gave %v", factor, report)
		}
	}
}

func TestMovesOffAKink(t *testing.T) {
	for _, slope := range []float64{1, 1.001} {
		report, _ := gradcheck.Check(optim.Func([]float64{0, 0, 0, 0}, func(x, grad []float64) (cost float64) {
			for i, v := range x {
				if cost += 1 + v*v + max(v, 0); v > 0 {
					grad[i] = slope
				}
				grad[i] += 2 * v
			}
			return cost
		}), nil)
		if report.OK() != (slope == 1) || !strings.Contains(report.String(), "off a kink") {
			t.Errorf("a slope of %v gave %v", slope, report)
		}
	}
}

func TestSaysWhatItCouldNotResolve(t *testing.T) {
	report, err := gradcheck.Check(optim.Func([]float64{1, 1}, func(x, grad []float64) float64 {
		grad[0], grad[1] = 2*x[0], 1e-20*math.Cos(x[1])
		return x[0]*x[0] + 1e-20*math.Sin(x[1])
	}), nil)
	if err != nil || report.Unresolved != 1 || !strings.Contains(report.String(), "1 too small") {
		t.Errorf("got %v and %v", report, err)
	}
	if _, err := json.Marshal(report); err != nil {
		t.Error(err)
	}
}

func TestCheckErrors(t *testing.T) {
	root := func(x, grad []float64) float64 {
		grad[0] = 1.5 * math.Sqrt(x[0])
		return math.Pow(x[0], 1.5)
	}
	for want, objective := range map[string]optim.Objective{
		"no free parameters": optim.Func(nil, root),
		"cost is NaN":        optim.Func([]float64{-1}, root),
		"on one side":        optim.Func([]float64{0}, root),
	} {
		if _, err := gradcheck.Check(objective, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	objective := optim.Func([]float64{1}, root)
	if _, err := gradcheck.Check(objective, &gradcheck.Settings{Tolerance: math.NaN()}); err == nil {
		t.Error("a tolerance of NaN was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := gradcheck.CheckContext(ctx, objective, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("cancellation gave %v", err)
	}
}
