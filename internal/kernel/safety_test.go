package kernel

import (
	"math"
	"runtime"
	"testing"
)

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return false
}

// A boundsCase is a call that needs exactly the given lengths of its slices.
type boundsCase struct {
	name    string
	lengths []int
	run     func(s [4][]float64)
}

func boundsCases() []boundsCase {
	vectors := func(data []float64) Operand { return Operand{Data: data, Step: 70} }
	scalars := func(data []float64) Operand { return Operand{Data: data, Step: 2, Scalar: true} }
	const threeVectors, threeScalars = 2*70 + Lanes, 5
	first := make([]float64, 9)
	cases := []boundsCase{
		{"Dot", []int{9}, func(s [4][]float64) { Dot(first, s[0]) }},
		{"Transpose", []int{6*8 + 5, 4*9 + 7}, func(s [4][]float64) { Transpose(s[0], 8, s[1], 9, 5, 7) }},
		{"Rows", []int{3 * Lanes, threeScalars, threeVectors, threeVectors}, func(s [4][]float64) {
			Rows(s[0], 3, scalars(s[1]), vectors(s[2]), vectors(s[3]), 1, 1)
		}},
		{"RowsDot", []int{Lanes, threeVectors, threeScalars}, func(s [4][]float64) { RowsDot(s[0], 3, vectors(s[1]), scalars(s[2]), 1, 1) }},
		{"LaneDots", []int{3, threeVectors, threeVectors}, func(s [4][]float64) { LaneDots(s[0], 3, vectors(s[1]), vectors(s[2]), 1) }},
	}
	for form := range 4 {
		const m, n, k, stride = 5, 39, 17, 40
		aLength := [2]int{extent(m, k, stride), extent(k, m, stride)}[form&1]
		bLength := [2]int{extent(k, n, stride), extent(n, k, stride)}[form>>1]
		cases = append(cases, boundsCase{"Gemm", []int{aLength, bLength, extent(m, n, stride)}, func(s [4][]float64) {
			Gemm(form&1 != 0, form&2 != 0, m, n, k, 1, s[0], stride, s[1], stride, 1, s[2], stride)
		}})
	}
	for _, c := range elementwiseCases {
		dst := make([]float64, 9)
		cases = append(cases, boundsCase{c.name, []int{9, 9, 9}[:c.operands], func(s [4][]float64) { c.run(dst, s[0], s[1], s[2]) }})
	}
	return cases
}

func (c boundsCase) slices(allocate func(n int) []float64) (s [4][]float64) {
	for i, n := range c.lengths {
		s[i] = allocate(n)
	}
	return s
}

func TestShortOperandsPanic(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for _, c := range boundsCases() {
			c.run(c.slices(nans))
			for i, n := range c.lengths {
				s := c.slices(nans)
				s[i] = s[i][:n-1]
				if !panics(func() { c.run(s) }) {
					t.Errorf("%s accepted a short slice %d", c.name, i)
				}
			}
		}
	})
}

func TestBadLayoutsPanic(t *testing.T) {
	x := make([]float64, 5*Lanes)
	for _, a := range []Operand{{Data: x, Step: -1}, {Data: x, Step: math.MaxInt/2 + 1}, {Data: x, Scalar: true}} {
		if !panics(func() { LaneDots(x, 5, a, Operand{}, 1) }) || !panics(func() { RowsDot(x, 5, a, Operand{}, 1, 0) }) {
			t.Errorf("step %d with Scalar %v was accepted", a.Step, a.Scalar)
		}
	}
}

func TestKernelsDoNotAllocate(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for _, c := range boundsCases() {
			s := c.slices(nans)
			if n := testing.AllocsPerRun(3, func() { c.run(s) }); n != 0 {
				t.Errorf("%s allocates %v times", c.name, n)
			}
		}
	})
}

func TestFlushDenormals(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// One product has a denormal result, and one a denormal factor.
	products := func() (out [2]float64) {
		Mul(out[:], []float64{0x1p-1000, 0x1p-1060}, []float64{0x1p-60, 0x1p100})
		return out
	}
	exact := [2]float64{0x1p-1060, 0x1p-960}
	want := exact
	if flushBits != 0 {
		want = [2]float64{}
	}

	outer := FlushDenormals()
	FlushDenormals().Restore()
	flushed := products()
	outer.Restore()

	if flushed != want {
		t.Errorf("while flushing: got %v, want %v", flushed, want)
	}
	if got := products(); got != exact {
		t.Errorf("after Restore: got %v, want %v", got, exact)
	}
}
