package graph

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// Params is a list of parameters.
type Params []*Param

// Freeze freezes them all.
func (ps Params) Freeze() {
	for _, p := range ps {
		p.Freeze()
	}
}

// Unfreeze unfreezes them all.
func (ps Params) Unfreeze() {
	for _, p := range ps {
		p.Unfreeze()
	}
}

// String returns a table with a line for each parameter.
func (ps Params) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "name\tshape\tconstraint\tfrozen\tvalue")
	for _, p := range ps {
		frozen := "no"
		if p.frozen {
			frozen = "yes"
		}
		fmt.Fprintf(table, "%s\t%v\t%v\t%s\t%s\n", p.Name(), p.valueShape, p.constraint, frozen, summarise(p.Value()))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return text.String()
}

func summarise(a *Array) string {
	if len(a.data) <= 4 {
		return fmt.Sprintf("%.4g", a)
	}
	return fmt.Sprintf("%.4g to %.4g", slices.Min(a.data), slices.Max(a.data))
}
