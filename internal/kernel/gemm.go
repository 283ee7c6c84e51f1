package kernel

import "math/bits"

const (
	// A block of B, blockDepth × blockWidth, stays in the nearest caches while
	// blockHeight rows of A pass over it.
	blockDepth  = 128
	blockWidth  = 64
	blockHeight = 240

	// smallBlock is the size of the buffer for a small B. Go clears a buffer
	// on entry, which would cost more than a small product.
	smallBlock = 512

	// Copying a block of B pays once packHeight rows of A use it.
	packHeight = 48

	// Inner products pay for their horizontal sums from minDotDepth terms.
	// They run on dotBlock elements of B at a time, at most maxDotDepth deep.
	minDotDepth = 16
	maxDotDepth = 512
	dotBlock    = 2048
)

// needMatrix panics unless a holds rows > 0 rows of cols elements, stride apart.
func needMatrix(rows, cols int, a []float64, stride int) {
	overflow, lastRow := bits.Mul(uint(rows-1), uint(stride))
	if overflow != 0 || len(a) < cols || lastRow > uint(len(a)-cols) {
		panic("kernel: operand is too short")
	}
}

// Gemm sets the m×n matrix C to α·A·B + β·C, where A is m×k and B is k×n.
// Matrices are row-major, with rows lda, ldb and ldc apart. If transA is set,
// a holds the transpose of A, and likewise for B. If β is zero, c is not read.
// The elements of C may not be among those of A or B.
func Gemm(transA, transB bool, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if m <= 0 || n <= 0 {
		return
	}
	needMatrix(m, n, c, ldc)
	if k <= 0 {
		for i := range m {
			scale(c[i*ldc:][:n], beta)
		}
		return
	}
	p := gemmProblem{m: m, n: n, k: k, alpha: alpha, beta: beta, a: a, b: b, c: c, ldb: ldb, ldc: ldc, transB: transB}
	if transA {
		needMatrix(k, m, a, lda)
		p.aDown, p.aAcross = 1, lda
	} else {
		needMatrix(m, k, a, lda)
		p.aDown, p.aAcross = lda, 1
	}
	if transB {
		needMatrix(n, k, b, ldb)
	} else {
		needMatrix(k, n, b, ldb)
	}

	switch {
	case transB && !transA && k >= minDotDepth && (m < 2*packHeight || n < blockWidth/2):
		p.byInnerProducts()
	case !transB && (m < packHeight || ldb <= 2*blockWidth):
		p.byBlocks(nil)
	case min(k, blockDepth)*min(n, blockWidth) <= smallBlock:
		p.bySmallPackedBlocks()
	default:
		p.byPackedBlocks()
	}
}

// scale multiplies dst by beta, and does not read it if beta is zero.
func scale(dst []float64, beta float64) {
	if beta == 0 {
		clear(dst)
	} else {
		affine(dst, dst, beta, 0)
	}
}

// gemmProblem holds Gemm's checked arguments. A[i,l] is a[i*aDown+l*aAcross].
type gemmProblem struct {
	m, n, k                  int
	alpha, beta              float64
	a, b, c                  []float64
	aDown, aAcross, ldb, ldc int
	transB                   bool
}

// byInnerProducts serves when the rows of both a and b run along k.
func (p *gemmProblem) byInnerProducts() {
	beta := p.beta
	for l := 0; l < p.k; l += maxDotDepth {
		depth := min(maxDotDepth, p.k-l)
		width := p.n
		if width*depth > dotBlock {
			width = dotBlock / depth &^ 3
		}
		for j := 0; j < p.n; j += width {
			gemmDots(p.m, min(width, p.n-j), depth, p.alpha, p.a[l:], p.aDown, p.b[j*p.ldb+l:], p.ldb, beta, p.c[j:], p.ldc)
		}
		beta = 1
	}
}

//go:noinline
func (p *gemmProblem) bySmallPackedBlocks() {
	var buffer [smallBlock]float64
	p.byBlocks(buffer[:])
}

//go:noinline
func (p *gemmProblem) byPackedBlocks() {
	var buffer [blockDepth * blockWidth]float64
	p.byBlocks(buffer[:])
}

// byBlocks multiplies by one block of B at a time. Given a buffer, which a
// transposed B needs, it first copies the block there.
func (p *gemmProblem) byBlocks(buffer []float64) {
	beta := p.beta
	for l := 0; l < p.k; l += blockDepth {
		depth := min(blockDepth, p.k-l)
		for i := 0; i < p.m; i += blockHeight {
			a := p.a[i*p.aDown+l*p.aAcross:]
			for j := 0; j < p.n; j += blockWidth {
				width := min(blockWidth, p.n-j)
				b, ldb := p.block(buffer, l, j, depth, width)
				gemm(min(blockHeight, p.m-i), width, depth, p.alpha, a, p.aDown, p.aAcross, b, ldb, beta, p.c[i*p.ldc+j:], p.ldc)
			}
		}
		beta = 1
	}
}

// block returns the depth×width block that starts at B[l,j], and its stride.
func (p *gemmProblem) block(buffer []float64, l, j, depth, width int) ([]float64, int) {
	switch {
	case buffer == nil:
		return p.b[l*p.ldb+j:], p.ldb
	case p.transB:
		transpose(buffer, width, p.b[j*p.ldb+l:], p.ldb, width, depth)
	default:
		for r := range depth {
			copy(buffer[r*width:][:width], p.b[(l+r)*p.ldb+j:])
		}
	}
	return buffer, width
}
