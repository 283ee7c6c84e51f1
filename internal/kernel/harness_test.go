package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var levelNames = [...]string{levelGo: "Go", levelAVX2: "AVX2", levelAVX512: "AVX512", levelNEON: "NEON"}

// atEachLevel runs a test or benchmark at every level that this CPU has.
func atEachLevel[T interface{ Run(string, func(T)) bool }](t T, run func(T)) {
	defer func(saved level) { active = saved }(active)
	for _, active = range levels {
		t.Run(levelNames[active], run)
	}
}

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func normals(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

// integers returns numbers whose sums and products are exact in any order.
func integers(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(rng.IntN(201) - 100)
	}
	return x
}

func nans(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// guarded copies x between cells of NaN, which spoil any result that reads them.
// The test fails if one has been written when check is called.
func guarded(t *testing.T, x []float64) (inner []float64, check func()) {
	const margin, guardBits = 9, 0x7ff8_0000_dead_beef
	guards := slices.Repeat([]float64{math.Float64frombits(guardBits)}, margin)
	all := slices.Concat(guards, x, guards)
	return all[margin : margin+len(x)], func() {
		t.Helper()
		for _, guard := range slices.Concat(all[:margin], all[margin+len(x):]) {
			if math.Float64bits(guard) != guardBits {
				t.Fatalf("a cell beside %d elements was written", len(x))
			}
		}
	}
}

// ulps returns the distance from got to want, in units of want's last place.
func ulps(got, want float64) float64 {
	switch {
	case got == want || math.IsNaN(got) && math.IsNaN(want):
		return 0
	case math.IsNaN(got-want) || math.IsInf(want, 0):
		return math.Inf(1)
	}
	size := math.Abs(want)
	return math.Abs(got-want) / max(size-math.Nextafter(size, 0), math.SmallestNonzeroFloat64)
}

// firstDifference returns the first index at which got and want differ, or −1.
func firstDifference(got, want []float64) int {
	for i := range want {
		if ulps(got[i], want[i]) != 0 {
			return i
		}
	}
	return -1
}

// extent returns the least length that holds a matrix.
func extent(rows, cols, stride int) int {
	if rows == 0 || cols == 0 {
		return 0
	}
	return (rows-1)*stride + cols
}

// integerMatrix returns a matrix with NaN between its rows.
func integerMatrix(rng *rand.Rand, rows, cols, stride int) []float64 {
	a := nans(extent(rows, cols, stride))
	for i := 0; i < rows && cols > 0; i++ {
		copy(a[i*stride:], integers(rng, cols))
	}
	return a
}
