package cholesky

import (
	"math"

	"github.com/seawhip/seawhip/internal/dense"
)

// Covariance writes the lower Cholesky factor of a symmetric positive semi-definite matrix to l.
// A pivot lost to rounding is put at the rounding level.
func Covariance(l, a dense.Matrix) bool {
	l.CopyFrom(a)
	for i := range l.Rows {
		row := l.Row(i)
		pivot := row[i]
		least := 1e-14*math.Abs(pivot) + 1e-200
		for j := range i {
			above := l.Row(j)
			row[j] = (row[j] - dense.Dot(above[:j], row)) / above[j]
			pivot -= row[j] * row[j]
		}
		row[i] = math.Sqrt(max(pivot, least))
		clear(row[i+1:])
	}
	return true
}

// LogDet returns log |A|, given its factor.
func LogDet(l dense.Matrix) (sum float64) {
	for i := range l.Rows {
		sum += 2 * math.Log(l.At(i, i))
	}
	return sum
}

// ForwardVector replaces x with L⁻¹ x.
func ForwardVector(l dense.Matrix, x []float64) {
	for i := range l.Rows {
		row := l.Row(i)
		x[i] = (x[i] - dense.Dot(row[:i], x)) / row[i]
	}
}

// SolveVector replaces x with A⁻¹ x, given the factor of A.
func SolveVector(l dense.Matrix, x []float64) {
	ForwardVector(l, x)
	for i := l.Rows - 1; i >= 0; i-- {
		row := l.Row(i)
		x[i] /= row[i]
		dense.AddScaled(x, -x[i], row[:i])
	}
}

// SolveRows is [SolveVector] on each row of b.
func SolveRows(l, b dense.Matrix) {
	for i := range b.Rows {
		SolveVector(l, b.Row(i))
	}
}
