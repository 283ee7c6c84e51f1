package mixture

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

const log2Pi = 1.8378770664093453

// A Density evaluates a mixture at rows with missing cells. It keeps the factors for the last pattern of them.
type Density struct {
	mixture Mixture
	pool    Pool

	present, wanted        []int
	factors                []dense.Matrix
	constants              [][]float64 // each cell's share of ½ log det 2πΣ
	offset, solved, shares []float64
}

// NewDensity returns the density of a mixture that is checked.
func NewDensity(m Mixture) *Density {
	n := len(m[0].Mean)
	return &Density{mixture: m, pool: NewPool(n), offset: make([]float64, n), solved: make([]float64, n), shares: make([]float64, n)}
}

// Shares returns each cell's share of the last cost.
func (d *Density) Shares() []float64 { return d.pool.Shares }

// Cost returns the negative log density of the cells that are not NaN. It is NaN if a covariance is not one.
func (d *Density) Cost(row []float64) float64 {
	d.pool.Reset()
	d.wanted = d.wanted[:0]
	for k, v := range row {
		if !math.IsNaN(v) {
			d.wanted = append(d.wanted, k)
		}
	}
	if len(d.wanted) == 0 {
		return 0
	}
	if !slices.Equal(d.wanted, d.present) {
		d.present = append(d.present[:0], d.wanted...)
		d.marginalise()
	}
	for i, c := range d.mixture {
		for j, k := range d.present {
			d.offset[j] = row[k] - c.Mean[k]
		}
		copy(d.solved, d.offset)
		cholesky.SolveVector(d.factors[i], d.solved)
		clear(d.shares)
		for j, k := range d.present {
			d.shares[k] = d.offset[j]*d.solved[j]/2 + d.constants[i][j]
		}
		d.pool.Add(c.Weight, kernel.Sum(d.shares), d.shares)
	}
	return d.pool.Finish(row)
}

// MeanCost is the mean of Cost over some rows.
func (d *Density) MeanCost(rows dense.Matrix) (cost float64) {
	for t := range rows.Rows {
		cost += d.Cost(rows.Row(t)) / float64(rows.Rows)
	}
	return cost
}

func (d *Density) marginalise() {
	n := len(d.present)
	d.factors, d.constants = d.factors[:0], d.constants[:0]
	cov := dense.New(n, n)
	for _, c := range d.mixture {
		factor, own := dense.New(n, n), make([]float64, n)
		for i, k := range d.present {
			for j, l := range d.present {
				cov.Row(i)[j] = c.Cov[k*len(c.Mean)+l]
			}
			own[i] = math.Log(max(cov.At(i, i), 1e-200))
		}
		shared := math.NaN()
		if cholesky.Covariance(factor, cov) {
			shared = (cholesky.LogDet(factor) - kernel.Sum(own)) / float64(n)
		}
		kernel.Affine(own, own, 0.5, (shared+log2Pi)/2)
		d.factors, d.constants = append(d.factors, factor), append(d.constants, own)
	}
}
