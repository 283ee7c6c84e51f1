package optim

import "errors"

// ErrNotFinite is wrapped by the error of an evaluation whose cost or gradient
// is NaN or infinite.
var ErrNotFinite = errors.New("not finite")

// An Objective is a cost over a flat vector of unconstrained parameters. It may
// also implement [Preconditioned], [Batched], [Locator] and [Constrained].
type Objective interface {
	// Dim returns the number of parameters.
	Dim() int
	// Position copies the current parameters into x.
	Position(x []float64)
	// SetPosition copies x into the parameters.
	SetPosition(x []float64)
	// Evaluate returns the cost at x and, unless grad is nil, writes its
	// gradient into grad. It changes neither x nor the current parameters.
	// A cost or gradient that is not finite is an error wrapping [ErrNotFinite].
	Evaluate(x, grad []float64) (float64, error)
}

// A Metric approximates the inverse Hessian of a cost by a symmetric positive
// semi-definite matrix, such as the inverse Fisher information.
type Metric interface {
	// Update moves the metric to the point x, which it must not keep or change.
	Update(x []float64)
	// Apply multiplies v by the matrix, in place.
	Apply(v []float64)
}

// Preconditioned is an objective that supplies a metric.
type Preconditioned interface {
	// Metric returns the objective's metric, or nil if it has none.
	Metric() Metric
}

// Batched is an objective that can be evaluated on some of its rows of data.
type Batched interface {
	// Rows returns the number of rows in all the data.
	Rows() int
	// SetBatch restricts later evaluations to the given rows; nil means all.
	// The slice is valid until the next call.
	SetBatch(rows []int) error
}

// Constrained is an objective that keeps some parameters within bounds, as functions
// of the flat vector's elements that level out like the exponential and the logistic.
type Constrained interface {
	// Bounds returns what the parameter tends to as element i of the flat vector
	// falls and as it rises without end. Either is infinite if there is no bound.
	Bounds(i int) (low, high float64)
}

// A Locator is an objective whose parameters have names.
type Locator interface {
	// Locate returns the parameter that holds element i of the flat vector, and
	// the element's index in it, which is empty for a scalar.
	Locate(i int) (name string, index []int)
}
