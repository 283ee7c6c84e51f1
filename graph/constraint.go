package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/optim"
)

// A Constraint keeps a parameter within an open interval, as a smooth function of the
// raw value that optimisers see. The zero value is no constraint.
type Constraint struct {
	low, high    float64
	below, above bool // which bounds apply
}

// Positive makes a parameter the exponential of its raw value.
var Positive = LowerBound(0)

// LowerBound makes a parameter low + exp(raw).
func LowerBound(low float64) Constraint { return Constraint{low: low, below: true} }

// Interval makes a parameter low + (high − low)·sigmoid(raw). Both bounds are finite.
func Interval(low, high float64) Constraint {
	return Constraint{low: low, high: high, below: true, above: true}
}

func (c Constraint) String() string {
	switch {
	case c.above:
		return fmt.Sprintf("in (%g, %g)", c.low, c.high)
	case c.below:
		return fmt.Sprintf("> %g", c.low)
	}
	return "none"
}

// Slope returns the derivative of the constrained value with respect to the raw one.
func (c Constraint) Slope(raw float64) float64 {
	switch {
	case c.above:
		return (c.high - c.low) / (2 + 2*math.Cosh(raw))
	case c.below:
		return math.Exp(raw)
	}
	return 1
}

func (c Constraint) value(raw float64) float64 {
	switch {
	case c.above:
		return c.low + (c.high-c.low)/(1+math.Exp(-raw))
	case c.below:
		return c.low + math.Exp(raw)
	}
	return raw
}

// raw is the inverse of value. It is not finite outside the interval.
func (c Constraint) raw(value float64) float64 {
	switch {
	case c.above && c.low >= c.high:
		return math.NaN()
	case c.above:
		return math.Log((value - c.low) / (c.high - value))
	case c.below:
		return math.Log(value - c.low)
	}
	return value
}

func (c Constraint) apply(raw *Node) *Node {
	switch {
	case c.above:
		return raw.Sigmoid().Scale(c.high - c.low).AddConst(c.low)
	case c.below:
		return raw.Exp().AddConst(c.low)
	}
	return raw
}

var _ optim.Constrained = (*Objective)(nil)

// Bounds returns the bounds of the parameter that holds element i of the flat vector.
// Either is infinite if there is none.
func (o *Objective) Bounds(i int) (low, high float64) {
	var c Constraint
	if i >= 0 && i < o.Dim() {
		after, _ := slices.BinarySearch(o.offsets, i+1)
		c = o.free[after-1].constraint
	}
	return c.value(math.Inf(-1)), c.value(math.Inf(1))
}
