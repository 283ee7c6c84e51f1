package ssm

import (
	"context"
	"math"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Parts is the number of parts in which a Linear's states are shown: its level, its autoregression, and its seasons together.
const Parts = 3

func partOf(block int) int { return min(block, Parts-1) }

// parts writes the parts' means, and their covariances with the states, Parts × states.
func (f *linearFilter) parts(means []float64, shared dense.Matrix) {
	clear(means[:Parts])
	for p := range Parts {
		clear(shared.Row(p))
	}
	for i := range f.Blocks {
		means[partOf(i)] += f.mean[2*i]
		kernel.Add(shared.Row(partOf(i)), shared.Row(partOf(i)), f.cov.Row(2*i))
	}
}

// inPart adds up a part's elements of a vector over the states.
func inPart(v []float64, part int) float64 {
	if part == Parts-1 {
		return loaded(v[2*part:])
	}
	return v[2*part]
}

// smooth describes column k given the whole sequence; its parts too, if out has room for states.
// It is de Jong's smoother (Durbin and Koopman 2012, section 4.4), which keeps only vectors and inverts nothing.
// Wild values have been taken out, so any value beyond the gate is a shift of the level.
func (l *Linear) smooth(ctx context.Context, out Smoothed, x, u dense.Matrix, k int, gate float64) error {
	f, n, withParts := l.newFilter(), l.width(), out.States.Cols > 0
	misses, variances, factors := make([]float64, x.Rows), make([]float64, x.Rows), make([]float64, x.Rows)
	shared, partsShared := dense.New(x.Rows, n), dense.Matrix{}
	if withParts {
		partsShared = dense.New(Parts*x.Rows, n)
	}
	for t := 0; t < x.Rows && ctx.Err() == nil; t++ {
		if t > 0 {
			f.advance(u.Row(t - 1))
		} else {
			f.begin(u.Row(t))
		}
		out.Signal.Row(t)[k] = f.expected(u.Row(t))
		if misses[t] = x.At(t, k) - out.Signal.At(t, k); f.beyond(misses[t], gate) {
			f.shift(misses[t])
		}
		if copy(shared.Row(t), f.shared); withParts {
			f.parts(out.States.Row(t)[Parts*k:], partsShared.Span(Parts*t, Parts*(t+1)))
		}
		if variances[t] = f.variance; !math.IsNaN(misses[t]) {
			f.absorb(misses[t], gate)
		}
		factors[t] = f.factor()
	}

	later := evidence{back: l.transposed(), slope: make([]float64, n), curvature: dense.New(n, n), product: make([]float64, n)}
	for t := x.Rows - 1; t >= 0 && ctx.Err() == nil; t-- {
		// Half a memory later, the factor has seen the steps on both sides.
		factor, variance, noise := factors[min(t+int(l.Memory/2), x.Rows-1)], variances[t], square(l.NoiseSD)
		pull, explained := later.on(shared.Row(t))
		if out.NoiseVar.Row(t)[k] = factor * noise; math.IsNaN(misses[t]) {
			out.Signal.Row(t)[k] += pull
			out.SignalVar.Row(t)[k] = factor * max(variance-noise-explained, 0)
		} else {
			weighted, precision := (misses[t]-pull)/variance, (1+explained/variance)/variance
			out.Signal.Row(t)[k] = x.At(t, k) - noise*weighted
			out.SignalVar.Row(t)[k] = factor * max(noise*(1-noise*precision), 0)
			later.add(weighted, precision, variance)
		}
		for p := 0; withParts && p < Parts; p++ {
			part := partsShared.Row(Parts*t + p)
			pull, explained := later.on(part)
			out.States.Row(t)[Parts*k+p] += pull
			out.StateVar.Row(t)[Parts*k+p] = factor * max(inPart(part, p)-explained, 0)
		}
		later.back.move(later.slope)
		later.back.moveCovariance(later.curvature)
	}
	return ctx.Err()
}

// evidence is de Jong's r and N: the slope and the curvature of the later steps' log density, by the present states.
type evidence struct {
	back      *Linear
	slope     []float64
	curvature dense.Matrix
	product   []float64 // of the last call of on
}

// on returns how far the evidence moves a quantity, and the variance that it explains, from its covariance with the states.
func (e *evidence) on(shared []float64) (pull, explained float64) {
	e.curvature.Apply(e.product, shared)
	return dense.Dot(shared, e.slope), dense.Dot(shared, e.product)
}

// add takes in the present step, after a call of on for its output.
func (e *evidence) add(weighted, precision, variance float64) {
	for i := 0; i < len(e.slope); i += 2 {
		e.slope[i] += weighted
		dense.AddScaled(e.curvature.Row(i), -1/variance, e.product)
		for j, v := range e.product {
			e.curvature.Row(j)[i] -= v / variance
		}
		for j := 0; j < len(e.slope); j += 2 {
			e.curvature.Row(i)[j] += precision
		}
	}
}
