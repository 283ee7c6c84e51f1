package kernel

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
)

// aligned returns n numbers that start on a cache line, as the engine's do.
func aligned(n int) []float64 {
	return fromCacheLine(normals(newRand(), n+7))[:n]
}

func perElement(b *testing.B, name string, elements int, run func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			run()
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*elements), "ns/element")
	})
}

// perNanosecond reports the rate of some work, which is in billions a second.
func perNanosecond(b *testing.B, name string, work int, unit string, run func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			run()
		}
		b.ReportMetric(float64(b.N)*float64(work)/float64(b.Elapsed()), unit)
	})
}

func BenchmarkPeak(b *testing.B) {
	const n = 96_000
	atEachLevel(b, func(b *testing.B) {
		perNanosecond(b, "FMA", 2*n, "GFLOP/s", func() { runtime.KeepAlive(multiplyAdds(n)) })
	})
}

func BenchmarkMemoryBandwidth(b *testing.B) {
	const n = 32 << 20 // elements for each core: far more than a cache holds
	x := make([]float64, 2*n)
	Fill(x, 1)
	for cores := 1; cores <= 2; cores++ {
		perNanosecond(b, fmt.Sprint("read/cores=", cores), 8*n*cores, "GB/s", func() {
			var readers sync.WaitGroup
			for core := range cores {
				readers.Go(func() { Sum(x[core*n:][:n]) })
			}
			readers.Wait()
		})
	}
}

func BenchmarkElementwise(b *testing.B) {
	atEachLevel(b, func(b *testing.B) {
		for _, c := range elementwiseCases {
			for _, n := range []int{Lanes, 10 * Lanes} {
				dst, x, y, z := aligned(n), aligned(n), aligned(n), aligned(n)
				Abs(x, x)
				perElement(b, fmt.Sprint(c.name, "/", n), n, func() { c.run(dst, x, y, z) })
			}
		}
	})
}

func BenchmarkLanes(b *testing.B) {
	const n = 10
	dst := aligned(n * Lanes)
	x, y := &Operand{Data: aligned(n * Lanes), Step: Lanes}, &Operand{Data: aligned(n * Lanes), Step: Lanes}
	s := &Operand{Data: aligned(n), Step: 1, Scalar: true}
	atEachLevel(b, func(b *testing.B) {
		perElement(b, "Rows/bias", n*Lanes, func() { Rows(dst, n, Lanes, x, nil, s, 1, 1) })
		perElement(b, "Rows/scale", n*Lanes, func() { Rows(dst, n, Lanes, x, s, nil, 1, 0) })
		perElement(b, "Rows/vectors", n*Lanes, func() { Rows(dst, n, Lanes, x, y, x, 1, 1) })
		perElement(b, "RowsDot/sum", n*Lanes, func() { RowsDot(dst, n, Lanes, x, nil, 1, 0) })
		perElement(b, "RowsDot/vectors", n*Lanes, func() { RowsDot(dst, n, Lanes, x, y, 1, 0) })
		perElement(b, "LaneDots/sum", n*Lanes, func() { LaneDots(dst, n, Lanes, x, nil, 1) })
		perElement(b, "LaneDots/vectors", n*Lanes, func() { LaneDots(dst, n, Lanes, x, y, 1) })
	})
}

// BenchmarkEveryKernel calls each kernel once on 640 elements, for gen/cost.py to trace.
func BenchmarkEveryKernel(b *testing.B) {
	const rows = 10
	dst, x, y := aligned(rows*Lanes), aligned(rows*Lanes), aligned(rows*Lanes)
	absGo(x, x)
	left, right := &Operand{Data: x, Step: Lanes}, &Operand{Data: y, Step: Lanes}
	atEachLevel(b, func(b *testing.B) {
		for b.Loop() {
			for _, c := range elementwiseCases {
				c.run(dst, x, y, y)
			}
			sin(dst, x) // these four are otherwise called on shorter batches
			cos(dst, x)
			lgamma(dst, x)
			pow(dst, x, y)
			Sum(x)
			Dot(x, y)
			Rows(dst, rows, Lanes, left, right, left, 1, 1)
			RowsDot(dst, rows, Lanes, left, right, 1, 0)
			LaneDots(dst, rows, Lanes, left, right, 1)
			Transpose(dst, 32, x, 20, 32, 20)
			AllFinite(x)
		}
	})
}

func BenchmarkTranspose(b *testing.B) {
	atEachLevel(b, func(b *testing.B) {
		for _, w := range []int{2, 3, 9, 10, 24, 81} {
			dst, src := aligned(w*Lanes), aligned(w*Lanes)
			perElement(b, fmt.Sprintf("%dx%d", Lanes, w), w*Lanes, func() { Transpose(dst, Lanes, src, w, Lanes, w) })
			perElement(b, fmt.Sprintf("%dx%d", w, Lanes), w*Lanes, func() { Transpose(dst, w, src, Lanes, w, Lanes) })
		}
	})
}

// benchmarkGemm times C += A·B in a form such as "NT".
func benchmarkGemm(b *testing.B, form string, m, n, k int) {
	transA, transB := form[0] == 'T', form[1] == 'T'
	lda, ldb := k, n
	if transA {
		lda = m
	}
	if transB {
		ldb = k
	}
	left, right, c := aligned(m*k), aligned(k*n), aligned(m*n)
	perNanosecond(b, fmt.Sprintf("%s/%dx%dx%d", form, m, n, k), 2*m*n*k, "GFLOP/s", func() {
		Gemm(transA, transB, m, n, k, 1, left, lda, right, ldb, 1, c, n)
	})
}

// layerShapes are the outputs and inputs of typical layers.
var layerShapes = [][2]int{{1, 10}, {7, 121}, {121, 7}, {10, 16}, {30, 9}, {30, 90}, {30, 500}, {256, 256}, {1000, 1000}}

func BenchmarkGemmTile(b *testing.B) {
	atEachLevel(b, func(b *testing.B) {
		for _, shape := range layerShapes {
			benchmarkGemm(b, "NN", shape[0], Lanes, shape[1])
			benchmarkGemm(b, "TN", shape[0], Lanes, shape[1])
			benchmarkGemm(b, "NT", shape[0], shape[1], Lanes)
		}
	})
}

// BenchmarkGemmFromMemory times a layer's output and weight gradient, on tiles
// of data that stream from main memory. Neither product, the first or both
// fetch the next tile.
func BenchmarkGemmFromMemory(b *testing.B) {
	data := make([]float64, 32<<20)
	Fill(data, 1)
	var rest []float64
	atEachLevel(b, func(b *testing.B) {
		for _, shape := range layerShapes {
			m, k := shape[0], shape[1]
			weights, gradient, y, size := aligned(m*k), aligned(m*k), aligned(m*Lanes), k*Lanes
			for fetchers, cuts := range [][2]int{{0, 0}, {size, size}, {size / 2, size}} {
				perNanosecond(b, fmt.Sprintf("%dx%d/fetchers=%d", m, k, fetchers), 4*m*size, "GFLOP/s", func() {
					if len(rest) < 2*size {
						rest = data
					}
					x := rest[:size]
					rest = rest[size:]
					GemmAhead(false, false, m, Lanes, k, 1, weights, k, x, Lanes, 0, y, Lanes, rest[:cuts[0]])
					GemmAhead(false, true, m, k, Lanes, 1, y, Lanes, x, Lanes, 1, gradient, k, rest[cuts[0]:cuts[1]])
				})
			}
		}
	})
}

// BenchmarkGemmLayer times a wide layer on 256 rows: its output, and the gradients of its weights and its input.
func BenchmarkGemmLayer(b *testing.B) {
	const rows = 256
	atEachLevel(b, func(b *testing.B) {
		for _, shape := range [][2]int{{512, 784}, {300, 300}, {1024, 1024}} {
			outputs, inputs := shape[0], shape[1]
			benchmarkGemm(b, "NN", rows, outputs, inputs)
			benchmarkGemm(b, "TN", inputs, outputs, rows)
			benchmarkGemm(b, "NT", rows, inputs, outputs)
		}
	})
}

func BenchmarkGemmSquare(b *testing.B) {
	atEachLevel(b, func(b *testing.B) {
		for _, n := range []int{3, 11, 37, 127, 400, 1024} {
			for _, form := range []string{"NN", "TN", "NT", "TT"} {
				benchmarkGemm(b, form, n, n, n)
			}
		}
	})
}
