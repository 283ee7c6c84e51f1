package infer

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/seawhip/seawhip/optim"
)

// divergence is the error in the energy at which a trajectory is given up.
const divergence = 1000

// A state is a point of a trajectory. Momentum and force are in the metric's coordinates, in
// which the kinetic energy is ½ |momentum|².
type state struct {
	x, gradient, force, momentum []float64
	cost                         float64

	all []float64 // holds those four
}

func newState(n int) *state {
	all := make([]float64, 4*n)
	return &state{x: all[:n], gradient: all[n : 2*n], force: all[2*n : 3*n], momentum: all[3*n:], all: all}
}

func (s *state) set(to *state) {
	copy(s.all, to.all)
	s.cost = to.cost
}

func (s *state) energy() float64 {
	squares := 0.0
	for _, p := range s.momentum {
		squares += p * p
	}
	return s.cost + squares/2
}

// A tree is a stretch of a trajectory, and one state chosen from it.
type tree struct {
	first, last, sum []float64 // of the momenta
	chosen           *state
	logWeight        float64
}

func newTree(n int) *tree {
	return &tree{first: make([]float64, n), last: make([]float64, n), sum: make([]float64, n), chosen: newState(n)}
}

func (t *tree) start(s *state, logWeight float64) {
	for i, p := range s.momentum {
		t.first[i], t.last[i], t.sum[i] = p, p, p
	}
	t.chosen.set(s)
	t.logWeight = logWeight
}

// extend appends the next stretch, and reports whether the whole still moves apart at its ends.
// So must each half with the nearest state of the other, or a turn at the joint would be missed.
func (t *tree) extend(next *tree) bool {
	var a, b, c, d, e, f float64
	for i, own := range t.sum {
		whole, early, late := own+next.sum[i], own+next.first[i], t.last[i]+next.sum[i]
		a, b = a+whole*t.first[i], b+whole*next.last[i]
		c, d = c+early*t.first[i], d+early*next.first[i]
		e, f = e+late*t.last[i], f+late*next.last[i]
		t.sum[i] = whole
	}
	t.last, next.last = next.last, t.last
	return a > 0 && b > 0 && c > 0 && d > 0 && e > 0 && f > 0
}

// A nuts is the no-U-turn sampler of Hoffman and Gelman (2014), with the multinomial choice
// and the criterion of Betancourt (2017).
type nuts struct {
	*rand.Rand
	objective optim.Objective
	metric    *metric
	step      float64
	current   *state

	ends      [2]*state
	whole     *tree
	spares    []*tree // one for each depth, made when first needed
	gradients int
	err       error // that is no matter of a bad point

	startEnergy float64
	last        transition
}

// A transition describes one trajectory.
type transition struct {
	steps              int
	acceptance         float64 // the mean over the steps
	diverged, cutShort bool
}

func newNUTS(objective optim.Objective, random *rand.Rand) *nuts {
	n := objective.Dim()
	return &nuts{
		Rand: random, objective: objective, metric: unitMetric(n), step: 1,
		current: newState(n), ends: [2]*state{newState(n), newState(n)}, whole: newTree(n),
	}
}

// evaluate completes a state from its position. The cost is infinite where it has no value.
func (s *nuts) evaluate(at *state) {
	var err error
	s.gradients++
	if at.cost, err = s.objective.Evaluate(at.x, at.gradient); err != nil {
		if at.cost = math.Inf(1); !errors.Is(err, optim.ErrNotFinite) {
			s.err = err
		}
		clear(at.gradient)
	}
	s.metric.pull(at.force, at.gradient)
}

// leapfrog moves a state by one step, and returns how far the energy has fallen since the start.
func (s *nuts) leapfrog(at *state, step float64) float64 {
	for i, f := range at.force {
		at.momentum[i] += step / 2 * f
	}
	s.metric.move(at.x, step, at.momentum)
	s.evaluate(at)
	for i, f := range at.force {
		at.momentum[i] += step / 2 * f
	}
	return s.startEnergy - at.energy()
}

func (s *nuts) refreshMomentum() {
	for i := range s.current.momentum {
		s.current.momentum[i] = s.NormFloat64()
	}
	s.startEnergy = s.current.energy()
}

// advance replaces the current state by the next of the chain.
func (s *nuts) advance(maxDepth int) transition {
	s.refreshMomentum()
	s.last = transition{}
	s.ends[0].set(s.current)
	s.ends[1].set(s.current)
	s.whole.start(s.current, 0)
	going, facing := true, 0
	for depth := 0; going && depth < maxDepth; depth++ {
		if depth == len(s.spares) {
			s.spares = append(s.spares, newTree(len(s.current.x)))
		}
		if side := s.IntN(2); side != facing {
			facing, s.whole.first, s.whole.last = side, s.whole.last, s.whole.first
		}
		next := s.spares[depth]
		if going = s.grow(next, depth, s.ends[facing], float64(2*facing-1)*s.step); !going {
			break
		}
		// The new half is favoured, which carries the chain further.
		if s.Float64() < math.Exp(next.logWeight-s.whole.logWeight) {
			s.whole.chosen, next.chosen = next.chosen, s.whole.chosen
		}
		s.whole.logWeight, _ = addWeights(s.whole.logWeight, next.logWeight)
		going = s.whole.extend(next)
	}
	s.current.set(s.whole.chosen)
	s.last.cutShort = going
	s.last.acceptance /= float64(s.last.steps)
	return s.last
}

// grow fills a tree with 2^depth steps from an end, and reports whether it may be used.
func (s *nuts) grow(t *tree, depth int, end *state, step float64) bool {
	if depth == 0 {
		fall := s.leapfrog(end, step)
		s.last.steps++
		if !(fall > -divergence) {
			s.last.diverged = true
			return false
		}
		s.last.acceptance += math.Exp(min(fall, 0))
		t.start(end, fall)
		return true
	}
	next := s.spares[depth-1]
	if !s.grow(t, depth-1, end, step) || !s.grow(next, depth-1, end, step) {
		return false
	}
	var share float64
	if t.logWeight, share = addWeights(t.logWeight, next.logWeight); s.Float64() < share {
		t.chosen, next.chosen = next.chosen, t.chosen
	}
	return t.extend(next)
}

// addWeights returns the logarithm of a sum of two weights, and the second one's share of it.
func addWeights(a, b float64) (sum, share float64) {
	ratio := math.Exp(-math.Abs(a - b))
	if a > b {
		return a + math.Log(1+ratio), ratio / (1 + ratio)
	}
	return b + math.Log(1+ratio), 1 / (1 + ratio)
}
