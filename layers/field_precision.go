package layers

import (
	"math/rand/v2"

	"github.com/seawhip/seawhip/graph"
)

// fieldWeights are the coefficients of P = node·I + Σ_k edge_k·M_k + diag(observed), where M_k is B_k, C_k or B_k².
type fieldWeights struct {
	node     *graph.Node // scalar
	edge     *graph.Node // (types); nil without any
	observed *graph.Node // (rows), for a layout of one group with one copy; or nil
}

// fieldPrecision is the block-diagonal matrix P over all sequences, held as
// one sparse matrix for each group of the layout.
type fieldPrecision struct {
	g        *graph.Graph
	layout   *FieldLayout
	weights  fieldWeights
	matrices []*graph.SparseMatrix
}

func newFieldPrecision(layout *FieldLayout, w fieldWeights) *fieldPrecision {
	p := &fieldPrecision{g: w.node.Graph(), layout: layout, weights: w}
	for _, group := range layout.groups {
		diagonals := p.g.Data("field/diagonals", group.diagonals)
		var diagonal *graph.Node
		if w.edge == nil {
			diagonal = diagonals.Index(1, 0).Add(w.node)
		} else {
			diagonal = diagonals.MatMul(w.edge).Add(w.node)
		}
		if w.observed != nil {
			diagonal = diagonal.Add(w.observed)
		}
		p.matrices = append(p.matrices, group.pattern.Matrix(diagonal, p.offDiagonal(group)))
	}
	return p
}

func (p *fieldPrecision) offDiagonal(group *fieldGroup) *graph.Node {
	switch {
	case group.pairs == 0:
		return nil
	case group.kinds == nil:
		return p.g.Data("field/couplings", group.couplings).MatMul(p.weights.edge)
	}
	terms := p.weights.edge.Gather(p.g.Indices("field/types", group.kinds)).Mul(p.g.Data("field/couplings", group.couplings))
	return terms.ScatterAdd(p.g.Indices("field/pairs", group.slots), group.pairs)
}

// times returns P y. The products M_k y are constants, which leaves a
// row-local sum that runs in the same pass as the layer under the field.
func (p *fieldPrecision) times(y []float64) *graph.Node {
	product := p.g.Data("field/labels", graph.Vector(y)).Mul(p.weights.node)
	if p.weights.edge == nil {
		return product
	}
	return product.Add(p.g.Data("field/neighbours", p.layout.products(y)).MatMul(p.weights.edge))
}

// inverseQuadForm returns rᵀ P⁻¹ r.
func (p *fieldPrecision) inverseQuadForm(r *graph.Node) *graph.Node {
	parts := p.split(r)
	return p.sum(func(i int, s *graph.SparseMatrix) *graph.Node { return s.InverseQuadForm(parts[i]) })
}

func (p *fieldPrecision) logDet() *graph.Node {
	return p.sum(func(i int, s *graph.SparseMatrix) *graph.Node {
		return s.LogDet().Scale(float64(p.layout.groups[i].copies))
	})
}

func (p *fieldPrecision) solve(b *graph.Node) *graph.Node {
	return p.apply((*graph.SparseMatrix).Solve, b)
}

// timesNode is times for a vector that depends on parameters.
func (p *fieldPrecision) timesNode(v *graph.Node) *graph.Node {
	return p.apply((*graph.SparseMatrix).MulVec, v)
}

func (p *fieldPrecision) apply(operation func(*graph.SparseMatrix, *graph.Node) *graph.Node, b *graph.Node) *graph.Node {
	parts := p.split(b)
	for i, group := range p.layout.groups {
		parts[i] = operation(p.matrices[i], parts[i])
		if group.copies > 1 {
			parts[i] = parts[i].Reshape(group.rows())
		}
	}
	return p.join(parts)
}

func (p *fieldPrecision) inverseDiagonal() *graph.Node {
	parts := make([]*graph.Node, len(p.matrices))
	for i, group := range p.layout.groups {
		parts[i] = p.matrices[i].InverseDiagonal()
		if group.copies > 1 {
			repeated := make([]int, group.rows())
			for row := range repeated {
				repeated[row] = row % group.nodes
			}
			parts[i] = parts[i].Gather(p.g.Indices("field/copies", repeated))
		}
	}
	return p.join(parts)
}

// draw returns draws from N(0, P⁻¹), of shape (rows, samples).
func (p *fieldPrecision) draw(samples int, rng *rand.Rand) *graph.Node {
	parts := make([]*graph.Node, len(p.matrices))
	for i, group := range p.layout.groups {
		white := standardNormal(p.g, rng, samples*group.copies, group.nodes)
		parts[i] = p.matrices[i].Correlate(white).Reshape(samples, group.rows()).T()
	}
	return p.join(parts)
}

func standardNormal(g *graph.Graph, rng *rand.Rand, shape ...int) *graph.Node {
	z := graph.NewArray(nil, shape...)
	for i := range z.Data() {
		z.Data()[i] = rng.NormFloat64()
	}
	return g.Const(z)
}

func (p *fieldPrecision) sum(term func(i int, s *graph.SparseMatrix) *graph.Node) *graph.Node {
	total := term(0, p.matrices[0])
	for i, s := range p.matrices[1:] {
		total = total.Add(term(i+1, s))
	}
	return total
}

// split cuts a vector over all rows into each group's right-hand sides.
func (p *fieldPrecision) split(v *graph.Node) []*graph.Node {
	if p.layout.order != nil {
		v = v.Gather(p.g.Indices("field/order", p.layout.order))
	}
	parts := make([]*graph.Node, len(p.matrices))
	start := 0
	for i, group := range p.layout.groups {
		parts[i] = v
		if len(parts) > 1 {
			parts[i] = v.Slice(0, start, start+group.rows())
		}
		if group.copies > 1 {
			parts[i] = parts[i].Reshape(group.copies, group.nodes)
		}
		start += group.rows()
	}
	return parts
}

// join puts the groups' rows back in the order of the sequences.
func (p *fieldPrecision) join(parts []*graph.Node) *graph.Node {
	for i := range parts {
		parts[i] = withRows(parts[i])
	}
	all := parts[0]
	if len(parts) > 1 {
		all = graph.Concat(0, parts...)
	}
	if p.layout.order == nil {
		return all
	}
	place := make([]int, p.layout.rows)
	for i, row := range p.layout.order {
		place[row] = i
	}
	return all.Gather(p.g.Indices("field/place", place))
}
