package mixture

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Impute redraws some cells of each row given its others, from one Gaussian that it refits between sweeps
// (stochastic expectation-maximisation). The rows are in standard units, and hold first guesses in those cells.
func Impute(rows dense.Matrix, missing [][]int) error {
	const sweeps, ridge = 8, 1e-6
	if !slices.ContainsFunc(missing, func(cells []int) bool { return len(cells) > 0 }) {
		return nil
	}
	random, factor := rand.New(rand.NewPCG(0, 0)), dense.New(rows.Cols, rows.Cols)
	for range sweeps {
		whole := Fit(rows, 1, nil)[0]
		cov, precision := dense.View(whole.Cov, rows.Cols, rows.Cols), dense.Identity(rows.Cols)
		if cov.AddDiagonal(ridge); !cholesky.Covariance(factor, cov) {
			return errors.New("the covariance of the rows is not positive definite")
		}
		cholesky.SolveRows(factor, precision)
		for i, cells := range missing {
			for _, k := range cells {
				row, p := rows.Row(i), precision.Row(k)
				row[k] += (kernel.Dot(p, whole.Mean)-kernel.Dot(p, row))/p[k] + random.NormFloat64()/math.Sqrt(p[k])
			}
		}
	}
	return nil
}
