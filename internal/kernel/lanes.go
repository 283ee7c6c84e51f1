package kernel

// Lanes is the length of a row in the lane kernels.
const Lanes = 64

// An Operand is a stack of rows, each Lanes long. Row r starts at Data[r*Step].
// Step may be zero, which repeats one row.
type Operand struct {
	Data []float64
	Step int
	// Scalar says that Data[r*Step] stands for every lane of row r.
	Scalar bool
}

// unit is the Data of an operand that was left out.
var unit = []float64{1}

// needRows panics unless the operand has n > 0 rows.
func (o *Operand) needRows(n int) {
	width := Lanes
	if o.Scalar {
		width = 1
	}
	needMatrix(n, width, o.Data, o.Step)
}

// needVectors is needRows for an operand that may not be Scalar.
func (o *Operand) needVectors(n int) {
	if o.Scalar {
		panic("kernel: operand may not be scalar")
	}
	needMatrix(n, Lanes, o.Data, o.Step)
}

// Rows sets row r of dst to α·(a_r·b_r) + β·c_r, for r < n. The rows of dst are
// contiguous. A nil b.Data stands for one, and a nil c.Data drops its term.
// dst may be exactly an operand that is not Scalar and whose Step is Lanes.
func Rows(dst []float64, n int, a, b, c Operand, alpha, beta float64) {
	if n <= 0 {
		return
	}
	if b.Data == nil {
		b = Operand{Data: unit, Scalar: true}
	}
	if c.Data == nil {
		c, beta = Operand{Data: unit, Scalar: true}, negativeZero
	}
	if a.Scalar && !b.Scalar {
		a, b = b, a
	}
	needMatrix(n, Lanes, dst, Lanes)
	a.needRows(n)
	b.needRows(n)
	c.needRows(n)
	rows(dst, n, &a, &b, &c, alpha, beta)
}

// RowsDot sets the single row dst to α Σ a_r·b_r + β·dst, summed over r < n.
// If β is zero, dst is not read. A nil b.Data stands for one, and a may not be
// Scalar.
func RowsDot(dst []float64, n int, a, b Operand, alpha, beta float64) {
	need(Lanes, dst)
	if n <= 0 {
		scale(dst[:Lanes], beta)
		return
	}
	if b.Data == nil {
		b = Operand{Data: unit, Scalar: true}
	}
	a.needVectors(n)
	b.needRows(n)
	rowsDot(dst, n, &a, &b, alpha, beta)
}

// LaneDots adds α Σ a_r·b_r, summed over the lanes, to dst[r], for r < n.
// A nil b.Data stands for one, and a may not be Scalar.
func LaneDots(dst []float64, n int, a, b Operand, alpha float64) {
	if n <= 0 {
		return
	}
	if b.Data == nil {
		b = Operand{Data: unit, Scalar: true}
	}
	need(n, dst)
	a.needVectors(n)
	b.needRows(n)
	laneDots(dst, n, &a, &b, alpha)
}
