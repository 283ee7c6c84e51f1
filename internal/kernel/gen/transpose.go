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
			e.transposeTile(func(r int) mem { return lds.row(src, r) }, func(c, offset int, v register) {
				e.VMOVUPD(v, ldd.row(dst, c).Offset(offset))
			})
		})
	})
}

// transposeTile reads the rows of a tile, and hands out its columns in order, each in one or more pieces.
func (e *emitter) transposeTile(row func(int) mem, put func(column, offset int, piece register)) {
	lanes, newVector := transposeSide, e.YMM
	if e.isa == neon {
		lanes, newVector = e.lanes, e.XMM
	}
	for column := 0; column < transposeSide; column += 2 {
		// pairs returns two columns of row r, joined by those of row r+2 if there is room.
		pairs := func(r int) register {
			v := newVector()
			e.VMOVUPD(row(r).Offset(column*floatSize), v.AsX())
			if lanes > 2 {
				e.insertPair(1, row(r+2).Offset(column*floatSize), v)
			}
			return v
		}
		var pieces []register
		for r := range 2 * transposeSide / lanes {
			pieces = append(pieces, pairs(r))
		}
		for i, unpack := range []func(...op){e.VUNPCKLPD, e.VUNPCKHPD} {
			for r := 0; r < len(pieces); r += 2 {
				out := newVector()
				unpack(pieces[r+1], pieces[r], out)
				put(column+i, r*floatSize, out)
			}
		}
	}
}

// eachIndexedTile is for the rows of a table that offsets picks. It emits body for each tile, with the addresses
// of the tile's rows in the table, and with that of its first column in the transposed copy, which has rows of lanes.
func (e *emitter) eachIndexedTile(body func(rows [transposeSide]mem, columns mem)) {
	offsets, vectors, table := e.pointer("offsets"), e.pointer("vectors"), e.pointer("table")
	e.consume(e.Load(e.Param("offsets").Len(), e.GP64()), transposeSide, func() {
		var rows [transposeSide]mem
		for i := range rows {
			row := e.clone(at(offsets).Offset(8 * i))
			e.LEAQ(at(table).Idx(row, floatSize), row)
			rows[i] = at(row)
		}
		columns := e.clone(vectors)
		e.consume(e.integer("width"), transposeSide, func() {
			body(rows, at(columns))
			for _, row := range rows {
				e.ADDQ(imm(transposeSide*floatSize), row.Base)
			}
			e.ADDQ(imm(transposeSide*rowLanes*floatSize), columns)
		})
		e.ADDQ(imm(transposeSide*8), offsets)
		e.ADDQ(imm(transposeSide*floatSize), vectors)
	})
}

func gatherTiles(e *emitter) {
	e.eachIndexedTile(func(rows [transposeSide]mem, columns mem) {
		e.transposeTile(func(i int) mem { return rows[i] }, func(j, offset int, v register) {
			e.VMOVUPD(v, columns.Offset(j*rowLanes*floatSize+offset))
		})
	})
}

// scatterTiles finishes with each piece of a row before it reads the next, as two rows may be the same.
func scatterTiles(e *emitter) {
	e.eachIndexedTile(func(rows [transposeSide]mem, columns mem) {
		e.transposeTile(func(j int) mem { return columns.Offset(j * rowLanes * floatSize) }, func(i, offset int, v register) {
			e.VADDPD(rows[i].Offset(offset), v, v)
			e.VMOVUPD(v, rows[i].Offset(offset))
		})
	})
}
