package op

import "github.com/seawhip/seawhip/internal/parallel"

// broadcasts is embedded by primitives whose operands broadcast to the result's shape.
type broadcasts struct{}

// Shape implements [Primitive].
func (broadcasts) Shape(in []Shape) (Shape, error) { return Joint(in...) }

// An expander gives a kernel its operands at full size.
type expander struct {
	walks    []*Walk // nil for an operand that has that size
	expanded [][]float64
}

func newExpander(in []Shape, out Shape) *expander {
	e := &expander{walks: make([]*Walk, len(in)), expanded: make([][]float64, len(in))}
	for i, s := range in {
		if s.Size() != out.Size() {
			e.walks[i], e.expanded[i] = broadcasting(s.Dims, out.Dims), make([]float64, out.Size())
		}
	}
	return e
}

func (e *expander) expand(in [][]float64) [][]float64 {
	for i, walk := range e.walks {
		if walk == nil {
			e.expanded[i] = in[i]
		} else {
			walk.copy(e.expanded[i], in[i])
		}
	}
	return e.expanded
}

// mapChunk is the number of elements that is worth handing to another thread.
const mapChunk = 1 << 14

// A mapJob maps a large array in chunks.
type mapJob struct {
	prim   Elementwise
	dst    []float64
	in     [][]float64
	chunks [][][]float64 // by worker, then by operand
	errs   []error       // by worker
}

func (j *mapJob) Do(task, worker int) {
	defer Recover(&j.errs[worker])
	from, to := task*mapChunk, min((task+1)*mapChunk, len(j.dst))
	for i, operand := range j.in {
		j.chunks[worker][i] = operand[from:to]
	}
	j.prim.Map(j.dst[from:to], j.chunks[worker])
}

// PrepareMap returns the kernel of an element-wise primitive.
func PrepareMap(p Elementwise, in []Shape, out Shape, pool *parallel.Pool) Kernel {
	operands := newExpander(in, out)
	if out.Size() < 2*mapChunk {
		return func(dst []float64, in [][]float64) error {
			p.Map(dst, operands.expand(in))
			return nil
		}
	}
	job := &mapJob{prim: p, errs: make([]error, pool.Workers())}
	for range pool.Workers() {
		job.chunks = append(job.chunks, make([][]float64, len(in)))
	}
	return func(dst []float64, in [][]float64) error {
		job.dst, job.in = dst, operands.expand(in)
		pool.Run(job, (len(dst)+mapChunk-1)/mapChunk)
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
