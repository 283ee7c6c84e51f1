package main

// transposeSide is the side of a tile, and the least that a matrix may have.
const transposeSide = 4

// eachTileStart runs body with start = 0, 4, 8 and so on. The last tile is moved
// back to end at the parameter named size, and so may overlap the one before.
func (e *emitter) eachTileStart(size string, body func(start register)) {
	start, last := e.clone(imm(0)), e.integer(size)
	e.SUBQ(imm(transposeSide), last)
	loop := e.loopStart()
	e.CMPQ(start, last)
	e.CMOVQGT(last, start)
	body(start)
	e.CMPQ(start, last)
	e.LEAQ(at(start).Offset(transposeSide), start)
	e.JLT(loop)
}

// transposeTiles uses at most four lanes under any instruction set: loads and stores
// bound it, and wider ones would straddle more cache lines.
func transposeTiles(e *emitter) {
	lds, ldd := e.pitch("lds", transposeSide), e.pitch("ldd", transposeSide)
	// corner returns the address of an element, by row and column.
	corner := func(matrix string, p pitch, row, column register) register {
		address := e.clone(row)
		e.IMULQ(p.one, address)
		e.ADDQ(e.address(e.Param(matrix).Base()), address)
		e.LEAQ(at(address).Idx(column, floatSize), address)
		return address
	}
	e.eachTileStart("cols", func(j register) {
		e.eachTileStart("rows", func(i register) {
			src, dst := corner("src", lds, i, j), corner("dst", ldd, j, i)
			for column := 0; column < transposeSide; column += 2 {
				e.transposeColumns(column, lds, src, ldd, dst)
			}
		})
	})
}

// transposeColumns turns two columns of a tile into rows.
func (e *emitter) transposeColumns(column int, lds pitch, src register, ldd pitch, dst register) {
	lanes, newVector := transposeSide, e.YMM
	if e.isa == neon {
		lanes, newVector = e.lanes, e.XMM
	}
	// pairs returns the two columns of row r, joined by those of row r+2 if there is room.
	pairs := func(r int) register {
		v := newVector()
		e.VMOVUPD(lds.row(src, r).Offset(column*floatSize), v.AsX())
		if lanes > 2 {
			e.insertPair(1, lds.row(src, r+2).Offset(column*floatSize), v)
		}
		return v
	}
	for r := 0; r < transposeSide; r += lanes {
		even, odd, out := pairs(r), pairs(r+1), newVector()
		e.VUNPCKLPD(odd, even, out)
		e.VMOVUPD(out, ldd.row(dst, column).Offset(r*floatSize))
		e.VUNPCKHPD(odd, even, out)
		e.VMOVUPD(out, ldd.row(dst, column+1).Offset(r*floatSize))
	}
}
