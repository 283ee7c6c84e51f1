package main

const (
	tileHeight = 6  // matches the package's
	cacheLine  = 64 // bytes
)

// gemmPanels is gemm for whole tiles and a packed B, which it reads from end to end for each panel of A.
// The operands come from the outer caches, so it fetches B and the tile of C ahead.
func gemmPanels(e *emitter) {
	const unroll, bAhead = 4, 16 * cacheLine
	g := e.group(e.tileWidths(tileHeight)[0])
	rowSize := g.width * e.vectorSize()
	down, across, ldc := e.pitch("aDown", tileHeight), e.stride(e.argument("aAcross")), e.stride(e.argument("ldc"))
	aPanel, cPanel, rowsLeft := e.spill(e.pointer("a")), e.spill(e.pointer("c")), e.integer("m")
	e.consume(rowsLeft, tileHeight, func() {
		b, c := e.pointer("b"), e.clone(cPanel)
		e.consume(e.integer("n"), g.width*e.lanes, func() {
			e.eachTileRow(at(c), ldc, tileHeight, func(_ int, row mem) { e.prefetch(row, rowSize+floatSize) })
			tile, a, left := g.zeroTile(tileHeight), e.clone(aPanel), e.integer("k")
			for _, steps := range []int{unroll, 1} {
				e.consume(left, steps, func() {
					for l := range steps {
						e.prefetch(at(b).Offset(l*rowSize+bAhead), rowSize)
						e.addStep(tile, func(i int) mem { return down.row(a, i) }, g.read(at(b).Offset(l*rowSize)))
						e.ADDQ(across, a)
					}
					e.ADDQ(imm(steps*rowSize), b)
				})
			}
			g.update(at(c), ldc, tile)
			e.ADDQ(imm(rowSize), c)
		})
		e.advance(aPanel, down.one, tileHeight)
		e.advance(cPanel, ldc, tileHeight)
	})
}

// advance adds a multiple of a stride to a pointer.
func (e *emitter) advance(pointer op, stride register, times int) {
	distance := e.clone(imm(times))
	e.IMULQ(stride, distance)
	e.ADDQ(distance, pointer)
}

// prefetch brings size bytes into the nearest cache.
func (e *emitter) prefetch(from mem, size int) {
	for offset := 0; offset < size; offset += cacheLine {
		e.PREFETCHT0(from.Offset(offset))
	}
}

func copyRows(e *emitter) {
	dst, src := e.pointer("dst"), e.pointer("src")
	ldd, lds := e.stride(e.argument("ldd")), e.stride(e.argument("lds"))
	e.repeat(e.integer("rows"), func() {
		to, from := e.clone(dst), e.clone(src)
		e.sweep(e.integer("cols"), []int{e.tileWidths(tileHeight)[0], 1}, []register{to, from}, func(g group) { g.write(at(to), g.read(at(from))) })
		e.ADDQ(ldd, dst)
		e.ADDQ(lds, src)
	})
}
