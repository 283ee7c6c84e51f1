package layers

import "github.com/seawhip/seawhip/graph"

// weightedVariance returns Σ_k w_k Var(f_k) for each row, without the bias's
// share. The weights are folded into tables that all rows use.
func (p *Propagation) weightedVariance(w *graph.Node) *graph.Node {
	sum := p.inputVar.Mul(p.sensitivity(w)).Sum(1)
	for _, term := range p.weightVar {
		sum = sum.Add(term.rows.MatMul(w.MatMul(term.table)))
	}
	return sum
}

// sensitivity returns Σ_k w_k J_kj² for each row and input j. This is the
// largest cost of a state-space model, so it takes the cheapest of its forms.
func (p *Propagation) sensitivity(w *graph.Node) *graph.Node {
	switch {
	case p.diagonal != nil:
		return p.sensitivityWithDiagonal(w)
	case p.slope == nil:
		return w.MatMul(p.linear.Square())
	case p.pairsAreCheaper():
		return p.sensitivityByPairs(w)
	}
	table, offset := p.scaledJacobian(w)
	return addPresent(p.slope.MatMul(table), offset).Reshape(-1, p.in, p.out).Square().Sum(2)
}

// scaledJacobian returns the factors of √w_k J_kj = (φ′ · table + offset)_jk,
// with j and k flattened into one axis. Either is nil where the network lacks that part.
func (p *Propagation) scaledJacobian(w *graph.Node) (table, offset *graph.Node) {
	root := w.Sqrt()
	if p.slope != nil {
		table = p.hiddenWeights.ExpandDims(2).Mul(p.weights.T().Mul(root).ExpandDims(1)).Reshape(-1, p.in*p.out)
	}
	if p.linear != nil {
		offset = p.linear.T().Mul(root).Reshape(1, p.in*p.out)
	}
	return table, offset
}

// sensitivityWithDiagonal treats the diagonal of J, which differs by row, apart from the rest.
func (p *Propagation) sensitivityWithDiagonal(w *graph.Node) *graph.Node {
	n := p.in
	diagonal := p.diagonal
	if p.slope != nil {
		diagonal = diagonal.Add(p.slope.MatMul(p.weights.T().Mul(p.hiddenWeights)))
	}
	if p.linear != nil {
		diagonal = diagonal.Add(p.linear.Mul(identityNode(w.Graph(), n)).Sum(0))
	}
	sum := diagonal.Square().Mul(w)
	if n == 1 {
		return sum
	}
	table, offset := p.scaledJacobian(w)
	var rest *graph.Node
	if table != nil {
		rest = p.slope.MatMul(dropDiagonals(table, n))
	}
	if offset != nil {
		rest = addPresent(rest, dropDiagonals(offset, n))
	}
	return sum.Add(rest.Reshape(-1, n, n-1).Square().Sum(2))
}

// dropDiagonals removes the diagonal from each row of flat, a flattened n × n
// matrix. After its first element, every n+1-th is on the diagonal.
func dropDiagonals(flat *graph.Node, n int) *graph.Node {
	return flat.Slice(1, 1, n*n).Reshape(-1, n-1, n+1).Slice(2, 0, n).Reshape(-1, n*(n-1))
}

// pairBand is how many hidden units share one product in sensitivityByPairs.
// Narrow bands waste fewer pairs, and wide ones need fewer ops.
const pairBand = 6

// pairsAreCheaper compares the multiplications for a row. Forming a pair counts
// as four, since it runs outside the matrix kernel.
func (p *Propagation) pairsAreCheaper() bool {
	hidden := p.slope.Shape()[1]
	pairs := hidden * (hidden + min(hidden, pairBand)) / 2
	return pairs*(p.in+4) < p.out*p.in*(hidden+4)
}

// sensitivityByPairs expands the square over pairs of hidden units, so that a
// row's work does not depend on the number of outputs:
//
//	Σ_k w_k (B̄ diag(φ′) Ā)_kj² = Σ_ih φ′_i φ′_h · M_ih Ā_ij Ā_hj,    M = B̄ᵀ diag(w) B̄
//
// The sum is symmetric, so each band of units meets only itself and the later ones.
func (p *Propagation) sensitivityByPairs(w *graph.Node) *graph.Node {
	hidden := p.slope.Shape()[1]
	a, weighted := p.hiddenWeights, p.weights.T().Mul(w)
	m := weighted.MatMul(p.weights).Mul(w.Graph().Const(pairCounts(hidden)))
	var sum *graph.Node
	for from := 0; from < hidden; from += pairBand {
		to := min(from+pairBand, hidden)
		table := a.Slice(0, from, to).ExpandDims(1).Mul(a.Slice(0, from, hidden)).
			Mul(m.Slice(0, from, to).Slice(1, from, hidden).ExpandDims(2))
		pairs := p.slope.Slice(1, from, to).ExpandDims(2).Mul(p.slope.Slice(1, from, hidden).ExpandDims(1))
		width := (to - from) * (hidden - from)
		sum = addPresent(sum, pairs.Reshape(-1, width).MatMul(table.Reshape(width, p.in)))
	}
	if p.linear != nil {
		cross := weighted.MatMul(p.linear).Mul(a).Scale(2)
		sum = sum.Add(p.slope.MatMul(cross)).Add(w.MatMul(p.linear.Square()))
	}
	return sum
}

// pairCounts is 1 for a pair within one band, which is met in both orders, and 2 for the others.
func pairCounts(hidden int) *graph.Array {
	counts := filledArray(2, hidden, hidden)
	for i := range hidden {
		for h := range hidden {
			if i/pairBand == h/pairBand {
				counts.Data()[i*hidden+h] = 1
			}
		}
	}
	return counts
}
