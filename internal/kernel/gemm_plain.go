package kernel

// gemmGo reads B as not transposed. It adds four rows of B at a time to two rows of C.
func gemmGo(p *gemmProblem) {
	m, n, k, b, ldb, c, ldc := p.m, p.n, p.k, p.b, p.ldb, p.c, p.ldc
	scaleRows(m, n, p.beta, c, ldc)
	for i := 0; i < m; i += 2 {
		height := min(2, m-i)
		upper, lower := c[i*ldc:][:n], c[(i+height-1)*ldc:][:n]
		for l := 0; l < k; l += 4 {
			depth := min(4, k-l)
			var weights [2][4]float64
			for r := range height {
				for s := range depth {
					weights[r][s] = p.alpha * p.a[(i+r)*p.aDown+(l+s)*p.aAcross]
				}
			}
			switch {
			case depth == 4 && height == 2:
				addFourToTwo(upper, lower, &weights, b[l*ldb:], ldb)
			case depth == 4:
				addFourToOne(upper, &weights[0], b[l*ldb:], ldb)
			case height == 2:
				for s := range depth {
					addOneToTwo(upper, lower, weights[0][s], weights[1][s], b[(l+s)*ldb:])
				}
			default:
				for s := range depth {
					linearGo(upper, b[(l+s)*ldb:], upper, weights[0][s], 1)
				}
			}
		}
	}
}

// fourRows returns the first four rows of b, each n long.
func fourRows(b []float64, ldb, n int) (b0, b1, b2, b3 []float64) {
	return b[:n], b[ldb:][:n], b[2*ldb:][:n], b[3*ldb:][:n]
}

func addFourToTwo(upper, lower []float64, weights *[2][4]float64, b []float64, ldb int) {
	b0, b1, b2, b3 := fourRows(b, ldb, len(upper))
	lower = lower[:len(upper)]
	u0, u1, u2, u3 := weights[0][0], weights[0][1], weights[0][2], weights[0][3]
	v0, v1, v2, v3 := weights[1][0], weights[1][1], weights[1][2], weights[1][3]
	for j := range upper {
		x0, x1, x2, x3 := b0[j], b1[j], b2[j], b3[j]
		upper[j] = upper[j] + u0*x0 + u1*x1 + u2*x2 + u3*x3
		lower[j] = lower[j] + v0*x0 + v1*x1 + v2*x2 + v3*x3
	}
}

func addOneToTwo(upper, lower []float64, u, v float64, b []float64) {
	lower = lower[:len(upper)]
	for j, x := range b[:len(upper)] {
		upper[j] += u * x
		lower[j] += v * x
	}
}

func addFourToOne(row []float64, weights *[4]float64, b []float64, ldb int) {
	b0, b1, b2, b3 := fourRows(b, ldb, len(row))
	u0, u1, u2, u3 := weights[0], weights[1], weights[2], weights[3]
	for j := range row {
		row[j] = row[j] + u0*b0[j] + u1*b1[j] + u2*b2[j] + u3*b3[j]
	}
}

// gemmDotsGo reads B as transposed, and A as not. It works in tiles of 2×3 inner
// products: the most that amd64's registers hold.
func gemmDotsGo(p *gemmProblem) {
	m, n, k, alpha := p.m, p.n, p.k, p.alpha
	a, lda, b, ldb, c, ldc := p.a, p.aDown, p.b, p.ldb, p.c, p.ldc
	scaleRows(m, n, p.beta, c, ldc)
	tiledRows, tiledCols := m-m%2, n-n%3
	for i := 0; i < tiledRows; i += 2 {
		for j := 0; j < tiledCols; j += 3 {
			u0, u1, u2, v0, v1, v2 := dotsTwoByThree(a[i*lda:], lda, b[j*ldb:], ldb, k)
			upper, lower := c[i*ldc+j:][:3], c[(i+1)*ldc+j:][:3]
			upper[0] += alpha * u0
			upper[1] += alpha * u1
			upper[2] += alpha * u2
			lower[0] += alpha * v0
			lower[1] += alpha * v1
			lower[2] += alpha * v2
		}
	}
	for i := range m {
		j := 0
		if i < tiledRows {
			j = tiledCols
		}
		for ; j < n; j++ {
			c[i*ldc+j] += alpha * dotGo(a[i*lda:][:k], b[j*ldb:])
		}
	}
}

func dotsTwoByThree(a []float64, lda int, b []float64, ldb, k int) (u0, u1, u2, v0, v1, v2 float64) {
	a0, a1 := a[:k], a[lda:][:k]
	b0, b1, b2 := b[:k], b[ldb:][:k], b[2*ldb:][:k]
	for l, x := range a0 {
		y := a1[l]
		u0 += x * b0[l]
		v0 += y * b0[l]
		u1 += x * b1[l]
		v1 += y * b1[l]
		u2 += x * b2[l]
		v2 += y * b2[l]
	}
	return u0, u1, u2, v0, v1, v2
}
