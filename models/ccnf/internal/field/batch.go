package field

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// Batch is a set of sequences, stacked.
type Batch struct {
	X          *graph.Array // rows × features
	Starts     []int        // each sequence's first row, and then the number of rows
	Topologies []*layers.Topology
	Types      edges.Types
	Team       *ranks.Team // whose ranks hold the other parts of the data; nil if this is all

	sequences  []sequence.Sequence
	indicators [][]float64 // for each of Features.Flagged: 1 where its cell was filled
	features   *Features   // that prepared it
	filled     []filledRow
	whole      *Part
	weighed    memo[bool, []*layers.Topology]
	inputs     memo[Form, *graph.Array]
}

// NewBatch checks the sequences, copies their features and builds their graphs.
// With fill set a feature may be NaN, for [Features.Prepare] to fill.
func NewBatch(sequences []sequence.Sequence, features int, types edges.Types, fill bool) (*Batch, error) {
	features, err := sequence.CheckShapes(sequences, features)
	if err != nil {
		return nil, err
	}
	b := &Batch{Starts: []int{0}, Types: types, sequences: sequences}
	for _, s := range sequences {
		b.Starts = append(b.Starts, b.Rows()+s.Len())
	}
	b.X = graph.NewArray(nil, b.Rows(), features)
	for i, s := range sequences {
		values := b.X.Data()[b.Starts[i]*features : b.Starts[i+1]*features]
		mat.NewDense(s.Len(), features, values).Copy(s.X)
		if at := slices.IndexFunc(values, func(v float64) bool { return !sequence.Usable(v) && (!fill || !math.IsNaN(v)) }); at >= 0 {
			return nil, fmt.Errorf("%s, node %d: feature %d is %v; a feature must be a number within ±%g",
				s.Describe(i), at/features, at%features, values[at], sequence.MaxMagnitude)
		}
	}
	b.whole = &Part{batch: b, sequences: sequence.Indices(len(sequences))}
	b.Topologies, err = types.Topologies(sequences)
	return b, err
}

// Rows returns the number of nodes.
func (b *Batch) Rows() int { return b.Starts[len(b.Starts)-1] }

// Features returns the width of X.
func (b *Batch) Features() int {
	_, width := b.X.Dims()
	return width
}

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

// MeasureFalloff readies the knn types to weigh by distance; see [edges.Types.WithFalloff].
func (b *Batch) MeasureFalloff(share float64) {
	b.Types = Common(b, b.Types.WithFalloff(b.sequences, b.Topologies, share))
}

func (b *Batch) topologies(weighed bool) []*layers.Topology {
	if !weighed {
		return b.Topologies
	}
	return b.weighed.must(true, func() []*layers.Topology { return b.Types.Weighed(b.sequences, b.Topologies) })
}

// Part is some sequences of a batch. It keeps what it has analysed, and is safe for concurrent use.
type Part struct {
	batch     *Batch
	sequences []int
	layouts   memo[layoutKey, *layers.FieldLayout]
	adjacency memo[bool, edges.Adjacency]
}

type layoutKey struct{ edges, weighed, curved bool }

// Whole returns all the sequences.
func (b *Batch) Whole() *Part { return b.whole }

// Part returns the given sequences, which are in increasing order.
func (b *Batch) Part(sequences []int) *Part {
	if len(sequences) == len(b.Topologies) {
		return b.whole
	}
	return &Part{batch: b, sequences: sequences}
}

// Pick returns the part's rows of a column over the whole batch.
func (p *Part) Pick(y []float64) []float64 { return p.batch.Pick(y, 1, p.sequences) }

// lengths returns the number of nodes in each of the part's sequences.
func (p *Part) lengths() (lengths []int) {
	for _, i := range p.sequences {
		lengths = append(lengths, p.batch.Topologies[i].Nodes)
	}
	return lengths
}

// Adjacency returns the part's graph.
func (p *Part) Adjacency() edges.Adjacency {
	return p.adjacency.must(true, func() edges.Adjacency { return edges.NewAdjacency(sequence.Take(p.batch.Topologies, p.sequences)) })
}

// Distances is [edges.Types.Distances] for the part.
func (p *Part) Distances(y []float64) []float64 {
	return p.batch.Types.Distances(sequence.Take(p.batch.sequences, p.sequences), y)
}

// Problem returns the part, with no labels, as some weights see it.
func (p *Part) Problem(w *Weights) (Problem, error) {
	layout, err := p.Layout(w.Form, w.HasEdges())
	if err != nil {
		return Problem{}, err
	}
	x := p.batch.Inputs(w.Form)
	_, width := x.Dims()
	return Problem{X: graph.NewArray(p.batch.Pick(x.Data(), width, p.sequences), layout.Rows(), width), Layout: layout}, nil
}

// Layout analyses the part's graphs for a form, or else their nodes alone.
func (p *Part) Layout(form Form, withEdges bool) (*layers.FieldLayout, error) {
	key := layoutKey{withEdges, withEdges && form.DistanceWeights, withEdges && form.Curvature}
	return p.layouts.get(key, func() (layout *layers.FieldLayout, err error) {
		if key.curved {
			if layout, err = p.Layout(Form{DistanceWeights: key.weighed}, true); err != nil {
				return nil, err
			}
			layout, err = layout.WithCurvature()
		} else {
			layout, err = layers.NewFieldLayout(p.topologies(key)...)
		}
		if errors.Is(err, graph.ErrTooDense) {
			return nil, fmt.Errorf("%w; use fewer long-range edges, or cut the graph into smaller sequences", err)
		}
		return layout, err
	})
}

func (p *Part) topologies(key layoutKey) []*layers.Topology {
	topologies, bare := sequence.Take(p.batch.topologies(key.weighed), p.sequences), map[int]*layers.Topology{}
	for i := 0; i < len(topologies) && !key.edges; i++ {
		nodes := topologies[i].Nodes
		if bare[nodes] == nil {
			bare[nodes] = &layers.Topology{Nodes: nodes}
		}
		topologies[i] = bare[nodes]
	}
	return topologies
}
