package ssm

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/kernel"
)

// A Watch measures how far each step lies from what its filter expected, now and some steps ago. A filter follows a
// lasting change within a few steps, and is then no longer surprised; a forecast made before the change still is.
//
// Distances are in the forecast's own standard deviations, so they do not rise where the filter merely knows little:
// at a sequence's start, or after a gap.
type Watch struct {
	filter     *EnsembleFilter
	lag, steps int
	// Each is a forecast of every member: next from the last step, and earlier from the last three multiples of lag, latest first.
	next    []*projection
	earlier [3][]*projection
	terms   []float64 // of the mixture
}

// NewWatch watches a filter from its next step on.
func (f *EnsembleFilter) NewWatch(lag int) *Watch {
	w := &Watch{filter: f, lag: lag, terms: make([]float64, len(f.filters))}
	for _, filter := range f.filters {
		w.next = append(w.next, newProjection(filter.member, true))
		for age := range w.earlier {
			// A network on a base has learned what the base leaves one step ahead, and no further.
			w.earlier[age] = append(w.earlier[age], newProjection(filter.member, filter.linear == nil))
		}
	}
	return w
}

// Look must be given each step just before the filter is. sudden is the step's distance from the forecast of the step before.
// lasting is the lesser of those from two forecasts, one to two and two to three lags old: a brief fault misleads one of
// them at most, and so leaves no echo. Both are 0 for a step with no outputs, and lasting is for the first 2·lag steps.
func (w *Watch) Look(outputs, inputs []float64) (sudden, lasting float64) {
	steps := w.steps
	if w.steps++; steps%w.lag == 0 {
		w.earlier = [3][]*projection{w.earlier[2], w.earlier[0], w.earlier[1]}
	}
	for i, filter := range w.filter.filters {
		if w.next[i].start(filter); steps%w.lag == 0 {
			w.earlier[0][i].start(filter)
		}
		if filter.steps > 0 {
			w.next[i].advance(filter.inputs)
			for _, forecasts := range w.earlier[:min(steps/w.lag+1, len(w.earlier))] {
				forecasts[i].advance(filter.inputs)
			}
		}
	}
	if steps >= 2*w.lag {
		lasting = min(w.distance(w.earlier[1], outputs, inputs), w.distance(w.earlier[2], outputs, inputs))
	}
	return w.distance(w.next, outputs, inputs), lasting
}

// distance is a soft minimum of the members' Mahalanobis distances: as in the mixture's density, a step that one of them
// expects is ordinary, however lost another is. The root of a χ² with d degrees of freedom is about √(d − ½) ± √½,
// so one shift makes a step that lacks some outputs comparable with the others.
func (w *Watch) distance(forecasts []*projection, outputs, inputs []float64) float64 {
	present := 0.0
	for _, x := range outputs {
		if !math.IsNaN(x) {
			present++
		}
	}
	if present == 0 {
		return 0
	}
	for i, o := range forecasts {
		w.terms[i] = math.Log(w.filter.says[i]) - o.misfit(outputs, inputs)/2
	}
	return math.Sqrt(max(-2*floats.LogSumExp(w.terms), 0)) + (math.Sqrt(float64(len(outputs))-0.5) - math.Sqrt(present-0.5))
}

// A projection is a member's belief, carried on without observations.
type projection struct {
	member *Member
	linear []*linearFilter

	kalman          *kalman // nil if the network has no say
	belief, scratch Belief
	rest            []float64
}

func newProjection(m *Member, withNetwork bool) *projection {
	p := &projection{member: m, rest: make([]float64, m.outputs())}
	for k := range m.Linear {
		p.linear = append(p.linear, m.Linear[k].newFilter())
	}
	if withNetwork && m.Network != nil {
		p.kalman, p.scratch = newKalman(m.Network), newBelief(m.Network.width())
	}
	return p
}

func (p *projection) start(from *Filter) {
	for k, own := range p.linear {
		copy(own.mean, from.linear[k].mean)
		copy(own.cov.Data, from.linear[k].cov.Data)
		own.misses, own.delayed, own.driven = from.linear[k].misses, from.linear[k].delayed, from.linear[k].driven
	}
	if p.kalman != nil {
		p.belief = from.network.belief()
	}
}

func (p *projection) advance(inputs []float64) {
	for _, linear := range p.linear {
		linear.advance(inputs)
	}
	if s := p.kalman; s != nil && s.Switching == nil {
		s.advance(&p.belief, p.belief, inputs)
	} else if s != nil { // The forecast is the merger of every regime's.
		parts := make([]Belief, len(p.belief.ahead))
		for s.regime = 0; s.regime < len(parts); s.regime++ {
			part := p.belief.Clone()
			s.advance(&part, part, inputs)
			part.ahead = s.Switching.Next.Row(s.regime)
			parts[s.regime] = part
		}
		p.belief = blend(parts, p.belief.ahead)
	}
}

// misfit is eᵀ S⁻¹ e, for the errors e of the outputs that are present and their covariance S.
func (p *projection) misfit(outputs, inputs []float64) (sum float64) {
	copy(p.rest, outputs)
	for k, linear := range p.linear {
		if x := outputs[k]; p.kalman != nil && linear.settled() {
			p.rest[k] = (x - linear.slow(inputs)) / p.member.RestSD[k]
		} else if p.rest[k] = math.NaN(); !math.IsNaN(x) {
			sum += square(x-linear.expected(inputs)) / (linear.factor() * linear.variance)
		}
	}
	if s := p.kalman; s != nil {
		p.scratch.set(p.belief)
		s.look(p.scratch, p.scratch, inputs)
		s.absorb(&p.scratch, p.rest)
		for k, e := range s.residual {
			sum += e * (e - kernel.Dot(s.gain.Row(k), s.offset))
		}
	}
	return sum
}
