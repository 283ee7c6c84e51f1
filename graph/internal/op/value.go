package op

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Value wraps row-major elements as a Gorgonia value, sharing them.
func Value(data []float64, dims []int) gorgonia.Value {
	if len(dims) == 0 {
		return gorgonia.NewF64(data[0])
	}
	return tensor.New(tensor.WithShape(slices.Clone(dims)...), tensor.WithBacking(data))
}

// Floats copies a Gorgonia value's elements, in row-major order whatever its layout.
func Floats(v gorgonia.Value) ([]float64, error) {
	if v.Dtype() != tensor.Float64 {
		return nil, fmt.Errorf("the values are %v, not float64", v.Dtype())
	}
	if scalar, ok := v.Data().(float64); ok {
		return []float64{scalar}, nil
	}
	dense, ok := v.(*tensor.Dense)
	if !ok {
		return nil, fmt.Errorf("a %T is not a dense tensor", v)
	}
	dims, strides := []int(dense.Shape()), dense.Strides()
	if len(strides) < len(dims) { // a row or column vector keeps at most one stride
		step := 1
		if len(strides) == 1 {
			step = strides[0]
		}
		strides = slices.Repeat([]int{step}, len(dims))
	}
	data := make([]float64, Product(dims))
	reading(dims, strides).copy(data, dense.Float64s())
	return data, nil
}

// Recover turns a panic into an error, when deferred. Graphs run users' own functions.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}
