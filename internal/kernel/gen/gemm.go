package main

import "github.com/mmcloughlin/avo/operand"

// A pitch addresses up to six rows of a matrix from one pointer.
type pitch struct{ one, three, five register }

// pitch loads a stride parameter, to reach the given number of rows.
func (e *emitter) pitch(name string, rows int) pitch {
	p := pitch{one: e.stride(e.argument(name))}
	if rows > 3 {
		p.three = e.GP64()
		e.LEAQ(p.row(p.one, 2), p.three)
	}
	if rows > 5 {
		p.five = e.GP64()
		e.LEAQ(p.row(p.one, 4), p.five)
	}
	return p
}

func (p pitch) row(base register, i int) mem {
	switch i {
	case 0:
		return at(base)
	case 3:
		return at(base).Idx(p.three, 1)
	case 5:
		return at(base).Idx(p.five, 1)
	default:
		return at(base).Idx(p.one, uint8(i))
	}
}

// eachPanel cuts A and C into panels of at most maxHeight rows, and emits body for
// each height. The last two panels share their rows evenly, since a low panel is
// slow. The pointers to the panels are on the stack.
func (e *emitter) eachPanel(maxHeight int, body func(height int, a, c mem)) {
	a, c, left := e.spill(e.pointer("a")), e.spill(e.pointer("c")), e.spill(e.integer("m"))
	loop, next := e.newLabel("panel"), e.newLabel("next")
	e.place(loop)
	height := e.clone(left)
	e.CMPQ(height, imm(maxHeight))
	e.unless(e.JLE, func() {
		e.INCQ(height)
		e.SHRQ(operand.U8(1), height)
		highest := e.clone(imm(maxHeight))
		e.CMPQ(height, highest)
		e.CMOVQGT(highest, height)
	})
	chosen := e.spill(height)
	for h := maxHeight; h > 0; h-- {
		e.CMPQ(height, imm(h))
		e.unless(e.JNE, func() {
			body(h, a, c)
			e.JMP(next)
		})
	}
	e.place(next)
	done := e.clone(chosen)
	moveDown := func(panel mem, stride string) {
		distance := e.stride(e.argument(stride))
		e.IMULQ(done, distance)
		e.ADDQ(distance, panel)
	}
	moveDown(a, "aDown")
	moveDown(c, "ldc")
	e.SUBQ(done, left)
	e.JNZ(loop)
}

// prefetching emits a tile's loop over k. If it is a main tile, a second copy of
// the loop serves GemmAhead: each of its steps fetches its share of the memory.
func (e *emitter) prefetching(tile []vec, isMain bool, loop func(prefetch func())) {
	const rateBits = 16 // matches the package's rateUnit
	if !isMain {
		loop(func() {})
		return
	}
	rate := e.integer("aheadRate")
	e.TESTQ(rate, rate)
	e.either(e.JZ, func(idle bool) {
		if idle {
			loop(func() {})
			return
		}
		height, width := len(tile), len(tile[0])
		e.IMUL3Q(operand.U32(height*width*e.lanes), rate, rate)
		e.ADDQ(imm(1<<rateBits-1), rate)
		e.SHRQ(operand.U8(rateBits), rate)
		step, ahead := e.spill(rate), e.integer("ahead")
		loop(func() {
			line := e.clone(ahead)
			e.ADDQ(step, ahead)
			next := e.newLabel("fetch")
			e.place(next)
			e.PREFETCHT1(at(line))
			e.ADDQ(imm(cacheLine), line)
			e.CMPQ(line, ahead)
			e.JLT(next)
		})
		e.Store(ahead, e.argument("ahead"))
	})
}

// gemm keeps a tile of C in registers, and adds to it, for each l, column l of A
// times row l of B. Elements of A are broadcast singly, so it needs no packing.
func gemm(e *emitter) {
	down := e.pitch("aDown", tileHeight)
	across, ldb := e.stride(e.argument("aAcross")), e.stride(e.argument("ldb"))
	e.eachPanel(tileHeight, func(height int, aPanel, cPanel mem) {
		bTile, cTile := e.pointer("b"), e.clone(cPanel)
		widths := e.tileWidths(height)
		e.sweep(e.integer("n"), widths, []register{bTile, cTile}, func(g group) {
			tile := g.zeroTile(height)
			e.prefetching(tile, g.width == widths[0], func(prefetch func()) {
				a, b := e.clone(aPanel), e.clone(bTile)
				e.repeat(e.integer("k"), func() {
					prefetch()
					e.addStep(tile, func(i int) mem { return down.row(a, i) }, g.read(at(b)))
					e.ADDQ(across, a)
					e.ADDQ(ldb, b)
				})
			})
			g.update(at(cTile), e.stride(e.argument("ldc")), tile)
		})
	})
}
