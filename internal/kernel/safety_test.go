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
	const threeScalars = 5
	offsets := []int{0, 24, 8, 8, 16, 0, 8, 24}
	first := make([]float64, 9)
	cases := []boundsCase{
		{"Dot", []int{9}, func(s [4][]float64) { Dot(first, s[0]) }},
		{"Transpose", []int{6*8 + 5, 4*9 + 7}, func(s [4][]float64) { Transpose(s[0], 8, s[1], 9, 5, 7) }},
		{"Gather", []int{7*Lanes + 8, 32}, func(s [4][]float64) { Gather(s[0], s[1], offsets, 8) }},
		{"ScatterAdd", []int{7*Lanes + 8, 32}, func(s [4][]float64) { ScatterAdd(s[0], s[1], offsets, 8) }},
	}
	for _, n := range []int{Lanes, 43} {
		threeVectors := 2*70 + n
		cases = append(cases,
			boundsCase{"Rows", []int{3 * n, threeScalars, threeVectors, threeVectors}, func(s [4][]float64) {
				Rows(s[0], 3, n, &Operand{s[1], 2, true}, &Operand{s[2], 70, false}, &Operand{s[3], 70, false}, 1, 1)
			}},
			boundsCase{"Rows with no factor", []int{3 * n, threeVectors}, func(s [4][]float64) { Rows(s[0], 3, n, &Operand{s[1], 70, false}, nil, nil, 2, 1) }},
			boundsCase{"RowsDot", []int{n, threeVectors, threeScalars}, func(s [4][]float64) {
				RowsDot(s[0], 3, n, &Operand{s[1], 70, false}, &Operand{s[2], 2, true}, 1, 1)
			}},
			boundsCase{"LaneDots", []int{3, threeVectors, threeVectors}, func(s [4][]float64) {
				LaneDots(s[0], 3, n, &Operand{s[1], 70, false}, &Operand{s[2], 70, false}, 1)
			}})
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
		if !panics(func() { LaneDots(x, 5, Lanes, &a, nil, 1) }) || !panics(func() { RowsDot(x, 5, Lanes, &a, nil, 1, 0) }) {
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
