package ccnf

import (
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/saved"
)

// Sequence is a set of nodes whose outputs depend on each other: a chain, a
// grid or any graph. Only X is always needed; the fields after Y serve the
// edge types that name them.
type Sequence struct {
	Name string     // for messages, and for [Link.Sequence]
	X    mat.Matrix // nodes × features
	Y    []float64  // each node's label; NaN marks a missing one, and nil means that all are

	Steps       []int      // for [Lag]: each node's step, increasing; nil: 0, 1, 2, …
	Cells       [][2]int   // for the grid types: each node's row and column
	Nodes       []string   // for [Links]: each node's name; nil: "0", "1", "2", …
	Coordinates mat.Matrix // for [KNN] and [RBF]: a row for each node; nil: X
	Edges       [][]Edge   // for [Own]
}

func internalSequences(sequences []Sequence) []sequence.Sequence {
	return saved.Each(sequences, func(s Sequence) sequence.Sequence { return sequence.Sequence(s) })
}
