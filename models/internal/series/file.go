package series

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Store adds the series to the arrays of a file.
func (s Series) Store(arrays *archive.Arrays, prefix string) {
	arrays.PutFloats(prefix+"outputs", s.X.Clone().Data, s.X.Rows, s.X.Cols)
	if s.U.Cols > 0 {
		arrays.PutFloats(prefix+"inputs", s.U.Clone().Data, s.U.Rows, s.U.Cols)
	}
	arrays.PutInts(prefix+"lengths", s.Lengths)
}

// Load reads what Store wrote.
func Load(file *archive.File, prefix string, outputs, inputs int) (Series, error) {
	lengths, err := file.Ints(prefix+"lengths", -1)
	if err != nil {
		return Series{}, err
	}
	steps := 0
	for _, length := range lengths {
		if length < 1 || length > MaxSteps {
			return Series{}, file.Damaged("a sequence has %d steps", length)
		}
		steps += length
	}
	if steps == 0 || outputs < 1 {
		return Series{}, file.Damaged("it has %d sequences of %d outputs", len(lengths), outputs)
	}
	values, err := file.Floats(prefix+"outputs", steps, outputs)
	if err != nil {
		return Series{}, err
	}
	if slices.ContainsFunc(values, func(x float64) bool { return math.IsInf(x, 0) }) {
		return Series{}, file.Damaged("array %q holds an infinity", prefix+"outputs")
	}
	s := Series{dense.View(values, steps, outputs), dense.Matrix{Rows: steps}, lengths}
	if inputs > 0 {
		if values, err = file.Floats(prefix+"inputs", steps, inputs); err != nil {
			return Series{}, err
		}
		if !kernel.AllFinite(values) {
			return Series{}, file.Damaged("array %q holds a value that is not finite", prefix+"inputs")
		}
		s.U = dense.View(values, steps, inputs)
	}
	return s, nil
}
