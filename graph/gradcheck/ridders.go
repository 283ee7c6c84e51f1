package gradcheck

import "math"

const (
	usualStep = 0.01
	stretch   = 30
	// shrink is the ratio of successive steps. It is no round number, so that the
	// steps do not fall in with a period of the cost or with its rounding.
	shrink    = 4.3
	maxLevels = 28
	maxOrder  = 4
	// safety turns the estimate of an error into a bound that is seldom passed.
	safety = 8
)

// An estimate is a derivative with a bound on its error.
type estimate struct {
	value, uncertainty float64
	// rounded is whether that bound is mostly rounding, which a shorter step worsens.
	rounded bool
}

var noEstimate = estimate{uncertainty: math.Inf(1)}

// credible reports whether the leading digits have settled. Those of a step far
// too long for the cost do not, however small the values are.
func (e estimate) credible() bool { return e.uncertainty < 0.01*math.Abs(e.value) }

func (e estimate) betterThan(other estimate) bool {
	if e.credible() != other.credible() {
		return e.credible()
	}
	return e.uncertainty < other.uncertainty
}

// A trial asks whether a function of one variable has the claimed slope at 0.
type trial struct {
	// cost is NaN where the function is not defined.
	cost func(step float64) float64
	// origin is the cost at 0, and noise its rounding error.
	origin, noise float64
	// The slope may differ from claim by slack.
	claim, slack float64

	// jump is the slope on the right less that on the left, at the last step that
	// showed it. Unless the function is kinked, it shrinks with the step.
	jump   float64
	kinked bool
}

// firstStep returns the longest step to try. That is more than usual if rounding
// hides the slope and the cost stays straight, as for a value in very small units.
func (t *trial) firstStep() float64 {
	first, noise := usualStep, safety*t.noise
	var last float64 // the rise over the step before
	for step := usualStep; step < 1e10 && t.claim != 0 && noise/first > 100*t.slack; step *= stretch {
		up, down := t.cost(step), t.cost(-step)
		rise, bend := up-down, (up-t.origin)+(down-t.origin)
		straight := math.Abs(bend) <= math.Abs(rise)/100+noise &&
			(step == usualStep || math.Abs(rise/stretch-last) <= math.Abs(last)/1000+noise)
		if !straight || !finite(rise) {
			break
		}
		if math.Abs(last) > 1000*noise {
			first = step
		}
		last = rise
	}
	return first
}

func (t *trial) supports(e estimate) bool { return math.Abs(e.value-t.claim) <= t.slack+e.uncertainty }

// slope takes ever shorter central differences, and extrapolates them to a
// step of zero (Ridders, 1982). It stops early on agreement. A disagreement may
// only mean that the cost has detail finer than the step, so that is pursued
// until rounding hides it. The result is noEstimate if the cost was never defined.
func (t *trial) slope() estimate {
	best, step := noEstimate, t.firstStep()
	var column []float64
	for range maxLevels {
		up, down := t.cost(step), t.cost(-step)
		difference := (up - down) / (2 * step)
		floor := safety * max(t.noise, epsilon*math.Abs(up), epsilon*math.Abs(down)) / step
		if jump := ((up - t.origin) + (down - t.origin)) / step; math.Abs(jump) > 100*floor {
			t.jump, t.kinked = jump, math.Abs(jump-t.jump) < math.Abs(jump)/10
		}
		step /= shrink
		if !finite(difference) {
			column = nil
			continue
		}
		var e estimate
		column, e = extrapolate(column, difference)
		e.rounded = e.uncertainty <= 4*floor
		e.uncertainty = max(e.uncertainty, floor)

		// A shorter step overturns a disagreement if it is sharp enough to tell the
		// two values apart, or if the disagreement is slight: a bound can be small by chance.
		gap := math.Abs(best.value - t.claim)
		overturns := t.supports(e) && !t.supports(best) &&
			(e.uncertainty < gap/4 || e.rounded && gap < 3*best.uncertainty)
		if overturns || e.betterThan(best) {
			best = e
		}
		if t.supports(best) && (best.uncertainty <= t.slack || e.rounded) || e.rounded && floor > gap {
			break
		}
	}
	return best
}

// extrapolate extends Neville's tableau, whose last column is given, by a shorter
// difference. It returns the new column and that column's best entry.
func extrapolate(last []float64, difference float64) (column []float64, best estimate) {
	column, best = []float64{difference}, noEstimate
	factor := 1.0
	for _, longer := range last[:min(len(last), maxOrder)] {
		factor *= shrink * shrink
		shorter := column[len(column)-1]
		value := shorter + (shorter-longer)/(factor-1)
		column = append(column, value)
		if uncertainty := safety * math.Abs(value-longer); uncertainty < best.uncertainty {
			best = estimate{value: value, uncertainty: uncertainty}
		}
	}
	return column, best
}
