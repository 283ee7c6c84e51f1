package graph

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// maxEntries is the most that a Hessian or a Jacobian may have: 2 GiB of them.
const maxEntries = min(1<<28, op.MaxSize)

// HessianVector writes into dst the product of the cost's Hessian at x with v. All three have
// length Dim, and hold raw values; dst shares no memory with the others. The product is exact, and
// after the first call allocates nothing. It takes a few times as long as a gradient, but some
// tens of times through a sparse LogDet.
//
// An op with no second derivative is an error that names it. If the product is not finite,
// the error wraps [optim.ErrNotFinite].
func (o *Objective) HessianVector(dst, x, v []float64) error {
	if len(x) != o.Dim() || len(v) != o.Dim() || len(dst) != o.Dim() {
		return fmt.Errorf("the objective has %d values, the point %d, the vector %d and the result %d", o.Dim(), len(x), len(v), len(dst))
	}
	if o.Dim() > 0 && (&dst[0] == &x[0] || &dst[0] == &v[0]) {
		return errors.New("the result shares its memory with the point or the vector")
	}
	s, err := o.sweep(hessianSweep, o.cost)
	if err != nil {
		return err
	}
	return o.multiply(s, dst, x, v)
}

// Hessian returns the second derivatives of the cost at x, with respect to the raw values.
// It takes Dim products, as by [Objective.HessianVector], and Dim may be up to 16,384.
func (o *Objective) Hessian(x []float64) (*mat.SymDense, error) {
	if err := o.checkPoint(x); err != nil {
		return nil, err
	}
	rows, err := o.products(hessianSweep, o.cost, x, o.Dim(), o.Dim())
	if err != nil {
		return nil, err
	}
	hessian := mat.NewSymDense(o.Dim(), rows.RawMatrix().Data)
	for i := range o.Dim() {
		for j := range i {
			mean := rows.At(i, j)/2 + rows.At(j, i)/2
			rows.Set(i, j, mean)
			rows.Set(j, i, mean)
		}
	}
	return hessian, nil
}

// EvalAt computes any node of the cost's graph at x, and leaves the parameters as they are.
// The data nodes that the cost uses hold the objective's current data or batch. Other data
// nodes, and parameters that are not free, hold their own values. Unlike [Eval] it keeps its plan
// for the next call, and an infinite value is an error too, which wraps [optim.ErrNotFinite].
func (o *Objective) EvalAt(n *Node, x []float64) (*Array, error) {
	s, err := o.valueSweep(n, x)
	if err == nil {
		err = o.multiply(s, nil, x, nil)
	}
	if err != nil {
		return nil, err
	}
	return NewArray(slices.Clone(s.results[0]), s.roots[0].Shape.Dims...), nil
}

// Jacobian returns the derivatives of [Objective.EvalAt] by the raw values: a row for each
// element of the node, in row-major order, and Dim columns. It takes one pass for each row or for each
// column, whichever are fewer, and may have up to 2²⁸ entries.
func (o *Objective) Jacobian(n *Node, x []float64) (*mat.Dense, error) {
	value, err := o.valueSweep(n, x)
	if err != nil {
		return nil, err
	}
	size := value.roots[0].Shape.Size()
	if size > o.Dim() && !value.reverseOnly {
		// A forward pass differentiates the rules, which a user's op may not allow.
		_, err := o.sweep(forwardSweep, n.node)
		value.reverseOnly = err != nil
	}
	if size > o.Dim() && !value.reverseOnly {
		columns, err := o.products(forwardSweep, n.node, x, o.Dim(), size)
		if err != nil {
			return nil, err
		}
		return mat.DenseCopyOf(columns.T()), nil
	}
	return o.products(reverseSweep, n.node, x, size, o.Dim())
}

func (o *Objective) valueSweep(n *Node, x []float64) (*sweep, error) {
	if _, err := o.graph.unwrap([]*Node{n}); err != nil {
		return nil, err
	}
	if err := o.checkPoint(x); err != nil {
		return nil, err
	}
	return o.sweep(valueSweep, n.node)
}

func (o *Objective) checkPoint(x []float64) error {
	if len(x) != o.Dim() {
		return fmt.Errorf("the objective has %d values, and the point %d", o.Dim(), len(x))
	}
	return nil
}

// products returns, as rows of the given length, a sweep's products with each of count unit vectors.
func (o *Objective) products(kind sweepKind, n *op.Node, x []float64, count, length int) (*mat.Dense, error) {
	if entries := int64(count) * int64(length); entries == 0 || entries > maxEntries {
		return nil, fmt.Errorf("the %v for %d free values would have %d entries, and must have from 1 to %d", kind, o.Dim(), entries, maxEntries)
	}
	s, err := o.sweep(kind, n)
	if err != nil {
		return nil, err
	}
	rows, unit := mat.NewDense(count, length, nil), make([]float64, count)
	for i := range unit {
		unit[i] = 1
		if err := o.multiply(s, rows.RawRowView(i), x, unit); err != nil {
			return nil, err
		}
		unit[i] = 0
	}
	return rows, nil
}
