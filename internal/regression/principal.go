package regression

import (
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Principal projects centred points on at most n leading principal axes, and returns the variance along every axis.
func Principal(points dense.Matrix, n int) (projected dense.Matrix, variances []float64) {
	cov := dense.New(points.Cols, points.Cols)
	cov.TMul(points, points, 0)
	axes, variances := LeadingAxes(cov, n)
	kernel.Affine(variances, variances, 1/float64(points.Rows), 0)
	projected = dense.New(points.Rows, axes.Rows)
	projected.MulT(points, axes, 0)
	return projected, variances
}

// LeadingAxes returns at most n leading eigenvectors of a symmetric matrix as rows, and every eigenvalue,
// largest first. If the decomposition does not converge, all are zero.
func LeadingAxes(symmetric dense.Matrix, n int) (axes dense.Matrix, values []float64) {
	size := symmetric.Rows
	axes, values = dense.New(min(n, size), size), make([]float64, size)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(size, symmetric.Clone().Data), true) {
		return axes, values
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for i, v := range eigen.RawValues() {
		values[size-1-i] = max(v, 0)
	}
	for i := range axes.Rows {
		mat.Col(axes.Row(i), size-1-i, &vectors)
	}
	return axes, values
}
