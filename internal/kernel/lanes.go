package kernel

// Lanes is the length of row for which the kernels on rows are quickest.
const Lanes = 64

// An Operand is a stack of rows. Row r starts at Data[r*Step].
// Step may be zero, which repeats one row.
type Operand struct {
	Data []float64
	Step int
	// Scalar says that Data[r*Step] stands for every element of row r.
	Scalar bool
}

// unit stands for an operand that was left out.
var unit = &Operand{Data: []float64{1}, Scalar: true}

// needRows panics unless the operand has n > 0 rows.
func (o *Operand) needRows(n, length int) {
	if o.Scalar {
		length = 1
	}
	needMatrix(n, length, o.Data, o.Step)
}

// needVectors is needRows for an operand that may not be Scalar.
func (o *Operand) needVectors(n, length int) {
	if o.Scalar {
		panic("kernel: operand may not be scalar")
	}
	needMatrix(n, length, o.Data, o.Step)
}

// Rows sets row r of dst to α·(a_r·b_r) + β·c_r, for r < n. The rows of dst are contiguous.
// A nil b or c stands for one, and with a nil c a β of zero adds nothing, not even to −0.
// dst may be exactly an operand that is not Scalar and whose Step is the length.
func Rows(dst []float64, n, length int, a, b, c *Operand, alpha, beta float64) {
	if n <= 0 || length <= 0 {
		return
	}
	if b == nil { // the kernels are quickest with α = 1
		b, alpha = &Operand{Data: []float64{alpha}, Scalar: true}, 1
	}
	if c == nil {
		c, beta = unit, shift(beta)
	}
	if a.Scalar && !b.Scalar {
		a, b = b, a
	}
	needMatrix(n, length, dst, length)
	a.needRows(n, length)
	b.needRows(n, length)
	c.needRows(n, length)
	rows(dst, n, length, a, b, c, alpha, beta)
}

// RowsDot sets the single row dst to α Σ a_r·b_r + β·dst, summed over r < n.
// If β is zero, dst is not read. A nil b stands for one, and a may not be Scalar.
func RowsDot(dst []float64, n, length int, a, b *Operand, alpha, beta float64) {
	need(length, dst)
	if n <= 0 || length <= 0 {
		scale(dst[:length], beta)
		return
	}
	if b == nil {
		b = unit
	}
	a.needVectors(n, length)
	b.needRows(n, length)
	rowsDot(dst, n, length, a, b, alpha, beta)
}

// LaneDots adds α Σ a_r·b_r, summed along the row, to dst[r], for r < n. A nil b stands
// for one, and a may not be Scalar. A Scalar b multiplies the sum, and not its terms.
func LaneDots(dst []float64, n, length int, a, b *Operand, alpha float64) {
	if n <= 0 || length <= 0 {
		return
	}
	if b == nil {
		b = unit
	}
	need(n, dst)
	a.needVectors(n, length)
	b.needRows(n, length)
	laneDots(dst, n, length, a, b, alpha)
}
