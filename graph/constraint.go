package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/optim"
)

// A Constraint keeps a parameter within an open set, as a smooth function of the raw
// values that optimisers see. The zero value is no constraint.
type Constraint struct {
	low, high    float64
	below, above bool      // which bounds apply
	joint        jointKind // if set, it ties elements together, and there are no bounds
}

// Positive makes a parameter the exponential of its raw value.
var Positive = LowerBound(0)

// LowerBound makes a parameter low + exp(raw).
func LowerBound(low float64) Constraint { return Constraint{low: low, below: true} }

// UpperBound makes a parameter high − exp(−raw).
func UpperBound(high float64) Constraint { return Constraint{high: high, above: true} }

// Interval makes a parameter low + (high − low)·sigmoid(raw). Both bounds are finite.
func Interval(low, high float64) Constraint {
	return Constraint{low: low, high: high, below: true, above: true}
}

func (c Constraint) String() string {
	switch {
	case c.joint != "":
		return string(c.joint)
	case c.below && c.above:
		return fmt.Sprintf("in (%g, %g)", c.low, c.high)
	case c.below:
		return fmt.Sprintf("> %g", c.low)
	case c.above:
		return fmt.Sprintf("< %g", c.high)
	}
	return "none"
}

// Slope returns the derivative of the constrained value with respect to the raw one.
// It is NaN for a constraint that ties elements together, such as [Simplex].
func (c Constraint) Slope(raw float64) float64 {
	switch {
	case c.joint != "":
		return math.NaN()
	case c.below && c.above:
		return (c.high - c.low) / (2 + 2*math.Cosh(raw))
	case c.below:
		return math.Exp(raw)
	case c.above:
		return math.Exp(-raw)
	}
	return 1
}

func (c Constraint) value(raw float64) float64 {
	switch {
	case c.below && c.above:
		return c.low + (c.high-c.low)/(1+math.Exp(-raw))
	case c.below:
		return c.low + math.Exp(raw)
	case c.above:
		return c.high - math.Exp(-raw)
	}
	return raw
}

// raw is the inverse of value. It is not finite outside the interval.
func (c Constraint) raw(value float64) float64 {
	switch {
	case c.below && c.above && c.low >= c.high:
		return math.NaN()
	case c.below && c.above:
		return math.Log((value - c.low) / (c.high - value))
	case c.below:
		return math.Log(value - c.low)
	case c.above:
		return -math.Log(c.high - value)
	}
	return value
}

func (c Constraint) apply(raw *Node) *Node {
	switch {
	case c.joint != "":
		value, _ := c.joint.transform(raw)
		return value
	case c.below && c.above:
		return raw.Sigmoid().Scale(c.high - c.low).AddConst(c.low)
	case c.below:
		return raw.Exp().AddConst(c.low)
	case c.above:
		return raw.Neg().Exp().Neg().AddConst(c.high)
	}
	return raw
}

// LogJacobian returns the logarithm of the volume by which a parameter's constraint
// stretches its raw values, a scalar. Added to a log density of the constrained value, it
// gives that of the raw values. Package infer adds it wherever it is needed.
//
// Volume is measured on the elements that can vary freely: all but the last of a
// simplex, a covariance factor's lower triangle, and a correlation factor's below the diagonal.
func (g *Graph) LogJacobian(p *Param) *Node {
	if value := g.Param(p); !value.valid() {
		return value
	}
	switch c, raw := p.constraint, g.raw(p); {
	case c.joint != "":
		_, terms := c.joint.transform(raw)
		return terms.Sum()
	case c.below && c.above:
		return raw.LogSigmoid().Sub(raw.Softplus()).AddConst(math.Log(c.high - c.low)).Sum()
	case c.below:
		return raw.Sum()
	case c.above:
		return raw.Sum().Neg()
	}
	return g.Scalar(0)
}

func (g *Graph) raw(p *Param) *Node { return g.wrap(g.builder.Leaf(&p.raw, p.shape)) }

var _ optim.Constrained = (*Objective)(nil)

// Bounds returns the bounds of the parameter that holds element i of the flat vector.
// Either is infinite if there is none. Where a constraint ties elements together, they are those
// of what the raw value stands for: a share, a gap, a factor's element or a partial correlation.
func (o *Objective) Bounds(i int) (low, high float64) {
	var c Constraint
	if i >= 0 && i < o.Dim() {
		after, _ := slices.BinarySearch(o.offsets, i+1)
		p := o.free[after-1]
		if c = p.constraint; c.joint != "" {
			c = c.joint.onElement((i - o.offsets[after-1]) % p.shape.Last())
		}
	}
	return c.value(math.Inf(-1)), c.value(math.Inf(1))
}
