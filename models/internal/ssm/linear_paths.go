package ssm

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// A linearSource is a linear filter's belief, ready to be sampled.
type linearSource struct {
	mean    []float64
	root    dense.Matrix // of the covariance; empty if the paths start at the mean
	delayed float64
	driven  [2]float64
	scale   float64 // the sequence's factor on the standard deviations
}

// source takes the whole belief. Under a network it takes the mean of the slow states alone, since the network has
// learned what that mean leaves, its error included; and the scale is the size of that rest.
func (f *linearFilter) source(underNetwork bool) (linearSource, error) {
	s := linearSource{mean: slices.Clone(f.mean), delayed: f.delayed, driven: f.driven, scale: math.Sqrt(f.factor())}
	if underNetwork {
		s.scale = math.Sqrt(f.rests.value())
		return s, nil
	}
	if s.root = dense.New(f.width(), f.width()); !cholesky.Covariance(s.root, f.cov) {
		return s, ErrNotCovariance
	}
	return s, nil
}

// linearPaths are sampled paths of a Linear.
type linearPaths struct {
	*Linear
	states                 dense.Matrix // paths × states
	scale, delayed         []float64
	driven                 [][2]float64
	direct, drive, pending []float64 // the present inputs' effects on each path
}

func (l *Linear) newPaths(paths int) *linearPaths {
	vector := func() []float64 { return make([]float64, paths) }
	return &linearPaths{Linear: l, states: dense.New(paths, l.width()), scale: vector(), delayed: vector(), driven: make([][2]float64, paths), direct: vector(), drive: vector(), pending: vector()}
}

func (p *linearPaths) begin(path int, from linearSource, random *draws) {
	state, z := p.states.Row(path), make([]float64, from.root.Rows)
	copy(state, from.mean)
	for k := range z {
		z[k] = from.scale * random.normal()
		state[k] += dense.Dot(z[:k+1], from.root.Row(k))
	}
	p.scale[path], p.delayed[path], p.driven[path] = from.scale, from.delayed, from.driven
}

func (p *linearPaths) setInputs(from, to int, inputs []float64) {
	kernel.Fill(p.direct[from:to], p.effect(p.Direct, inputs))
	kernel.Fill(p.drive[from:to], p.effect(p.Drive, inputs))
	kernel.Fill(p.pending[from:to], p.effect(p.Delayed, inputs))
}

func (p *linearPaths) advance(random *draws) {
	for path, scale := range p.scale {
		state := p.states.Row(path)
		p.move(state)
		state[2*Short] += p.drive[path]
		p.driven[path] = p.push(p.driven[path], p.drive[path])
		p.delayed[path] += (1 - p.Persistence) * (p.pending[path] - p.delayed[path])
		for i := range state {
			if sd := p.Blocks[i/2].ProcessSD[i%2]; sd > 0 {
				state[i] += scale * sd * random.normal()
			}
		}
	}
}

// emit adds each path's signal to dst, or only its slow part.
func (p *linearPaths) emit(dst []float64, slow bool) {
	for path := range dst {
		state := p.states.Row(path)
		if dst[path] += loaded(state) + p.direct[path] + p.delayed[path]; slow {
			dst[path] -= state[2*Short] - p.driven[path][0]
		}
	}
}
