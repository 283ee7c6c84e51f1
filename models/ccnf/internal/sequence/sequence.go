// Package sequence holds a CCNF's input, and checks it.
package sequence

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/matrix"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Sequence has the fields of ccnf.Sequence, which converts to it.
type Sequence struct {
	Name string
	X    mat.Matrix
	Y    []float64

	Steps       []int
	Cells       [][2]int
	Nodes       []string
	Coordinates mat.Matrix
	Edges       [][]layers.Edge
}

const (
	// MaxMagnitude bounds a feature or a label, so that squares of them don't overflow.
	MaxMagnitude = 1e150
	// maxCoordinate bounds a step or a cell, so that sums of them don't.
	maxCoordinate = math.MaxInt/8 + 1
)

// Len returns the number of nodes.
func (s *Sequence) Len() int { return rowsOf(s.X) }

func rowsOf(m mat.Matrix) int {
	n, _ := matrix.Dims(m)
	return n
}

// Node returns the name of node i.
func (s *Sequence) Node(i int) string {
	if s.Nodes == nil {
		return strconv.Itoa(i)
	}
	return s.Nodes[i]
}

// Points returns the matrix over which distances are measured.
func (s *Sequence) Points() mat.Matrix {
	if matrix.IsNil(s.Coordinates) {
		return s.X
	}
	return s.Coordinates
}

// Describe names, for a message, the sequence that has this index.
func (s *Sequence) Describe(index int) string {
	if s.Name != "" {
		return fmt.Sprintf("sequence %q", s.Name)
	}
	return fmt.Sprintf("sequence %d", index)
}

func (s *Sequence) checkShapes(features int) error {
	n := s.Len()
	if n == 0 {
		return errors.New("it has no nodes")
	}
	if _, width := s.X.Dims(); width != features || width == 0 {
		return fmt.Errorf("it has %d features, want %d", width, max(features, 1))
	}
	for _, field := range []struct {
		name   string
		given  bool
		length int
	}{
		{"Y", s.Y != nil, len(s.Y)}, {"Steps", s.Steps != nil, len(s.Steps)}, {"Cells", s.Cells != nil, len(s.Cells)},
		{"Nodes", s.Nodes != nil, len(s.Nodes)}, {"Coordinates", true, rowsOf(s.Points())},
	} {
		if field.given && field.length != n {
			return fmt.Errorf("its X has %d rows, but %s has %d", n, field.name, field.length)
		}
	}
	return nil
}

// CheckKeys refuses a step, a cell or a name that stands twice.
func (s *Sequence) CheckKeys() error {
	outside := func(v int) bool { return v < -maxCoordinate || v > maxCoordinate }
	if i := slices.IndexFunc(s.Steps, outside); i >= 0 {
		return fmt.Errorf("node %d is at step %d, which is too far from 0", i, s.Steps[i])
	}
	for i := 1; i < len(s.Steps); i++ {
		if s.Steps[i] <= s.Steps[i-1] {
			return fmt.Errorf("node %d is at step %d, after step %d; steps must increase, and none may be repeated", i, s.Steps[i], s.Steps[i-1])
		}
	}
	if i := slices.IndexFunc(s.Cells, func(c [2]int) bool { return outside(c[0]) || outside(c[1]) }); i >= 0 {
		return fmt.Errorf("node %d is in cell %v, which is too far from 0", i, s.Cells[i])
	}
	if i, j, found := Repeated(s.Cells); found {
		return fmt.Errorf("cell %v is repeated: nodes %d and %d", s.Cells[i], i, j)
	}
	if i, j, found := Repeated(s.Nodes); found {
		return fmt.Errorf("node %q is repeated: rows %d and %d", s.Nodes[i], i, j)
	}
	return nil
}

// Usable reports whether v is a number that is safe to square.
func Usable(v float64) bool { return math.Abs(v) <= MaxMagnitude }

// CheckShapes checks that all sequences have so many features, and returns the
// number. With features 0 the first sequence sets it.
func CheckShapes(sequences []Sequence, features int) (int, error) {
	if len(sequences) == 0 {
		return 0, errors.New("there are no sequences")
	}
	if features == 0 && sequences[0].Len() > 0 {
		_, features = sequences[0].X.Dims()
	}
	for i, s := range sequences {
		if err := s.checkShapes(features); err != nil {
			return 0, fmt.Errorf("%s: %w", s.Describe(i), err)
		}
	}
	return features, nil
}

// Labels joins the labels of sequences whose shapes are checked.
func Labels(sequences []Sequence) ([]float64, error) {
	var y []float64
	for i, s := range sequences {
		if at := slices.IndexFunc(s.Y, func(v float64) bool { return !Usable(v) && !math.IsNaN(v) }); at >= 0 {
			return nil, fmt.Errorf("%s, node %d: the label is %v; a label must be within ±%g", s.Describe(i), at, s.Y[at], MaxMagnitude)
		}
		if y = append(y, s.Y...); s.Y == nil {
			y = append(y, tabular.Missing(s.Len())...)
		}
	}
	return y, nil
}
