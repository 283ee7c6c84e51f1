package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/parallel"
)

// stackOf returns the leading axes of an array whose members have the given rank.
func stackOf(s Shape, rank int) Shape {
	dims := slices.Clip(s.Dims[:s.Rank()-rank])
	return Shape{Dims: dims, Rows: s.Rows && len(dims) > 0}
}

// matrices labels stacks of matrices that broadcast to the leading axes of the result.
func matrices(in []Shape, leading int) [][]int {
	return stacked(in, leading, slices.Repeat([][]int{mixed(2)}, len(in)))
}

func matrixAt(stack []float64, k, rows, columns int) cholesky.Matrix {
	return cholesky.View(stack[k*rows*columns:][:rows*columns], rows, columns)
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
