package cholesky

import (
	"math"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Covariance writes the factor of a positive semi-definite matrix to l. A direction that is known exactly, and
// rounding, can leave a pivot at or just below zero. So if the plain factor fails, each variance is raised by the
// least share that mends it, up to a millionth. Beyond that the matrix is no covariance: l is NaN, and the result false.
func Covariance(l, a dense.Matrix) bool {
	const leastVariance = 1e-200
	for _, share := range [...]float64{0, 1e-14, 1e-12, 1e-10, 1e-8, 1e-6} {
		l.CopyFrom(a)
		for i := 0; share > 0 && i < l.Rows; i++ {
			l.Row(i)[i] += share*l.At(i, i) + leastVariance
		}
		if Factorize(l) {
			return true
		}
	}
	for i := range l.Rows {
		kernel.Fill(l.Row(i), math.NaN())
	}
	return false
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
