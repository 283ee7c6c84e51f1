package optim

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
)

const (
	// roughTolerance is the cost tolerance from which no minimum is asked for.
	roughTolerance = 0.01
	// margin is the share of the tolerance that a run aims at while it makes progress.
	margin = 1e-3
	// A cost that tends to zero has no relative error. It has arrived at this share
	// of the first cost, or of 1 if that is less; a method with a fixed rate, sooner.
	vanished, vanishedAtFixedRate = 1e-24, 1e-14
	// mostFruitless is the number of surveys in a row that may lead to no progress.
	mostFruitless = 3
	// A run that keeps calling for surveys is getting nowhere, as at the edge of overflow.
	// It may call this many, fewer where they are dear, and one that takes more than the usual
	// probes for each parameter counts for several.
	mostCheapCalls, mostDearCalls, usualProbes = 80, 20, 10
	// A search is surveyed anyway after this many iterations, or more for more parameters.
	firstPatience, laterPatience, patienceForEach, mostPatience = 200, 30, 3, 2000
)

// reviews is what a run remembers of its surveys.
type reviews struct {
	firstCost float64
	count     int
	// Of the latest survey: where it was made, what it measured, and the promise of
	// that metric at which the next is due.
	iteration int
	cost      float64
	metric    measured
	due       float64
	fruitless int
	calls     int // the surveys that did not wait for the run's patience to end

	// A survey that confirms a minimum may take a last step. The run ends after it,
	// since gain ≤ goal.
	confirmed  int
	gain, goal float64
}

// A searcher is a stepper that can go on from a survey.
type searcher interface {
	// follow leaves in run.trial a lower point along a step, or returns errNoDescent.
	follow(step []float64) error
	// allows reports whether a step is within the method's limit.
	allows(step []float64) bool
	// adopt takes up the run's measured metric, if that is better than its own.
	adopt()
	// restart forgets the steps so far.
	restart()
	// scaled reports whether the objective's own metric is in use.
	scaled() bool
}

// reviewed reports whether convergence must be confirmed by a survey.
func (r *run) reviewed() bool {
	tolerance := r.costTolerance()
	return !r.settings.SkipCurvature && r.batches == nil && !r.decays && tolerance > 0 && tolerance < roughTolerance
}

// reviewDue reports whether the method seems to have arrived, or to be crawling.
func (r *run) reviewDue() bool {
	if !r.reviewed() {
		return false
	}
	last, since := &r.reviews, r.iteration-r.reviews.iteration
	search, ok := r.stepper.(searcher)
	if !ok {
		return r.met() != nil && (last.count == 0 || since >= lullLength+last.iteration/4)
	}
	if !search.scaled() && since >= r.patience() {
		return true
	}
	if last.count == 0 {
		return r.met() != nil
	}
	return r.lull.length >= lullLength || last.metric.promise(r.at.grad) <= last.due
}

// patience returns the iterations after which a search is surveyed anyway. Where
// surveys are dear, each waits as long as the run had lasted at the one before.
func (r *run) patience() int {
	first := min(firstPatience+patienceForEach*r.space.dim, mostPatience)
	if r.reviews.count > 0 && r.space.dim <= fewParameters {
		return laterPatience + patienceForEach*r.space.dim
	}
	return max(first, r.reviews.iteration)
}

func (r *run) mostCalls() int {
	if r.space.dim <= fewParameters {
		return mostCheapCalls
	}
	return mostDearCalls
}

// review surveys the cost, and ends the run if it is at a minimum or can get no closer.
// Otherwise it makes an iteration. Like a step, it changes no state unless it completes.
func (r *run) review() error {
	rng := rand.New(rand.NewPCG(uint64(r.iteration), 0))
	rounding, err := r.noise(rng)
	if err != nil {
		return err
	}
	_, searches := r.stepper.(searcher)
	for next := r.reviews; ; {
		goal, rise, fruitless := r.goal(&next, rounding, searches)
		s, err := r.survey(rise, rng)
		if err != nil {
			return err
		}
		next.count, next.iteration, next.cost, next.fruitless = next.count+1, r.iteration, r.at.cost, fruitless
		next.metric, next.gain, next.goal = s.metric, s.gain(), goal
		if next.gain <= goal && !s.rough {
			if err := r.confirm(s, &next, rounding.seen); !errors.Is(err, errStuck) {
				return err
			}
		}
		if r.iteration-r.reviews.iteration < r.patience() {
			next.calls += 1 + r.trials/(usualProbes*(r.space.dim+5))
		}
		if fruitless >= mostFruitless || next.calls > r.mostCalls() {
			return r.stalled()
		}
		if err := r.goOn(s, &next); !errors.Is(err, errNoDescent) {
			return err
		}
		if fruitless > 0 {
			return r.stalled()
		}
	}
}

// goOn makes an iteration from a survey that found no minimum, or returns errNoDescent.
func (r *run) goOn(s *survey, next *reviews) error {
	search, ok := r.stepper.(searcher)
	if !ok {
		err := r.stepper.step()
		if err == nil {
			r.reviews, r.reviews.metric = *next, measured{}
		}
		return err
	}
	if err := s.descend(search); err != nil {
		return err
	}
	// Among kinks, steps about as long as the probes can go on for ever.
	if s.rough {
		next.cost -= 100 * s.rise
	}
	next.due = min(next.goal, 1e-4*s.metric.promise(r.at.grad))
	r.leap(next, search)
	return nil
}

// goal returns the gain that a minimum may leave, the rise by which to probe for it, and
// the number of surveys in a row that have led nowhere. The rise is far above the goal,
// so that a kink, whose gain seems to be about the rise, never passes for a minimum.
func (r *run) goal(last *reviews, rounding noise, searches bool) (goal, rise float64, fruitless int) {
	cost, tolerance, unit := math.Abs(r.at.cost), r.costTolerance(), min(1, math.Abs(last.firstCost))
	// A constant in the cost must not loosen the goal, so the fall so far bounds it too.
	goal = max(margin*tolerance*min(cost, math.Abs(last.firstCost-r.at.cost)), 4*rounding.seen, vanished*unit)
	if last.count > 0 && last.cost-r.at.cost <= 10*goal {
		fruitless = last.fruitless + 1
	}
	if fruitless == 0 && searches {
		return goal, cmp.Or(1e4*goal, vanished), 0
	}
	// With no progress to be had, the tolerance itself is enough.
	floor := max(goal, 4*rounding.possible)
	if !searches {
		floor = max(floor, vanishedAtFixedRate*unit)
	}
	if fruitless > 0 && cost <= vanished {
		floor = max(floor, vanished)
	}
	goal = max(floor, tolerance*cost)
	return goal, cmp.Or(max(1e4*floor, 100*goal), vanished), fruitless
}

// descend leaves in run.trial the lower of Newton's step and the lowest probe.
func (s *survey) descend(search searcher) error {
	err := search.follow(s.newton)
	if err != nil && !errors.Is(err, errNoDescent) {
		return err
	}
	if s.lowestCost == s.at.cost || err == nil && s.trial.cost <= s.lowestCost+flatDeparture*s.rise {
		return err
	}
	s.space.linear(s.lowest, s.lowest, s.at.x, 1, -1)
	at, err := s.sample(s.lowest, 1)
	if err == nil && at.cost >= s.at.cost {
		return errNoDescent
	}
	return err
}

// confirm ends the run at a point that the survey cannot better by more than its goal.
//
// A search first takes Newton's step, since parameters have only half the digits of the
// cost. That also tests the survey: in a curved valley, of which straight probes see too
// little, the step leaves the gradient no smaller. Then confirm returns errStuck.
func (r *run) confirm(s *survey, next *reviews, noise float64) error {
	// A cost of exactly zero, such as a hinge loss reaches, has nowhere left to go.
	if len(s.runaway) > 0 && r.at.cost != 0 {
		return r.onPlateau(s.runaway)
	}
	search, ok := r.stepper.(searcher)
	if !ok || s.promise <= 1e-6*noise || !search.allows(s.newton) {
		return r.converged(next)
	}
	at, err := r.sample(s.newton, 1)
	if err != nil {
		return err
	}
	cost := math.Abs(r.at.cost)
	closer := finite(at.cost) && s.metric.promise(r.trial.grad) < s.metric.promise(r.at.grad)/4
	switch {
	case closer && at.cost <= r.at.cost+min(4*noise, r.costTolerance()*cost):
		next.confirmed = r.iteration + 1
		r.leap(next, search)
		return nil
	case closer, s.promise <= margin*next.goal, cost <= 100*next.goal:
		return r.converged(next)
	}
	return errStuck
}

// leap completes the iteration that a survey chose.
func (r *run) leap(next *reviews, search searcher) {
	r.reviews = *next
	r.advance()
	r.lull = lull{cost: r.at.cost}
	search.adopt()
	search.restart()
}

// converged returns the ending for a confirmed minimum.
func (r *run) converged(last *reviews) error {
	if tolerance := r.gradientTolerance(); r.at.norm <= tolerance {
		return &ending{status: GradientConverged, value: r.at.norm, threshold: tolerance}
	}
	scale := max(math.Abs(last.cost), last.goal, math.SmallestNonzeroFloat64)
	return &ending{status: CostConverged, value: last.gain / scale, threshold: max(last.goal/scale, r.costTolerance())}
}

// recordReviews lists what the run remembers. A state of the first release has none of it.
func (r *run) recordReviews(book *ledger) {
	last := &r.reviews
	if book.lacks("survey/first_cost") {
		last.firstCost, last.iteration = r.at.cost, r.iteration
		return
	}
	book.numbers("survey/first_cost", &last.firstCost)
	book.numbers("survey/last", &last.cost, &last.due, &last.gain, &last.goal)
	book.count("survey/count", &last.count, 2*r.iteration)
	book.count("survey/iteration", &last.iteration, r.iteration)
	book.count("survey/confirmed", &last.confirmed, r.iteration)
	book.count("survey/fruitless", &last.fruitless, mostFruitless)
	book.count("survey/calls", &last.calls, mostCheapCalls)
	last.metric.space = r.space
	last.metric.record(book)
	if search, ok := r.stepper.(searcher); ok && book.reading && last.count > 0 {
		search.adopt()
	}
}
