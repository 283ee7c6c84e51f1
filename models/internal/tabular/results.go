package tabular

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
)

// A Block is the result columns NAME+SUFFIX, by name and then by suffix. The zero value has none.
type Block struct {
	names  []string
	values [][]float64
}

// NewBlock returns columns of missing values.
func NewBlock(rows int, names []string, suffixes ...string) Block {
	var b Block
	for _, name := range names {
		for _, suffix := range suffixes {
			b.names, b.values = append(b.names, name+suffix), append(b.values, Missing(rows))
		}
	}
	return b
}

// EstimateColumns is the number of columns that [NewEstimates] gives each name.
const EstimateColumns = 4

// NewEstimates returns the block of [dataset.Results]: a mean, an sd, and an interval's two ends.
func NewEstimates(rows int, names []string) Block {
	return NewBlock(rows, names, "_mean", "_sd", "_lo", "_hi")
}

// Fill copies from one matrix for each suffix, which has a column for each name: its row from[i] goes to row to[i].
// Calls for different rows may be concurrent.
func (b Block) Fill(to, from []int, bySuffix ...mat.Matrix) {
	for c, column := range b.values {
		source, k := bySuffix[c%len(bySuffix)], c/len(bySuffix)
		for i, row := range to {
			column[row] = source.At(from[i], k)
		}
	}
}

// Results returns the table of the key columns and then the blocks.
func Results(keys []*dataset.Column, blocks ...Block) (*dataset.Table, error) {
	all := slices.Clone(keys)
	for _, b := range blocks {
		for c, name := range b.names {
			all = append(all, dataset.Numbers(name, b.values[c]))
		}
	}
	table, err := dataset.New(all...)
	if err != nil {
		return nil, fmt.Errorf("in the results, %w; they are named after the training table's columns, so rename one of those and train again", err)
	}
	return table, nil
}
