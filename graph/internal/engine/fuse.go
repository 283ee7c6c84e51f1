package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// fuse folds a product that has one reader into the sum, factor or reduction that
// reads it, so that the product never goes through memory. The kernels round each
// product and sum of an [op.Arithmetic], so that changes no bit of a literal node.
func fuse(roots []*op.Node, values int) []*op.Node {
	nodes := op.Sorted(roots...)
	users, literal := usersOf(nodes), literalNodes(nodes, roots[:values])
	for _, root := range roots {
		users[root] = append(users[root], nil)
	}
	b := op.NewBuilder(nil)
	return b.Rewrite(roots, func(old *op.Node, in []*op.Node) *op.Node {
		// inner returns operand i's arithmetic, if nothing else needs that operand.
		inner := func(i int) (op.Arithmetic, bool) {
			p, ok := in[i].Prim.(op.Arithmetic)
			return p, ok && len(users[old.In[i]]) == 1
		}
		switch p := old.Prim.(type) {
		case op.Sum:
			if q, ok := inner(0); ok && len(in) == 1 && isProduct(q) && q.Alpha == 1 && (!literal[old] || !sharesFactor(p, in[0])) {
				return b.Apply(p, in[0].In...)
			}
		case op.BatchMatMul:
			p.TransA, in[0] = unturned(p.TransA, in[0])
			p.TransB, in[1] = unturned(p.TransB, in[1])
			return b.Apply(p, in...)
		case op.Transpose:
			if q, ok := in[0].Prim.(op.BatchMatMul); ok && swapsLastAxes(p) && len(users[old.In[0]]) == 1 {
				return b.Apply(op.BatchMatMul{TransA: !q.TransB, TransB: !q.TransA}, in[0].In[1], in[0].In[0])
			}
		case op.Arithmetic:
			if len(in) == 1 && p.Beta == 0 && !literal[old] && len(users[old.In[0]]) == 1 {
				if scaled := scaleOperand(in[0], p.Alpha); scaled != nil {
					return scaled
				}
			}
			for i := range in {
				if q, ok := inner(i); ok && !p.Product && in[i].Shape.Equal(old.Shape) {
					if fused := fuseArithmetic(p, q, in, i, literal[old]); fused != nil {
						return fused
					}
				}
			}
		}
		return b.Copy(old, in)
	})
}

// scaleOperand scales a large result, such as the gradient of a table or of a wide layer,
// through an operand that is far smaller. It returns nil if there is none.
func scaleOperand(n *op.Node, factor float64) *op.Node {
	const leastSize = 1 << 14
	linear, ok := n.Prim.(op.Linear)
	if !ok || n.Shape.Rows || n.Shape.Size() < leastSize || !moderate(factor) {
		return nil
	}
	for i, operand := range slices.Backward(n.In) {
		if linear.LinearIn(i) && operand.Shape.Size() <= n.Shape.Size()/2 {
			in := slices.Clone(n.In)
			in[i] = operand.Scale(factor)
			return n.Builder().Apply(n.Prim, in...)
		}
	}
	return nil
}

// fuseArithmetic merges outer, which has no product, with the arithmetic of its operand i.
func fuseArithmetic(outer, inner op.Arithmetic, in []*op.Node, i int, literal bool) *op.Node {
	b, operands, factors := in[i].Builder(), in[i].In, [2]float64{outer.Alpha, outer.Beta}
	alpha := factors[i] * inner.Alpha
	if exact := isProduct(inner) && (isSign(factors[i]) || isSign(inner.Alpha)); !exact && (literal || !moderate(alpha)) {
		return nil
	}
	switch {
	case outer.Addend && isProduct(inner):
		return b.Apply(op.Arithmetic{Alpha: alpha, Beta: factors[1-i], Product: true, Addend: true}, operands[0], operands[1], in[1-i])
	case !outer.Addend && (!inner.Addend || outer.Beta == 0):
		inner.Alpha, inner.Beta = alpha, float64(outer.Alpha*inner.Beta)+outer.Beta
		return b.Apply(inner, operands...)
	}
	return nil
}

// sharesFactor reports whether a sum over rows would take a factor that is the same in all out of its terms.
func sharesFactor(p op.Sum, product *op.Node) bool {
	return p.Axes.Has(0) && product.In[0].Shape.Rows != product.In[1].Shape.Rows
}

// unturned looks through a transposition of a stack's matrices, which a product can do as it reads them.
func unturned(transposed bool, n *op.Node) (bool, *op.Node) {
	if p, ok := n.Prim.(op.Transpose); ok && swapsLastAxes(p) && n.Shape.Rank() > 2 {
		return !transposed, n.In[0]
	}
	return transposed, n
}

func swapsLastAxes(p op.Transpose) bool {
	last := len(p.Order) - 1
	return last > 0 && p.Order[last] == last-1 && slices.IsSorted(p.Order[:last]) && p.Order[last-1] == last
}

func isProduct(p op.Arithmetic) bool { return p.Product && !p.Addend && p.Beta == 0 }
