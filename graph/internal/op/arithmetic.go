package op

import (
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// Arithmetic is α·a·b + β·c. Its operands are a, then b if Product is set, then c if
// Addend is set; an absent one counts as 1. Sums, differences, products and constant
// factors are all this one primitive, so that the engine can fuse them.
type Arithmetic struct {
	broadcasts
	cheap
	Alpha, Beta     float64
	Product, Addend bool
}

var addition = Arithmetic{Alpha: 1, Beta: 1, Addend: true}

// Add returns n + m.
func (n *Node) Add(m *Node) *Node { return n.Apply(addition, m) }

// Sub returns n − m.
func (n *Node) Sub(m *Node) *Node { return n.Apply(Arithmetic{Alpha: 1, Beta: -1, Addend: true}, m) }

// Mul returns n · m.
func (n *Node) Mul(m *Node) *Node { return n.Apply(Arithmetic{Alpha: 1, Product: true}, m) }

// Affine returns scale·n + shift.
func (n *Node) Affine(scale, shift float64) *Node {
	if scale == 1 && shift == 0 {
		return n
	}
	return n.Apply(Arithmetic{Alpha: scale, Beta: shift})
}

// Scale returns factor·n.
func (n *Node) Scale(factor float64) *Node { return n.Affine(factor, 0) }

func (p Arithmetic) String() string {
	switch {
	case p.Product && p.Addend:
		return "MulAdd"
	case p.Product:
		return "Mul"
	case p.Addend && p.Beta < 0:
		return "Sub"
	case p.Addend:
		return "Add"
	case p.Beta == 0:
		return "Scale"
	}
	return "Affine"
}

// Map implements [Elementwise].
func (p Arithmetic) Map(dst []float64, in [][]float64) {
	switch {
	case p.Product && p.Addend:
		kernel.ProductAdd(dst, in[0], in[1], in[2], p.Alpha, p.Beta)
	case p.Product:
		kernel.Product(dst, in[0], in[1], p.Alpha, p.Beta)
	case p.Addend:
		kernel.Linear(dst, in[0], in[1], p.Alpha, p.Beta)
	default:
		kernel.Affine(dst, in[0], p.Alpha, p.Beta)
	}
}

// Prepare implements [Primitive].
func (p Arithmetic) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	if !slices.ContainsFunc(in, func(s Shape) bool { return s.Size() != out.Size() }) {
		return PrepareMap(p, in, out, pool)
	}
	// Broadcast operands are read in place.
	s, factor, addend := broadcastSheets(out.Dims, out.Dims, in...), -1, -1
	if p.Product {
		factor = 1
	}
	if p.Addend {
		addend = len(in) - 1
	}
	return func(dst []float64, in [][]float64) error {
		s.Each(func(at []int) {
			kernel.Rows(dst[at[0]:], s.height, s.Run, s.operand(in, 0, at, 0), s.operand(in, factor, at, 0), s.operand(in, addend, at, 0), p.Alpha, p.Beta)
		})
		return nil
	}
}

// Grad implements [Primitive].
func (p Arithmetic) Grad(i int, out, grad *Node) *Node {
	factor := p.Alpha
	switch {
	case p.Addend && i == len(out.In)-1:
		factor = p.Beta
	case p.Product:
		grad = grad.Mul(out.In[1-i])
	}
	return grad.SumTo(out.In[i].Shape).Scale(factor)
}
