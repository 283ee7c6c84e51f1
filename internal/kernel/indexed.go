package kernel

// tileSide is the side of the squares that assembly transposes.
const tileSide = 4

// Gather copies up to Lanes rows of a table, each width long, and transposes them:
// it sets vectors[j*Lanes+i] to table[offsets[i]+j].
func Gather(vectors, table []float64, offsets []int, width int) {
	if len(offsets) == 0 || width <= 0 {
		return
	}
	rows, columns := len(offsets)&^(tileSide-1), width&^(tileSide-1)
	if columns > 0 {
		needIndexed(vectors, table, offsets, width)
		gatherTiles(vectors, table, offsets[:rows], columns)
		gatherTilesGo(vectors[rows:], table, offsets[rows:], columns)
	}
	if columns < width {
		gatherTilesGo(vectors[columns*Lanes:], table[columns:], offsets, width-columns)
	}
}

// ScatterAdd is the transpose of [Gather]: it adds vectors[j*Lanes+i] to table[offsets[i]+j], in the
// order of i. Two rows of the table must be the same, or else not overlap.
func ScatterAdd(vectors, table []float64, offsets []int, width int) {
	if len(offsets) == 0 || width <= 0 {
		return
	}
	rows, columns := len(offsets)&^(tileSide-1), width&^(tileSide-1)
	if columns > 0 {
		needIndexed(vectors, table, offsets, width)
		scatterTiles(vectors, table, offsets[:rows], columns)
		scatterTilesGo(vectors[rows:], table, offsets[rows:], columns)
	}
	if columns < width {
		scatterTilesGo(vectors[columns*Lanes:], table[columns:], offsets, width-columns)
	}
}

// needIndexed checks the operands for assembly. The twins check their own.
func needIndexed(vectors, table []float64, offsets []int, width int) {
	needMatrix(width, len(offsets), vectors, Lanes)
	need(width, table)
	for _, offset := range offsets {
		if uint(offset) > uint(len(table)-width) {
			panic("kernel: a row lies outside the table")
		}
	}
}

func gatherTilesGo(vectors, table []float64, offsets []int, width int) {
	for j := 0; j < width && len(offsets) > 0; j++ {
		vector, column := vectors[j*Lanes:][:len(offsets)], table[j:]
		for i, offset := range offsets {
			vector[i] = column[offset]
		}
	}
}

func scatterTilesGo(vectors, table []float64, offsets []int, width int) {
	for j := 0; j < width && len(offsets) > 0; j++ {
		vector, column := vectors[j*Lanes:][:len(offsets)], table[j:]
		for i, offset := range offsets {
			column[offset] += vector[i]
		}
	}
}
