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

func (g group) zeroTile(height int) []vec {
	tile := make([]vec, height)
	for i := range tile {
		tile[i] = g.zero()
	}
	return tile
}

// eachTileRow calls body with the address of each of the rows that start at c.
func (e *emitter) eachTileRow(c mem, ldc register, height int, body func(i int, row mem)) {
	body(0, c)
	if height == 1 {
		return
	}
	row := e.clone(c.Base)
	for i := 1; i < height; i++ {
		e.ADDQ(ldc, row)
		body(i, at(row).Offset(c.Disp))
	}
}

// update sets the rows at c to α·tile + β·c.
func (g group) update(c mem, ldc register, tile []vec) {
	g.unlessOne("alpha", func() {
		alpha := g.scalar("alpha")
		for _, row := range tile {
			for _, v := range row {
				g.VMULPD(alpha, v, v)
			}
		}
	})
	g.unlessZero("beta", func() {
		beta := g.shared(g.scalar("beta"))
		g.eachTileRow(c, ldc, len(tile), func(i int, row mem) { g.addMul(tile[i], beta, g.read(row)) })
	})
	g.eachTileRow(c, ldc, len(tile), func(i int, row mem) { g.write(row, tile[i]) })
}

// tileWidths returns the widths, in vectors, of the tiles of a panel: powers of
// two, which divide a row of lanes, from the widest that the registers hold.
func (e *emitter) tileWidths(height int) []int {
	var widths []int
	for width := 8; width > 0; width /= 2 {
		if height*width+min(height, width)+1 <= e.registers {
			widths = append(widths, width)
		}
	}
	return widths
}

// addOuterProduct adds to each element of tile the product of a vector for its
// row and one for its column. The shorter side is held in registers while the
// longer passes through one.
func (e *emitter) addOuterProduct(tile []vec, forRow, forColumn func(int) op) {
	height, width := len(tile), len(tile[0])
	if width <= height {
		e.holdAndPass(width, forColumn, height, forRow, func(j, i int) op { return tile[i][j] })
	} else {
		e.holdAndPass(height, forRow, width, forColumn, func(i, j int) op { return tile[i][j] })
	}
}

func (e *emitter) holdAndPass(holds int, hold func(int) op, passes int, pass func(int) op, total func(held, passing int) op) {
	held := make(vec, holds)
	for h := range held {
		held[h] = e.inRegister(hold(h))
	}
	for p := range passes {
		passing := pass(p)
		if holds > 1 {
			passing = e.inRegister(passing)
		}
		for h, v := range held {
			e.VFMADD231PD(passing, v, total(h, p))
		}
	}
}

// addStep adds to tile a column of A, whose elements are at the given addresses, times a row of B.
func (e *emitter) addStep(tile []vec, column func(i int) mem, row vec) {
	e.addOuterProduct(tile, func(i int) op { return e.broadcast(column(i)) }, func(j int) op { return row[j] })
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
			for offset := 0; offset < width*e.vectorSize(); offset += cacheLine {
				e.PREFETCHT1(at(ahead).Offset(offset))
			}
			e.ADDQ(step, ahead)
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
