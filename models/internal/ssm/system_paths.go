package ssm

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// systemPaths are sampled paths that share one draw of a system's weights. Their matrices have a column
// for each path, so that a step is four matrix products.
type systemPaths struct {
	system *System
	*draws

	observation         draw
	dynamics            []draw       // of each regime
	features            dense.Matrix // hidden units, states, inputs, 1
	state, inputs, next dense.Matrix
	trends              dense.Matrix // a level and a slope for each
	widening, scale     []float64    // scale is a factor on the noise
	fenced              []bool       // at the last step
	stuck               []int        // the steps in a row for which each has been
	held                []float64    // the inputs as taken
	signal              dense.Matrix

	// With regimes: each path's last one, its chances of the next, and every path's next state in one of them.
	regimes  []int
	ahead    [][]float64
	inRegime dense.Matrix
}

// A draw is a network with sampled weights.
type draw struct{ inner, outer dense.Matrix }

func (s *System) newPaths(paths int, random *draws) *systemPaths {
	states, hidden := s.states(), max(s.Observation.Hidden(), s.Dynamics.Hidden())
	p := &systemPaths{
		system: s, draws: random,
		features: dense.New(hidden+states+s.inputs()+1, paths), next: dense.New(states, paths),
		trends: dense.New(s.width()-states, paths), fenced: make([]bool, paths), stuck: make([]int, paths),
		widening: make([]float64, paths), scale: make([]float64, paths), signal: dense.New(s.outputs(), paths),
	}
	p.state = p.features.Span(hidden, hidden+states)
	p.inputs = p.features.Span(hidden+states, hidden+states+s.inputs())
	kernel.Fill(p.features.Row(p.features.Rows-1), 1)
	p.observation = draw{p.sample(s.Observation.Inner, s.Observation.InnerVar), p.sample(s.Observation.Outer, s.Observation.OuterVar)}
	inner := p.sample(s.allDynamics()[0].Inner, s.allDynamics()[0].InnerVar)
	for _, net := range s.allDynamics() { // Regimes share their hidden units.
		p.dynamics = append(p.dynamics, draw{inner, p.sample(net.Outer, net.OuterVar)})
	}
	p.regimes, p.ahead, p.inRegime = make([]int, paths), make([][]float64, paths), dense.New(states, paths)
	return p
}

func (p *systemPaths) sample(mean, variance dense.Matrix) dense.Matrix {
	w := mean.Clone()
	for i, v := range variance.Data {
		w.Data[i] += math.Sqrt(v) * p.normal()
	}
	return w
}

// A systemSource is a belief ready to be sampled.
type systemSource struct {
	mean     []float64
	root     dense.Matrix // of the covariance
	widening float64
	ahead    []float64
}

func (b *Belief) source() (systemSource, error) {
	s := systemSource{mean: slices.Clone(b.Mean), root: dense.New(b.Cov.Rows, b.Cov.Rows), widening: b.widening, ahead: b.ahead}
	if !cholesky.Covariance(s.root, b.Cov) {
		return s, ErrNotCovariance
	}
	return s, nil
}

// begin draws a path's state.
func (p *systemPaths) begin(path int, from systemSource, scale float64) {
	z := make([]float64, len(from.mean))
	for k := range z {
		z[k] = p.normal()
		v := from.mean[k] + dense.Dot(z, from.root.Row(k))
		if k < p.state.Rows {
			p.state.Row(k)[path] = v
		} else {
			p.trends.Row(k - p.state.Rows)[path] = v
		}
	}
	p.widening[path], p.ahead[path], p.scale[path] = from.widening, from.ahead, scale
}

// setInputs sets the inputs of the paths from ≤ i < to at the present step.
func (p *systemPaths) setInputs(from, to int, inputs []float64) {
	p.held = p.system.takeInputs(p.held, inputs)
	for k, v := range p.held {
		kernel.Fill(p.inputs.Row(k)[from:to], v)
	}
	if excess := p.system.InputRange.excess(p.held); excess > 1 {
		for i := from; i < to; i++ {
			p.widening[i] = max(p.widening[i], excess)
		}
	}
}

func (p *systemPaths) run(dst dense.Matrix, net draw) {
	all := p.features.Span(p.features.Rows-net.outer.Cols, p.features.Rows)
	if hidden := net.inner.Rows; hidden > 0 {
		all.Span(0, hidden).Mul(net.inner, all.Span(hidden, all.Rows), 0)
		p.system.Observation.Units.activate(all.Data[:hidden*all.Cols])
	}
	dst.Mul(net.outer, all, 0)
}

// advance moves every path one step on. The networks say nothing reliable far from the training states, so
// a path that reaches the fence around them is held there.
func (p *systemPaths) advance() {
	if p.system.Switching == nil {
		p.run(p.next, p.dynamics[0])
	} else {
		p.pickRegimes()
	}
	for k := range p.state.Rows {
		centre, radius := p.system.Visited.Centre[k], fenceMargin*p.system.Visited.Radius[k]
		state := p.state.Row(k)
		for i, v := range p.next.Row(k) {
			v += p.sign * p.scale[i] * p.system.PathNoise * p.system.ProcessSD[p.regimes[i]*p.state.Rows+k] * p.random.NormFloat64()
			if reach := radius * p.system.room(p.widening[i]); math.Abs(v-centre) > reach {
				v, p.fenced[i] = centre+math.Copysign(reach, v-centre), true
			}
			state[i] = v
		}
	}
	if p.system.steep() {
		p.restartStuck()
	}
	for j := range p.system.Trend.Outputs() {
		level, slope := p.trends.Row(2*j), p.trends.Row(2*j+1)
		for i := range level {
			level[i] += slope[i]
			slope[i] += p.system.Trend.Wander[j] * p.normal()
		}
	}
}

// restartStuck moves each path that stays at the fence to the middle of a region. One that only touches it keeps its phase.
func (p *systemPaths) restartStuck() {
	const patience = 4
	for path, fenced := range p.fenced {
		if p.stuck[path]++; !fenced {
			p.stuck[path] = 0
		}
		if p.stuck[path] == patience {
			p.stuck[path] = 0
			for k, v := range p.system.Regions[p.random.IntN(len(p.system.Regions))].Mean {
				p.state.Row(k)[path] = v
			}
		}
	}
	clear(p.fenced)
}

// emit returns the present step's outputs without their noise, outputs × paths.
func (p *systemPaths) emit() dense.Matrix {
	p.run(p.signal, p.observation)
	for j, channel := range p.system.Trend.Outputs() {
		kernel.Add(p.signal.Row(channel), p.signal.Row(channel), p.trends.Row(2*j))
	}
	return p.signal
}
