package field

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Doubt has some features of a row count as unknown, though they keep their values: the columns of an unseen category.
func (b *Batch) Doubt(row int, features []int) { b.filled = append(b.filled, filledRow{row, features}) }

// doubt returns, by row, the variance that the filled features leave in a mean, to first order. It is nil if none was filled.
func (b *Batch) doubt(w *Weights, scaling TargetScaling) []float64 {
	if b.filled == nil {
		return nil
	}
	variances, gates := make([]float64, b.Rows()), len(w.Bias)
	// Where edges smooth the mean, a node's own gates have only their share of it.
	pull := 1 / floats.Sum(w.Alpha)
	if !w.Form.Residual {
		pull = 2 / w.Diagonal(b.features.Degrees)
	}
	x, slopes := b.Inputs(w.Form), make([]float64, gates)
	_, width := x.Dims()
	for _, f := range b.filled {
		copy(slopes, w.Bias)
		for j, v := range x.Data()[f.row*width:][:width] {
			floats.AddScaled(slopes, v, w.Theta[j*gates:][:gates])
		}
		kernel.Sigmoid(slopes, slopes)
		for k, h := range slopes {
			slopes[k] = w.Alpha[k] * h * (1 - h)
		}
		gradient := make([]float64, len(f.features))
		for i, j := range f.features {
			if gates > 0 {
				gradient[i] = pull * floats.Dot(slopes, w.Theta[j*gates:][:gates]) * b.features.Scaling.Factor[j]
			} else {
				gradient[i] = pull * w.Alpha[j] * math.Exp(-scaling.LogSlope(scaling.Scaled(b.row(f.row)[j : j+1])[0]))
			}
		}
		variances[f.row] += b.features.Filler.variance(f.features, gradient)
	}
	return variances
}

// UsualDoubt returns the mean of that variance over the labels of all the ranks.
func (b *Batch) UsualDoubt(w *Weights, scaling TargetScaling, y []float64) float64 {
	sum := 0.0
	for i, variance := range b.doubt(w, scaling) {
		if !math.IsNaN(y[i]) {
			sum += variance
		}
	}
	return b.Total(sum) / b.Total(float64(tabular.CountPresent(y)))
}

// leastOwn is the share of a held-out variance that is never put down to filled features, whose part is only estimated.
const leastOwn = 0.25

// widen returns sds that have each row's own doubt in place of the usual one, which the held-out errors included.
func (p *Part) widen(sds []float64, w *Weights, scaling TargetScaling, usual float64) []float64 {
	doubt := p.batch.doubt(w, scaling)
	if doubt == nil && usual == 0 {
		return sds
	}
	widened := make([]float64, len(sds))
	if doubt != nil {
		copy(widened, p.Pick(doubt))
	}
	for i, sd := range sds {
		widened[i] = math.Sqrt(max(sd*sd-usual, leastOwn*sd*sd) + widened[i])
	}
	return widened
}
