package kernel

import "sync"

// A large product is blocked for the second-level cache, after Goto and van de Geijn: a block of B is
// copied there as panels one tile wide, and each few rows of A then pass over all of its panels.
const (
	tileHeight = 6 // matches the generator's

	// The block of B takes 512 KiB.
	packedDepth = 256
	packedWidth = 256

	// A transposed A is copied too, packedHeight rows at a time, or each term would lie on a page of its own.
	packedHeight = 12 * tileHeight
)

// tileWidths holds the columns of C that each level keeps in registers.
var tileWidths = [...]int{levelGo: 64, levelAVX2: 8, levelAVX512: 32, levelNEON: 8}

// suitsPanels reports whether the operands outgrow the nearest cache, and are used often enough to
// repay their copies: that of B serves m rows, and that of a transposed A serves n columns.
func suitsPanels(transA bool, m, n, k int) bool {
	const leastWork = 1 << 22 // multiply-adds
	return m >= 96 && k >= 32 && (n >= 192 || n >= 32 && !transA) && int64(m)*int64(n) >= leastWork/int64(k)
}

// A workspace holds the copies. Being large, it starts on a page.
type workspace struct {
	b [packedDepth * packedWidth]float64
	a [packedDepth * packedHeight]float64
}

// idle holds as many workspaces as have been in use at once. A sync.Pool would
// drop them at a garbage collection, and the next product would allocate.
var idle struct {
	sync.Mutex
	workspaces []*workspace
}

func takeWorkspace() *workspace {
	idle.Lock()
	defer idle.Unlock()
	last := len(idle.workspaces) - 1
	if last < 0 {
		return new(workspace)
	}
	w := idle.workspaces[last]
	idle.workspaces = idle.workspaces[:last]
	return w
}

func (w *workspace) release() {
	idle.Lock()
	defer idle.Unlock()
	idle.workspaces = append(idle.workspaces, w)
}

func (p *gemmProblem) byPanels() {
	w := takeWorkspace()
	defer w.release()
	tileWidth := tileWidths[active]
	depth := evenShare(p.k, packedDepth)
	width := tileWidth * evenShare((p.n+tileWidth-1)/tileWidth, packedWidth/tileWidth)
	part := *p
	for l := 0; l < p.k; l += depth {
		for j := 0; j < p.n; j += width {
			part.narrow(p, 0, j, l, p.m, width, depth)
			part.packPanels(w.b[:], tileWidth)
			for i := 0; i < p.m; i += packedHeight {
				part.narrow(p, i, j, l, packedHeight, width, depth)
				part.timesPanels(w, tileWidth)
			}
		}
	}
}

// packPanels copies B to panels of k rows of tileWidth columns.
func (p *gemmProblem) packPanels(panels []float64, tileWidth int) {
	if p.transB {
		for j := 0; j < p.n; j += tileWidth {
			transpose(panels[j*p.k:], tileWidth, p.b[j*p.ldb:], p.ldb, min(tileWidth, p.n-j), p.k)
		}
		return
	}
	for l := 0; l < p.k; l += rowsAtOnce {
		for j := 0; j < p.n; j += tileWidth {
			copyRows(panels[j*p.k+l*tileWidth:], tileWidth, p.b[l*p.ldb+j:], p.ldb, min(rowsAtOnce, p.k-l), min(tileWidth, p.n-j))
		}
	}
}

func copyRowsGo(dst []float64, ldd int, src []float64, lds int, rows, cols int) {
	for i := range rows {
		copy(dst[i*ldd:][:cols], src[i*lds:])
	}
}

// timesPanels computes p with the B that w holds. Ragged edges fall to the general kernel.
func (p *gemmProblem) timesPanels(w *workspace, tileWidth int) {
	packed := *p
	packed.b, packed.ldb, packed.transB, packed.aheadRate = w.b[:], tileWidth, false, 0
	if p.aAcross != 1 {
		copyRows(w.a[:], packedHeight, p.a, p.aAcross, p.k, p.m)
		packed.a, packed.aAcross = w.a[:], packedHeight
	}
	part := packed
	part.m, part.n = p.m-p.m%tileHeight, p.n-p.n%tileWidth
	height, width := part.m, part.n
	if height > 0 && width > 0 {
		gemmPanels(&part)
	}
	for j := 0; j < p.n; j += tileWidth {
		i := height
		if j == width {
			i = 0
		}
		if i < p.m {
			part.narrow(&packed, i, j, 0, p.m, tileWidth, p.k)
			part.b = w.b[j*p.k:]
			gemm(&part)
		}
	}
}

// gemmPanelsGo reads B as panels ldb wide. C is whole tiles.
func gemmPanelsGo(p *gemmProblem) {
	part := *p
	for j := 0; j < p.n; j += p.ldb {
		part.n, part.b, part.c = p.ldb, p.b[j*p.k:], p.c[j:]
		gemmGo(&part)
	}
}
