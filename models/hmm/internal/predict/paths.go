package predict

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
)

// Paths samples the future, a step at a time. Paths 2i and 2i+1 share their regimes, and have opposite noise.
type Paths struct {
	// Values, outputs × paths, holds every path's outputs at the present step.
	Values dense.Matrix
	// Probabilities are those of the regimes at that step.
	Probabilities []float64

	emitter
	random  *rand.Rand
	regime  []int // of each pair
	lags    dense.Matrix
	fence   float64
	started bool
}

// fenceMargin is how far a path may stray, in standard deviations of the training data, beyond where it began.
// A regime that is seen only briefly may be unstable, and a path that stays in it would explode.
const fenceMargin = 30

// Paths starts so many pairs of paths at the filter's next step.
func (f *Filter) Paths(pairs int, seed uint64) (*Paths, error) {
	n := f.lagged()
	p := &Paths{
		Values: dense.New(f.outputs, 2*pairs), emitter: f.newEmitter(), random: rand.New(rand.NewPCG(seed, 0)),
		regime: make([]int, pairs), lags: dense.New(2*pairs, n), fence: math.Inf(1),
	}
	for _, logP := range f.ahead {
		p.Probabilities = append(p.Probabilities, math.Exp(logP))
	}
	root, noise := dense.New(n, n), make([]float64, n)
	if n > 0 {
		p.fence = fenceMargin + floats.Norm(f.window.mean[:n], math.Inf(1))
	}
	if f.window.unsure > 0 {
		cov := f.window.cov.Clone()
		cov.AddDiagonal(1e-9) // Some lags are known.
		if !cholesky.Covariance(root, cov) {
			return nil, ErrOverflow
		}
	}
	for pair := range pairs {
		p.regime[pair] = pick(p.Probabilities, p.random.Float64())
		for j, mean := range f.window.mean[:n] {
			noise[j] = p.random.NormFloat64()
			offset := dense.Dot(noise, root.Row(j))
			p.lags.Row(2 * pair)[j], p.lags.Row(2*pair + 1)[j] = mean+offset, mean-offset
		}
	}
	return p, nil
}

// pick returns the index at which the running sum of probabilities passes a uniform draw.
func pick(probabilities []float64, uniform float64) int {
	for i, p := range probabilities {
		if uniform -= p; uniform < 0 {
			return i
		}
	}
	return floats.MaxIdx(probabilities)
}

// Step moves to the next step, which has the given inputs.
func (p *Paths) Step(inputs []float64) {
	if p.started {
		next := make([]float64, p.regimes)
		for i, chance := range p.Probabilities {
			dense.AddScaled(next, chance, p.Next.Row(i))
		}
		p.Probabilities = next
		for pair, regime := range p.regime {
			p.regime[pair] = pick(p.Next.Row(regime), p.random.Float64())
		}
	}
	p.started = true
	noise, scaled := make([]float64, p.outputs), make([]float64, p.outputs)
	for path := range p.Values.Cols {
		regime, lags := p.regime[path/2], p.lags.Row(path)
		p.emit(lags, inputs, regime, regime+1)
		copy(lags[min(p.outputs, len(lags)):], lags)
		for k := range noise {
			if noise[k] = -noise[k]; path%2 == 0 {
				noise[k] = p.random.NormFloat64()
			}
			i := regime*p.outputs + k
			offset := math.Sqrt(p.variances[i]) * noise[k]
			if scaled[k] = offset; p.correlated() {
				offset = dense.Dot(scaled[:k+1], p.mix.Row(i))
			}
			x := min(max(p.means[i]+offset, -p.fence), p.fence)
			if p.Values.Row(k)[path] = x; len(lags) > 0 {
				lags[k] = x
			}
		}
	}
}
