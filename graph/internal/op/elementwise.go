package op

import "github.com/seawhip/seawhip/internal/parallel"

// broadcasts is embedded by primitives whose operands broadcast to the result's shape.
type broadcasts struct{}

// Shape implements [Primitive].
func (broadcasts) Shape(in []Shape) (Shape, error) { return Joint(in...) }

// An expander gives a kernel its operands at full size.
type expander struct {
	copiers  []func(dst, src []float64) // nil for an operand that is left as it is
	expanded [][]float64
}

func newExpander(in []Shape, out Shape) *expander {
	e := &expander{copiers: make([]func(dst, src []float64), len(in)), expanded: make([][]float64, len(in))}
	for i, s := range in {
		if s.Size() != out.Size() {
			e.copiers[i], e.expanded[i] = newBroadcaster(s.Dims, out.Dims), make([]float64, out.Size())
		}
	}
	return e
}

func (e *expander) expand(in [][]float64) [][]float64 {
	for i, copier := range e.copiers {
		if copier == nil {
			e.expanded[i] = in[i]
		} else {
			copier(e.expanded[i], in[i])
		}
	}
	return e.expanded
}

// mapChunk is the number of elements that is worth handing to another thread.
const mapChunk = 1 << 14

// PrepareMap returns the kernel of an element-wise primitive.
func PrepareMap(p Elementwise, in []Shape, out Shape, pool *parallel.Pool) Kernel {
	operands, chunks := newExpander(in, out), out.Size()/mapChunk
	if chunks < 2 {
		return func(dst []float64, in [][]float64) error {
			p.Map(dst, operands.expand(in))
			return nil
		}
	}
	parts := make([][]float64, chunks*len(in))
	run := inParts(pool, chunks, chunks, func(dst []float64, in [][]float64, chunk, _ int) error {
		from, to, own := chunk*mapChunk, (chunk+1)*mapChunk, parts[chunk*len(in):][:len(in)]
		if chunk == chunks-1 {
			to = len(dst)
		}
		for i, operand := range in {
			own[i] = operand[from:to]
		}
		p.Map(dst[from:to], own)
		return nil
	})
	return func(dst []float64, in [][]float64) error { return run(dst, operands.expand(in)) }
}

// A rangeKernel does the share of a kernel's work that lies in a range.
type rangeKernel func(dst []float64, in [][]float64, from, to int) error

// A partsJob cuts the range from 0 to length into even parts.
type partsJob struct {
	do            rangeKernel
	length, parts int
	dst           []float64
	in            [][]float64
	errs          []error // by worker
}

func (j *partsJob) Do(part, worker int) {
	defer Recover(&j.errs[worker])
	bound := func(part int) int { return int(int64(part) * int64(j.length) / int64(j.parts)) }
	if err := j.do(j.dst, j.in, bound(part), bound(part+1)); err != nil {
		j.errs[worker] = err
	}
}

// inParts returns the kernel that shares out the parts of a range.
func inParts(pool *parallel.Pool, length, parts int, do rangeKernel) Kernel {
	if parts < 2 {
		return func(dst []float64, in [][]float64) error { return do(dst, in, 0, length) }
	}
	job := &partsJob{do: do, length: length, parts: parts, errs: make([]error, pool.Workers())}
	return func(dst []float64, in [][]float64) error {
		job.dst, job.in = dst, in
		pool.Run(job, parts)
		return TakeError(job.errs)
	}
}

// TakeError returns one of the workers' errors, and clears them all.
func TakeError(errs []error) error {
	for _, err := range errs {
		if err != nil {
			clear(errs)
			return err
		}
	}
	return nil
}
