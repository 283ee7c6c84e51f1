package engine

import (
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// isLargeProduct reports whether a product's matrix is too large to pass over once for each tile.
func isLargeProduct(n *op.Node) bool {
	const leastSide, leastSize = 64, 200 * 200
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

// A product shares out blocks of a large product's result.
type product struct {
	transA, transB bool
	packs          bool // it copies its operands into panels; how it is cut then changes no bit
	m, n, k        int
	height, width  int // of a block
	dst            []float64
	in             [][]float64
}

func prepareProduct(n *op.Node, pool *parallel.Pool) op.Kernel {
	const leastPacked = 64 // rows that repay a copy of the matrix
	x := n.In[0].Shape
	p := &product{m: x.Size() / x.Last(), n: n.Shape.Last(), k: x.Last()}
	if project, ok := n.Prim.(op.Project); ok {
		p.transB = project.Transposed
	} else {
		p.transA, p.m, p.k = true, p.k, p.m
	}
	if p.packs = p.m >= leastPacked && p.k >= leastPacked/2; p.packs {
		p.cut(pool.Workers())
	} else {
		p.cut(4) // the bits now depend on the blocks, so the threads must not
	}
	tasks := ((p.m + p.height - 1) / p.height) * p.across()
	return func(dst []float64, in [][]float64) error {
		p.dst, p.in = dst, in
		pool.Run(p, tasks)
		return nil
	}
}

// cut makes few blocks, since each copies its share of both operands; but enough for a slow worker not to hold up the rest.
func (p *product) cut(workers int) {
	const leastSide, ampleSide, tileHeight, tileWidth = 48, 256, 6, 32
	down, across := 1, 1
	for {
		p.height, p.width = (p.m+down-1)/down, (p.n+across-1)/across
		side, blocks := max(p.height, p.width), down*across
		if workers == 1 || side < 2*leastSide || blocks >= workers && side < 2*ampleSide || blocks >= 4*workers {
			break
		}
		if p.height > p.width {
			down *= 2
		} else {
			across *= 2
		}
	}
	p.height, p.width = (p.height+tileHeight-1)/tileHeight*tileHeight, (p.width+tileWidth-1)/tileWidth*tileWidth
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
	if m, n, dst := min(p.height, p.m-i), min(p.width, p.n-j), p.dst[i*p.n+j:]; p.packs {
		kernel.GemmBlock(p.transA, p.transB, m, n, p.k, a, strideA, b, strideB, dst, p.n)
	} else {
		kernel.Gemm(p.transA, p.transB, m, n, p.k, 1, a, strideA, b, strideB, 0, dst, p.n)
	}
}
