package ssm

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Switching gives a system regimes, which follow a Markov chain. That of a step decides how its state arose from the last.
type Switching struct {
	Dynamics []*Network
	First    []float64
	Next     dense.Matrix // from × to
	// Path returns the likeliest regimes of a sequence, given the cost of each step in each.
	Path func(costs dense.Matrix) ([]int, error)
}

// allDynamics returns those of each regime, or the only one.
func (s *System) allDynamics() []*Network {
	if s.Switching == nil {
		return []*Network{s.Dynamics}
	}
	return s.Switching.Dynamics
}

// second returns the probability of each regime at a sequence's second step, or nil without regimes.
func (s *Switching) second() []float64 {
	if s == nil {
		return nil
	}
	ahead := make([]float64, len(s.First))
	for i, p := range s.First {
		dense.AddScaled(ahead, p, s.Next.Row(i))
	}
	return ahead
}

// interact moves the beliefs on, to one for each regime. Each starts from the merger of all, weighed by their chances of
// leading to it: the interacting multiple models of Blom and Bar-Shalom (1988).
func (f *systemFilter) interact() {
	next := f.kalman.Switching.Next
	beliefs, chances, weights := make([]Belief, next.Rows), make([]float64, next.Rows), make([]float64, len(f.beliefs))
	for j := range beliefs {
		for i, b := range f.beliefs {
			weights[i] = f.chances[i] * b.ahead[j]
		}
		chances[j] = floats.Sum(weights)
		floats.Scale(1/chances[j], weights)
		beliefs[j], f.kalman.regime = blend(f.beliefs, weights), j
		f.kalman.advance(&beliefs[j], beliefs[j], f.inputs)
		beliefs[j].ahead = next.Row(j)
	}
	f.beliefs, f.chances, f.regions = beliefs, chances, slices.Repeat([]int{f.firstRegion()}, next.Rows)
}

// pickRegimes draws each path's next regime, and sets its next state without the noise.
func (p *systemPaths) pickRegimes() {
	for path, ahead := range p.ahead {
		p.regimes[path] = pick(ahead, p.random.Float64())
		p.ahead[path] = p.system.Switching.Next.Row(p.regimes[path])
	}
	for i, dynamics := range p.dynamics {
		if !slices.Contains(p.regimes, i) {
			continue
		}
		p.run(p.inRegime, dynamics)
		for path, regime := range p.regimes {
			for k := 0; k < p.next.Rows && regime == i; k++ {
				p.next.Row(k)[path] = p.inRegime.At(k, path)
			}
		}
	}
}

// likeliestRegimes passes a new filter along a sequence.
func (f *systemFilter) likeliestRegimes(ctx context.Context, x, u dense.Matrix) ([]int, error) {
	costs := dense.New(x.Rows, len(f.costs))
	for t := range x.Rows {
		if f.step(x.Row(t), u.Row(t), 0); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		copy(costs.Row(t), f.costs)
	}
	if f.kalman.err != nil {
		return nil, f.kalman.err
	}
	return f.kalman.Switching.Path(costs)
}

// RegimeCosts returns each step's negative log density in each regime of the member's network, given the earlier steps.
func (m *Member) RegimeCosts(ctx context.Context, x, u dense.Matrix) (dense.Matrix, error) {
	f, costs := m.NewFilter(), dense.New(x.Rows, len(m.Network.Switching.First))
	for t := range x.Rows {
		if f.Step(x.Row(t), u.Row(t)); ctx.Err() != nil {
			return costs, ctx.Err()
		}
		if tabular.AnyPresent(x.Row(t)) {
			copy(costs.Row(t), f.network.costs)
		}
	}
	return costs, f.Err()
}

// Regimes returns the probability of each of the first member's regimes at the last step, or nil if it has none.
func (f *EnsembleFilter) Regimes() []float64 {
	switch network := f.filters[0].network; {
	case network == nil || network.kalman.Switching == nil:
		return nil
	case network.steps <= 1:
		return slices.Clone(network.kalman.Switching.First)
	default:
		return slices.Clone(network.chances)
	}
}
