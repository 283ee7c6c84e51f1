package op

import "slices"

// A Walk visits several strided arrays in step, one innermost run at a time.
// Neighbouring axes are merged wherever all the arrays allow, to make the runs long.
type Walk struct {
	Run   int   // elements in each run
	Steps []int // each array's stride within a run

	dims    []int
	strides [][]int // by outer axis, then by array
	index   []int
	offsets []int
}

// NewWalk returns a walk over the given lengths, with one list of strides for each array.
func NewWalk(dims []int, strides ...[]int) *Walk {
	w := &Walk{Run: 1, Steps: make([]int, len(strides)), offsets: make([]int, len(strides))}
	for axis, d := range dims {
		if d == 1 {
			continue
		}
		steps, merges := make([]int, len(strides)), true
		for i, s := range strides {
			steps[i] = s[axis]
			merges = merges && w.Steps[i] == d*s[axis]
		}
		if !merges && w.Run != 1 {
			w.dims, w.strides = append(w.dims, w.Run), append(w.strides, w.Steps)
			w.Run = 1
		}
		w.Run *= d
		w.Steps = steps
	}
	if slices.Contains(dims, 0) {
		w.Run = 0
	}
	w.index = make([]int, len(w.dims))
	return w
}

// Each calls visit with each array's offset at the start of each run.
func (w *Walk) Each(visit func(offsets []int)) {
	clear(w.offsets)
	if len(w.dims) == 1 && w.Run > 0 { // the usual case, which needs no carrying
		for range w.dims[0] {
			visit(w.offsets)
			for i, stride := range w.strides[0] {
				w.offsets[i] += stride
			}
		}
		return
	}
	for more := w.Run > 0; more; more = w.advance() {
		visit(w.offsets)
	}
}

func (w *Walk) advance() bool {
	for axis := len(w.dims) - 1; axis >= 0; axis-- {
		move := 1
		if w.index[axis] == w.dims[axis]-1 {
			move = -w.index[axis]
		}
		w.index[axis] += move
		for i, stride := range w.strides[axis] {
			w.offsets[i] += move * stride
		}
		if move == 1 {
			return true
		}
	}
	return false
}
