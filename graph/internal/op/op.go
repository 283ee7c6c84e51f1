// Package op holds the primitive operations, their derivative rules, and the
// adapter that makes each of them a Gorgonia op.
package op

import (
	"fmt"

	"github.com/seawhip/seawhip/internal/parallel"
)

// A Primitive is one operation on row-major float64 arrays.
//
// It is a small value, never a pointer: two primitives that are equal, or else print alike
// under %#v, are the same operation, and share a node when applied to the same operands.
type Primitive interface {
	fmt.Stringer

	// Shape checks the operands and returns the result's shape. It is called again
	// whenever the data changes shape.
	Shape(in []Shape) (Shape, error)

	// Prepare allocates all the scratch memory that the kernel needs. The pool may be nil.
	Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel

	// Grad returns the gradient with respect to out.In[i], given the gradient with
	// respect to out. It is asked only about operands that depend on a free parameter.
	// The result needs the operand's size; its shape and row tag are put right.
	Grad(i int, out, grad *Node) *Node
}

// A Kernel overwrites all of dst, which overlaps no operand. It changes no operand
// and allocates nothing.
type Kernel func(dst []float64, in [][]float64) error

// Additive is implemented by a primitive whose result is a sum, which can be made in parts.
type Additive interface {
	// PrepareAdding is like Prepare, but its kernel adds the result to dst.
	PrepareAdding(in []Shape, out Shape) Kernel
}

// VectorWise is implemented by a primitive that maps each vector along the last axis of one
// operand, by itself, to the vector in the same place of the result.
type VectorWise interface {
	VectorsOperand() int
	PrepareParts(in []Shape, pool *parallel.Pool) PartKernel
}

// A PartKernel computes a [VectorWise] primitive a few vectors at a time.
type PartKernel interface {
	// LeastPart returns the fewest vectors that make a call worth while.
	LeastPart() int
	// Begin takes the operands, of which it may not read the vectors.
	Begin(in [][]float64)
	// Apply maps some vectors. Different workers may call it at once.
	Apply(dst, vectors []float64, worker int)
}

// fromZero turns a kernel that adds into one that overwrites.
func fromZero(add Kernel) Kernel {
	return func(dst []float64, in [][]float64) error {
		clear(dst)
		return add(dst, in)
	}
}

// Partial is implemented by a primitive that passes no gradient to some operands.
type Partial interface {
	Differentiable(i int) bool
}

// JointRule is implemented by a primitive that derives all its operands' gradients at once.
// Its Grad is not called.
type JointRule interface {
	// Grads returns what Grad would for each wanted operand.
	Grads(out, grad *Node, wanted []bool) []*Node
}

// Linear is implemented by a primitive for which scaling an operand scales the
// result alike. The engine moves constant factors out, so that calls that differ
// only by a factor are made once.
type Linear interface {
	LinearIn(i int) bool
}

// Elementwise is implemented by a primitive that maps elements one by one, with broadcasting.
type Elementwise interface {
	Primitive
	// Map takes operands as long as dst, which may be one of them. It is safe for concurrent use.
	Map(dst []float64, in [][]float64)
}

// multilinear is embedded by primitives that are linear in each operand.
type multilinear struct{}

// LinearIn implements [Linear].
func (multilinear) LinearIn(int) bool { return true }
