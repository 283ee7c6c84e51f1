package nssm

import (
	"cmp"
	"math"
	"slices"
)

// A plan is the work of a search, settled beforehand from the settings and the data.
type plan struct {
	designs []design
	rounds  []round
	phases  phases
	// leg is the number of iterations between the points at which a trial can be saved.
	leg int
	// sideBySide bounds the trials in memory at once.
	sideBySide int
	// fits is the most that the model averages.
	fits int
}

// For so many iterations a new fit's states stay where they start.
const openingIterations = 20

// In a round so many fits are trained up to an iteration.
type round struct{ fits, iterations int }

// iterations counts those of all the trials.
func (p plan) iterations() (total int) {
	done := 0
	for _, r := range p.rounds {
		total += r.fits * (r.iterations - done)
		done = r.iterations
	}
	return total
}

// stages describes the rounds of a full search.
//
// The variational cost looks one step ahead. Where the noise is low it spends the networks on small quick detail,
// and lets process noise excuse errors that add up over a forecast. So the later stages lower the process noise and
// hold it, and put a floor under the observation noise: the states must then follow g for many steps at a time.
// Whether that helped is for the course to say, since each trial is kept as it was at its best.
var stages = []struct {
	// end is a share of the iterations, and running of the trials.
	end, running   float64
	floor, tighten float64
}{
	{end: 0.15, running: 1},
	{end: 0.4, running: 0.65},
	{end: 0.6, running: 0.5, floor: 0.03, tighten: 0.5},
	{end: 0.8, running: 0.4, floor: 0.05, tighten: 0.5},
	{end: 1, running: 0.3, floor: 0.07, tighten: 0.5},
}

// effort estimates one iteration's work. The unit is about a second of one core of a present-day server, but
// the figure is a function of the sizes alone.
func (t *task) effort(a architecture) float64 {
	s, f, g, d := float64(a.States), float64(a.ObservationHidden), float64(a.DynamicsHidden), float64(a.Outputs)
	z := s + float64(a.Inputs)
	step := 0.09*s + 0.028*(f+g) + 0.015*d + 0.0003*(g*s*s+f*s*min(d, s+f)+2*z*(s+d+f+g))
	return (100 + step*float64(t.course.x.rows)) * 1e-6
}

// budget returns the iterations of a whole search, and the most for one trial, given the effort of each.
// The total effort grows more slowly than the data, and then not at all.
func budget(effort float64) (all, one float64) {
	const reference, atReference, most = 0.006, 65, 360
	size := effort / reference
	all = min(atReference*max(math.Sqrt(size), math.Pow(size, 0.8)), most) / effort
	return all, all / 2.4 / max(math.Pow(size, 0.35), 1)
}

func (t *task) newPlan() plan {
	const (
		mostTrials, usualFits = 16, 6
		leastIterations       = 300
		// sharedCells is the number of state values that trials side by side may have among them.
		sharedCells = 4_000_000
	)
	designs := t.designs(max(mostTrials, t.Fits))
	first := designs[0].Architecture
	effort := t.effort(first)
	afforded, longest := budget(effort)
	p := plan{
		leg: min(max(int(10/effort), 50), 1000), fits: cmp.Or(t.Fits, usualFits),
		sideBySide: max(sharedCells/(t.course.x.rows*first.States), 1),
	}
	iterations := min(max(longest, leastIterations), float64(min(max(500*first.States, 2500), 6000)))
	// Short fits differ little, so many of them would add only time.
	trials := min(max(int(afforded/iterations/0.55), 4), int(iterations/50), mostTrials)
	switch {
	case t.Quick:
		iterations, trials = min(afforded/6, 1500), 1
	case t.From != nil:
		iterations, trials = min(iterations, afforded/float64(2*len(designs))), len(designs)
	case afforded < 2*leastIterations:
		trials = 2
	case t.Fits > 0 || t.Plain:
		trials = min(trials, max(2*t.Fits, 4))
	}
	if t.Quick || t.Plain {
		p.fits = 1
	}
	p.designs = designs[:min(max(trials, t.Fits), len(designs))]
	p.schedule(t, cmp.Or(t.Iterations, max(int(iterations), leastIterations)))
	return p
}

// schedule lays out the rounds and phases of trials that run for n iterations at most.
func (p *plan) schedule(t *task, n int) {
	// Runs shorter than this have not settled enough to be tightened, or judged on the way.
	const shortest = 100
	// A new fit holds its states, and for longer its priors, while the weights catch up with them.
	// In more training it is the states that must catch up.
	p.phases = phases{{to: min(openingIterations, n/10), hold: Priors, holdStates: true}, {to: min(100, n/4), hold: Priors}, {}}
	if t.From != nil {
		p.phases = phases{{to: min(50, n/4), hold: ^Group(0)}, {}}
	}
	tighten := !t.Plain && t.Hold&(Dynamics|ProcessNoise|ObservationNoise) == 0
	// The start is judged too. On short data the cost prunes states that a forecast needs, and more training may do harm.
	switch opening := (round{len(p.designs), p.phases[0].to}); {
	case t.From != nil && opening.iterations > 0:
		p.rounds = []round{opening}
	case n >= shortest && !t.Plain && !t.Quick:
		p.rounds = []round{{opening.fits, 1}, opening}
	}
	done := 0
	for _, stage := range stages {
		if n < shortest && stage.end < 1 {
			continue
		}
		// Even numbers keep two cores busy.
		fits := min(max(2*int(math.Round(stage.running*float64(len(p.designs))/2)), 2), len(p.designs))
		if done == 0 || t.From != nil {
			fits = len(p.designs)
		}
		if tighten && stage.tighten > 0 && done > 0 {
			p.phases[len(p.phases)-1].to = done
			p.phases = append(p.phases, phase{hold: ProcessNoise, floor: stage.floor, tighten: stage.tighten})
		}
		done = int(stage.end * float64(n))
		if len(p.rounds) == 0 || done > p.rounds[len(p.rounds)-1].iterations {
			p.rounds = append(p.rounds, round{fits, done})
		}
	}
	p.phases[len(p.phases)-1].to = math.MaxInt
	from := 0
	for i := range p.phases {
		p.phases[i].from, from = from, p.phases[i].to
		p.phases[i].floor = max(p.phases[i].floor, noiseFloor)
	}
	p.phases = slices.DeleteFunc(p.phases, func(one phase) bool { return one.from == one.to })
}
