package kernel

import "math"

// row returns row r of an operand that is not Scalar.
func (o *Operand) row(r int) []float64 {
	return o.Data[r*o.Step:][:Lanes]
}

// scalar returns the value of row r of a Scalar operand.
func (o *Operand) scalar(r int) float64 {
	return o.Data[r*o.Step]
}

// rowsGo expects that a is Scalar only if b is.
func rowsGo(dst []float64, n int, a, b, c *Operand, alpha, beta float64) {
	addsRow := !c.Scalar
	for r := range n {
		out := dst[r*Lanes:][:Lanes]
		var offset float64
		if c.Scalar {
			offset = float64(beta * c.scalar(r))
		}
		switch {
		case a.Scalar && addsRow:
			affineGo(out, c.row(r), beta, alpha*(a.scalar(r)*b.scalar(r)))
		case a.Scalar:
			fillGo(out, float64(alpha*(a.scalar(r)*b.scalar(r)))+offset)
		case b.Scalar && math.Abs(alpha) != 1 && b.scalar(r) != 1: // α·b would be rounded first
			var factors [Lanes]float64
			fillGo(factors[:], b.scalar(r))
			if addsRow {
				productAddGo(out, a.row(r), factors[:], c.row(r), alpha, beta)
			} else {
				productGo(out, a.row(r), factors[:], alpha, offset)
			}
		case b.Scalar && addsRow:
			linearGo(out, a.row(r), c.row(r), alpha*b.scalar(r), beta)
		case b.Scalar:
			affineGo(out, a.row(r), alpha*b.scalar(r), offset)
		case addsRow:
			productAddGo(out, a.row(r), b.row(r), c.row(r), alpha, beta)
		default:
			productGo(out, a.row(r), b.row(r), alpha, offset)
		}
	}
}

func rowsDotGo(dst []float64, n int, a, b *Operand, alpha, beta float64) {
	var total [Lanes]float64
	if b.Scalar {
		r := 0
		for ; r+3 < n; r += 4 {
			a0, a1, a2, a3 := a.row(r), a.row(r+1), a.row(r+2), a.row(r+3)
			b0, b1, b2, b3 := b.scalar(r), b.scalar(r+1), b.scalar(r+2), b.scalar(r+3)
			for i := range total {
				total[i] += (float64(a0[i]*b0) + float64(a1[i]*b1)) + (float64(a2[i]*b2) + float64(a3[i]*b3))
			}
		}
		for ; r < n; r++ {
			linearGo(total[:], a.row(r), total[:], b.scalar(r), 1)
		}
	} else {
		r := 0
		for ; r+1 < n; r += 2 {
			a0, b0, a1, b1 := a.row(r), b.row(r), a.row(r+1), b.row(r+1)
			for i := range total {
				total[i] += float64(a0[i]*b0[i]) + float64(a1[i]*b1[i])
			}
		}
		if r < n {
			productAddGo(total[:], a.row(r), b.row(r), total[:], 1, 1)
		}
	}
	if beta == 0 {
		affineGo(dst[:Lanes], total[:], alpha, 0)
	} else {
		linearGo(dst[:Lanes], total[:], dst, alpha, beta)
	}
}

func laneDotsGo(dst []float64, n int, a, b *Operand, alpha float64) {
	for r := range dst[:n] {
		if b.Scalar {
			dst[r] += float64(alpha * (b.scalar(r) * sumGo(a.row(r))))
		} else {
			dst[r] += float64(alpha * dotGo(a.row(r), b.row(r)))
		}
	}
}
