package main

import (
	"github.com/mmcloughlin/avo/operand"
)

// dotsWidth is the most columns in a tile of inner products. Four horizontal
// sums share their shuffles.
const dotsWidth = 4

// gemmDots keeps a tile of inner products in registers, each as a vector of
// partial sums.
func gemmDots(e *emitter) {
	maxHeight := min(tileHeight, (e.registers-dotsWidth)/dotsWidth)
	lda, ldb := e.pitch("aDown", maxHeight), e.pitch("ldb", dotsWidth)
	e.eachPanel(maxHeight, func(height int, aPanel, cPanel mem) {
		bTile, cTile, left := e.pointer("b"), e.clone(cPanel), e.integer("n")
		emitTile := func(width int) {
			tile := e.group(width).zeroTile(height)
			e.prefetching(tile, true, func(prefetch func()) {
				a, b := e.clone(aPanel), e.clone(bTile)
				e.sweep(e.integer("k"), []int{1}, []register{a, b}, func(g group) {
					if g.mask == nil {
						prefetch()
					}
					e.addOuterProduct(tile,
						func(i int) op { return g.read(lda.row(a, i))[0] },
						func(j int) op { return g.read(ldb.row(b, j))[0] })
				})
			})
			e.updateWithSums(at(cTile), tile)
		}
		e.consume(left, dotsWidth, func() {
			emitTile(dotsWidth)
			e.LEAQ(ldb.row(bTile, dotsWidth), bTile)
			e.ADDQ(imm(dotsWidth*floatSize), cTile)
		})
		for width := 1; width < dotsWidth; width++ {
			e.CMPQ(left, imm(width))
			e.unless(e.JNE, func() { emitTile(width) })
		}
	})
}

// updateWithSums sets the rows at c to α·(the horizontal sums of tile) + β·c.
func (e *emitter) updateWithSums(c mem, tile []vec) {
	if e.isa == neon {
		e.updateWithPairSums(c, tile)
		return
	}
	sums := make([]vector, len(tile))
	for i, row := range tile {
		sums[i] = e.horizontalSums(row)
	}
	e.unlessOne("alpha", func() {
		alpha := e.scalar("alpha").AsY()
		for _, v := range sums {
			e.VMULPD(alpha, v, v)
		}
	})
	width, ldc := len(tile[0]), e.stride(e.argument("ldc"))
	e.unlessZero("beta", func() {
		beta := e.scalar("beta").AsY()
		e.eachTileRow(c, ldc, len(tile), func(i int, row mem) { e.VFMADD231PD(e.readFirst(width, row), beta, sums[i]) })
	})
	e.eachTileRow(c, ldc, len(tile), func(i int, row mem) { e.writeFirst(width, row, sums[i]) })
}

// updateWithPairSums is updateWithSums for vectors of two lanes.
func (e *emitter) updateWithPairSums(c mem, tile []vec) {
	width, ldc := len(tile[0]), e.stride(e.argument("ldc"))
	for j := 0; j < width; j += 2 {
		g, second := e.group(1), min(j+1, width-1)
		if second == j {
			g.mask = e.tailMask(nil)
		}
		sums := make([]vec, len(tile))
		for i, row := range tile {
			sums[i] = g.each(func(_ int, out op) { e.VHADDPD(row[second], row[j], out) })
		}
		g.update(c.Offset(j*floatSize), ldc, sums)
	}
}

// horizontalSums returns four lanes, of which lane j is the sum of v[j].
func (e *emitter) horizontalSums(v vec) vector {
	g := e.group(1)
	// pair sums neighbouring lanes: of v[j] in even lanes, and of v[j+1] in odd.
	pair := func(j int) vec {
		a, b := v[j:j+1], vec{v[min(j+1, len(v)-1)]}
		return g.add(g.apply(e.VUNPCKLPD, a, b), g.apply(e.VUNPCKHPD, a, b))
	}
	first := pair(0)
	second := first
	if len(v) > 2 {
		second = pair(2)
	}
	if e.isa == avx512 {
		// Two bits a quarter select two quarters of a, then two of b.
		quarters := func(selector uint8, a, b vec) vec {
			return g.each(func(_ int, out op) { e.VSHUFF64X2(operand.U8(selector), b[0], a[0], out) })
		}
		fold := func(a, b vec) vec { return g.add(quarters(0b10_00_10_00, a, b), quarters(0b11_01_11_01, a, b)) }
		folded := fold(first, second)
		return fold(folded, folded)[0].(vector).AsY().(vector)
	}
	straight, crossed := e.YMM(), e.YMM()
	e.VBLENDPD(operand.U8(0b1100), second[0], first[0], straight)
	e.VPERM2F128(operand.U8(0x21), second[0], first[0], crossed)
	e.VADDPD(crossed, straight, straight)
	return straight
}

// readFirst returns four lanes, of which the first n come from memory. Like
// writeFirst it avoids masks, which are slow in AVX2.
func (e *emitter) readFirst(n int, from mem) op {
	if n == dotsWidth {
		return from
	}
	v := e.YMM()
	if n == 1 {
		e.VBROADCASTSD(from, v)
		return v
	}
	e.VBROADCASTSD(from.Offset((n-1)*floatSize), v)
	e.insertPair(0, from, v)
	return v
}

// insertPair replaces one half of the four lanes of v from memory.
func (e *emitter) insertPair(half uint8, from mem, v register) {
	if e.isa == avx512 {
		e.VINSERTF64X2(operand.U8(half), from, v, v)
	} else {
		e.VINSERTF128(operand.U8(half), from, v, v)
	}
}

// writeFirst stores the first n of the four lanes of v.
func (e *emitter) writeFirst(n int, to mem, v vector) {
	switch n {
	case 1:
		e.VMOVSD(v.AsX(), to)
	case 2:
		e.VMOVUPD(v.AsX(), to)
	case 3:
		e.VMOVUPD(v.AsX(), to)
		e.VMOVSD(e.upperPair(v), to.Offset(2*floatSize))
	default:
		e.VMOVUPD(v, to)
	}
}
