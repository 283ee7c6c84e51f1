// Package regression has ridge regression on rows that arrive one at a time, and principal components.
package regression

import (
	"errors"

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

// Solve returns the weights, targets × features, and each target's mean squared residual.
func (r *Ridge) Solve(penalty func(feature int) float64) (weights dense.Matrix, residual []float64, err error) {
	gram, n := r.Moments(), r.features
	normal, factor := gram.Block(0, 0, n, n).Clone(), dense.New(n, n)
	for j := range n {
		normal.Row(j)[j] += penalty(j)
	}
	if !cholesky.Covariance(factor, normal) {
		return weights, nil, errors.New("the normal equations of a regression are not positive definite")
	}
	cross := gram.Block(n, 0, gram.Rows-n, n)
	weights = cross.Clone()
	cholesky.SolveRows(factor, weights)
	residual = make([]float64, weights.Rows)
	for k := range residual {
		sum := gram.At(n+k, n+k) - dense.Dot(weights.Row(k), cross.Row(k))
		for j, w := range weights.Row(k) {
			sum -= penalty(j) * w * w
		}
		residual[k] = max(sum, 0) / float64(max(r.rows, 1))
	}
	return weights, residual, nil
}
