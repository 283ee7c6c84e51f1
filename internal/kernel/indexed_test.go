package kernel

import (
	"slices"
	"testing"
)

// The table has few rows, so that neighbouring lanes often pick the same.
func TestGatherAndScatterAdd(t *testing.T) {
	const length = 5
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for _, count := range []int{0, 1, 3, 4, 7, 33, Lanes} {
			for _, width := range []int{1, 3, 4, 5, 11, 20} {
				offsets := make([]int, count)
				for i := range offsets {
					offsets[i] = width * rng.IntN(length)
				}
				table, _ := guarded(t, normals(rng, length*width))
				terms := normals(rng, extent(width, count, Lanes))
				gathered, sums := slices.Clone(terms), slices.Clone(table)
				for i, offset := range offsets {
					for j := range width {
						gathered[j*Lanes+i] = table[offset+j]
						sums[offset+j] += terms[j*Lanes+i]
					}
				}
				checkOutput(t, terms, gathered, func(dst []float64) { Gather(dst, table, offsets, width) })
				checkOutput(t, table, sums, func(dst []float64) { ScatterAdd(terms, dst, offsets, width) })
			}
		}
	})
}

func TestNegativeOffsetsPanic(t *testing.T) {
	x, offsets := make([]float64, 4*Lanes), []int{0, 0, -4, 0}
	for _, width := range []int{1, 4} {
		if !panics(func() { Gather(x, x, offsets, width) }) || !panics(func() { ScatterAdd(x, x, offsets, width) }) {
			t.Errorf("a row of %d before the table was accepted", width)
		}
	}
}
