package heldout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
)

// Spread finds the factors that would have made 90% intervals cover 90% of the held-out values, pooling neighbouring
// leads. Forecasts from nearby origins err alike, so where few are independent the factor stays near its prior.
func (v *Validation) Spread(out Forecasts) (s trained.Spread) {
	const level, z = 0.9, 1.645
	cells := len(v.origins) * v.X.Cols
	for l, lead := range v.leads {
		reach := min(l, v.policy.PooledLeads)
		var misses []float64
		for i := (l - reach) * cells; i < min(l+reach+1, len(v.leads))*cells; i++ {
			if miss := math.Abs(v.truth.Data[i]-out.Mean.Data[i]) / math.Sqrt(out.Variance.Data[i]); !math.IsNaN(miss) {
				misses = append(misses, miss)
			}
		}
		if len(misses) > 0 {
			slices.Sort(misses)
			independent := min(float64(v.Values)/float64(lead), float64(len(misses)))
			// A new error is one more among those, as in conformal prediction.
			found := min(max(stat.Quantile(min(level*(independent+1)/independent, 1), stat.Empirical, misses, nil)/z, v.policy.LeastSpread), v.policy.MostSpread)
			trust := independent / (independent + v.policy.PriorMisses)
			s = append(s, trained.Knot{Lead: lead, Factor: math.Pow(found, trust) * math.Pow(v.policy.PriorSpread, 1-trust)})
		}
	}
	return s
}

// TowardsMedian finds where the held-out means of the outputs on a log scale lay. A log-normal's mean rests on its far
// upper tail, which real errors often lack: it is then much too high. So few values leave it near the median.
func (v *Validation) TowardsMedian(out Forecasts, spread trained.Spread, s *series.Scaling) (shares []float64) {
	for i, k := range s.Active {
		if s.Log == nil || !s.Log[k].On() {
			continue
		}
		losses, scale := make([]float64, v.policy.MedianSteps+1), s.Scale[k]
		for cell := range v.truth.Rows {
			x, mean := v.truth.At(cell, i), out.Mean.At(cell, i)
			variance := out.Variance.At(cell, i) * square(scale*spread.At(v.leads[cell/len(v.origins)]))
			for step := 0; step <= v.policy.MedianSteps && !math.IsNaN(x); step++ {
				losses[step] += square(math.Exp(scale*x) - math.Exp(scale*mean+(1-float64(step)/float64(v.policy.MedianSteps))*variance/2))
			}
		}
		if shares == nil {
			shares = make([]float64, len(s.Scale))
		}
		trust := 1 / (1 + square(v.policy.MedianValues/float64(v.Values)))
		shares[k] = 1 - trust*(1-float64(floats.MinIdx(losses))/float64(v.policy.MedianSteps))
	}
	return shares
}
