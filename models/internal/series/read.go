package series

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/matrix"
)

// Limits, well above real use.
const (
	MaxSteps    = 100_000_000
	MaxChannels = 1000 // outputs, and inputs
	// MaxMagnitude keeps squares, and sums of them, finite.
	MaxMagnitude = 1e100
)

// Channels says how many outputs and inputs there are, and what messages call them.
type Channels struct {
	Outputs, Inputs int
	// The names are nil for channels that have only numbers.
	OutputNames, InputNames []string
}

// Output names an output in a message.
func (c Channels) Output(k int) string { return describe("output", c.OutputNames, k) }

// Input names an input in a message.
func (c Channels) Input(k int) string { return describe("input", c.InputNames, k) }

// Names lists the outputs' and the inputs', which for channels that have only numbers are as in a message.
func (c Channels) Names() (outputs, inputs []string) {
	all := func(role string, given []string, n int) []string {
		names := append([]string{}, given...)
		for k := len(names); k < n; k++ {
			names = append(names, describe(role, nil, k))
		}
		return names
	}
	return all("output", c.OutputNames, c.Outputs), all("input", c.InputNames, c.Inputs)
}

func describe(role string, names []string, k int) string {
	if names == nil {
		return fmt.Sprintf("%s %d", role, k+1)
	}
	return fmt.Sprintf("%s %q", role, names[k])
}

// A Sequence is a user's matrices, a row for each step. It converts from a model's own Sequence.
type Sequence struct{ Outputs, Inputs mat.Matrix }

// Copy reads a user's matrix. An empty one gives the stated rows and no columns.
func Copy(m mat.Matrix, rows int) dense.Matrix {
	if r, _ := matrix.Dims(m); r == 0 {
		return dense.Matrix{Rows: rows}
	}
	return dense.Of(mat.DenseCopyOf(m), rows)
}

// Read checks a sequence, copies it, and fills its missing inputs.
func (c Channels) Read(s Sequence) (Series, error) {
	steps, outputs := matrix.Dims(s.Outputs)
	inputSteps, inputs := matrix.Dims(s.Inputs)
	switch {
	case steps == 0:
		return Series{}, errors.New("there are no steps")
	case steps > MaxSteps:
		return Series{}, fmt.Errorf("there are %d steps, and the limit is %d", steps, MaxSteps)
	case outputs != c.Outputs:
		return Series{}, fmt.Errorf("there are %d outputs where %d are expected", outputs, c.Outputs)
	case inputs != c.Inputs:
		return Series{}, fmt.Errorf("there are %d inputs where %d are expected", inputs, c.Inputs)
	case inputs > 0 && inputSteps != steps:
		return Series{}, fmt.Errorf("there are %d steps of outputs but %d of inputs", steps, inputSteps)
	}
	read := Series{Copy(s.Outputs, steps), Copy(s.Inputs, steps), []int{steps}}
	for t := range steps {
		if err := c.CheckRow(read.X.Row(t), read.U.Row(t)); err != nil {
			return Series{}, fmt.Errorf("step %d: %w", t+1, err)
		}
	}
	return read, c.HoldInputs(read.U)
}

// HoldInputs gives a missing input of a sequence its value of the step before, or at the start the first that is known.
func (c Channels) HoldInputs(u dense.Matrix) error {
	for k := range u.Cols {
		first := 0
		for first < u.Rows && math.IsNaN(u.At(first, k)) {
			first++
		}
		if first == u.Rows && u.Rows > 0 {
			return fmt.Errorf("%s has no value at all", c.Input(k))
		}
		for t := range u.Rows {
			if math.IsNaN(u.At(t, k)) {
				u.Row(t)[k] = u.At(max(t-1, first), k)
			}
		}
	}
	return nil
}

// CheckRow refuses a huge value.
func (c Channels) CheckRow(outputs, inputs []float64) error {
	for k, v := range outputs {
		if math.Abs(v) > MaxMagnitude {
			return fmt.Errorf("%s is %g, beyond the limit of %g", c.Output(k), v, MaxMagnitude)
		}
	}
	for k, v := range inputs {
		if math.Abs(v) > MaxMagnitude {
			return fmt.Errorf("%s is %g, beyond the limit of %g", c.Input(k), v, MaxMagnitude)
		}
	}
	return nil
}

// Join checks some sequences, and puts them end to end.
func (c Channels) Join(sequences []Sequence) (Series, error) {
	if c.Outputs > MaxChannels || c.Inputs > MaxChannels {
		return Series{}, fmt.Errorf("there are %d outputs and %d inputs, and the limit is %d of each", c.Outputs, c.Inputs, MaxChannels)
	}
	var x, u []float64
	var lengths []int
	steps := 0
	for i, s := range sequences {
		read, err := c.Read(s)
		if err != nil {
			return Series{}, fmt.Errorf("sequence %d: %w", i+1, err)
		}
		x, u, lengths = append(x, read.X.Data...), append(u, read.U.Data...), append(lengths, read.X.Rows)
		steps += read.X.Rows
	}
	return Series{dense.View(x, steps, c.Outputs), dense.View(u, steps, c.Inputs), lengths}, nil
}

// ReadHistory is [Channels.Read] for the past of a forecast, which may be empty.
func (c Channels) ReadHistory(history Sequence) (past Series, err error) {
	steps, _ := matrix.Dims(history.Outputs)
	if inputSteps, _ := matrix.Dims(history.Inputs); steps == 0 && inputSteps > 0 {
		err = fmt.Errorf("there are %d steps of inputs but no outputs: mark those as missing with NaN", inputSteps)
	} else if steps > 0 {
		past, err = c.Read(history)
	}
	if err != nil {
		return past, fmt.Errorf("history: %w", err)
	}
	return past, nil
}
