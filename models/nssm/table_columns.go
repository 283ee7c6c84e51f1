package nssm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset"
)

// Columns gives the columns of a table their roles.
type Columns struct {
	Outputs  []string // nil: every column without another role
	Inputs   []string // known at every step, future ones too; text is taken as categories
	Ignore   []string
	Sequence string // "": the table is one sequence
	Time     string // "": the rows are in order, one step apart
}

// columns is what a model remembers of its training table.
type columns struct {
	Outputs []string        `json:"outputs"`
	Inputs  dataset.Encoder `json:"inputs"`
	Layout  dataset.Layout  `json:"layout"`
	Ends    []sequenceEnd   `json:"ends"` // one for each training sequence; nil after more training on matrices
}

// sequenceEnd places the end of a training sequence in time.
type sequenceEnd struct {
	Key   string        `json:"key"`
	Clock dataset.Clock `json:"clock"`
	Steps int           `json:"steps"` // up to its last output
	// The rows after that, which had no outputs: their step numbers, and the
	// encoded inputs of every step from Steps to the last of them, row-major.
	Future       []int     `json:"future,omitempty"`
	FutureInputs []float64 `json:"future_inputs,omitempty"`
}

var (
	errNoColumns = errors.New("the model was fitted to matrices, so it knows no columns: use its methods that take a Sequence")
	errNoEnds    = errors.New("the model was last trained on matrices, so it knows no keys or times to continue: give it a table with some history")
)

// withoutEnds returns the columns for a model that is trained further on other sequences. c may be nil.
func (c *columns) withoutEnds() *columns {
	if c == nil {
		return nil
	}
	return &columns{Outputs: c.Outputs, Inputs: c.Inputs, Layout: c.Layout}
}

// Columns returns the roles as they were resolved in training. It is the zero
// value for a model that was fitted to matrices.
func (m *Model) Columns() Columns {
	c := m.columns
	if c == nil {
		return Columns{}
	}
	return Columns{Outputs: slices.Clone(c.Outputs), Inputs: c.Inputs.Columns(), Sequence: c.Layout.Sequence, Time: c.Layout.Time}
}

// resolveColumns finds the roles in a training table.
func resolveColumns(table *dataset.Table, roles Columns) (*columns, error) {
	if table == nil {
		return nil, errNoTable
	}
	if err := table.CheckRoles(map[string][]string{
		"output": roles.Outputs, "input": roles.Inputs, "ignored": roles.Ignore, "sequence": {roles.Sequence}, "time": {roles.Time},
	}); err != nil {
		return nil, err
	}
	series, err := dataset.Split(table, dataset.Layout{Sequence: roles.Sequence, Time: roles.Time})
	if err != nil {
		return nil, err
	}
	c := &columns{Layout: series.Layout}
	if len(roles.Outputs) > 0 {
		c.Outputs, err = table.Select(roles.Outputs...)
	} else {
		c.Outputs, err = defaultOutputs(table, slices.Concat(roles.Inputs, roles.Ignore, []string{c.Layout.Sequence, c.Layout.Time}))
	}
	if err != nil {
		return nil, err
	}
	encoder, err := dataset.NewEncoder(table, roles.Inputs)
	if err != nil {
		return nil, err
	}
	c.Inputs = *encoder
	return c, nil
}

func defaultOutputs(table *dataset.Table, taken []string) ([]string, error) {
	outputs, err := table.Rest(taken...)
	if err != nil {
		return nil, err
	}
	if len(outputs) == 0 {
		return nil, fmt.Errorf("%s: no column is left to be an output", table.Source())
	}
	for _, name := range outputs {
		if _, err := table.Matrix([]string{name}, nil); err != nil {
			return nil, fmt.Errorf("%w (every column without another role is an output; it could be the time, the sequence, an input, or ignored)", err)
		}
	}
	return outputs, nil
}

// compareNames puts shorter names first, so that 9 comes before 10, and x9 before x10.
func compareNames(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }

// sortOutputs orders indices of outputs by name. The random start follows their order, and a file's order of
// columns must not change the model. c may be nil.
func (c *columns) sortOutputs(outputs []int) {
	if c != nil {
		slices.SortStableFunc(outputs, func(i, j int) int {
			return compareNames(strings.ToLower(c.Outputs[i]), strings.ToLower(c.Outputs[j]))
		})
	}
}

// trainingOrder orders the indices of n training sequences by key, so that a file's order of rows does not
// change the model either. c may be nil.
func (c *columns) trainingOrder(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	if c != nil && c.Ends != nil {
		slices.SortFunc(order, func(i, j int) int { return compareNames(c.Ends[i].Key, c.Ends[j].Key) })
	}
	return order
}

// outputName names an output in a message. c may be nil.
func (c *columns) outputName(k int) string {
	if c == nil {
		return fmt.Sprintf("output %d", k+1)
	}
	return fmt.Sprintf("output %q", c.Outputs[k])
}

// inputName names an encoded input in a message. c may be nil.
func (c *columns) inputName(k int) string {
	if c == nil {
		return fmt.Sprintf("input %d", k+1)
	}
	return fmt.Sprintf("input %q", c.Inputs.Names()[k])
}

// inputList names the input columns in a message.
func (c *columns) inputList() string { return `"` + strings.Join(c.Inputs.Columns(), `", "`) + `"` }

// validate checks columns from a file against the model that came with them.
func (c *columns) validate(m *Model) error {
	if len(c.Outputs) != m.Outputs() || c.Inputs.Width() != m.Inputs() || (c.Ends != nil && len(c.Ends) != m.Sequences()) {
		return fmt.Errorf("it names %d outputs, %d inputs and %d sequences, but holds %d, %d and %d",
			len(c.Outputs), c.Inputs.Width(), len(c.Ends), m.Outputs(), m.Inputs(), m.Sequences())
	}
	for i, end := range c.Ends {
		last := end.Steps - 1
		isOrdered := end.Steps >= m.tails.lengths[i]
		for _, step := range end.Future {
			isOrdered, last = isOrdered && step > last, step
		}
		if !isOrdered || last >= dataset.MaxRows || len(end.FutureInputs) != (last+1-end.Steps)*m.Inputs() {
			return fmt.Errorf("the end of training sequence %d makes no sense", i+1)
		}
	}
	return nil
}
