package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/matrix"
)

// An Array is a row-major array with any number of axes.
//
// It is also a [mat.Matrix], whose rows run along axis 0. Wherever this package takes
// a matrix, an Array keeps its own shape, and a column [mat.Vector] has shape (n).
// A mistake in making an array is reported where the array is used.
type Array struct {
	shape op.Shape
	data  []float64
	err   error
}

// NewArray returns an array that shares data, or holds zeros if data is nil.
func NewArray(data []float64, shape ...int) *Array {
	s := op.Shape{Dims: slices.Clone(shape)}
	if err := s.Check(); err != nil {
		return badArray(err)
	}
	if data == nil {
		data = make([]float64, s.Size())
	}
	if len(data) != s.Size() {
		return badArray(fmt.Errorf("%d values do not make shape %v", len(data), s))
	}
	return &Array{shape: s, data: data}
}

// Vector returns an array of shape (n) that shares the values.
func Vector(values []float64) *Array { return NewArray(values, len(values)) }

// Ints returns whole numbers as an array of shape (n), as when feeding new indices.
func Ints(values []int) *Array {
	a := NewArray(nil, len(values))
	for i, v := range values {
		a.data[i] = float64(v)
	}
	return a
}

// Scalar returns an array with no axes.
func Scalar(v float64) *Array { return NewArray([]float64{v}) }

// FromTensor copies a dense float64 tensor, none of whose elements may be masked.
func FromTensor(t tensor.Tensor) *Array {
	data, err := op.Floats(t)
	if err != nil {
		return badArray(err)
	}
	return NewArray(data, t.Shape()...)
}

var errNoValues = errors.New("the values are nil")

func badArray(err error) *Array { return &Array{shape: op.Shape{Dims: []int{0}}, err: err} }

// arrayOf shares a matrix's memory where its layout allows.
func arrayOf(m mat.Matrix) *Array {
	if matrix.IsNil(m) {
		return badArray(errNoValues)
	}
	rows, columns := m.Dims()
	shape := []int{rows, columns}
	switch m := m.(type) {
	case *Array:
		if len(m.data) != m.shape.Size() {
			return badArray(errNoValues)
		}
		return m
	case mat.Transpose:
		if a, ok := m.Matrix.(*Array); ok && arrayOf(a).err != nil {
			return arrayOf(a)
		}
	case *mat.Dense:
		if raw := m.RawMatrix(); raw.Stride == columns {
			return NewArray(raw.Data[:rows*columns], shape...)
		}
	case mat.Vector:
		if columns == 1 {
			shape = shape[:1]
		}
	}
	a := NewArray(nil, shape...)
	for i := range a.data {
		a.data[i] = m.At(i/columns, i%columns)
	}
	return a
}

// checkFinite reports a mistake in making the array, or its first NaN or infinity.
func (a *Array) checkFinite() error {
	if a.err != nil || kernel.AllFinite(a.data) {
		return a.err
	}
	i := slices.IndexFunc(a.data, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	return fmt.Errorf("%s is %v", a.element(i), a.data[i])
}

func (a *Array) element(i int) string {
	if a.shape.Rank() == 0 {
		return "the value"
	}
	return fmt.Sprintf("the value at index %v", a.shape.Position(i))
}

// Shape returns the lengths of the axes.
func (a *Array) Shape() []int { return slices.Clone(a.shape.Dims) }

// Data returns the elements in row-major order. It does not copy them.
func (a *Array) Data() []float64 { return a.data }

// Float returns the only element, or NaN if there is not exactly one.
func (a *Array) Float() float64 {
	if len(a.data) != 1 {
		return math.NaN()
	}
	return a.data[0]
}

// Dims returns the length of axis 0, and the product of the other lengths.
func (a *Array) Dims() (rows, columns int) {
	if a.shape.Rank() == 0 {
		return 1, 1
	}
	return a.shape.Dims[0], a.shape.Width()
}

// At returns an element of the array as a matrix. As in gonum, it panics out of range.
func (a *Array) At(i, j int) float64 {
	_, columns := a.Dims()
	return a.data[i*columns : (i+1)*columns : len(a.data)][j]
}

// T returns the transpose of the array as a matrix.
func (a *Array) T() mat.Matrix { return mat.Transpose{Matrix: a} }

// Dense returns the array as a gonum matrix that shares its elements.
func (a *Array) Dense() *mat.Dense {
	if len(a.data) == 0 {
		return &mat.Dense{}
	}
	rows, columns := a.Dims()
	return mat.NewDense(rows, columns, a.data)
}

// Tensor returns a copy of the array as a Gorgonia tensor.
func (a *Array) Tensor() *tensor.Dense {
	if a.shape.Rank() == 0 {
		return tensor.New(tensor.FromScalar(a.Float()))
	}
	if len(a.data) == 0 {
		return tensor.New(tensor.WithShape(a.Shape()...), tensor.Of(tensor.Float64))
	}
	return tensor.New(tensor.WithShape(a.Shape()...), tensor.WithBacking(slices.Clone(a.data)))
}

// Format prints the elements in nested brackets, each with the given verb. Plain %v
// prints six significant digits.
func (a *Array) Format(f fmt.State, verb rune) {
	format := fmt.FormatString(f, verb)
	if format == "%v" || verb == 's' {
		format = "%.6g"
	}
	var write func(data []float64, dims []int)
	write = func(data []float64, dims []int) {
		if len(dims) == 0 {
			fmt.Fprintf(f, format, (&Array{data: data}).Float())
			return
		}
		fmt.Fprint(f, "[")
		for i, width := 0, op.Product(dims[1:]); i < dims[0]; i++ {
			if i > 0 {
				fmt.Fprint(f, " ")
			}
			write(data[i*width:(i+1)*width], dims[1:])
		}
		fmt.Fprint(f, "]")
	}
	write(a.data, a.shape.Dims)
}

func (a *Array) String() string { return fmt.Sprintf("%v", a) }
