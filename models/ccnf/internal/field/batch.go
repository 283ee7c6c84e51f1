package field

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// Batch is a set of sequences, stacked.
type Batch struct {
	X          *graph.Array // rows × features
	Starts     []int        // each sequence's first row, and then the number of rows
	Topologies []*layers.Topology
}

// NewBatch checks the sequences, copies their features and builds their graphs.
func NewBatch(sequences []sequence.Sequence, features int, types edges.Types) (*Batch, error) {
	features, err := sequence.CheckShapes(sequences, features)
	if err != nil {
		return nil, err
	}
	b := &Batch{Starts: []int{0}}
	for _, s := range sequences {
		b.Starts = append(b.Starts, b.Rows()+s.Len())
	}
	b.X = graph.NewArray(nil, b.Rows(), features)
	for i, s := range sequences {
		values := b.X.Data()[b.Starts[i]*features : b.Starts[i+1]*features]
		mat.NewDense(s.Len(), features, values).Copy(s.X)
		if at := slices.IndexFunc(values, func(v float64) bool { return !sequence.Usable(v) }); at >= 0 {
			return nil, fmt.Errorf("%s, node %d: feature %d is %v; a feature must be a number within ±%g",
				s.Describe(i), at/features, at%features, values[at], sequence.MaxMagnitude)
		}
	}
	b.Topologies, err = types.Topologies(sequences)
	return b, err
}

// Rows returns the number of nodes.
func (b *Batch) Rows() int { return b.Starts[len(b.Starts)-1] }

// Features returns the width of X.
func (b *Batch) Features() int { return b.X.Shape()[1] }

// Pick returns the rows of the given sequences, in increasing order, from values that are width to a row.
func (b *Batch) Pick(values []float64, width int, sequences []int) []float64 {
	if len(sequences) == len(b.Topologies) {
		return values
	}
	rows := 0
	for _, i := range sequences {
		rows += b.Topologies[i].Nodes
	}
	picked := make([]float64, 0, rows*width)
	for _, i := range sequences {
		picked = append(picked, values[b.Starts[i]*width:b.Starts[i+1]*width]...)
	}
	return picked
}

// Layout analyses the graphs of the given sequences, or of their nodes alone.
func (b *Batch) Layout(sequences []int, withEdges bool) (*layers.FieldLayout, error) {
	topologies, bare := make([]*layers.Topology, len(sequences)), map[int]*layers.Topology{}
	for i, q := range sequences {
		t := b.Topologies[q]
		if !withEdges {
			if bare[t.Nodes] == nil {
				bare[t.Nodes] = &layers.Topology{Nodes: t.Nodes}
			}
			t = bare[t.Nodes]
		}
		topologies[i] = t
	}
	layout, err := layers.NewFieldLayout(topologies...)
	if errors.Is(err, graph.ErrTooDense) {
		return nil, fmt.Errorf("%w; use fewer long-range edges, or cut the graph into smaller sequences", err)
	}
	return layout, err
}
