package nssm

import (
	"cmp"
	"math"

	"github.com/seawhip/seawhip/layers"
)

// A plan is the work of a search, settled beforehand from the settings and the data.
type plan struct {
	designs []design
	rounds  []round
	// leg is the number of iterations between the points at which a trial can be saved.
	leg int
	// sideBySide bounds the trials in memory at once.
	sideBySide int
}

// In a round so many fits are trained up to an iteration.
type round struct{ fits, iterations int }

func (p plan) iterations() (total int) {
	done := 0
	for _, r := range p.rounds {
		total += r.fits * (r.iterations - done)
		done = r.iterations
	}
	return total
}

// Floors under the noise, in standard units.
const (
	noiseFloor   = 1e-3
	processFloor = 1e-3
)

func (t *task) architecture(states, hidden int, linear bool) architecture {
	a := architecture{
		Outputs: t.course.x.cols, Inputs: t.course.u.cols, States: states,
		ObservationHidden: hidden, DynamicsHidden: hidden, ObservationLinear: linear, DynamicsLinear: linear,
		KnownNoise: t.knownNoise, NoiseFloor: noiseFloor, ProcessFloor: processFloor,
	}
	if t.Taylor {
		a.Rule = layers.Taylor
	}
	return a
}

func (t *task) newPlan() plan {
	states := cmp.Or(t.States, min(4+t.course.x.cols/2, 12))
	a := t.architecture(states, cmp.Or(t.Hidden, min(3*states+4, 30)), t.Linear != Off && !t.Plain)
	d := design{Architecture: a, Seed: t.Seed, Start: embedding{Taps: int(math.Max(1, 4/float64(a.Outputs))), Spacing: 1}}
	p := plan{designs: []design{d}, leg: 500, sideBySide: 8}
	if t.From != nil {
		p.designs = nil
		for _, m := range t.From.members {
			a := m.weights.architecture
			if t.Noise != nil {
				a.KnownNoise = t.knownNoise
			}
			p.designs = append(p.designs, design{Architecture: a, from: m})
		}
	}
	p.rounds = []round{{len(p.designs), cmp.Or(t.Iterations, 1500)}}
	return p
}
