// Package regression has ridge regression on rows that arrive one at a time, and principal components.
package regression

import (
	"errors"
	"math"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
)

// blockRows are gathered before they go to the matrix kernel.
const blockRows = 128

// A Ridge gathers the normal equations of a linear fit.
type Ridge struct {
	gram     dense.Matrix // of the rows [features; targets]
	pending  dense.Matrix
	waiting  int
	rows     int
	features int
}

// New returns a regression with no rows yet.
func New(features, targets int) *Ridge {
	n := features + targets
	return &Ridge{gram: dense.New(n, n), pending: dense.New(blockRows, n), features: features}
}

// Rows is the number of rows so far.
func (r *Ridge) Rows() int { return r.rows }

// Next returns the features and targets of a new row, for the caller to fill.
func (r *Ridge) Next() (features, targets []float64) {
	if r.waiting == r.pending.Rows {
		r.Moments()
	}
	row := r.pending.Row(r.waiting)
	r.waiting++
	r.rows++
	return row[:r.features], row[r.features:]
}

// Moments returns the sums of products of [features; targets].
func (r *Ridge) Moments() dense.Matrix {
	if r.waiting > 0 {
		rows := r.pending.Span(0, r.waiting)
		r.gram.TMul(rows, rows, 1)
		r.waiting = 0
	}
	return r.gram
}

// Uniform is the same penalty on every feature.
func Uniform(penalty float64) func(int) float64 { return func(int) float64 { return penalty } }

// Dropped is the penalty of a feature that is left out of the equations, and gets the weight 0.
var Dropped = math.Inf(1)

// Solve returns the weights, targets × features, and each target's mean squared residual.
func (r *Ridge) Solve(penalty func(feature int) float64) (weights dense.Matrix, residual []float64, err error) {
	var kept []int
	for j := range r.features {
		if penalty(j) != Dropped {
			kept = append(kept, j)
		}
	}
	gram, n := r.Moments(), len(kept)
	normal, factor, solution := dense.New(n, n), dense.New(n, n), make([]float64, n)
	for i, j := range kept {
		gather(normal.Row(i), gram.Row(j), kept)
		normal.Row(i)[i] += penalty(j)
	}
	if !cholesky.Covariance(factor, normal) {
		return weights, nil, errors.New("the normal equations of a regression are not positive definite")
	}
	weights, residual = dense.New(gram.Rows-r.features, r.features), make([]float64, gram.Rows-r.features)
	for k := range residual {
		cross := gram.Row(r.features + k)
		gather(solution, cross, kept)
		cholesky.SolveVector(factor, solution)
		for i, j := range kept {
			weights.Row(k)[j] = solution[i]
		}
		sum := cross[r.features+k] - dense.Dot(weights.Row(k), cross)
		for i, j := range kept {
			sum -= penalty(j) * solution[i] * solution[i]
		}
		residual[k] = max(sum, 0) / float64(max(r.rows, 1))
	}
	return weights, residual, nil
}

func gather(dst, values []float64, places []int) {
	for i, j := range places {
		dst[i] = values[j]
	}
}
