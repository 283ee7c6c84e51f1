package layers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// standardised returns the model with every field but Drift set and in its full shape, and the numbers of states and outputs.
func (k Kalman) standardised(y, observed *graph.Node) (_ Kalman, n, m int, err error) {
	switch {
	case !y.HasRows() || len(y.Shape()) > 2:
		return k, 0, 0, fmt.Errorf("the outputs must have shape (steps rows) or (steps rows, m), but are %v", y)
	case observed != nil && (!observed.HasRows() || !slices.Equal(observed.Shape(), y.Shape())):
		return k, 0, 0, fmt.Errorf("observed must have the shape of the outputs, %v, but is %v", y, observed)
	}
	n, m = lastLength(stepShape(k.Transition)), lastLength(stepShape(y))
	if n == 0 || m == 0 {
		return k, 0, 0, errors.New("a Kalman filter needs at least one state and one output")
	}
	if k.StartMean == nil {
		k.StartMean = y.Graph().Const(graph.NewArray(nil, n))
	}
	field := func(name string, node **graph.Node, convert func(*graph.Node, ...int) *graph.Node, shape ...int) {
		if given := *node; given == nil {
			err = cmp.Or(err, fmt.Errorf("the field Kalman.%s is nil", name))
		} else if *node = convert(given, shape...); *node == nil {
			err = cmp.Or(err, fmt.Errorf("with %d states and %d outputs, Kalman.%s needs shape %v after any row axis, but is %v", n, m, name, shape, given))
		}
	}
	field("Transition", &k.Transition, withShape, n, n)
	field("ProcessCov", &k.ProcessCov, asCovariance, n, n)
	field("Loadings", &k.Loadings, withShape, m, n)
	field("NoiseCov", &k.NoiseCov, asCovariance, m, m)
	field("StartMean", &k.StartMean, withShape, n)
	field("StartCov", &k.StartCov, asCovariance, n, n)
	if k.Drift != nil {
		field("Drift", &k.Drift, withShape, n)
	}
	return k, n, m, err
}

// stepShape returns a node's shape after any row axis.
func stepShape(x *graph.Node) []int {
	if x.HasRows() {
		return x.Shape()[1:]
	}
	return x.Shape()
}

func lastLength(shape []int) int {
	if len(shape) == 0 {
		return 1
	}
	return shape[len(shape)-1]
}

// withShape gives x a shape after any row axis. It returns nil if they differ in more than axes of length 1.
func withShape(x *graph.Node, shape ...int) *graph.Node {
	squeezed := func(shape []int) []int {
		return slices.DeleteFunc(slices.Clone(shape), func(d int) bool { return d == 1 })
	}
	switch {
	case !slices.Equal(squeezed(stepShape(x)), squeezed(shape)):
		return nil
	case x.HasRows():
		return x.Reshape(append([]int{-1}, shape...)...)
	}
	return x.Reshape(shape...)
}

// asCovariance is withShape for a square matrix, which may be given by its diagonal or by one variance.
func asCovariance(x *graph.Node, shape ...int) *graph.Node {
	if full := withShape(x, shape...); full != nil {
		return full
	}
	if diagonal := cmp.Or(withShape(x, shape[0]), withShape(x, 1)); diagonal != nil {
		return x.Graph().Const(graph.NewArray(nil, shape...)).AddDiagonal(diagonal)
	}
	return nil
}
