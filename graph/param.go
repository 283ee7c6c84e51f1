package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A Param is a named array that training adjusts. It outlives any graph, and several
// layers or graphs may share it.
type Param struct {
	raw        op.Source // the name, and the unconstrained values
	shape      op.Shape  // of the raw values
	valueShape op.Shape
	constraint Constraint
	frozen     bool
	err        error
}

// NewParam returns a parameter that starts at a copy of value, with at most one
// constraint. A mistake is reported by the graph that uses the parameter.
func NewParam(name string, value mat.Matrix, constraint ...Constraint) *Param {
	start := arrayOf(value)
	p := &Param{raw: op.Source{Name: name, Kind: op.Parameter}, shape: start.shape, valueShape: start.shape}
	if len(constraint) > 0 {
		p.constraint = constraint[0]
	}
	var misfit error
	if p.constraint.joint != "" && start.err == nil {
		p.shape, misfit = p.constraint.joint.rawShape(start.shape)
	}
	if start.err == nil {
		p.raw.Values = make([]float64, p.shape.Size())
	}
	switch {
	case name == "":
		p.err = errors.New("a parameter needs a name")
	case len(constraint) > 1:
		p.err = fmt.Errorf("parameter %q has %d constraints, and may have one", name, len(constraint))
	case math.IsInf(p.constraint.high-p.constraint.low, 0):
		p.err = fmt.Errorf("parameter %q cannot be %v: a bound must be finite", name, p.constraint)
	case misfit != nil:
		p.err = fmt.Errorf("parameter %q has shape %v: %w", name, start.shape, misfit)
	default:
		p.err = p.Set(start)
	}
	return p
}

// NewScalar returns a parameter with no axes.
func NewScalar(name string, value float64, constraint ...Constraint) *Param {
	return NewParam(name, Scalar(value), constraint...)
}

// Name returns the parameter's name.
func (p *Param) Name() string { return p.raw.Name }

// Shape returns the lengths of the parameter's axes.
func (p *Param) Shape() []int { return slices.Clone(p.valueShape.Dims) }

// Len returns the number of elements. A simplex or a Cholesky factor has fewer raw values.
func (p *Param) Len() int {
	if p.constraint.joint != "" {
		return p.valueShape.Size()
	}
	return len(p.raw.Values)
}

// Constraint returns the parameter's constraint.
func (p *Param) Constraint() Constraint { return p.constraint }

// Value returns a copy of the constrained value.
func (p *Param) Value() *Array {
	if p.constraint.joint != "" && p.err == nil {
		return p.constraint.joint.value(NewArray(p.raw.Values, p.shape.Dims...), p.valueShape)
	}
	a := NewArray(nil, p.valueShape.Dims...)
	for i, raw := range p.raw.Values {
		a.data[i] = p.constraint.value(raw)
	}
	return a
}

// Set changes the constrained value. On an error it changes nothing.
func (p *Param) Set(value mat.Matrix) error {
	a := arrayOf(value)
	if err := a.checkFinite(); err != nil {
		return fmt.Errorf("parameter %q: %w", p.Name(), err)
	}
	if !a.shape.Equal(p.valueShape) {
		return fmt.Errorf("parameter %q has shape %v, and the new value %v", p.Name(), p.valueShape, a.shape)
	}
	if p.constraint.joint != "" {
		raw, err := p.constraint.joint.raw(a)
		if err != nil {
			return fmt.Errorf("parameter %q (%v): %w", p.Name(), p.constraint, err)
		}
		copy(p.raw.Values, raw)
		return nil
	}
	raw := make([]float64, len(a.data))
	for i, v := range a.data {
		if raw[i] = p.constraint.raw(v); math.IsNaN(raw[i]) || math.IsInf(raw[i], 0) {
			return fmt.Errorf("parameter %q must be %v, and %s is %g", p.Name(), p.constraint, a.element(i), v)
		}
	}
	copy(p.raw.Values, raw)
	return nil
}

// String gives the name and the value, or the range of the values if there are many.
func (p *Param) String() string { return p.Name() + " = " + summarise(p.Value()) }

// Freeze keeps the parameter out of the objectives that are compiled from now on.
// They still read its value at each evaluation.
func (p *Param) Freeze() { p.frozen = true }

// Unfreeze undoes Freeze.
func (p *Param) Unfreeze() { p.frozen = false }

// Frozen reports whether the parameter is frozen.
func (p *Param) Frozen() bool { return p.frozen }
