package seriestable

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Segment returns the table's key columns, then each row's regime by name, and then the probability of each.
// costsOf gives the cost of each step of a sequence in each regime.
func (t *Table) Segment(
	ctx context.Context, chain regimes.Markov, names []string, costsOf func(context.Context, Sequence) (dense.Matrix, error),
) (*dataset.Table, error) {
	starts, lengths := []int{0}, []int{}
	for i, s := range t.Sequences {
		starts, lengths = append(starts, starts[i]+s.Len()), append(lengths, s.Len())
	}
	costs := dense.New(starts[len(lengths)], len(names))
	err := fit.NewCores().Each(ctx, len(lengths), func(ctx context.Context, i int) error {
		part, err := costsOf(ctx, t.Sequences[i])
		if err == nil {
			costs.Span(starts[i], starts[i+1]).CopyFrom(part)
		}
		return t.schema.inSequence(t.Sequences[i].Key, err)
	})
	if err != nil {
		return nil, err
	}
	found, err := chain.Segment(costs, lengths)
	if err != nil {
		return nil, err
	}
	path, probabilities := tabular.Missing(t.Table.Len()), tabular.NewBlock(t.Table.Len(), regimeColumns(names), "")
	for i, s := range t.Sequences {
		probabilities.Fill(s.Rows, s.Steps, found.Probabilities.Span(starts[i], starts[i+1]).Gonum())
		for j, row := range s.Rows {
			path[row] = float64(found.Path[starts[i]+s.Steps[j]])
		}
	}
	t.FillMerged(path)
	probabilities.FillMerged(t.Series)
	cells := make([]string, len(path))
	for row, regime := range path {
		if regime >= 0 {
			cells[row] = names[int(regime)]
		}
	}
	results, err := tabular.Results(append(t.Keys(), dataset.Texts("regime", cells)), probabilities)
	if err != nil {
		return nil, err
	}
	return results.WithNotes(t.Filled...), nil
}

// regimeColumns names the columns of probabilities: regime2_probability for a number, and walk_probability for a word.
func regimeColumns(names []string) (columns []string) {
	for _, name := range names {
		if _, err := strconv.ParseFloat(name, 64); err == nil {
			name = "regime" + name
		}
		columns = append(columns, tabular.UnusedName(name+"_probability", columns))
	}
	return columns
}

// Labels reads a column of known regimes, in which an empty cell is an unknown one. It returns their names, in order,
// and the index among them of each step's label, for the sequences that Training returns.
func (t *Table) Labels(name string) (names []string, labels [][]int, err error) {
	column, err := t.Table.Column(name)
	if err != nil {
		return nil, nil, err
	}
	spellings := map[string]string{} // of each label, the last in order, which is the one in lower case
	for row := range column.Len() {
		if column.Missing(row) {
			continue
		}
		key, spelling := labelOf(column.Text(row))
		if spellings[key] = max(spellings[key], spelling); len(spellings) > regimes.Max {
			return nil, nil, fmt.Errorf("%s: there are more than %d labels, which is the limit for regimes", column.Place(row), regimes.Max)
		}
	}
	if len(spellings) == 0 {
		return nil, nil, fmt.Errorf("%s: column %q has no label at all", t.Table.Source(), column.Name())
	}
	names = slices.SortedFunc(maps.Values(spellings), func(a, b string) int {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
	})
	index := map[string]int{}
	for i, name := range names {
		key, _ := labelOf(name)
		index[key] = i
	}
	for _, s := range t.Sequences {
		known := slices.Repeat([]int{regimes.Unknown}, s.end().Steps)
		for i, row := range s.Rows {
			if s.Steps[i] < len(known) && !column.Missing(row) {
				key, _ := labelOf(column.Text(row))
				known[s.Steps[i]] = index[key]
			}
		}
		if len(known) > 0 {
			labels = append(labels, known)
		}
	}
	return names, labels, nil
}

// labelOf makes one label of 1 and 1.0, and of Walk and walk.
func labelOf(text string) (key, spelling string) {
	if v, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil && v == math.Trunc(v) && math.Abs(v) < 1<<53 {
		text = strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strings.ToLower(text), text
}
