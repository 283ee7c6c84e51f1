package field

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// Filler fills a row's missing features with their linear regression on the others.
type Filler struct {
	Scaling   FeatureScaling
	Precision []float64 // features × features, of the standardised features; nil: fill with the centre
}

// FillOptions holds the constants of a [Filler].
type FillOptions struct {
	Rows   int     // on which the correlations are measured
	Widest int     // with more features, each is filled with its mean
	Ridge  float64 // is added to the correlations' diagonal
	Passes int     // of measuring the correlations and filling anew
}

// newFiller measures x, in which NaN is a missing cell.
func newFiller(x *graph.Array, options FillOptions) *Filler {
	rows, width := x.Dims()
	f := &Filler{Scaling: NewFeatureScaling(x, false)}
	if width > options.Widest || width == 1 {
		return f
	}
	var sample []float64
	n := min(rows, options.Rows)
	for i := range n {
		sample = append(sample, x.Data()[i*rows/n*width:][:width]...)
	}
	for range options.Passes {
		filled, correlations := graph.NewArray(slices.Clone(sample), n, width), make([]float64, width*width)
		f.fill(filled)
		f.Scaling.Apply(filled)
		kernel.Gemm(true, false, width, width, n, 1/float64(n), filled.Data(), width, filled.Data(), width, 0, correlations, width)
		for j := range width {
			correlations[j*width+j] += options.Ridge
		}
		var factor mat.Cholesky
		var inverse mat.SymDense
		if !factor.Factorize(mat.NewSymDense(width, correlations)) || factor.InverseTo(&inverse) != nil {
			return f
		}
		if f.Precision = mat.DenseCopyOf(&inverse).RawMatrix().Data; kernel.AllFinite(sample) {
			break
		}
	}
	return f
}

// filledRow is a row, and the features that it lacked.
type filledRow struct {
	row      int
	features []int
}

// fill replaces the NaNs of x.
func (f *Filler) fill(x *graph.Array) (filled []filledRow) {
	rows, width := x.Dims()
	for at := range rows {
		row := x.Data()[at*width:][:width]
		if kernel.AllFinite(row) {
			continue
		}
		missing := sequence.MissingRows(row)
		filled = append(filled, filledRow{at, missing})
		for i, v := range f.regress(row, missing) {
			j := missing[i]
			if row[j] = f.Scaling.Centre[j]; f.Scaling.Factor[j] != 0 {
				row[j] += v / f.Scaling.Factor[j]
			}
		}
	}
	return filled
}

// regress returns the missing features M, standardised. With precision Λ their mean is −Λ_MM⁻¹ Λ_MO x_O.
func (f *Filler) regress(row []float64, missing []int) []float64 {
	pull := make([]float64, len(missing))
	if f.Precision == nil {
		return pull
	}
	for a, i := range missing {
		for j, v := range row {
			if !math.IsNaN(v) {
				pull[a] -= f.Precision[i*len(row)+j] * ((v - f.Scaling.Centre[j]) * f.Scaling.Factor[j])
			}
		}
	}
	return f.solve(missing, pull)
}

// variance returns that of a weighted sum of the missing features, given the others. Standardised, their covariance is Λ_MM⁻¹.
func (f *Filler) variance(missing []int, weights []float64) float64 {
	standard := make([]float64, len(missing))
	for i, j := range missing {
		if f.Scaling.Factor[j] != 0 {
			standard[i] = weights[i] / f.Scaling.Factor[j]
		}
	}
	if f.Precision == nil {
		return floats.Dot(standard, standard)
	}
	return floats.Dot(standard, f.solve(missing, standard))
}

// solve returns Λ_MM⁻¹ v, or zeros if there is no such thing.
func (f *Filler) solve(missing []int, v []float64) []float64 {
	n := len(missing)
	block, solution := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for a, i := range missing {
		for b, j := range missing {
			block.SetSym(a, b, f.Precision[i*len(f.Scaling.Centre)+j])
		}
	}
	var factor mat.Cholesky
	if !factor.Factorize(block) || factor.SolveVecTo(solution, mat.NewVecDense(n, v)) != nil {
		solution.Zero()
	}
	return solution.RawVector().Data
}
