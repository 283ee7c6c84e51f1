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
// (ECCV 2014); on other models' predictions it is the CCRF. That field has one scale, and
// so is too sure deep inside a gap. Delta, Residual and Tau each lift a part of that limit.
type Field struct {
	Alpha *graph.Param // (K): the trust in each prediction
	Beta  *graph.Param // one weight for each similarity type; nil without any
	Gamma *graph.Param // one weight for each sparsity type; nil without any

	// Delta, if not nil, has a weight for the curvature of each similarity type: the exponent gains
	// − Σ_k δ_k Σ_i (Σ_j S^k_ij (y_i − y_j))². It needs a layout from [FieldLayout.WithCurvature].
	Delta *graph.Param
	// Residual makes the edges act on y − m, where m = H α / Σ α. The mean is then m, as in kriging.
	Residual bool
	// Tau, if not nil, is one positive number: a label is its node's output plus noise of variance 1/τ.
	Tau *graph.Param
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

// Params returns α, then those of β, γ, δ and τ that exist.
func (f *Field) Params() graph.Params {
	return slices.DeleteFunc(graph.Params{f.Alpha, f.Beta, f.Gamma, f.Delta, f.Tau}, func(p *graph.Param) bool { return p == nil })
}

// Density returns the distribution of the outputs given h, which has a row for
// each node of the layout, sequence after sequence, and K columns. It is
// Gaussian, with
//
//	P = 2 [(Σ α) I + Σ β_k B_k + Σ γ_k C_k + Σ δ_k B_k²]    d = 2 H α    μ = P⁻¹ d, or m if Residual.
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
	var edges []*graph.Node
	for _, p := range []*graph.Param{f.Beta, f.Gamma, f.Delta} {
		if p != nil {
			edges = append(edges, g.Param(p))
		}
	}
	if len(edges) == 1 {
		weights.edge = edges[0].Scale(2)
	} else if len(edges) > 1 {
		weights.edge = graph.Concat(0, edges...).Scale(2)
	}
	p := &FieldDensity{precision: newFieldPrecision(layout, weights), shift: withRows(h).MatMul(alpha)}
	if f.Residual {
		p.mean = withRows(h).MatMul(alpha.Div(weights.node))
	}
	if f.Tau != nil {
		p.noise = g.Param(f.Tau).Sum()
	}
	return p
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
	case length(f.Delta) != layout.curvature:
		return fmt.Errorf("field: it has %d weights δ, but the layout has %d curvature terms; WithCurvature gives one for each similarity type",
			length(f.Delta), layout.curvature)
	case length(f.Tau) > 1:
		return fmt.Errorf("field: τ must be one number, not %d", f.Tau.Len())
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
