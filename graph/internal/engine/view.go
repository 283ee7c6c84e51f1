package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// A view is a strided array within a tile. It has a row's axes, and each of its
// elements is a vector of lanes, or if it is uniform one number for all lanes.
// Broadcasts, slices and transposes only make views.
type view struct {
	place
	dims, strides []int
	uniform       bool
	buffer        *buffer // nil outside the arena
}

// A buffer is part of a worker's arena.
type buffer struct {
	offset, width int
	readings      int // still to come, through any view
}

// packed returns the view of contiguous lanes.
func packed(at place, dims []int, b *buffer) view {
	strides := op.Strides(dims)
	for i := range strides {
		strides[i] *= lanes
	}
	return view{place: at, dims: dims, strides: strides, buffer: b}
}

func (v view) width() int { return op.Product(v.dims) }

func (v view) isPacked() bool {
	step := lanes
	for axis, d := range slices.Backward(v.dims) {
		if d != 1 && v.strides[axis] != step {
			return false
		}
		step *= d
	}
	return !v.uniform
}

// broadcast returns the view stretched to dims. A uniform view may have one axis
// more, of length 1, where the rows would be.
func (v view) broadcast(dims []int) view {
	extra := max(len(v.dims)-len(dims), 0)
	v.strides, v.dims = op.Stretch(v.dims[extra:], v.strides[extra:], len(dims)), dims
	return v
}

func (v view) slice(axis, from, to int) view {
	v.offset += from * v.strides[axis]
	v.dims = slices.Clone(v.dims)
	v.dims[axis] = to - from
	return v
}

func (v view) permute(order []int) view {
	p := op.Transpose{Order: order}
	v.dims, v.strides = p.Permute(v.dims), p.Permute(v.strides)
	return v
}

// An access is a view as the lane kernels take it. The zero access is an absent operand.
type access struct {
	place
	step             int
	present, uniform bool
}

// operand fills in o, and returns it, or nil for an absent operand.
func (a *access) operand(o *kernel.Operand, f *frame, offset int) *kernel.Operand {
	if !a.present {
		return nil
	}
	o.Data, o.Step, o.Scalar = f.bases[a.base][a.offset+f.index*a.stride+offset:], a.step, a.uniform
	return o
}

// A loop visits up to four views of one shape together, in runs of equal length.
type loop struct {
	run      int
	accesses [4]access
	starts   [][4]int // for each run, its offset in each view
}

// newLoop takes nil for an absent view. The first is the destination.
func newLoop(views ...*view) *loop {
	strides := make([][]int, len(views))
	for i, v := range views {
		if strides[i] = make([]int, len(views[0].dims)); v != nil {
			strides[i] = v.strides
		}
	}
	walk := op.NewWalk(views[0].dims, strides...)
	l := &loop{run: walk.Run}
	for i, v := range views {
		if v != nil {
			l.accesses[i] = access{v.place, walk.Steps[i], true, v.uniform}
		}
	}
	walk.Each(func(offsets []int) {
		var start [4]int
		copy(start[:], offsets)
		l.starts = append(l.starts, start)
	})
	return l
}

// split makes each element a run of its own.
func (l *loop) split() {
	var starts [][4]int
	for _, start := range l.starts {
		for range l.run {
			starts = append(starts, start)
			for i, a := range l.accesses {
				start[i] += a.step
			}
		}
	}
	l.run, l.starts = 1, starts
}

// padLanes overwrites the lanes of one element that lie past the last row.
func padLanes(element []float64, count int, value float64) {
	kernel.Fill(element[count:lanes], value)
}
