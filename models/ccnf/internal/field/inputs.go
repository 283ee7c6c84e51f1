package field

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
)

// Features is what a model remembers of its training features, to turn a batch's into the gates' inputs.
type Features struct {
	Scaling FeatureScaling
	Filler  *Filler   // nil if no feature may be missing
	Flagged []int     // the features that have an indicator of a missing cell
	Degrees []float64 // each edge type's mean degree
}

// NewFeatures measures a batch, and prepares it. fill is nil if no feature may be missing.
func NewFeatures(b *Batch, ccrf bool, fill *FillOptions) Features {
	f := Features{Degrees: b.means(edges.Degrees(b.Topologies))}
	if fill != nil {
		x := b.sample(b.X)
		f.Filler, f.Flagged = Common(b, newFiller(x, *fill)), flagged(x)
	}
	f.fill(b)
	f.Scaling = b.scaling(ccrf)
	f.Scaling.Apply(b.X)
	return f
}

// flagged lists the features that are missing in some rows but not all. Of those that are
// missing in the same rows, as the columns of one category are, it takes the first.
func flagged(x *graph.Array) (features []int) {
	rows, width := x.Dims()
	absent := make([][]int, width)
	for i, v := range x.Data() {
		if math.IsNaN(v) {
			absent[i%width] = append(absent[i%width], i/width)
		}
	}
	for j, missing := range absent {
		same := func(other int) bool { return slices.Equal(absent[other], missing) }
		if len(missing) > 0 && len(missing) < rows && !slices.ContainsFunc(features, same) {
			features = append(features, j)
		}
	}
	return features
}

// Prepare fills and scales a new batch's features, in place.
func (f *Features) Prepare(b *Batch) {
	f.fill(b)
	f.Scaling.Apply(b.X)
}

func (f *Features) fill(b *Batch) {
	b.features = f
	for _, j := range f.Flagged {
		indicator := make([]float64, b.Rows())
		for i := range indicator {
			if math.IsNaN(b.X.At(i, j)) {
				indicator[i] = 1
			}
		}
		b.indicators = append(b.indicators, indicator)
	}
	if f.Filler != nil {
		b.filled = f.Filler.fill(b.X)
	}
}

// Width returns the number of inputs in a form.
func (f *Features) Width(form Form) int {
	width := len(f.Scaling.Centre)
	if form.Neighbourhood {
		width += width + len(f.Degrees)
	}
	if form.Indicators {
		width += len(f.Flagged)
	}
	return width
}

// Names names the inputs of a form, given the names of the features and of the edge types.
func (f *Features) Names(form Form, features, types []string) []string {
	names := slices.Clone(features)
	for i := 0; form.Indicators && i < len(f.Flagged); i++ {
		names = append(names, features[f.Flagged[i]]+" is missing")
	}
	for i := 0; form.Neighbourhood && i < len(features); i++ {
		names = append(names, "neighbours' "+features[i])
	}
	for i := 0; form.Neighbourhood && i < len(types); i++ {
		names = append(names, "degree in "+types[i])
	}
	return names
}

// Inputs returns the gates' inputs for a prepared batch: the features, then the indicators,
// then the neighbours' mean features and a degree for each edge type, as far as the form has them.
func (b *Batch) Inputs(form Form) *graph.Array {
	if form = form.Inputs(); form == (Form{}) {
		return b.X
	}
	return b.inputs.must(form, func() *graph.Array {
		values := make([]float64, 0, b.Rows()*b.features.Width(form))
		var degrees [][]float64
		var adjacent edges.Adjacency
		if form.Neighbourhood {
			degrees, adjacent = b.relativeDegrees(), b.whole.Adjacency()
		}
		for i := range b.Rows() {
			values = append(values, b.row(i)...)
			for j := 0; form.Indicators && j < len(b.indicators); j++ {
				values = append(values, b.indicators[j][i])
			}
			if form.Neighbourhood {
				values = b.appendNeighbourhood(values, i, adjacent[i])
			}
			for _, degree := range degrees {
				values = append(values, degree[i])
			}
		}
		return graph.NewArray(values, b.Rows(), len(values)/b.Rows())
	})
}

func (b *Batch) row(i int) []float64 { return b.X.Data()[i*b.Features():][:b.Features()] }

// appendNeighbourhood appends the mean features of a node's neighbours, or its own if it has none.
func (b *Batch) appendNeighbourhood(values []float64, node int, neighbours []int32) []float64 {
	if len(neighbours) == 0 {
		return append(values, b.row(node)...)
	}
	values = append(values, make([]float64, b.Features())...)
	for _, other := range neighbours {
		floats.AddScaled(values[len(values)-b.Features():], 1/float64(len(neighbours)), b.row(int(other)))
	}
	return values
}

// relativeDegrees returns, by type and node, the degree's difference from
// the mean degree in training, over the average of the two. It lies within ±2.
func (b *Batch) relativeDegrees() [][]float64 {
	all := make([][]float64, len(b.features.Degrees))
	for k, usual := range b.features.Degrees {
		all[k] = make([]float64, b.Rows())
		if usual == 0 {
			continue
		}
		b.eachEdge(k, func(from, to int, weight float64) {
			all[k][from] += weight
			all[k][to] += weight
		})
		for i, degree := range all[k] {
			all[k][i] = 2 * (degree - usual) / (degree + usual)
		}
	}
	return all
}

// eachEdge visits the edges of one type between two nodes, by their rows in the batch.
func (b *Batch) eachEdge(k int, visit func(from, to int, weight float64)) {
	for i, t := range b.Topologies {
		for _, e := range slices.Concat(t.Similarity, t.Sparsity)[k] {
			if e.From != e.To {
				visit(b.Starts[i]+e.From, b.Starts[i]+e.To, e.Weight)
			}
		}
	}
}
