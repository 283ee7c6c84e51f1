package op

import "github.com/seawhip/seawhip/internal/kernel"

// A sheets is a walk that hands a kernel two axes at once: a stack of runs.
// Along a run, each array must have a step of 1, or else 0.
type sheets struct {
	*Walk
	height   int
	operands []kernel.Operand // by array
}

// newSheets takes over a walk.
func newSheets(w *Walk) *sheets {
	s := &sheets{Walk: w, height: 1, operands: make([]kernel.Operand, len(w.Steps))}
	for i, step := range w.Steps {
		s.operands[i].Scalar = step == 0 && w.Run > 1
	}
	if last := len(w.dims) - 1; last >= 0 {
		for i, stride := range w.strides[last] {
			s.operands[i].Step = stride
		}
		s.height, w.dims, w.strides, w.index = w.dims[last], w.dims[:last], w.strides[:last], w.index[:last]
	}
	return s
}

// broadcastSheets walks over a result, which has the given lengths, and then over operands that broadcast to dims.
func broadcastSheets(dims, result []int, in ...Shape) *sheets {
	strides := [][]int{Stretch(result, Strides(result), len(dims))}
	for _, s := range in {
		strides = append(strides, Stretch(s.Dims, Strides(s.Dims), len(dims)))
	}
	return newSheets(NewWalk(dims, strides...))
}

// operand returns the sheet of an operand, from some row on. The result comes first in the walk.
func (s *sheets) operand(in [][]float64, i int, at []int, row int) *kernel.Operand {
	if i < 0 || i >= len(in) {
		return nil
	}
	o := &s.operands[1+i]
	o.Data = in[i][at[1+i]+row*o.Step:]
	return o
}

// addProducts adds the products of one or two operands into sums, which are contiguous
// but for the axes that they are summed along. No operand may be broadcast along a summed run.
func (s *sheets) addProducts(sums []float64, in [][]float64) {
	const cachedRows = 32 // a pass down longer columns would outrun the processor's prefetching
	result := &s.operands[0]
	s.Each(func(at []int) {
		factors := func(row int) (a, b *kernel.Operand) {
			if a, b = s.operand(in, 0, at, row), s.operand(in, 1, at, row); a.Scalar {
				return b, a
			}
			return a, b
		}
		switch result.Data = sums[at[0]:]; {
		case result.Scalar && result.Step == 1:
			a, b := factors(0)
			kernel.LaneDots(result.Data, s.height, s.Run, a, b, 1)
		case result.Scalar:
			for row := range s.height {
				if a, b := factors(row); b == nil {
					result.Data[0] += kernel.Sum(a.Data[:s.Run])
				} else {
					result.Data[0] += kernel.Dot(a.Data[:s.Run], b.Data)
				}
			}
		case result.Step == 0:
			for row := 0; row < s.height; row += cachedRows {
				a, b := factors(row)
				kernel.RowsDot(result.Data, min(cachedRows, s.height-row), s.Run, a, b, 1, 1)
			}
		default:
			a, b := factors(0)
			kernel.Rows(result.Data, s.height, s.Run, a, b, result, 1, 1)
		}
	})
}

// newCopier returns what copies a strided array into a contiguous one.
func newCopier(dims, strides []int) func(dst, src []float64) {
	const longRun = 128 // from here on, a call for each run costs little
	w := NewWalk(dims, Strides(dims), strides)
	n, step := w.Run, w.Steps[1]
	if step == 0 || step == 1 && n < longRun && len(w.dims) > 0 {
		s := newSheets(w)
		return func(dst, src []float64) {
			s.Each(func(at []int) {
				s.operands[1].Data = src[at[1]:]
				kernel.Rows(dst[at[0]:], s.height, n, &s.operands[1], nil, nil, 1, 0)
			})
		}
	}
	return func(dst, src []float64) {
		w.Each(func(at []int) {
			to, from := dst[at[0]:at[0]+n], src[at[1]:]
			if step == 1 {
				copy(to, from)
				return
			}
			for i := range to {
				to[i] = from[i*step]
			}
		})
	}
}

// newBroadcaster returns what expands an array to the given lengths.
func newBroadcaster(from, to []int) func(dst, src []float64) {
	return newCopier(to, Stretch(from, Strides(from), len(to)))
}
