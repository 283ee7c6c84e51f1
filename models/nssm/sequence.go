package nssm

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Limits, well above real use.
const (
	maxSteps         = 100_000_000
	maxChannels      = 1000 // outputs, and inputs
	maxStates        = 256
	maxHidden        = 2048
	maxFits          = 64
	maxHorizon       = 1_000_000
	maxPaths         = 100_000
	maxIterations    = 10_000_000
	maxJudgedHorizon = 100_000
	// maxCells bounds the numbers in a forecast, with its paths.
	maxCells = 200_000_000
	// maxMagnitude keeps squares, and sums of them, finite.
	maxMagnitude = 1e100
)

// A Sequence is a run of equally spaced steps, one row each.
type Sequence struct {
	// Outputs is steps × outputs. NaN marks a missing value, and a skipped step is a row of them.
	Outputs mat.Matrix
	// Inputs is steps × inputs, or nil. The inputs of a step act on its outputs and on the next step's state.
	// None may be missing.
	Inputs mat.Matrix
}

// dims is the shape of a matrix that may be nil, or a nil pointer.
func dims(m mat.Matrix) (rows, cols int) {
	if v := reflect.ValueOf(m); m == nil || (v.Kind() == reflect.Pointer && v.IsNil()) {
		return 0, 0
	}
	return m.Dims()
}

// copyOf reads a user's matrix. An empty one gives the stated rows and no columns.
func copyOf(m mat.Matrix, rows int) matrix {
	if r, _ := dims(m); r == 0 {
		return matrix{rows: rows}
	}
	return viewOf(mat.DenseCopyOf(m), rows)
}

// read checks a sequence against the expected channels, and copies it.
func (s Sequence) read(outputs, inputs int, names *columns) (x, u matrix, err error) {
	steps, cols := dims(s.Outputs)
	inputSteps, inputCols := dims(s.Inputs)
	switch {
	case steps == 0:
		return x, u, errors.New("there are no steps")
	case steps > maxSteps:
		return x, u, fmt.Errorf("there are %d steps, and the limit is %d", steps, maxSteps)
	case cols != outputs:
		return x, u, fmt.Errorf("there are %d outputs where %d are expected", cols, outputs)
	case inputCols != inputs:
		return x, u, fmt.Errorf("there are %d inputs where %d are expected", inputCols, inputs)
	case inputs > 0 && inputSteps != steps:
		return x, u, fmt.Errorf("there are %d steps of outputs but %d of inputs", steps, inputSteps)
	}
	x, u = copyOf(s.Outputs, steps), copyOf(s.Inputs, steps)
	for t := range steps {
		if err := checkRow(x.row(t), u.row(t), names); err != nil {
			return x, u, fmt.Errorf("step %d: %w", t+1, err)
		}
	}
	return x, u, nil
}

func checkRow(outputs, inputs []float64, names *columns) error {
	for k, v := range outputs {
		if math.Abs(v) > maxMagnitude {
			return fmt.Errorf("%s is %g, beyond the limit of %g", names.outputName(k), v, maxMagnitude)
		}
	}
	for k, v := range inputs {
		if math.IsNaN(v) {
			return fmt.Errorf("%s is missing, and inputs must be known at every step", names.inputName(k))
		}
		if math.Abs(v) > maxMagnitude {
			return fmt.Errorf("%s is %g, beyond the limit of %g", names.inputName(k), v, maxMagnitude)
		}
	}
	return nil
}

// join checks the training sequences and puts them end to end.
func join(sequences []Sequence, outputs, inputs int, names *columns) (series, error) {
	if outputs > maxChannels || inputs > maxChannels {
		return series{}, fmt.Errorf("there are %d outputs and %d inputs, and the limit is %d of each", outputs, inputs, maxChannels)
	}
	var x, u []float64
	var lengths []int
	steps := 0
	for i, s := range sequences {
		xs, us, err := s.read(outputs, inputs, names)
		if err != nil {
			return series{}, fmt.Errorf("sequence %d: %w", i+1, err)
		}
		x, u, lengths = append(x, xs.data...), append(u, us.data...), append(lengths, xs.rows)
		steps += xs.rows
	}
	return seriesOf(matrixOf(x, steps, outputs), matrixOf(u, steps, inputs), lengths), nil
}

func seriesOf(x, u matrix, lengths []int) series {
	return series{outputs: x.dense(), inputs: u.dense(), lengths: lengths}
}

// views returns the outputs and the inputs.
func (s series) views() (x, u matrix) {
	x = viewOf(s.outputs, 0)
	return x, viewOf(s.inputs, x.rows)
}

// A stretch is the rows from ≤ t < to.
type stretch struct{ from, to int }

func (s stretch) len() int { return s.to - s.from }

// stretches returns the rows of each sequence.
func (s series) stretches() []stretch {
	all, from := make([]stretch, len(s.lengths)), 0
	for i, length := range s.lengths {
		all[i] = stretch{from, from + length}
		from += length
	}
	return all
}

// take returns a series whose sequences are copies of the given stretches.
func (s series) take(parts []stretch) series {
	steps, lengths := 0, make([]int, len(parts))
	for i, rows := range parts {
		lengths[i] = rows.len()
		steps += rows.len()
	}
	x, u := s.views()
	xs, us, at := newMatrix(steps, x.cols), newMatrix(steps, u.cols), 0
	for _, rows := range parts {
		xs.span(at, at+rows.len()).copyFrom(x.span(rows.from, rows.to))
		us.span(at, at+rows.len()).copyFrom(u.span(rows.from, rows.to))
		at += rows.len()
	}
	return seriesOf(xs, us, lengths)
}

// reordered permutes the sequences.
func (s series) reordered(order []int) series {
	if slices.IsSorted(order) {
		return s
	}
	all, parts := s.stretches(), make([]stretch, len(order))
	for i, j := range order {
		parts[i] = all[j]
	}
	return s.take(parts)
}

// ends returns the end of each sequence: enough for a filter to forget where it began.
func (s series) ends() series {
	const inAll, least = 4096, 64
	keep := max(least, inAll/len(s.lengths))
	x, _ := s.views()
	parts := s.stretches()
	for i, rows := range parts {
		from := rows.to
		for seen := 0; from > rows.from && seen < keep; from-- {
			if anyPresent(x.row(from - 1)) {
				seen++
			}
		}
		parts[i].from = from
	}
	return s.take(parts)
}

// interpolated returns the outputs with each gap bridged by a straight line, and the nearest value held at a
// sequence's ends. A channel that a sequence lacks altogether is 0 there.
func (s series) interpolated() matrix {
	x, _ := s.views()
	x = x.clone()
	for _, rows := range s.stretches() {
		for k := range x.cols {
			last, before := rows.from-1, 0.0
			for t := rows.from; t < rows.to; t++ {
				v := x.at(t, k)
				if math.IsNaN(v) {
					continue
				}
				if last < rows.from {
					before = v
				}
				for gap := last + 1; gap < t; gap++ {
					x.row(gap)[k] = before + (v-before)*float64(gap-last)/float64(t-last)
				}
				last, before = t, v
			}
			for gap := last + 1; gap < rows.to; gap++ {
				x.row(gap)[k] = before
			}
		}
	}
	return x
}
