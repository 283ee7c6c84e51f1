package layers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

func newMomentMLP(t *testing.T, config layers.MomentMLPConfig) *layers.MomentMLP {
	t.Helper()
	net, err := layers.NewMomentMLP("net", config)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func TestMomentRulesAgainstQuadrature(t *testing.T) {
	for _, c := range []struct {
		rule                layers.MomentRule
		variance, tolerance float64
	}{
		{layers.Taylor, 0.01, 2e-4}, {layers.GaussHermite, 0.01, 1e-5}, {layers.GaussHermite, 0.3, 2e-2},
		// Only Probit holds where the input spans the whole of tanh.
		{layers.Probit, 1e-4, 1e-5}, {layers.Probit, 0.01, 1e-3}, {layers.Probit, 0.3, 2e-2}, {layers.Probit, 4, 3e-2}, {layers.Probit, 100, 3e-2},
		{layers.Cubic, 0.01, 1e-10}, {layers.Cubic, 2, 1e-10},
	} {
		net := newMomentMLP(t, layers.MomentMLPConfig{In: 1, Hidden: 1, Out: 1, Rule: c.rule})
		for z, value := range map[*layers.Gaussian]float64{net.HiddenWeights: 1, net.HiddenBias: 0, net.Weights: 1, net.Bias: 0} {
			if err := z.Set([]float64{value}, -60); err != nil {
				t.Fatal(err)
			}
		}
		g := graph.New()
		y := distuv.Normal{Mu: 0.7, Sigma: math.Sqrt(c.variance)}
		out := net.Propagate(layers.Moments{
			Mean: g.Data("mean", graph.NewArray([]float64{y.Mu}, 1, 1)),
			Var:  g.Data("variance", graph.NewArray([]float64{c.variance}, 1, 1)),
		}, nil).Moments()
		unit := math.Tanh
		if c.rule == layers.Cubic {
			unit = func(v float64) float64 { return v * v * v }
		}
		moment := func(power float64) float64 {
			return quad.Fixed(func(v float64) float64 { return math.Pow(unit(v), power) * y.Prob(v) }, y.Mu-9*y.Sigma, y.Mu+9*y.Sigma, 1000, nil, 0)
		}
		got := append(nodeValues(t, out.Mean), nodeValues(t, out.Var)...)
		checkValues(t, fmt.Sprint(c), got, []float64{moment(1), moment(2) - moment(1)*moment(1)}, c.tolerance)
	}
}

func TestJacobianIsTheSlopeOfTheMean(t *testing.T) {
	for _, hidden := range []int{0, 4} {
		random := rand.New(rand.NewPCG(1, 1))
		net := newMomentMLP(t, layers.MomentMLPConfig{In: 3, Hidden: hidden, Out: 2, Linear: true})
		for _, z := range []*layers.Gaussian{net.HiddenWeights, net.HiddenBias, net.Weights, net.Linear} {
			if z != nil {
				if err := z.Set(normalArray(random, 0, 1, z.Mean.Len()).Data(), -22); err != nil {
					t.Fatal(err)
				}
			}
		}
		const h = 1e-5
		g := graph.New()
		x := g.Data("x", graph.NewArray([]float64{0.3, -0.2, 0.3 + h, -0.2, 0.3 - h, -0.2, 0.3, -0.2 + h, 0.3, -0.2 - h}, 5, 2))
		out := net.Propagate(layers.Moments{Mean: x}, g.Data("known", graph.NewArray([]float64{1, 1, 1, 1, 1}, 5, 1)))
		f := nodeValues(t, out.Mean)
		want := []float64{(f[2] - f[4]) / (2 * h), (f[6] - f[8]) / (2 * h), (f[3] - f[5]) / (2 * h), (f[7] - f[9]) / (2 * h)}
		checkValues(t, fmt.Sprintf("Jacobian with %d hidden units", hidden), nodeValues(t, out.Jacobian())[:4], want, 1e-7)
	}
}

// Each short cut that a mask of whole rows allows must give the cost of the plain formula.
func TestPropagationCostHasOneValue(t *testing.T) {
	const rows = 7
	for _, c := range []struct {
		in, hidden, out  int
		linear, diagonal bool
	}{
		{2, 4, 3, false, false}, {2, 4, 3, true, false}, {2, 0, 3, true, false},
		{5, 14, 30, false, false}, {5, 6, 30, true, false}, // by pairs
		{3, 4, 3, false, true}, {3, 4, 3, true, true}, {3, 0, 3, true, true}, {1, 2, 1, true, true},
	} {
		random := rand.New(rand.NewPCG(3, 3))
		net := newMomentMLP(t, layers.MomentMLPConfig{In: c.in + 1, Hidden: c.hidden, Out: c.out, Linear: c.linear})
		noise := layers.NewGaussian("noise", graph.NewArray(nil, c.out), 0)
		scatterParams(t, random, append(net.Params(), noise.Params()...))
		g := graph.New()
		data := func(name string, columns int) *graph.Node {
			return g.Data(name, normalArray(random, 0, 1, rows, columns))
		}
		out := net.Propagate(layers.Moments{Mean: data("mean", c.in), Var: data("sd", c.in).Square()}, data("known", 1))
		if c.diagonal {
			out = out.AddDiagonal(data("diagonal", c.in))
		}
		target, logSD := layers.Moments{Mean: data("target", c.out), Var: data("target sd", c.out).Square()}, noise.Moments(g)
		for name, columns := range map[string]int{"rows": 1, "cells": c.out} {
			mask := data(name, columns).Greater(g.Scalar(-0.5))
			want := layers.GaussianCost(target.SquaredError(out.Moments()), logSD).Mul(mask).Sum()
			checkValues(t, fmt.Sprintf("%+v, masking %s", c, name), nodeValues(t, out.Cost(target, logSD, mask)), nodeValues(t, want), 1e-12)
		}
	}
}

func TestMomentMLPRefusesMistakes(t *testing.T) {
	for want, config := range map[string]layers.MomentMLPConfig{
		"0 inputs":         {Hidden: 1, Out: 1},
		"or a linear term": {In: 1, Out: 1},
		"MomentRule(7)":    {In: 1, Hidden: 1, Out: 1, Rule: 7},
	} {
		if _, err := layers.NewMomentMLP("net", config); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
	net := newMomentMLP(t, layers.MomentMLPConfig{In: 2, Hidden: 3, Out: 4})
	for want, build := range map[string]func(x layers.Moments) *graph.Node{
		"4 columns":      func(x layers.Moments) *graph.Node { return net.Propagate(x, x.Mean).Cost(x, x, x.Mean) },
		"rows × columns": func(x layers.Moments) *graph.Node { return net.Propagate(x, x.Mean.Sum(1)).Jacobian() },
		"square":         func(x layers.Moments) *graph.Node { return net.Propagate(x, nil).AddDiagonal(x.Mean).WeightVariance() },
		"mask":           func(x layers.Moments) *graph.Node { return net.Propagate(x, nil).Cost(x, x, x.Mean) },
		"logSD":          func(x layers.Moments) *graph.Node { return net.Propagate(x, nil).Cost(x, x, x.Mean.Slice(1, 0, 1)) },
		"needs a bias":   func(x layers.Moments) *graph.Node { return new(layers.MomentMLP).Propagate(x, nil).Moments().Mean },
	} {
		x := layers.Moments{Mean: graph.New().Data("x", graph.NewArray(nil, 5, 2))}
		if _, err := graph.Compile(build(x).Sum()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}
