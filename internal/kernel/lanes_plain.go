package kernel

import "math"

// row returns row r of an operand that is not Scalar.
func (o *Operand) row(r, length int) []float64 {
	return o.Data[r*o.Step:][:length]
}

// scalar returns the value of row r of a Scalar operand.
func (o *Operand) scalar(r int) float64 {
	return o.Data[r*o.Step]
}

// rowsGo expects that a is Scalar only if b is.
func rowsGo(dst []float64, n, length int, a, b, c *Operand, alpha, beta float64) {
	addsRow := !c.Scalar
	for r := range n {
		out := dst[r*length:][:length]
		var offset float64
		if c.Scalar {
			offset = float64(beta * c.scalar(r))
		}
		switch {
		case a.Scalar && addsRow:
			affineGo(out, c.row(r, length), beta, alpha*(a.scalar(r)*b.scalar(r)))
		case a.Scalar:
			fillGo(out, float64(alpha*(a.scalar(r)*b.scalar(r)))+offset)
		case b.Scalar && math.Abs(alpha) != 1 && b.scalar(r) != 1: // α·b would be rounded first
			factor := b.scalar(r)
			for i, v := range a.row(r, length) {
				if addsRow {
					offset = float64(beta * c.Data[r*c.Step+i])
				}
				out[i] = float64(alpha*(v*factor)) + offset
			}
		case b.Scalar && addsRow:
			linearGo(out, a.row(r, length), c.row(r, length), alpha*b.scalar(r), beta)
		case b.Scalar:
			affineGo(out, a.row(r, length), alpha*b.scalar(r), offset)
		case addsRow:
			productAddGo(out, a.row(r, length), b.row(r, length), c.row(r, length), alpha, beta)
		default:
			productGo(out, a.row(r, length), b.row(r, length), alpha, offset)
		}
	}
}

func rowsDotGo(dst []float64, n, length int, a, b *Operand, alpha, beta float64) {
	for from := 0; from < length; from += Lanes {
		var sums [Lanes]float64
		total := sums[:min(Lanes, length-from)]
		addRowProducts(total, n, from, a, b)
		if beta == 0 {
			affineGo(dst[from:][:len(total)], total, alpha, 0)
		} else {
			linearGo(dst[from:][:len(total)], total, dst[from:], alpha, beta)
		}
	}
}

// addRowProducts adds to total the products of n rows, from some element on.
func addRowProducts(total []float64, n, from int, a, b *Operand) {
	part := func(o *Operand, r int) []float64 { return o.Data[r*o.Step+from:][:len(total)] }
	r := 0
	if b.Scalar {
		for ; r+3 < n; r += 4 {
			a0, a1, a2, a3 := part(a, r), part(a, r+1), part(a, r+2), part(a, r+3)
			b0, b1, b2, b3 := b.scalar(r), b.scalar(r+1), b.scalar(r+2), b.scalar(r+3)
			for i := range total {
				total[i] += (float64(a0[i]*b0) + float64(a1[i]*b1)) + (float64(a2[i]*b2) + float64(a3[i]*b3))
			}
		}
		for ; r < n; r++ {
			linearGo(total, part(a, r), total, b.scalar(r), 1)
		}
		return
	}
	for ; r+1 < n; r += 2 {
		a0, b0, a1, b1 := part(a, r), part(b, r), part(a, r+1), part(b, r+1)
		for i := range total {
			total[i] += float64(a0[i]*b0[i]) + float64(a1[i]*b1[i])
		}
	}
	if r < n {
		productAddGo(total, part(a, r), part(b, r), total, 1, 1)
	}
}

func laneDotsGo(dst []float64, n, length int, a, b *Operand, alpha float64) {
	for r := range dst[:n] {
		if b.Scalar {
			dst[r] += float64(alpha * (b.scalar(r) * sumGo(a.row(r, length))))
		} else {
			dst[r] += float64(alpha * dotGo(a.row(r, length), b.row(r, length)))
		}
	}
}
