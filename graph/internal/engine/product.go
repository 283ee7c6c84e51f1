package engine

import (
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// isLargeProduct reports whether a product's matrix is too large to pass over once for each tile.
func isLargeProduct(n *op.Node) bool {
	const leastSide, leastSize = 64, 128 * 128
	var matrix op.Shape
	switch n.Prim.(type) {
	case op.Project:
		matrix = n.In[1].Shape
	case op.Contract:
		matrix = n.Shape
	default:
		return false
	}
	return matrix.Size() >= leastSize && min(matrix.Dims[0], matrix.Dims[1]) >= leastSide && n.In[0].Shape.Size() > 0
}

// A product shares out blocks of a large product's result. They depend only on the shapes.
type product struct {
	transA, transB bool
	m, n, k        int
	height, width  int // of a block
	dst            []float64
	in             [][]float64
}

func prepareProduct(n *op.Node, pool *parallel.Pool) op.Kernel {
	const side = 256 // smaller blocks would spend their time packing the operands
	x := n.In[0].Shape
	p := &product{m: x.Size() / x.Last(), n: n.Shape.Last(), k: x.Last()}
	if project, ok := n.Prim.(op.Project); ok {
		p.transB = project.Transposed
	} else {
		p.transA, p.m, p.k = true, p.k, p.m
	}
	down, across := max(p.m/side, 1), max(p.n/side, 1)
	if down*across == 1 && p.m >= side/2 {
		down = 2
	}
	p.height, p.width = ((p.m+down-1)/down+7)&^7, ((p.n+across-1)/across+7)&^7
	tasks := ((p.m + p.height - 1) / p.height) * p.across()
	return func(dst []float64, in [][]float64) error {
		p.dst, p.in = dst, in
		pool.Run(p, tasks)
		return nil
	}
}

func (p *product) across() int { return (p.n + p.width - 1) / p.width }

// Do computes one block.
func (p *product) Do(task, _ int) {
	i, j := task/p.across()*p.height, task%p.across()*p.width
	a, strideA, b, strideB := p.in[0][i*p.k:], p.k, p.in[1][j:], p.n
	if p.transA {
		a, strideA = p.in[0][i:], p.m
	}
	if p.transB {
		b, strideB = p.in[1][j*p.k:], p.k
	}
	kernel.Gemm(p.transA, p.transB, min(p.height, p.m-i), min(p.width, p.n-j), p.k, 1, a, strideA, b, strideB, 0, p.dst[i*p.n+j:], p.n)
}
