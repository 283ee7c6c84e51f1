package nssm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// A tracker merges its hypotheses once it has observed this many steps.
	openingSteps = 12
	// It drops one whose log probability is this far below the best.
	hopeless = 12
)

// A tracker filters one fit's state. One Gaussian cannot say "somewhere on the attractor", so it opens with a
// hypothesis for each region that training visited, and lets the first observations decide among them.
type tracker struct {
	*stepper
	beliefs  []belief
	chances  []float64 // of each belief
	origins  []int     // the region in which each belief began
	inputs   []float64 // of the last step
	steps    int
	observed int
	pool     pool
}

func newTracker(m *member) *tracker {
	t := &tracker{stepper: newStepper(m), inputs: make([]float64, m.weights.Inputs), pool: newPool(m.weights.Outputs)}
	t.reset()
	return t
}

func (t *tracker) reset() {
	t.beliefs, t.chances, t.origins = nil, nil, nil
	for i, region := range t.tuning.Regions {
		t.beliefs = append(t.beliefs, t.opening(region))
		t.chances = append(t.chances, region.Weight)
		t.origins = append(t.origins, i)
	}
	t.steps, t.observed = 0, 0
}

// opening is the belief that a sequence starts in a region, with its trends at any level.
func (m *member) opening(region component) belief {
	states, b := m.weights.States, newBelief(m.width())
	copy(b.mean, region.Mean)
	b.cov.block(0, 0, states, states).copyFrom(matrixOf(region.Cov, states, states))
	for i := range m.trend.channels() {
		level := states + 2*i
		b.cov.row(level)[level] = square(m.trend.LevelSD[i])
		b.mean[level+1], b.cov.row(level + 1)[level+1] = m.trend.Slope[i], square(m.trend.SlopeSD[i])
	}
	return b
}

// step takes the next row, in standard units. It returns the row's surprise and leaves the shares in t.pool.shares.
func (t *tracker) step(outputs, inputs []float64) (surprise float64) {
	if t.steps > 0 {
		for i := range t.beliefs {
			t.advance(&t.beliefs[i], t.beliefs[i], t.inputs)
		}
	}
	t.steps++
	copy(t.inputs, inputs)
	t.pool.reset()
	if !anyPresent(outputs) {
		return 0
	}
	for i := range t.beliefs {
		t.pool.add(t.chances[i], t.observe(&t.beliefs[i], outputs, inputs, t.pool.part), t.pool.part)
	}
	surprise = t.pool.finish(outputs)
	copy(t.chances, t.pool.posterior)
	t.observed++
	t.prune()
	return surprise
}

func (t *tracker) prune() {
	if len(t.beliefs) == 1 {
		return
	}
	if t.observed >= openingSteps {
		t.beliefs, t.origins, t.chances = []belief{t.belief()}, []int{t.origin()}, []float64{1}
		return
	}
	least, kept := slices.Max(t.chances)*math.Exp(-hopeless), 0
	for i, chance := range t.chances {
		if chance >= least || (kept == 0 && i == len(t.chances)-1) {
			t.beliefs[kept], t.origins[kept], t.chances[kept] = t.beliefs[i], t.origins[i], chance
			kept++
		}
	}
	t.beliefs, t.origins, t.chances = t.beliefs[:kept], t.origins[:kept], t.chances[:kept]
	floats.Scale(1/floats.Sum(t.chances), t.chances)
}

// belief is the present belief as one new Gaussian.
func (t *tracker) belief() belief { return blend(t.beliefs, t.chances) }

// origin is the region in which the sequence most probably began.
func (t *tracker) origin() int { return t.origins[floats.MaxIdx(t.chances)] }

func anyPresent(row []float64) bool {
	return slices.ContainsFunc(row, func(x float64) bool { return !math.IsNaN(x) })
}

// A pool gives the negative log density of a mixture, and the outputs' shares of it, from those of its parts.
type pool struct {
	shares    []float64
	posterior []float64 // the parts' probabilities given the row, after finish
	part      []float64 // room for one part's shares
	parts     []float64
}

func newPool(outputs int) pool {
	return pool{shares: make([]float64, outputs), part: make([]float64, outputs)}
}

func (p *pool) reset() {
	p.posterior, p.parts = p.posterior[:0], p.parts[:0]
	clear(p.shares)
}

func (p *pool) add(weight, cost float64, shares []float64) {
	p.posterior = append(p.posterior, math.Log(weight)-cost)
	p.parts = append(p.parts, shares...)
}

// finish weighs the parts' shares by their posterior. What is left, the price of not knowing the part,
// is divided equally among the outputs that are present.
func (p *pool) finish(outputs []float64) (cost float64) {
	cost = -floats.LogSumExp(p.posterior)
	for i, v := range p.posterior {
		p.posterior[i] = math.Exp(v + cost)
	}
	floats.Scale(1/floats.Sum(p.posterior), p.posterior)
	for i, chance := range p.posterior {
		addScaled(p.shares, chance, p.parts[i*len(outputs):][:len(outputs)])
	}
	rest := (cost - floats.Sum(p.shares)) / float64(countPresent(outputs))
	for k, x := range outputs {
		if !math.IsNaN(x) {
			p.shares[k] += rest
		}
	}
	return cost
}

func countPresent(values []float64) int {
	return len(values) - floats.Count(math.IsNaN, values)
}
