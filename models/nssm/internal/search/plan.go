package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// A plan is the work of a search, settled beforehand from the settings and the data.
type plan struct {
	designs []Design
	rounds  []round
	phases  phases
	// restart is the number of iterations between the points at which a trial can be saved.
	restart int
	// sideBySide bounds the trials in memory at once.
	sideBySide int
	// fits is the most that the model averages, of which at most networks are networks.
	fits, networks int
	// refit is the iterations on all the data, which the chosen networks share by their weights.
	refit int
}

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

// budget returns the iterations of a whole search, and the most for one trial, given the effort of each.
func budget(effort float64, values int) (all, one float64) {
	size := effort / referenceEffort
	all = min(referenceBudget*max(math.Sqrt(size), math.Pow(size, budgetGrowth)), mostBudget, shortBudget*math.Pow(float64(values)/shortValues, shortGrowth)) / effort
	return all, all / longestFit / max(math.Pow(size, fitShrinkage), 1)
}

func (t *task) newPlan() plan {
	p := plan{fits: cmp.Or(t.Fits, usualMembers), networks: max(t.Fits, usualNetworks), sideBySide: 1}
	if t.Plain {
		p.fits = 1
	}
	designs, steps := t.designs(max(mostTrials, t.Fits)), t.standard.X.Rows
	if len(designs) == 0 || t.From == nil && !t.fixesForm() && t.level.ObservedSteps() < leastForNetworks {
		return p
	}
	first := designs[0].Architecture
	effort := effort(first, steps)
	afforded, longest := budget(effort, tabular.CountPresent(t.all.X.Data)+len(t.all.U.Data))
	if t.model.Scaling.Local() {
		afforded, longest = afforded/panelShare, longest/panelShare
	} else if t.model.Base != nil {
		afforded, longest = afforded/restShare, longest/restShare
	}
	p.restart, p.sideBySide = min(max(int(restartEffort/effort), leastRestart), mostRestart), sharedCells/(steps*first.States)
	useful := min(max(iterationsPerState*first.States, usualIterations), mostIterations)
	iterations := min(max(longest, leastIterations), float64(useful))
	trials := min(max(int(afforded/iterations/meanRun), leastTrials), int(iterations/iterationsPerTrial), mostTrials)
	if t.Regimes > 0 {
		iterations, afforded, trials = min(iterations, switchingIterations), min(afforded, quickShare*switchingIterations), min(trials, switchingTrials)
		p.networks = cmp.Or(t.Fits, switchingFits)
	}
	switch {
	case t.Quick:
		iterations, trials = min(afforded/quickShare, mostQuickIterations), 1
	case t.From != nil:
		iterations, trials = min(iterations, afforded/float64(2*len(designs))), len(designs)
	case afforded < 2*leastIterations || afforded*effort < 2*shortBudget:
		trials = 2
	case t.Fits > 0 || t.Plain:
		trials = min(trials, max(2*t.Fits, leastTrials))
	}
	p.designs = designs[:min(max(trials, t.Fits), len(designs))]
	n := cmp.Or(t.Iterations, max(int(iterations), leastIterations))
	p.schedule(t, n)
	p.refit = n
	return p
}

// schedule lays out the rounds and phases of trials that run for n iterations at most.
func (p *plan) schedule(t *task, n int) {
	p.phases = phases{{to: min(openingIterations, n/10), hold: variational.Priors, holdStates: true}, {to: min(priorsHeld, n/4), hold: variational.Priors}, {}}
	if t.From != nil {
		p.phases = phases{{to: min(weightsHeld, n/4), hold: variational.AllGroups}, {}}
	}
	tighten := !t.Plain && t.Regimes == 0 && t.Hold&(variational.Dynamics|variational.ProcessNoise|variational.ObservationNoise) == 0
	// The start is judged too. On short data the cost prunes states that a forecast needs, and more training may do harm.
	switch opening := (round{len(p.designs), p.phases[0].to}); {
	case t.From != nil && opening.iterations > 0:
		p.rounds = []round{opening}
	case n >= shortestStaged && !t.Plain && !t.Quick && t.Regimes == 0:
		p.rounds = []round{{opening.fits, 1}, opening}
	}
	done := 0
	for _, stage := range stages {
		if n < shortestStaged && stage.end < 1 {
			continue
		}
		fits := min(max(int(math.Round(stage.running*float64(len(p.designs)))), leastRunning), len(p.designs))
		if done == 0 || t.From != nil || t.Regimes > 0 && stage.end <= switchingHeat {
			fits = len(p.designs)
		}
		if tighten && stage.tighten > 0 && done > 0 {
			p.phases[len(p.phases)-1].to = done
			p.phases = append(p.phases, phase{hold: variational.ProcessNoise, floor: stage.floor, tighten: stage.tighten})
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
