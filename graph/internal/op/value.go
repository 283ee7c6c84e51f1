package op

import (
	"errors"
	"fmt"
	"reflect"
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

// CheckValue reports a Gorgonia value that does not hold all the elements of its shape.
func CheckValue(v gorgonia.Value) error {
	if r := reflect.ValueOf(v); v == nil || r.Kind() == reflect.Pointer && r.IsNil() {
		return errors.New("the values are nil")
	}
	switch v := v.(type) {
	case *tensor.Dense:
		if v.Dtype().Type == nil || v.MemSize() == 0 && Product(v.Shape()) > 0 {
			return errors.New("the tensor holds no values")
		}
		if v.IsMasked() && hasMasked(v) {
			return errors.New("the tensor has masked elements; fill them in, and give the mask as data of its own")
		}
	case tensor.Tensor:
		return fmt.Errorf("a %T is not a dense tensor", v)
	}
	return nil
}

// hasMasked looks only at the elements that a view shows.
func hasMasked(t *tensor.Dense) bool {
	flags := make([]float64, len(t.Mask()))
	for i, masked := range t.Mask() {
		if masked {
			flags[i] = 1
		}
	}
	return slices.Contains(rowMajor(t, flags), 1)
}

// Floats copies a Gorgonia value's elements, in row-major order whatever its layout.
func Floats(v gorgonia.Value) ([]float64, error) {
	if err := CheckValue(v); err != nil {
		return nil, err
	}
	if v.Dtype() != tensor.Float64 {
		return nil, fmt.Errorf("the values are %v, not float64", v.Dtype())
	}
	if Product(v.Shape()) == 0 {
		return []float64{}, nil
	}
	if scalar, ok := v.Data().(float64); ok {
		return []float64{scalar}, nil
	}
	dense, ok := v.(*tensor.Dense)
	if !ok {
		return nil, fmt.Errorf("a %T is not a dense tensor", v)
	}
	return rowMajor(dense, dense.Float64s()), nil
}

// rowMajor copies memory that is laid out like a tensor's.
func rowMajor(t *tensor.Dense, memory []float64) []float64 {
	dims, strides := []int(t.Shape()), t.Strides()
	if len(dims) == 0 {
		return slices.Clone(memory[:1])
	}
	if len(strides) < len(dims) { // a row or column vector keeps at most one stride
		step := 1
		if len(strides) == 1 {
			step = strides[0]
		}
		strides = slices.Repeat([]int{step}, len(dims))
	}
	data := make([]float64, Product(dims))
	newCopier(dims, strides)(data, memory)
	return data
}

// Recover turns a panic into an error, when deferred. Graphs run users' own functions.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}
