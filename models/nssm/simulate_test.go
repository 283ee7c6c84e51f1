package nssm

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/internal/expect"
)

func rowsOf(x *mat.Dense, from, to int) *mat.Dense {
	return mat.DenseCopyOf(x.Slice(from, to, 0, x.RawMatrix().Cols))
}

// hide makes the rows from ≤ t < to missing.
func hide(x *mat.Dense, from, to int) {
	for t := from; t < to; t++ {
		for k := range x.RawRowView(t) {
			x.Set(t, k, math.NaN())
		}
	}
}

// vanDerPol is a noisy relaxation oscillator with a period of about 22 steps, seen through three channels:
// two on very different scales, and a bent one. Its noise is about a tenth of each channel's spread.
func vanDerPol(steps int, seed uint64) *mat.Dense {
	random := rand.New(rand.NewPCG(seed, 2))
	x := mat.NewDense(steps, 3, nil)
	p, v := 2.0, 0.0
	for t := -20 - random.IntN(22); t < steps; t++ {
		for range 10 {
			v += 0.03 * ((1-p*p)*v - p)
			p += 0.03 * v
		}
		p, v = p+0.04*random.NormFloat64(), v+0.04*random.NormFloat64()
		if t >= 0 {
			x.SetRow(t, []float64{
				5000 + 1000*(p+0.15*random.NormFloat64()),
				0.001 * (v + 0.15*random.NormFloat64()),
				math.Tanh(p+v) + 0.08*random.NormFloat64(),
			})
		}
	}
	return x
}

// lorenz is Lorenz's chaotic system every 0.05 units of time, with unit noise. Each channel's spread is about 8.5.
func lorenz(steps int, seed uint64) *mat.Dense {
	const substeps, dt = 100, 0.05 / 100
	random := rand.New(rand.NewPCG(seed, 3))
	out := mat.NewDense(steps, 3, nil)
	x, y, z := 1+random.Float64(), 1.0, 1.0
	for t := -400; t < steps; t++ {
		for range substeps {
			x, y, z = x+dt*10*(y-x), y+dt*(x*(28-z)-y), z+dt*(x*y-8*z/3)
		}
		if t >= 0 {
			out.SetRow(t, []float64{x + random.NormFloat64(), y + random.NormFloat64(), z + random.NormFloat64()})
		}
	}
	return out
}

var oscillatorFit = sync.OnceValues(func() (*Model, error) {
	m, _, err := Fit(context.Background(), []Sequence{{Outputs: vanDerPol(250, 1)}, {Outputs: vanDerPol(150, 2)}}, Config{Seed: 1, Iterations: 600, Fits: 2})
	return m, err
})

// oscillator returns a model of vanDerPol, which the tests share.
func oscillator(t *testing.T) *Model {
	t.Helper()
	m, err := oscillatorFit()
	expect.NoError(t, err)
	return m
}

// A tally gathers the errors and the coverage of estimates.
type tally struct{ squares, covered, count float64 }

// add compares the rows from ≤ t < to, with errors in units of scale.
func (c *tally) add(e Estimate, truth *mat.Dense, from, to int, scale ...float64) {
	for t := from; t < to; t++ {
		for k, v := range truth.RawRowView(t) {
			c.squares += math.Pow((v-e.Mean.At(t, k))/scale[k], 2)
			c.count++
			if e.Lo.At(t, k) <= v && v <= e.Hi.At(t, k) {
				c.covered++
			}
		}
	}
}

func (c *tally) rmse() float64     { return math.Sqrt(c.squares / c.count) }
func (c *tally) coverage() float64 { return c.covered / c.count }

var oscillatorSpread = []float64{1450, 0.00145, 0.85}
