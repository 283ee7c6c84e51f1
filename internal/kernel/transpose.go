package kernel

// transposeBlock is the side of a square whose source and destination fit the
// nearest caches together.
const transposeBlock = 64

// Transpose sets dst[j*ldd+i] to src[i*lds+j], for i < rows and j < cols.
// The two may not overlap.
func Transpose(dst []float64, ldd int, src []float64, lds int, rows, cols int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	needMatrix(cols, rows, dst, ldd)
	needMatrix(rows, cols, src, lds)
	if cols == 1 && lds == 1 || rows == 1 && ldd == 1 {
		copy(dst, src[:rows*cols])
		return
	}
	for i := 0; i < rows; i += transposeBlock {
		for j := 0; j < cols; j += transposeBlock {
			transpose(dst[j*ldd+i:], ldd, src[i*lds+j:], lds, min(transposeBlock, rows-i), min(transposeBlock, cols-j))
		}
	}
}

// transpose does one block. Assembly works in whole tiles of 4×4.
func transpose(dst []float64, ldd int, src []float64, lds int, rows, cols int) {
	if min(rows, cols) < tileSide {
		transposeTilesGo(dst, ldd, src, lds, rows, cols)
	} else {
		transposeTiles(dst, ldd, src, lds, rows, cols)
	}
}

func transposeTilesGo(dst []float64, ldd int, src []float64, lds int, rows, cols int) {
	i := 0
	for ; i+4 <= rows; i += 4 {
		s0, s1, s2, s3 := fourRows(src[i*lds:], lds, cols)
		for j := range s0 {
			at := j*ldd + i
			out := dst[at : at+4 : at+4]
			out[0], out[1], out[2], out[3] = s0[j], s1[j], s2[j], s3[j]
		}
	}
	for ; i < rows; i++ {
		for j, x := range src[i*lds:][:cols] {
			dst[j*ldd+i] = x
		}
	}
}
