package series

import (
	"cmp"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// leastForSpread is the number of values that say something of a sequence's own spread.
const leastForSpread = 3

// Local reports whether each sequence has its own level and scale.
func (s *Scaling) Local() bool { return s.Relative != nil }

// Localise gives each sequence its own level and scale, from the spreads that some training sequences have.
func (s *Scaling) Localise(raw Series) {
	s.Scale, s.Relative = slices.Clone(s.Scale), make([]float64, len(s.Scale))
	for _, k := range s.Active {
		var spreads, ratios []float64
		for _, rows := range raw.Spans() {
			if values := s.logged(raw.Part(rows).X, k); len(values) >= leastForSpread {
				if centre, sd := tabular.Spread(values); sd > 0 {
					spreads, ratios = append(spreads, sd), append(ratios, sd/math.Abs(centre))
				}
			}
		}
		if len(spreads) > 0 {
			// Sizes, such as sales, vary in proportion to their level. Quantities about zero, and logarithms, do not.
			if s.Scale[k] = Median(spreads); Median(ratios) < 1 && !s.log(k).On() {
				s.Relative[k] = Median(ratios)
			}
		}
	}
}

// For returns the scaling of one sequence, from its outputs in the user's units.
func (s *Scaling) For(x dense.Matrix) *Scaling {
	if !s.Local() {
		return s
	}
	own := *s
	own.Centre, own.Scale, own.Highest = slices.Clone(s.Centre), slices.Clone(s.Scale), slices.Clone(s.Highest)
	for _, k := range s.Active {
		if values := s.logged(x, k); len(values) > 0 {
			centre, sd := tabular.Spread(values)
			if len(values) < leastForSpread {
				sd = 0
			}
			own.Centre[k], own.Scale[k] = centre, cmp.Or(sd, s.Relative[k]*math.Abs(centre), s.Scale[k])
			if s.Log != nil {
				own.Highest[k] = slices.Max(values)
			}
		}
	}
	return &own
}

// Median returns the middle one of some values, or the lower of two.
func Median(values []float64) float64 { return slices.Sorted(slices.Values(values))[(len(values)-1)/2] }
