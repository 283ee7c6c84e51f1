package gradcheck

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

const (
	keptRows    = 1000
	printedRows = 12
	// resolution is the relative uncertainty past which a comparison says little.
	resolution = 1e-3
)

// ErrMismatch is wrapped by the error of a check that found a disagreement.
var ErrMismatch = errors.New("the gradient is wrong")

// A Row compares one derivative of the cost with its reference.
type Row struct {
	// Parameter is "x" for an objective that is no [optim.Locator].
	Parameter string `json:"parameter"`
	// Index is the element's place in the parameter, unless Direction is set.
	Index []int `json:"index,omitempty"`
	// Direction numbers, from 1, a random direction within the parameter.
	Direction int `json:"direction,omitempty"`

	// Got is the objective's derivative. Want is the reference, which rounding and
	// truncation may have put out by Uncertainty.
	Got         float64 `json:"got"`
	Want        float64 `json:"want"`
	Uncertainty float64 `json:"uncertainty"`

	// RelativeError is AbsoluteError over the larger magnitude of Got and Want.
	AbsoluteError float64 `json:"absolute_error"`
	RelativeError float64 `json:"relative_error"`
	OK            bool    `json:"ok"`

	excess float64 // the error over what is allowed
}

// newRow compares two values, which may differ by slack plus the uncertainty.
func newRow(got float64, want estimate, slack float64) Row {
	row := Row{Got: got, Want: want.value, Uncertainty: want.uncertainty, AbsoluteError: math.Abs(got - want.value)}
	if row.AbsoluteError > 0 {
		row.RelativeError = row.AbsoluteError / row.size()
		row.excess = row.AbsoluteError / (slack + want.uncertainty)
	}
	row.OK = row.excess <= 1
	return row
}

func (r Row) size() float64 { return max(math.Abs(r.Got), math.Abs(r.Want)) }

func (r Row) place() string {
	switch {
	case r.Direction > 0:
		return fmt.Sprint("direction ", r.Direction)
	case len(r.Index) == 0:
		return "-"
	default:
		return fmt.Sprint(r.Index)
	}
}

// A Report is the outcome of a check.
type Report struct {
	// Reference is what the gradient was compared with.
	Reference string  `json:"reference"`
	Tolerance float64 `json:"tolerance"`
	// Checked counts the derivatives compared. Of those, Failed disagree, and
	// Unresolved agree but are too small beside their uncertainty for an error of
	// 0.1% to show.
	Checked    int `json:"checked"`
	Failed     int `json:"failed"`
	Unresolved int `json:"unresolved"`
	// Rows holds the worst 1,000 at most, ordered by the ratio of the error to
	// what is allowed. Failed elements come before failed directions.
	Rows []Row `json:"rows"`
}

// OK reports whether every derivative agrees with its reference.
func (r *Report) OK() bool { return r.Failed == 0 }

// String returns a summary and a table of the worst rows.
func (r *Report) String() string {
	var b strings.Builder
	if r.OK() {
		fmt.Fprintf(&b, "all %d derivatives agree with %s", r.Checked, r.Reference)
	} else {
		fmt.Fprintf(&b, "%d of %d derivatives disagree with %s", r.Failed, r.Checked, r.Reference)
	}
	fmt.Fprintf(&b, " (tolerance %g)", r.Tolerance)
	if r.Unresolved > 0 {
		fmt.Fprintf(&b, "; %d too small to check to 0.1%%", r.Unresolved)
	}
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nparameter\tindex\t got\t want\tabs error\trel error\tuncertainty\tverdict")
	shown := r.Rows[:min(len(r.Rows), printedRows)]
	for _, row := range shown {
		verdict := "ok"
		if !row.OK {
			verdict = "WRONG"
		}
		fmt.Fprintf(table, "\n%s\t%s\t% .9g\t% .9g\t%.1e\t%.1e\t%.1e\t%s",
			row.Parameter, row.place(), row.Got, row.Want, row.AbsoluteError, row.RelativeError, row.Uncertainty, verdict)
	}
	_ = table.Flush() // a strings.Builder never fails
	if more := r.Checked - len(shown); more > 0 {
		fmt.Fprintf(&b, "\n(%d more)", more)
	}
	return b.String()
}

func (r *Report) add(row Row) {
	r.Checked++
	if !row.OK {
		r.Failed++
	} else if row.size() > 0 && row.Uncertainty > resolution*row.size() {
		r.Unresolved++
	}
	if r.Rows = append(r.Rows, row); len(r.Rows) >= 8*keptRows {
		r.keepWorst()
	}
}

func (r *Report) keepWorst() {
	rank := func(row Row) int {
		if !row.OK && row.Direction == 0 {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(r.Rows, func(a, b Row) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.excess, a.excess))
	})
	r.Rows = r.Rows[:min(len(r.Rows), keptRows)]
}

// close orders the rows, and turns a failure into an error.
func (r *Report) close() (*Report, error) {
	r.keepWorst()
	if !r.OK() {
		return r, fmt.Errorf("gradcheck: %w: %v", ErrMismatch, r)
	}
	return r, nil
}
