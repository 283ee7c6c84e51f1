package main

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
		beta := g.scalar("beta")
		g.eachTileRow(c, ldc, len(tile), func(i int, row mem) {
			for j, old := range g.read(row) {
				g.addProduct(tile[i][j], beta, old)
			}
		})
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
			e.addProduct(total(h, p), v, passing)
		}
	}
}

// A firstLane is a register whose first lane stands for all. NEON multiplies by one at no cost, and so spares a broadcast.
type firstLane struct{ vector }

// element loads one number, as a factor for addProduct.
func (e *emitter) element(from mem) op {
	if e.isa != neon {
		return e.broadcast(from)
	}
	v := e.newVector()
	e.VMOVSD(from, v)
	return firstLane{v}
}

// addProduct adds a·b to total. Only b can be used from memory.
func (e *emitter) addProduct(total, a, b op) {
	if lane, ok := a.(firstLane); ok {
		e.neonInstruction(addMulFirstLane, lane.vector, b, total)
	} else if lane, ok := b.(firstLane); ok {
		e.neonInstruction(addMulFirstLane, lane.vector, a, total)
	} else {
		e.VFMADD231PD(b, a, total)
	}
}

// addStep adds to tile a column of A, whose elements are at the given addresses, times a row of B.
func (e *emitter) addStep(tile []vec, column func(i int) mem, row vec) {
	e.addOuterProduct(tile, func(i int) op { return e.element(column(i)) }, func(j int) op { return row[j] })
}
