package ssm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

const (
	// OpeningSteps is the number of observed steps after which a filter merges its hypotheses.
	OpeningSteps = 12
	// It drops one whose log probability is this far below the best.
	hopeless = 12
)

// A systemFilter follows one system's state. One Gaussian cannot say "somewhere on the attractor", so it opens with a
// hypothesis for each of the system's regions, and lets the first observations decide among them.
type systemFilter struct {
	kalman   *kalman
	beliefs  []Belief
	chances  []float64 // of each belief
	regions  []int     // in which each belief began
	inputs   []float64 // of the last step
	steps    int
	observed int
	pool     mixture.Pool
	shares   []float64 // of one belief's surprise
	costs    []float64 // the last step's surprise in each regime
}

func (s *System) newFilter() *systemFilter {
	f := &systemFilter{kalman: newKalman(s), inputs: make([]float64, s.inputs()), pool: mixture.NewPool(s.outputs()), shares: make([]float64, s.outputs())}
	f.costs = make([]float64, len(s.allDynamics()))
	f.reset()
	return f
}

func (f *systemFilter) reset() {
	f.beliefs, f.chances, f.regions = nil, nil, nil
	for i, region := range f.kalman.Regions {
		f.beliefs = append(f.beliefs, f.kalman.opening(region))
		f.chances = append(f.chances, region.Weight)
		f.regions = append(f.regions, i)
	}
	f.steps, f.observed = 0, 0
	clear(f.kalman.wild)
}

// step takes the next row, with NaN for a missing output, and returns its negative log density given the earlier ones.
// The gate is as in [Member]; it is open while there are several hypotheses.
func (f *systemFilter) step(outputs, inputs []float64, gate float64) (surprise float64) {
	switching := f.kalman.Switching != nil
	if clear(f.costs); f.steps > 0 && switching {
		f.interact()
	} else if f.steps > 0 {
		for i := range f.beliefs {
			f.kalman.advance(&f.beliefs[i], f.beliefs[i], f.inputs)
		}
	}
	f.steps++
	copy(f.inputs, inputs)
	f.pool.Reset()
	if !tabular.AnyPresent(outputs) {
		return 0
	}
	if len(f.beliefs) > 1 || f.observed == 0 {
		gate = 0
	}
	for i := range f.beliefs {
		cost := f.kalman.observe(&f.beliefs[i], outputs, inputs, f.shares, gate)
		if f.pool.Add(f.chances[i], cost, f.shares); switching && f.steps > 1 {
			f.costs[i] = cost
		}
	}
	surprise = f.pool.Finish(outputs)
	copy(f.chances, f.pool.Posterior)
	f.observed++
	f.prune()
	return surprise
}

func (f *systemFilter) prune() {
	if len(f.beliefs) == 1 || f.kalman.Switching != nil {
		return
	}
	if f.observed >= OpeningSteps {
		f.beliefs, f.regions, f.chances = []Belief{f.belief()}, []int{f.firstRegion()}, []float64{1}
		return
	}
	least, kept := slices.Max(f.chances)*math.Exp(-hopeless), 0
	for i, chance := range f.chances {
		if chance >= least || (kept == 0 && i == len(f.chances)-1) {
			f.beliefs[kept], f.regions[kept], f.chances[kept] = f.beliefs[i], f.regions[i], chance
			kept++
		}
	}
	f.beliefs, f.regions, f.chances = f.beliefs[:kept], f.regions[:kept], f.chances[:kept]
	floats.Scale(1/floats.Sum(f.chances), f.chances)
}

// belief is the present belief as one new Gaussian.
func (f *systemFilter) belief() Belief { return blend(f.beliefs, f.chances) }

// firstRegion is the region in which the sequence most probably began.
func (f *systemFilter) firstRegion() int { return f.regions[floats.MaxIdx(f.chances)] }
