package ssm

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A Member is one model of some outputs: a network's system, a structural model of each output, or both.
// With both, the network models what the level, the seasons and the inputs' direct effect leave of each step,
// as the structural filter predicts them from the steps before.
type Member struct {
	Network *System
	Linear  []Linear
	RestSD  []float64 // with both: the unit of each of the network's outputs

	// A value more than Gate standard deviations from its prediction is passed over, unless the one
	// before it was too. Its surprise is still reported. 0: there is no gate.
	Gate float64
	// Exact marks a model, such as an autoregression, that takes its observations to have no noise.
	Exact bool
	// Weight is its share of an ensemble.
	Weight float64
	// Mute leaves it out of the ensemble's surprise.
	Mute bool
}

// States is the number of the network's states or, without one, of every output's [Parts].
func (m *Member) States() int {
	if m.Network == nil {
		return Parts * len(m.Linear)
	}
	return m.Network.states()
}

// sharesBase reports whether both members are networks on the very same structural models.
func (m *Member) sharesBase(other *Member) bool {
	return m.Network != nil && other.Network != nil && m.Linear != nil && other.Linear != nil && &m.Linear[0] == &other.Linear[0]
}

func (m *Member) outputs() int {
	if m.Network == nil {
		return len(m.Linear)
	}
	return m.Network.outputs()
}

func (m *Member) noiseSD(k int) float64 {
	switch {
	case m.Network == nil:
		return m.Linear[k].NoiseSD
	case m.Linear == nil:
		return m.Network.NoiseSD[k]
	}
	return m.RestSD[k] * m.Network.NoiseSD[k]
}

// A Filter follows one member's states.
type Filter struct {
	member  *Member
	linear  []*linearFilter
	network *systemFilter
	// leader is nil, or a filter on the same base that takes each step first. The two share linear, slow and rest.
	leader *Filter

	steps, observed int
	inputs          []float64 // of the last step
	// At the last step: each output's share of the surprise, the slow part of its prediction, and what the network saw.
	shares, slow, rest []float64
}

// NewFilter returns a filter that has seen nothing yet.
func (m *Member) NewFilter() *Filter {
	n := m.outputs()
	f := &Filter{member: m, shares: make([]float64, n), slow: make([]float64, n), rest: make([]float64, n)}
	if m.Network != nil {
		f.network, f.inputs = m.Network.newFilter(), make([]float64, m.Network.inputs())
	} else {
		f.inputs = make([]float64, m.Linear[0].inputs())
	}
	for k := range m.Linear {
		f.linear = append(f.linear, m.Linear[k].newFilter())
	}
	return f
}

// Reset begins a new sequence.
func (f *Filter) Reset() {
	if f.steps, f.observed = 0, 0; f.network != nil {
		f.network.reset()
	}
	for _, linear := range f.linear {
		linear.reset()
	}
}

// Step takes the next row, with NaN for a missing output, and returns its negative log density given the earlier ones.
func (f *Filter) Step(outputs, inputs []float64) (surprise float64) {
	m := f.member
	if tabular.AnyPresent(outputs) {
		f.observed++
	}
	if f.linear == nil {
		surprise = f.network.step(outputs, inputs, m.Gate)
		copy(f.shares, f.network.pool.Shares)
	} else {
		f.stepLinear(outputs, inputs)
		if f.network != nil {
			f.network.step(f.rest, inputs, m.Gate)
			for k, v := range f.rest {
				if !math.IsNaN(v) {
					f.shares[k] = f.network.pool.Shares[k] + math.Log(m.RestSD[k])
				}
			}
		}
		surprise = floats.Sum(f.shares)
	}
	f.steps++
	copy(f.inputs, inputs)
	return surprise
}

// stepLinear leaves the rest missing until the structural filter has settled.
func (f *Filter) stepLinear(outputs, inputs []float64) {
	if f.leader != nil {
		copy(f.shares, f.leader.shares) // of which the networks' own are replaced
		return
	}
	for k, linear := range f.linear {
		if f.steps > 0 {
			linear.advance(f.inputs)
		} else {
			linear.begin(inputs)
		}
		f.shares[k], f.slow[k], f.rest[k] = 0, linear.slow(inputs), math.NaN()
		if x := outputs[k]; !math.IsNaN(x) {
			if f.member.RestSD != nil && linear.settled() {
				f.rest[k] = (x - f.slow[k]) / f.member.RestSD[k]
			}
			f.shares[k] = linear.observe(x, inputs, f.member.Gate)
			if rest := f.rest[k]; !math.IsNaN(rest) && linear.wild == 0 && linear.Memory > 0 {
				linear.rests.add(rest*rest, restMemories*linear.Memory)
			}
		}
	}
}

// Shares returns each output's share of the last step's surprise.
func (f *Filter) Shares() []float64 { return f.shares }

// Observed counts the steps that had a value.
func (f *Filter) Observed() int { return f.observed }

// Err returns the first failure of the filter's arithmetic.
func (f *Filter) Err() error {
	if f.network == nil {
		return nil
	}
	return f.network.kalman.err
}

// Wild reports whether output k's last value was beyond the gate.
func (f *Filter) Wild(k int) bool {
	if f.network == nil {
		return f.linear[k].wild != 0
	}
	return f.network.kalman.wild[k]
}

// State returns the present belief about the member's [Member.States].
func (f *Filter) State() (mean []float64, cov dense.Matrix) {
	n := f.member.States()
	if f.network != nil {
		b := f.network.belief()
		return b.Mean[:n:n], b.Cov.Block(0, 0, n, n).Clone()
	}
	mean, cov = make([]float64, n), dense.New(n, n)
	for k, linear := range f.linear {
		shared := dense.New(Parts, linear.width())
		linear.parts(mean[Parts*k:], shared)
		for i := range Parts * Parts {
			cov.Row(Parts*k + i/Parts)[Parts*k+i%Parts] = linear.factor() * inPart(shared.Row(i/Parts), i%Parts)
		}
	}
	return mean, cov
}

// Source returns the present belief, as one Gaussian.
func (f *Filter) Source() (Source, error) {
	if f.network == nil {
		return f.source(nil)
	}
	return f.source(new(f.network.belief()))
}

func (f *Filter) source(network *Belief) (s Source, err error) {
	if network != nil {
		s.network, err = network.source()
	}
	for _, linear := range f.linear {
		one, failure := linear.source(network != nil)
		s.linear, err = append(s.linear, one), cmp.Or(err, failure)
	}
	return s, cmp.Or(err, f.Err())
}

// Rest returns what a member's structural models leave of a sequence, in the unit RestSD.
func (m *Member) Rest(x, u dense.Matrix) (rest, slow dense.Matrix) {
	f := m.structure().NewFilter()
	rest, slow = dense.New(x.Rows, x.Cols), dense.New(x.Rows, x.Cols)
	for t := range x.Rows {
		f.Step(x.Row(t), u.Row(t))
		copy(rest.Row(t), f.rest)
		copy(slow.Row(t), f.slow)
	}
	return rest, slow
}

// Smooth describes each step of a sequence given all of it. Without withStates it may leave those out.
func (m *Member) Smooth(ctx context.Context, x, u dense.Matrix, withStates bool) (Smoothed, error) {
	if m.Linear == nil {
		return m.Network.smooth(ctx, x, u)
	}
	states := 0
	if withStates && m.Network == nil {
		states = m.States()
	}
	out := newSmoothed(x.Rows, states, x.Cols)
	for k := range m.Linear {
		if err := m.Linear[k].smooth(ctx, out, x, u, k, m.Gate); err != nil {
			return out, err
		}
	}
	if m.Network == nil {
		return out, nil
	}
	// In a gap the slow part has not seen the far side, so there the structural smoother stands.
	rest, slow := m.Rest(x, u)
	s, err := m.Network.smooth(ctx, rest, u)
	for i, v := range rest.Data {
		if sd := m.RestSD[i%x.Cols]; err == nil && !math.IsNaN(v) {
			out.Signal.Data[i] = slow.Data[i] + sd*s.Signal.Data[i]
			out.SignalVar.Data[i], out.NoiseVar.Data[i] = sd*sd*s.SignalVar.Data[i], sd*sd*s.NoiseVar.Data[i]
		}
	}
	out.States, out.StateVar = s.States, s.StateVar
	return out, err
}
