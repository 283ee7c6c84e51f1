package op

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Limits on any array in a graph.
const (
	maxRank = 16
	// MaxSize is the most elements that a stored array may have.
	MaxSize = min(1<<31, math.MaxInt/8)
	// Most arrays with a row axis exist only a tile at a time.
	maxRowsSize = min(1<<36, math.MaxInt)
)

// A Shape gives the lengths of an array's axes. Dims is never changed in place.
type Shape struct {
	Dims []int
	Rows bool // axis 0 is the row axis
}

// Rank returns the number of axes.
func (s Shape) Rank() int { return len(s.Dims) }

// Size returns the number of elements.
func (s Shape) Size() int { return Product(s.Dims) }

// Width returns the number of elements for each position along axis 0.
func (s Shape) Width() int { return Product(s.Dims[1:]) }

// Last returns the length of the last axis.
func (s Shape) Last() int { return s.Dims[len(s.Dims)-1] }

// Equal reports whether lengths and row tags agree.
func (s Shape) Equal(t Shape) bool { return s.Rows == t.Rows && slices.Equal(s.Dims, t.Dims) }

// With returns the shape with another length along one axis.
func (s Shape) With(axis, length int) Shape {
	s.Dims = slices.Clone(s.Dims)
	s.Dims[axis] = length
	return s
}

// Check reports a negative length, or a shape past the limits.
func (s Shape) Check() error {
	size := 1.0
	for _, d := range s.Dims {
		if d < 0 {
			return fmt.Errorf("shape %v has a negative length", s)
		}
		size *= float64(max(d, 1))
	}
	limit := float64(MaxSize)
	if s.Rows {
		limit = maxRowsSize
	}
	if size > limit || s.Rank() > maxRank {
		return fmt.Errorf("shape %v is past the limit of %d axes and %.0f elements", s, maxRank, limit)
	}
	return nil
}

// Position returns the index along each axis of the element at a flat offset.
func (s Shape) Position(offset int) []int {
	index := make([]int, s.Rank())
	for axis, d := range slices.Backward(s.Dims) {
		index[axis], offset = offset%d, offset/d
	}
	return index
}

// String prints the shape as "(100 rows, 3)".
func (s Shape) String() string {
	parts := make([]string, s.Rank())
	for i, d := range s.Dims {
		parts[i] = strconv.Itoa(d)
	}
	if s.Rows {
		parts[0] += " rows"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// Product multiplies lengths.
func Product(dims []int) int {
	size := 1
	for _, d := range dims {
		size *= d
	}
	return size
}

// Strides returns the distance between neighbours along each axis of a row-major array.
func Strides(dims []int) []int {
	strides, step := make([]int, len(dims)), 1
	for axis, d := range slices.Backward(dims) {
		strides[axis] = step
		step *= d
	}
	return strides
}

// Stretch returns the strides that read an array as if it were broadcast to a rank.
func Stretch(dims, strides []int, rank int) []int {
	stretched := make([]int, rank)
	for axis, d := range dims {
		if d != 1 {
			stretched[rank-len(dims)+axis] = strides[axis]
		}
	}
	return stretched
}

// Joint returns the shape to which all the operands broadcast. The rule is NumPy's,
// but a row axis meets only a row axis or a length of 1.
func Joint(shapes ...Shape) (Shape, error) {
	rank, rows := 0, -1
	for _, s := range shapes {
		rank = max(rank, s.Rank())
		if s.Rows {
			rows = s.Dims[0]
		}
	}
	joint := Shape{Dims: slices.Repeat([]int{1}, rank), Rows: rows >= 0}
	for _, s := range shapes {
		switch {
		case s.Rows && s.Rank() < rank:
			return Shape{}, errors.New("a row axis would meet another axis; give both operands as many axes, with ExpandDims or Reshape")
		case s.Rows && s.Dims[0] != rows:
			return Shape{}, errors.New("the numbers of rows differ")
		case joint.Rows && !s.Rows && s.Rank() == rank && s.Dims[0] != 1:
			return Shape{}, errors.New("a row axis meets only a row axis or a length of 1; AsRows marks an axis as rows")
		}
		for axis, d := range s.Dims {
			switch j := &joint.Dims[rank-s.Rank()+axis]; {
			case *j == 1:
				*j = d
			case d != 1 && d != *j:
				return Shape{}, fmt.Errorf("lengths %d and %d do not broadcast", *j, d)
			}
		}
	}
	return joint, nil
}
