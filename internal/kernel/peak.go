package kernel

// multiplyAddsGo does about n independent multiply-adds in registers. The
// benchmarks use it to measure the peak rate that Gemm is judged by.
func multiplyAddsGo(n int) float64 {
	var s0, s1, s2, s3, s4, s5 float64
	x0, x1, x2 := float64(n), float64(n+1), float64(n+2)
	for range n / 6 {
		x0, x1, x2 = x1, x2, x0 // or the products would leave the loop
		s0 += x0 * x0
		s1 += x0 * x1
		s2 += x0 * x2
		s3 += x1 * x1
		s4 += x1 * x2
		s5 += x2 * x2
	}
	return s0 + s1 + s2 + s3 + s4 + s5
}
