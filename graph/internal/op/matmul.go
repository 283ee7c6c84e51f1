package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// Project multiplies the last axis of x by a matrix: (…, k) × (k, m) gives (…, m).
type Project struct {
	multilinear
	Transposed bool // the matrix is (m, k)
}

func (Project) String() string { return "MatMul" }

// Shape implements [Primitive].
func (p Project) Shape(in []Shape) (Shape, error) {
	x := in[0]
	k, m := matrixDims(in[1], p.Transposed)
	if x.Last() != k {
		return Shape{}, innerMismatch(x.Last(), k)
	}
	x.Rows = x.Rows && x.Rank() > 1
	return x.With(x.Rank()-1, m), nil
}

// Subscripts implements [Subscripted].
func (p Project) Subscripts(in []Shape, out Shape) [][]int {
	rank := out.Rank()
	return stacked(in, rank-1, [][]int{{rank}, oriented(rank, rank-1, p.Transposed)})
}

// Prepare implements [Primitive].
func (p Project) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	n, k, m, stride := leading(out), in[0].Last(), out.Last(), in[1].Last()
	return func(dst []float64, in [][]float64) error {
		gemm(false, p.Transposed, n, m, k, in[0], k, in[1], stride, dst)
		return nil
	}
}

// Products implements [Multiplier].
func (Project) Products(in []Shape, out Shape) int { return in[0].Size() * out.Last() }

// Grad implements [Primitive].
func (p Project) Grad(i int, out, grad *Node) *Node {
	switch x, w := out.In[0], out.In[1]; {
	case i == 0:
		return grad.Apply(Project{Transposed: !p.Transposed}, w)
	case p.Transposed:
		return grad.Apply(Contract{}, x)
	default:
		return x.Apply(Contract{}, grad)
	}
}

// Contract is xᵀy over all the leading axes: (…, k) and (…, m) give (k, m).
type Contract struct{ multilinear }

func (Contract) String() string { return "MatMulT" }

// Shape implements [Primitive].
func (Contract) Shape(in []Shape) (Shape, error) {
	if leading(in[0]) != leading(in[1]) {
		return Shape{}, innerMismatch(leading(in[0]), leading(in[1]))
	}
	return Shape{Dims: []int{in[0].Last(), in[1].Last()}}, nil
}

// Subscripts implements [Subscripted].
func (Contract) Subscripts(in []Shape, _ Shape) [][]int {
	x, y := in[0].Rank()-1, in[1].Rank()-1
	if !slices.Equal(in[0].Dims[:x], in[1].Dims[:y]) {
		return [][]int{append(mixed(x), 0), append(mixed(y), 1)}
	}
	return [][]int{append(span(2, x), 0), append(span(2, y), 1)}
}

// Prepare implements [Primitive].
func (Contract) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	n, k, m := leading(in[0]), out.Dims[0], out.Dims[1]
	return func(dst []float64, in [][]float64) error {
		gemm(true, false, k, m, n, in[0], k, in[1], m, dst)
		return nil
	}
}

// PrepareAdding implements [Additive].
func (Contract) PrepareAdding(in []Shape, out Shape) Kernel {
	n, k, m := leading(in[0]), out.Dims[0], out.Dims[1]
	return func(dst []float64, in [][]float64) error {
		kernel.Gemm(true, false, k, m, n, 1, in[0], k, in[1], m, 1, dst, m)
		return nil
	}
}

// Products implements [Multiplier].
func (Contract) Products(in []Shape, out Shape) int { return in[0].Size() * out.Last() }

// Grad implements [Primitive].
func (Contract) Grad(i int, out, grad *Node) *Node {
	return out.In[1-i].Apply(Project{Transposed: i == 0}, grad)
}

// BatchMatMul multiplies stacks of matrices, whose leading axes broadcast.
type BatchMatMul struct {
	multilinear
	TransA, TransB bool
}

func (BatchMatMul) String() string { return "BatchMatMul" }

// Shape implements [Primitive].
func (p BatchMatMul) Shape(in []Shape) (Shape, error) {
	n, k := matrixDims(in[0], p.TransA)
	l, m := matrixDims(in[1], p.TransB)
	if k != l {
		return Shape{}, innerMismatch(k, l)
	}
	if slices.ContainsFunc(in, func(s Shape) bool { return s.Rows && s.Rank() == 2 }) {
		return Shape{}, errors.New("a row axis would be an axis of the matrices in a batch")
	}
	batch, err := Joint(batchOf(in[0]), batchOf(in[1]))
	batch.Dims = append(batch.Dims, n, m)
	return batch, err
}

// Subscripts implements [Subscripted].
func (p BatchMatMul) Subscripts(in []Shape, out Shape) [][]int {
	rank := out.Rank()
	return stacked(in, rank-2, [][]int{oriented(rank-2, rank, p.TransA), oriented(rank, rank-1, p.TransB)})
}

// Prepare implements [Primitive].
func (p BatchMatMul) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	batch := batchOf(out).Dims
	strides := func(s Shape) []int { return Stretch(batchOf(s).Dims, Strides(s.Dims), len(batch)) }
	walk := NewWalk(batch, strides(out), strides(in[0]), strides(in[1]))
	n, k := matrixDims(in[0], p.TransA)
	m, strideA, strideB := out.Last(), in[0].Last(), in[1].Last()
	return func(dst []float64, in [][]float64) error {
		walk.Each(func(at []int) {
			for i := range walk.Run {
				a, b := in[0][at[1]+i*walk.Steps[1]:], in[1][at[2]+i*walk.Steps[2]:]
				gemm(p.TransA, p.TransB, n, m, k, a, strideA, b, strideB, dst[at[0]+i*walk.Steps[0]:])
			}
		})
		return nil
	}
}

// Products implements [Multiplier].
func (p BatchMatMul) Products(in []Shape, out Shape) int {
	_, k := matrixDims(in[0], p.TransA)
	return out.Size() * k
}

// Grad implements [Primitive].
func (p BatchMatMul) Grad(i int, out, grad *Node) *Node {
	var full *Node
	switch a, b := out.In[0], out.In[1]; {
	case i == 0 && p.TransA:
		full = b.Apply(BatchMatMul{TransA: p.TransB, TransB: true}, grad)
	case i == 0:
		full = grad.Apply(BatchMatMul{TransB: !p.TransB}, b)
	case p.TransB:
		full = grad.Apply(BatchMatMul{TransA: true, TransB: p.TransA}, a)
	default:
		full = a.Apply(BatchMatMul{TransA: !p.TransA}, grad)
	}
	return full.SumTo(out.In[i].Shape)
}

// gemm writes an n × m product with k terms.
func gemm(transA, transB bool, n, m, k int, a []float64, strideA int, b []float64, strideB int, dst []float64) {
	if n*m*k == 0 {
		clear(dst[:n*m])
		return
	}
	kernel.Gemm(transA, transB, n, m, k, 1, a, strideA, b, strideB, 0, dst, m)
}

func leading(s Shape) int { return Product(s.Dims[:s.Rank()-1]) }

func batchOf(s Shape) Shape { return Shape{Dims: s.Dims[:s.Rank()-2], Rows: s.Rows} }

func matrixDims(s Shape, transposed bool) (rows, columns int) {
	rows, columns = s.Dims[s.Rank()-2], s.Last()
	if transposed {
		return columns, rows
	}
	return rows, columns
}

// oriented returns the labels of a matrix's axes.
func oriented(rows, columns int, transposed bool) []int {
	if transposed {
		return []int{columns, rows}
	}
	return []int{rows, columns}
}

func innerMismatch(left, right int) error {
	return fmt.Errorf("the inner lengths %d and %d differ", left, right)
}

// CheckMatMul reports whether the inner lengths of two operands allow NumPy's product.
func CheckMatMul(a, b Shape) error {
	operands := describe([]Shape{a, b})
	if a.Rank() == 0 || b.Rank() == 0 {
		return fmt.Errorf("%s: a scalar has no matrix product; use Mul", operands)
	}
	if inner := b.Dims[max(b.Rank()-2, 0)]; inner != a.Last() {
		return fmt.Errorf("%s: %w", operands, innerMismatch(a.Last(), inner))
	}
	return nil
}
