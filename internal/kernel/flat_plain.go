package kernel

import "math"

func fillGo(dst []float64, v float64) {
	for ; len(dst) >= 4; dst = dst[4:] {
		dst[0], dst[1], dst[2], dst[3] = v, v, v, v
	}
	for i := range dst {
		dst[i] = v
	}
}

// The conversions to float64 keep a compiler from fusing a product with a sum.
func affineGo(dst, a []float64, alpha, beta float64) {
	a = a[:len(dst)]
	i := 0
	for ; i < len(dst)-3; i += 4 {
		dst[i] = float64(alpha*a[i]) + beta
		dst[i+1] = float64(alpha*a[i+1]) + beta
		dst[i+2] = float64(alpha*a[i+2]) + beta
		dst[i+3] = float64(alpha*a[i+3]) + beta
	}
	for ; i < len(dst); i++ {
		dst[i] = float64(alpha*a[i]) + beta
	}
}

func linearGo(dst, a, b []float64, alpha, beta float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	i := 0
	for ; i < len(dst)-3; i += 4 {
		dst[i] = float64(alpha*a[i]) + float64(beta*b[i])
		dst[i+1] = float64(alpha*a[i+1]) + float64(beta*b[i+1])
		dst[i+2] = float64(alpha*a[i+2]) + float64(beta*b[i+2])
		dst[i+3] = float64(alpha*a[i+3]) + float64(beta*b[i+3])
	}
	for ; i < len(dst); i++ {
		dst[i] = float64(alpha*a[i]) + float64(beta*b[i])
	}
}

func addGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	i := 0
	for ; i < len(dst)-3; i += 4 {
		dst[i] = a[i] + b[i]
		dst[i+1] = a[i+1] + b[i+1]
		dst[i+2] = a[i+2] + b[i+2]
		dst[i+3] = a[i+3] + b[i+3]
	}
	for ; i < len(dst); i++ {
		dst[i] = a[i] + b[i]
	}
}

func subGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	i := 0
	for ; i < len(dst)-3; i += 4 {
		dst[i] = a[i] - b[i]
		dst[i+1] = a[i+1] - b[i+1]
		dst[i+2] = a[i+2] - b[i+2]
		dst[i+3] = a[i+3] - b[i+3]
	}
	for ; i < len(dst); i++ {
		dst[i] = a[i] - b[i]
	}
}

func mulGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	i := 0
	for ; i < len(dst)-3; i += 4 {
		dst[i] = a[i] * b[i]
		dst[i+1] = a[i+1] * b[i+1]
		dst[i+2] = a[i+2] * b[i+2]
		dst[i+3] = a[i+3] * b[i+3]
	}
	for ; i < len(dst); i++ {
		dst[i] = a[i] * b[i]
	}
}

func productGo(dst, a, b []float64, alpha, beta float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	i := 0
	for ; i < len(dst)-3; i += 4 {
		dst[i] = float64(alpha*(a[i]*b[i])) + beta
		dst[i+1] = float64(alpha*(a[i+1]*b[i+1])) + beta
		dst[i+2] = float64(alpha*(a[i+2]*b[i+2])) + beta
		dst[i+3] = float64(alpha*(a[i+3]*b[i+3])) + beta
	}
	for ; i < len(dst); i++ {
		dst[i] = float64(alpha*(a[i]*b[i])) + beta
	}
}

func productAddGo(dst, a, b, c []float64, alpha, beta float64) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	i := 0
	for ; i < len(dst)-3; i += 4 {
		dst[i] = float64(alpha*(a[i]*b[i])) + float64(beta*c[i])
		dst[i+1] = float64(alpha*(a[i+1]*b[i+1])) + float64(beta*c[i+1])
		dst[i+2] = float64(alpha*(a[i+2]*b[i+2])) + float64(beta*c[i+2])
		dst[i+3] = float64(alpha*(a[i+3]*b[i+3])) + float64(beta*c[i+3])
	}
	for ; i < len(dst); i++ {
		dst[i] = float64(alpha*(a[i]*b[i])) + float64(beta*c[i])
	}
}

func divGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

func maximumGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

func minimumGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

func lessGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		var bits uint64 // an integer is chosen without a branch
		if a[i] < b[i] {
			bits = oneBits
		}
		dst[i] = math.Float64frombits(bits)
	}
}

func whereGo(dst, cond, a, b []float64) {
	cond, a, b = cond[:len(dst)], a[:len(dst)], b[:len(dst)]
	for i := range dst {
		chosen, other := math.Float64bits(a[i]), math.Float64bits(b[i])
		if cond[i] == 0 {
			chosen = other
		}
		dst[i] = math.Float64frombits(chosen)
	}
}

func absGo(dst, a []float64) {
	a = a[:len(dst)]
	for i := range dst {
		dst[i] = math.Abs(a[i])
	}
}

func signGo(dst, a []float64) {
	a = a[:len(dst)]
	for i := range dst {
		x := a[i]
		if math.Abs(x) > 0 {
			x = math.Copysign(1, x)
		}
		dst[i] = x
	}
}

func sqrtGo(dst, a []float64) {
	a = a[:len(dst)]
	for i := range dst {
		dst[i] = math.Sqrt(a[i])
	}
}

func sumGo(a []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4; a = a[4:] {
		s0 += a[0]
		s1 += a[1]
		s2 += a[2]
		s3 += a[3]
	}
	for _, x := range a {
		s0 += x
	}
	return (s0 + s1) + (s2 + s3)
}

func dotGo(a, b []float64) float64 {
	b = b[:len(a)]
	var s0, s1, s2, s3 float64
	i := 0
	for ; i < len(a)-3; i += 4 {
		s0 += float64(a[i] * b[i])
		s1 += float64(a[i+1] * b[i+1])
		s2 += float64(a[i+2] * b[i+2])
		s3 += float64(a[i+3] * b[i+3])
	}
	for ; i < len(a); i++ {
		s0 += float64(a[i] * b[i])
	}
	return (s0 + s1) + (s2 + s3)
}

// sumOfZeroedGo returns Σ 0·a, which is NaN unless all of a is finite.
func sumOfZeroedGo(a []float64) float64 {
	var s float64
	for ; len(a) >= 4; a = a[4:] {
		s += (0*a[0] + 0*a[1]) + (0*a[2] + 0*a[3])
	}
	for _, x := range a {
		s += 0 * x
	}
	return s
}
