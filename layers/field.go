package layers

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// Field is a Gaussian conditional random field: it joins K predictions h_ik of
// each node's output, and the edges between outputs, into one density
//
//	p(y) ∝ exp(− Σ_ik α_k (y_i − h_ik)² − Σ_k β_k Σ_i<j S^k_ij (y_i − y_j)² − Σ_k γ_k Σ_i<j S^k_ij (y_i + y_j)²).
//
// On a layer of sigmoids it is the CCNF of Baltrušaitis, Robinson and Morency
// (ECCV 2014); on other models' predictions it is the CCRF.
type Field struct {
	Alpha *graph.Param // (K): the trust in each prediction
	Beta  *graph.Param // one weight for each similarity type; nil without any
	Gamma *graph.Param // one weight for each sparsity type; nil without any
}

// NewField returns a field for the given numbers of predictions and of edge
// types. Its positive parameters are NAME/alpha, NAME/beta and NAME/gamma.
// They start at values that suit outputs of variance near 1.
func NewField(name string, predictions, similarity, sparsity int) *Field {
	weights := func(suffix string, n int, total float64) *graph.Param {
		if n <= 0 {
			return nil
		}
		return graph.NewParam(name+"/"+suffix, graph.Vector(slices.Repeat([]float64{total / float64(n)}, n)), graph.Positive)
	}
	return &Field{
		Alpha: weights("alpha", predictions, 0.5),
		Beta:  weights("beta", similarity, 0.05),
		Gamma: weights("gamma", sparsity, 0.005),
	}
}

// Params returns α, then those of β and γ that exist.
func (f *Field) Params() graph.Params {
	return slices.DeleteFunc(graph.Params{f.Alpha, f.Beta, f.Gamma}, func(p *graph.Param) bool { return p == nil })
}

// Density returns the distribution of the outputs given h, which has a row for
// each node of the layout, sequence after sequence, and K columns. It is
// Gaussian, with
//
//	P = 2 [(Σ α) I + Σ β_k B_k + Σ γ_k C_k]    d = 2 H α    μ = P⁻¹ d.
func (f *Field) Density(h *graph.Node, layout *FieldLayout) *FieldDensity {
	g := h.Graph()
	if g.Err() != nil {
		return &FieldDensity{shift: h}
	}
	if err := f.check(h.Shape(), layout); err != nil {
		return &FieldDensity{shift: g.Fail(err)}
	}
	alpha := g.Param(f.Alpha).Scale(2)
	weights := fieldWeights{node: alpha.Sum()}
	switch edges := f.Params()[1:]; len(edges) {
	case 1:
		weights.edge = g.Param(edges[0]).Scale(2)
	case 2:
		weights.edge = graph.Concat(0, g.Param(f.Beta), g.Param(f.Gamma)).Scale(2)
	}
	return &FieldDensity{precision: newFieldPrecision(layout, weights), shift: withRows(h).MatMul(alpha)}
}

func (f *Field) check(shape []int, layout *FieldLayout) error {
	length := func(p *graph.Param) int {
		if p == nil {
			return 0
		}
		return p.Len()
	}
	switch {
	case layout == nil || layout.rows == 0:
		return fmt.Errorf("field: no layout: make one with NewFieldLayout")
	case f.Alpha == nil:
		return fmt.Errorf("field: it needs at least one prediction for each node")
	case !slices.Equal(shape, []int{layout.rows, f.Alpha.Len()}):
		return fmt.Errorf("field: the predictions have shape %v, but there are %d nodes and %d weights α", shape, layout.rows, f.Alpha.Len())
	case length(f.Beta) != layout.similarity || length(f.Gamma) != layout.sparsity:
		return fmt.Errorf("field: it has weights for %d similarity and %d sparsity types, but the layout has %d and %d",
			length(f.Beta), length(f.Gamma), layout.similarity, layout.sparsity)
	}
	return nil
}

// withRows makes the first axis of n a row axis, if it is not one yet.
func withRows(n *graph.Node) *graph.Node {
	if n.HasRows() {
		return n
	}
	return n.AsRows()
}
