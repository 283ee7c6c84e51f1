package heldout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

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
