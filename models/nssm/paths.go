package nssm

import (
	"math"
	"math/rand/v2"

	"github.com/seawhip/seawhip/internal/kernel"
)

// A bundle is a set of sampled paths that share one draw of a fit's weights. Its matrices have a column
// for each path, so that a step is four matrix products.
type bundle struct {
	*member
	random *rand.Rand
	// sign is −1 in the second of two bundles with one seed. Each path is then the mirror image of another in
	// every draw, which takes most of the sampling error out of their mean.
	sign float64

	observation, dynamics draw
	features              matrix // hidden units, states, inputs, 1
	state, inputs, next   matrix
	trends                matrix // a level and a slope for each
	stretch               []float64
	outputs               matrix
}

// A draw is a network with sampled weights.
type draw struct{ inner, outer matrix }

// newBundle makes the index-th bundle of a seed. Bundles 2i and 2i+1 mirror each other.
func newBundle(m *member, paths int, seed uint64, index int) *bundle {
	p, hidden := m.weights, max(m.f.hidden, m.g.hidden)
	b := &bundle{
		member: m, random: rand.New(rand.NewPCG(seed, uint64(index/2))), sign: float64(1 - 2*(index%2)),
		features: newMatrix(hidden+p.States+p.Inputs+1, paths), next: newMatrix(p.States, paths),
		trends: newMatrix(m.width()-p.States, paths), stretch: make([]float64, paths), outputs: newMatrix(p.Outputs, paths),
	}
	b.state = b.features.span(hidden, hidden+p.States)
	b.inputs = b.features.span(hidden+p.States, hidden+p.States+p.Inputs)
	kernel.Fill(b.features.row(b.features.rows-1), 1)
	b.observation = draw{b.sample(m.f.inner, m.f.innerVar), b.sample(m.f.outer, m.f.outerVar)}
	b.dynamics = draw{b.sample(m.g.inner, m.g.innerVar), b.sample(m.g.outer, m.g.outerVar)}
	return b
}

func (b *bundle) normal() float64 { return b.sign * b.random.NormFloat64() }

func (b *bundle) sample(mean, variance matrix) matrix {
	w := mean.clone()
	for i, v := range variance.data {
		w.data[i] += math.Sqrt(v) * b.normal()
	}
	return w
}

// A source is a belief ready to be sampled: its covariance holds the Cholesky factor.
type source belief

func sourceOf(b belief) source {
	b = b.clone()
	b.cov.factor()
	return source(b)
}

// begin draws a path's state.
func (b *bundle) begin(path int, from source) {
	z := make([]float64, len(from.mean))
	for k := range z {
		z[k] = b.normal()
		v := from.mean[k] + dot(z, from.cov.row(k))
		if k < b.state.rows {
			b.state.row(k)[path] = v
		} else {
			b.trends.row(k - b.state.rows)[path] = v
		}
	}
	b.stretch[path] = from.stretch
}

// drive sets the inputs of the paths from ≤ i < to at the present step.
func (b *bundle) drive(from, to int, inputs []float64) {
	for k, v := range inputs {
		kernel.Fill(b.inputs.row(k)[from:to], v)
	}
	if excess := b.inputRange.excess(inputs); excess > 1 {
		for i := from; i < to; i++ {
			b.stretch[i] = max(b.stretch[i], excess)
		}
	}
}

func (b *bundle) run(dst matrix, net draw) {
	all := b.features.span(b.features.rows-net.outer.cols, b.features.rows)
	if hidden := net.inner.rows; hidden > 0 {
		all.span(0, hidden).mul(net.inner, all.span(hidden, all.rows), 0)
		units := all.data[:hidden*all.cols]
		kernel.Tanh(units, units)
	}
	dst.mul(net.outer, all, 0)
}

// advance moves every path one step on. The networks say nothing reliable far from the training states, so
// a path that reaches the fence around them is held there.
func (b *bundle) advance() {
	b.run(b.next, b.dynamics)
	for k := range b.state.rows {
		sd := b.sign * b.tuning.PathNoise * b.processSD[k]
		centre, radius := b.tuning.Visited.Centre[k], fenceMargin*b.tuning.Visited.Radius[k]
		state := b.state.row(k)
		for i, v := range b.next.row(k) {
			v += sd * b.random.NormFloat64()
			if reach := radius * b.stretch[i]; math.Abs(v-centre) > reach {
				v = centre + math.Copysign(reach, v-centre)
			}
			state[i] = v
		}
	}
	for j := range b.trend.channels() {
		level, slope := b.trends.row(2*j), b.trends.row(2*j+1)
		for i := range level {
			level[i] += slope[i]
			slope[i] += b.trend.Wander[j] * b.normal()
		}
	}
}

// emit returns the present step's outputs without their noise, outputs × paths.
func (b *bundle) emit() matrix {
	b.run(b.outputs, b.observation)
	for j, channel := range b.trend.channels() {
		kernel.Add(b.outputs.row(channel), b.outputs.row(channel), b.trends.row(2*j))
	}
	return b.outputs
}
