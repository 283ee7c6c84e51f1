package gradcheck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/optim"
)

const (
	// maxHunts is the number of failed directions that are traced to an element.
	maxHunts = 4
	// nudge is how far the check moves to get off a kink.
	nudge = 1e-3
)

// Check compares the objective's gradient with extrapolated finite differences,
// at its current position, which it does not change. The derivatives are those
// with respect to the unconstrained values.
//
// A small objective is checked element by element. A large one is checked along
// random directions within each parameter, at about ten evaluations each, and a
// failure is traced to an element by bisection. If the position is on a kink,
// where there is no derivative, the check is made at a point close by.
//
// A disagreement returns the report together with an error that wraps
// [ErrMismatch] and holds the table.
func Check(objective optim.Objective, settings *Settings) (*Report, error) {
	return CheckContext(context.Background(), objective, settings)
}

// CheckContext is [Check] with a context, whose error it returns if cancelled.
func CheckContext(ctx context.Context, objective optim.Objective, settings *Settings) (*Report, error) {
	s, err := newSubject(objective, settings, 1e-6)
	if err != nil {
		return nil, fmt.Errorf("gradcheck: %w", err)
	}
	return checkNearby(ctx, s, "finite differences")
}

// checkNearby checks at the subject's position or, if that is on a kink, close by.
func checkNearby(ctx context.Context, s *subject, reference string) (*Report, error) {
	c := check(ctx, s, reference)
	if c.err == nil && c.kinked {
		for i := range s.x {
			s.x[i] += nudge * s.randomStep(i)
		}
		// If the cost is not defined there, the first report stands.
		if s.evaluate() == nil {
			c = check(ctx, s, reference+", just off a kink in the cost")
		}
	}
	if c.err != nil {
		return nil, fmt.Errorf("gradcheck: %w", c.err)
	}
	return c.report.close()
}

func check(ctx context.Context, s *subject, reference string) *checker {
	c := &checker{subject: s, ctx: ctx, moved: slices.Clone(s.x)}
	c.report = &Report{Reference: reference, Tolerance: s.Tolerance}
	c.measureNoise()
	for _, p := range s.params {
		if len(s.x) <= s.Elements || len(p.places) <= s.Directions {
			for _, i := range p.places {
				c.report.add(c.element(i))
			}
		} else {
			c.directions(p)
		}
	}
	return c
}

// A checker takes finite differences. It keeps the first error, and evaluates
// nothing after that.
type checker struct {
	*subject
	ctx    context.Context
	report *Report
	moved  []float64 // x, between evaluations
	noise  float64
	hunts  int
	kinked bool // whether a comparison failed at a kink
	err    error
}

// A direction moves x[places[k]] by steps[k].
type direction struct {
	places []int
	steps  []float64
}

func (d direction) slice(from, to int) direction {
	return direction{d.places[from:to], d.steps[from:to]}
}

// costAt returns the cost at x + length·d, or NaN.
func (c *checker) costAt(d direction, length float64) float64 {
	if c.err == nil {
		c.err = c.ctx.Err()
	}
	if c.err != nil {
		return math.NaN()
	}
	for k, i := range d.places {
		c.moved[i] = c.x[i] + length*d.steps[k]
	}
	cost, err := c.objective.Evaluate(c.moved, nil)
	for _, i := range d.places {
		c.moved[i] = c.x[i]
	}
	if err == nil {
		return cost
	}
	if !errors.Is(err, optim.ErrNotFinite) {
		c.err = err
	}
	return math.NaN()
}

// measureNoise estimates the cost's rounding error, which cancellation can make
// far larger than its last digit. Over steps so short that the cost is a cubic,
// fourth differences hold only noise (Moré and Wild, 2011).
func (c *checker) measureNoise() {
	all := direction{make([]int, len(c.x)), make([]float64, len(c.x))}
	for i, x := range c.x {
		all.places[i], all.steps[i] = i, c.randomStep(i)
		if x != 0 {
			all.steps[i] *= min(1, math.Abs(x))
		}
	}
	c.noise = epsilon * math.Abs(c.cost)
	for length := 1e-13; length < 1; length *= 100 {
		var costs [10]float64
		repeats := 0
		for k := range costs {
			if costs[k] = c.costAt(all, float64(k)*length); k > 0 && costs[k] == costs[k-1] {
				repeats++
			}
		}
		var noise float64
		for f := costs[:]; len(f) > 4; f = f[1:] {
			// Independent errors of size 1 give a fourth difference of size √70.
			noise = max(noise, math.Abs((f[0]-f[1])-3*(f[1]-f[2])+3*(f[2]-f[3])-(f[3]-f[4]))/math.Sqrt(70))
		}
		if !finite(noise) {
			return
		}
		c.noise = max(c.noise, noise)
		if repeats <= len(costs)/2 && noise > 0 {
			return
		}
	}
}

// along compares the derivative in a direction. The tolerance is relative to its
// largest term and not to their sum, so many right terms do not hide a wrong one.
func (c *checker) along(d direction) Row {
	var claim, largest float64
	for k, i := range d.places {
		term := c.grad[i] * d.steps[k]
		claim, largest = claim+term, max(largest, math.Abs(term))
	}
	t := trial{
		cost:   func(length float64) float64 { return c.costAt(d, length) },
		origin: c.cost, noise: c.noise, claim: claim, slack: c.Tolerance * largest,
	}
	slope := t.slope()
	if slope == noEstimate && c.err == nil {
		name, _ := c.locate(d.places[0])
		c.err = fmt.Errorf("the cost is %w on one side of the current value of %s, however short the step", optim.ErrNotFinite, name)
	}
	row := newRow(claim, slope, t.slack)
	c.kinked = c.kinked || t.kinked && !row.OK
	return row
}

func (c *checker) element(i int) Row {
	// A power of two, so that dividing by it changes no digit.
	unit := math.Ldexp(1, math.Ilogb(c.magnitude(i)))
	row := c.along(direction{[]int{i}, []float64{unit}})
	row.Got, row.Want = row.Got/unit, row.Want/unit
	row.Uncertainty, row.AbsoluteError = row.Uncertainty/unit, row.AbsoluteError/unit
	row.Parameter, row.Index = c.locate(i)
	return row
}

// directions checks a parameter along random directions.
func (c *checker) directions(p param) {
	d := direction{p.places, make([]float64, len(p.places))}
	found := false
	for n := 1; n <= c.Directions && c.err == nil; n++ {
		for k, i := range p.places {
			d.steps[k] = c.randomStep(i)
		}
		if n%2 == 0 {
			c.level(d)
		}
		row := c.along(d)
		row.Parameter, row.Direction = p.name, n
		c.report.add(row)
		if !row.OK && !found && c.hunts < maxHunts {
			c.hunts++
			found = c.hunt(d, row.Got-row.Want)
		}
	}
}

// level shortens the steps of the elements whose terms in the derivative are above
// the median, since they would drown the others.
func (c *checker) level(d direction) {
	terms := make([]float64, 0, len(d.places))
	for k, i := range d.places {
		if term := math.Abs(c.grad[i] * d.steps[k]); term > 0 {
			terms = append(terms, term)
		}
	}
	if len(terms) == 0 {
		return
	}
	slices.Sort(terms)
	median := terms[len(terms)/2]
	for k, i := range d.places {
		d.steps[k] *= min(1, median/math.Abs(c.grad[i]*d.steps[k]))
	}
}

// hunt narrows a failed direction down to one element, by following the half that
// holds more of the discrepancy. If that element fails too, it is reported.
func (c *checker) hunt(d direction, discrepancy float64) (found bool) {
	for n := len(d.places); n > 1; n = len(d.places) {
		row := c.along(d.slice(0, n/2))
		if first := row.Got - row.Want; math.Abs(first) > math.Abs(discrepancy-first) {
			d, discrepancy = d.slice(0, n/2), first
		} else {
			d, discrepancy = d.slice(n/2, n), discrepancy-first
		}
	}
	row := c.element(d.places[0])
	if !row.OK {
		c.report.add(row)
	}
	return !row.OK
}
