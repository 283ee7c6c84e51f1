package kernel

import (
	"math/bits"
	"unsafe"
)

const (
	// A block of B, blockDepth × blockWidth, stays in a 32 KiB cache while
	// blockHeight rows of A pass over it.
	blockDepth  = 50
	blockWidth  = 64
	blockHeight = 240

	// smallBlock is the size of the buffer for a small B. Go clears a buffer
	// on entry, which would cost more than a small product.
	smallBlock = 1024

	// Copying a block of B pays once packHeight rows of A use it.
	packHeight = 48

	// The processor fetches ahead along so many rows at once.
	rowsAtOnce = 8

	// Prefetching more than maxAhead elements would evict the operands.
	maxAhead = 8192

	// Inner products pay for their horizontal sums from minDotDepth terms, or
	// if there are at most fewDots of them.
	// They run on dotBlock elements of B at a time, at most maxDotDepth deep.
	minDotDepth = 16
	fewDots     = 128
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
	GemmAhead(transA, transB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, nil)
}

// GemmBlock is Gemm for one block of a large product, with α = 1 and β = 0. However the
// product is cut, at even rows, each of its elements gets the same bits.
func GemmBlock(transA, transB bool, m, n, k int, a []float64, lda int, b []float64, ldb int, c []float64, ldc int) {
	var p gemmProblem
	if p.set(transA, transB, m, n, k, 1, a, lda, b, ldb, 0, c, ldc) {
		p.byPanels()
	}
}

// GemmAhead is Gemm, but while it computes it also fetches ahead into the cache.
// That hides the wait for an operand that a later call will need from main memory.
// It is only a hint.
func GemmAhead(transA, transB bool, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int, ahead []float64) {
	// A column would fill one lane of each vector, so it is computed as the row Bᵀ·Aᵀ.
	if n == 1 && ldc == 1 && (transB || ldb == 1) && (k >= minDotDepth || transA != transB) {
		transA, transB, m, n, a, lda, b, ldb, ldc = false, !transA, 1, m, b, k, a, lda, m
	}
	var p gemmProblem // set in place, since copying a literal shows in small products
	if !p.set(transA, transB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		return
	}
	if len(ahead) > 0 {
		p.ahead = address(ahead)
		p.aheadRate = int(float64(min(len(ahead), maxAhead)) * 8 * rateUnit / (float64(m) * float64(n) * float64(k)))
	}

	switch {
	case suitsPanels(transA, m, n, k):
		p.byPanels()
	case transB && !transA && suitsInnerProducts(m, n, k):
		p.byInnerProducts()
	case !transB && m == 1 && n > 2*blockWidth:
		p.byWholeRows()
	case !transB && (m < packHeight || ldb <= 2*blockWidth):
		p.byBlocks(nil)
	case min(k, blockDepth)*min(n, blockWidth) <= smallBlock:
		p.bySmallPackedBlocks()
	default:
		p.byPackedBlocks()
	}
}

// set checks the operands, and reports whether there is anything to multiply. If not, C is done.
func (p *gemmProblem) set(transA, transB bool, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) bool {
	if m <= 0 || n <= 0 {
		return false
	}
	needMatrix(m, n, c, ldc)
	if k <= 0 {
		scaleRows(m, n, beta, c, ldc)
		return false
	}
	p.m, p.n, p.k, p.alpha, p.beta = m, n, k, alpha, beta
	p.a, p.b, p.c, p.ldb, p.ldc, p.transB = a, b, c, ldb, ldc, transB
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
	return true
}

// suitsInnerProducts weighs their horizontal sums, which cost more the wider a vector is, against transposing B.
func suitsInnerProducts(m, n, k int) bool {
	switch {
	case m*n <= fewDots:
		return true
	case k < minDotDepth, n >= blockWidth/4 && m*vectorLanes[active]/8 >= k && m < 2*packHeight:
		return false
	default:
		return m < 2*packHeight || n < blockWidth/2
	}
}

func address(a []float64) uintptr { return uintptr(unsafe.Pointer(&a[0])) }

// scale multiplies dst by beta, and does not read it if beta is zero.
func scale(dst []float64, beta float64) {
	if beta == 0 {
		clear(dst)
	} else {
		affine(dst, dst, beta, 0)
	}
}

func scaleRows(m, n int, beta float64, c []float64, ldc int) {
	if beta == 1 {
		return
	}
	for i := range m {
		scale(c[i*ldc:][:n], beta)
	}
}

// rateUnit is one, in the fixed point of aheadRate.
const rateUnit = 1 << 16

// A gemmProblem is C ← α·A·B + β·C, with no empty or short operand.
type gemmProblem struct {
	m, n, k        int
	alpha, beta    float64
	a, b, c        []float64
	aDown, aAcross int // A[i,l] is a[i*aDown+l*aAcross]
	ldb, ldc       int
	transB         bool

	// Assembly prefetches at ahead, and moves it on by aheadRate bytes for each
	// multiply-add.
	ahead     uintptr
	aheadRate int
}

// narrow makes p the part of whole that starts at row i, column j and term l,
// and has at most the given size.
func (p *gemmProblem) narrow(whole *gemmProblem, i, j, l, height, width, depth int) {
	p.m, p.n, p.k = min(height, whole.m-i), min(width, whole.n-j), min(depth, whole.k-l)
	p.a, p.c, p.ldb = whole.a[i*p.aDown+l*p.aAcross:], whole.c[i*p.ldc+j:], whole.ldb
	if p.transB {
		p.b = whole.b[j*p.ldb+l:]
	} else {
		p.b = whole.b[l*p.ldb+j:]
	}
	p.beta = whole.beta
	if l > 0 {
		p.beta = 1
	}
}

// byInnerProducts serves when the rows of both a and b run along k.
func (p *gemmProblem) byInnerProducts() {
	if p.n*p.k <= dotBlock || p.m == 1 { // one row uses each element of B once
		gemmDots(p)
		return
	}
	part := *p
	width := dotBlock / min(p.k, maxDotDepth) &^ 3
	for l := 0; l < p.k; l += maxDotDepth {
		for j := 0; j < p.n; j += width {
			part.narrow(p, 0, j, l, p.m, width, maxDotDepth)
			gemmDots(&part)
		}
	}
}

// byWholeRows reads a B that is used only once from end to end, a few rows abreast.
func (p *gemmProblem) byWholeRows() {
	part := *p
	for l := 0; l < p.k; l += rowsAtOnce {
		part.narrow(p, 0, 0, l, p.m, p.n, rowsAtOnce)
		gemm(&part)
	}
}

//go:noinline
func (p *gemmProblem) bySmallPackedBlocks() {
	var buffer [smallBlock]float64
	p.byBlocks(buffer[:])
}

//go:noinline
func (p *gemmProblem) byPackedBlocks() {
	var buffer [blockDepth*blockWidth + 7]float64
	p.byBlocks(fromCacheLine(buffer[:]))
}

// fromCacheLine drops up to seven elements, so that a starts on a cache line.
func fromCacheLine(a []float64) []float64 { return a[-address(a)%64/8:] }

// byBlocks multiplies by one block of B at a time. Given a buffer, which a
// transposed B needs, it first copies the block there.
func (p *gemmProblem) byBlocks(buffer []float64) {
	if buffer == nil && p.n*p.k <= blockDepth*blockWidth {
		gemm(p)
		return
	}
	part := *p
	depth := evenShare(p.k, blockDepth)
	for l := 0; l < p.k; l += depth {
		for i := 0; i < p.m; i += blockHeight {
			for j := 0; j < p.n; j += blockWidth {
				part.narrow(p, i, j, l, blockHeight, blockWidth, depth)
				if buffer != nil {
					part.pack(buffer)
					part.b, part.ldb = buffer, part.n
				}
				gemm(&part)
			}
		}
	}
}

// evenShare returns the size, at most limit, that cuts n into the fewest parts
// without leaving a sliver.
func evenShare(n, limit int) int {
	parts := (n + limit - 1) / limit
	return (n + parts - 1) / parts
}

// pack copies B to buffer, where it is contiguous and not transposed.
func (p *gemmProblem) pack(buffer []float64) {
	if p.transB {
		transpose(buffer, p.n, p.b, p.ldb, p.n, p.k)
	} else {
		copyRows(buffer, p.n, p.b, p.ldb, p.k, p.n)
	}
}
