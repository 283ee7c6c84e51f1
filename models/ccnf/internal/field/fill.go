package field

import (
	"math"
	"slices"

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

// fill replaces the NaNs of x.
func (f *Filler) fill(x *graph.Array) {
	for row := range slices.Chunk(x.Data(), len(f.Scaling.Centre)) {
		if kernel.AllFinite(row) {
			continue
		}
		missing := sequence.MissingRows(row)
		for i, v := range f.regress(row, missing) {
			j := missing[i]
			if row[j] = f.Scaling.Centre[j]; f.Scaling.Factor[j] != 0 {
				row[j] += v / f.Scaling.Factor[j]
			}
		}
	}
}

// regress returns the missing features M, standardised. With precision Λ their mean is −Λ_MM⁻¹ Λ_MO x_O.
func (f *Filler) regress(row []float64, missing []int) []float64 {
	n, width := len(missing), len(row)
	if f.Precision == nil {
		return make([]float64, n)
	}
	block, pull := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for a, i := range missing {
		for b, j := range missing {
			block.SetSym(a, b, f.Precision[i*width+j])
		}
		for j, v := range row {
			if !math.IsNaN(v) {
				pull.SetVec(a, pull.AtVec(a)-f.Precision[i*width+j]*((v-f.Scaling.Centre[j])*f.Scaling.Factor[j]))
			}
		}
	}
	var factor mat.Cholesky
	if !factor.Factorize(block) || factor.SolveVecTo(pull, pull) != nil {
		return make([]float64, n)
	}
	return pull.RawVector().Data
}
