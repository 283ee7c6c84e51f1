package op

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/parallel"
)

// stackOf returns the leading axes of an array whose members have the given rank.
func stackOf(s Shape, rank int) Shape {
	dims := slices.Clip(s.Dims[:s.Rank()-rank])
	return Shape{Dims: dims, Rows: s.Rows && len(dims) > 0}
}

func checkSquare(s Shape) error {
	if s.Rank() < 2 || s.Dims[s.Rank()-2] != s.Last() {
		return errors.New("the last two axes must make a square matrix")
	}
	return nil
}

// untagged drops the row tag of a lone matrix, whose row axis is not that of a stack.
func untagged(n *Node) *Node {
	if n.Shape.Rank() != 2 {
		return n
	}
	return n.ReshapeTo(Shape{Dims: n.Shape.Dims})
}

// swapAxes transposes each matrix of a stack.
func swapAxes(n *Node) *Node {
	if !n.Valid() {
		return n
	}
	rank := n.Shape.Rank()
	return n.Apply(Transpose{Order: append(span(0, rank-2), rank-1, rank-2)})
}

func symmetricPart(n *Node) *Node { return n.Add(swapAxes(n)).Scale(0.5) }

// onMatrices is embedded by primitives that take stacks of one shape to another of it, member by member.
type onMatrices struct{}

// Shape implements [Primitive].
func (onMatrices) Shape(in []Shape) (Shape, error) { return in[0], nil }

// Subscripts implements [Subscripted].
func (onMatrices) Subscripts(in []Shape, out Shape) [][]int { return matrices(in, out.Rank()-2) }

// lowerTriangle clears the entries above the diagonal, and scales those on it.
type lowerTriangle struct {
	onMatrices
	multilinear
	diagonal float64
}

func (lowerTriangle) String() string { return "LowerTriangle" }

// Prepare implements [Primitive].
func (p lowerTriangle) Prepare(_ []Shape, out Shape, pool *parallel.Pool) Kernel {
	n := out.Last()
	return inParts(pool, leading(out), out.Size()/mapChunk, func(dst []float64, in [][]float64, from, to int) error {
		for row := from; row < to; row++ {
			diagonal := row*n + row%n
			copy(dst[row*n:diagonal], in[0][row*n:])
			dst[diagonal] = in[0][diagonal] * p.diagonal
			clear(dst[diagonal+1 : (row+1)*n])
		}
		return nil
	})
}

// Grad implements [Primitive].
func (p lowerTriangle) Grad(_ int, _, grad *Node) *Node { return grad.Apply(p) }

// matrices labels stacks of matrices that broadcast to the leading axes of the result.
func matrices(in []Shape, leading int) [][]int {
	return stacked(in, leading, slices.Repeat([][]int{mixed(2)}, len(in)))
}

func matrixAt(stack []float64, k, rows, columns int) dense.Matrix {
	return dense.View(stack[k*rows*columns:][:rows*columns], rows, columns)
}

// memberOf returns the function that finds which member of a stack is broadcast to member k of another.
func memberOf(from, to Shape) func(k int) int {
	if from.Size() == to.Size() {
		return func(k int) int { return k }
	}
	strides := Stretch(from.Dims, Strides(from.Dims), to.Rank())
	return func(k int) (member int) {
		for axis, length := range slices.Backward(to.Dims) {
			member += k % length * strides[axis]
			k /= length
		}
		return member
	}
}

// teamFor returns what shares the work on a lone large matrix. The members of a stack are shared instead.
func teamFor(stack Shape, order int, pool *parallel.Pool) *cholesky.Team {
	if stack.Size() > 1 {
		return nil
	}
	return cholesky.NewTeam(pool, order)
}

// A stackJob runs a function for every member of a stack.
type stackJob struct {
	member  func(k int, dst []float64, in [][]float64) error
	stack   Shape
	perTask int
	dst     []float64
	in      [][]float64
	errs    []error // the first of each task
}

// eachMatrix returns the kernel that does so, given about how many operations a member takes.
func eachMatrix(stack Shape, work int, pool *parallel.Pool, member func(k int, dst []float64, in [][]float64) error) Kernel {
	const workPerTask, overhead = 1 << 15, 64
	job := &stackJob{member: member, stack: stack, perTask: 1 + workPerTask/(work+overhead)}
	job.errs = make([]error, (stack.Size()+job.perTask-1)/job.perTask)
	return func(dst []float64, in [][]float64) error {
		job.dst, job.in = dst, in
		clear(job.errs)
		pool.Run(job, len(job.errs))
		return cmp.Or(job.errs...)
	}
}

// Do implements [parallel.Job].
func (j *stackJob) Do(task, _ int) {
	for k, end := task*j.perTask, min((task+1)*j.perTask, j.stack.Size()); k < end; k++ {
		if err := j.member(k, j.dst, j.in); err != nil {
			if j.errs[task] = err; j.stack.Rank() > 0 {
				j.errs[task] = fmt.Errorf("at index %v of the stack, %w", j.stack.Position(k), err)
			}
			return
		}
	}
}
