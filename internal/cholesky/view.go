package cholesky

import "github.com/seawhip/seawhip/internal/dense"

// Matrix is the view that all routines take.
type Matrix = dense.Matrix

// View returns contiguous elements as a matrix.
func View(data []float64, rows, cols int) Matrix { return dense.View(data, rows, cols) }
