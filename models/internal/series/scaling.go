package series

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A Scaling takes the user's units to standard ones. Constant outputs are set aside: their noise would go to
// zero and take the cost to −∞.
type Scaling struct {
	Centre []float64
	// Scale is 0 for a constant output. For one with a trend it is the spread about the trend.
	Scale []float64
	// Active lists the outputs that are not constant. A model learns these, in this order.
	Active      []int
	InputCentre []float64
	InputScale  []float64
	// Log is nil, or each output's scale, on which Centre and Scale are measured.
	Log []tabular.Log
	// Highest is nil if Log is, or each output's highest value on that scale.
	Highest []float64
	// Relative is nil unless each sequence has its own level and scale; see [Scaling.For]. It is then each
	// output's typical ratio of a sequence's spread to its level, and Scale the typical spread.
	Relative []float64
}

// NewScaling measures some training data. logs may be nil.
func NewScaling(data Series, c Channels, logs []tabular.Log) (Scaling, error) {
	x, u := data.X, data.U
	s := Scaling{Log: logs}
	for k := range x.Cols {
		values := s.logged(x, k)
		if len(values) == 0 {
			return s, fmt.Errorf("%s has no value at all", c.Output(k))
		}
		centre, scale := tabular.Spread(values)
		s.Centre, s.Scale = append(s.Centre, centre), append(s.Scale, scale)
		if scale > 0 {
			s.Active = append(s.Active, k)
		}
		if logs != nil {
			s.Highest = append(s.Highest, slices.Max(values))
		}
	}
	if len(s.Active) == 0 {
		return s, errors.New("every output is constant, so there is nothing to learn")
	}
	if names := c.OutputNames; names != nil {
		slices.SortStableFunc(s.Active, func(i, j int) int { return tabular.CompareColumns(names[i], names[j]) })
	}
	for k := range u.Cols {
		centre, scale := tabular.Spread(Present(u, k))
		if scale == 0 {
			scale = max(math.Abs(centre), 1)
		}
		s.InputCentre, s.InputScale = append(s.InputCentre, centre), append(s.InputScale, scale)
	}
	return s, nil
}

// Including returns the scaling after more training on some outputs, which may have been higher.
func (s *Scaling) Including(x dense.Matrix) Scaling {
	later := *s
	later.Highest = slices.Clone(s.Highest)
	for k, highest := range s.Highest {
		later.Highest[k] = slices.Max(append(s.logged(x, k), highest))
	}
	return later
}

func (s *Scaling) log(k int) tabular.Log {
	if s.Log == nil {
		return tabular.Log{}
	}
	return s.Log[k]
}

// logged returns the values of output k that are present, on its scale.
func (s *Scaling) logged(x dense.Matrix, k int) []float64 {
	values := Present(x, k)
	for i, v := range values {
		values[i] = s.log(k).Apply(v)
	}
	return values
}

// farthest caps a value in standard units, so that no later square overflows.
const farthest = 1e12

func standardise(v, centre, scale float64) float64 {
	return min(max((v-centre)/scale, -farthest), farthest)
}

// Outputs writes the active outputs of a row in standard units.
func (s *Scaling) Outputs(dst, row []float64) {
	for i, k := range s.Active {
		dst[i] = standardise(s.log(k).Apply(row[k]), s.Centre[k], s.Scale[k])
	}
}

// Inputs writes the inputs of a row in standard units. For a missing one, dst keeps what it has.
func (s *Scaling) Inputs(dst, row []float64) {
	for k, v := range row {
		if !math.IsNaN(v) {
			dst[k] = standardise(v, s.InputCentre[k], s.InputScale[k])
		}
	}
}

// Standard returns a series in standard units.
func (s *Scaling) Standard(raw Series) Series {
	x, u := raw.X, raw.U
	xs, us := dense.New(x.Rows, len(s.Active)), dense.New(u.Rows, u.Cols)
	for t := range x.Rows {
		s.Outputs(xs.Row(t), x.Row(t))
	}
	for t := range u.Rows {
		s.Inputs(us.Row(t), u.Row(t))
	}
	return Series{xs, us, raw.Lengths}
}

// Restore writes a draw or a quantile of the active outputs in the user's units, with the constant outputs in their places.
func (s *Scaling) Restore(dst, row []float64) {
	copy(dst, s.Centre)
	for i, k := range s.Active {
		dst[k] += s.Scale[k] * row[i]
	}
	for k := range s.Log {
		dst[k] = s.Log[k].Restore(dst[k])
	}
}

// RestoreAbout is Restore for draws or quantiles of distributions with the given medians. A log scale is known to hold only
// where values have been, so half as high again as both those and the median it goes on as a straight line.
func (s *Scaling) RestoreAbout(dst, row, medians []float64) {
	const margin = 1.5
	s.Restore(dst, row)
	for i, k := range s.Active {
		if s.log(k).On() {
			top := max(s.Highest[k], s.Centre[k]+s.Scale[k]*medians[i]) + math.Log(margin)
			if z := s.Centre[k] + s.Scale[k]*row[i]; z > top {
				dst[k] = s.Log[k].Restore(top + math.Log1p(z-top))
			}
		}
	}
}

// RestoreMoments is Restore for the mean and the standard deviation of Gaussians.
func (s *Scaling) RestoreMoments(mean, sd, means, variances []float64) {
	copy(mean, s.Centre)
	clear(sd)
	for i, k := range s.Active {
		mean[k] += s.Scale[k] * means[i]
		sd[k] = s.Scale[k] * math.Sqrt(max(variances[i], 0))
	}
	for k := range s.Log {
		if s.Log[k].On() && sd[k] > 0 {
			mean[k] = max(mean[k], logCappedMean(mean[k], sd[k], s.Highest[k])) - sd[k]*sd[k]/2
		}
		mean[k], sd[k] = s.Log[k].Moments(mean[k], sd[k])
	}
}

// logCappedMean is log E[exp min(z, highest)] for a Gaussian z. A wide log-normal's own mean rests on its far upper tail,
// which real values often lack. So the tail counts only as far as values have been seen, and the mean is the median at least.
func logCappedMean(mean, sd, highest float64) float64 {
	room, logCDF := (highest-mean)/sd, func(z float64) float64 { return math.Log(distuv.UnitNormal.CDF(z)) }
	return floats.LogSumExp([]float64{mean + sd*sd/2 + logCDF(room-sd), highest + logCDF(-room)})
}

// RestoreShares turns shares of a negative log density in standard units into shares for the user's row.
// A constant output adds nothing while it keeps its value. When it moves, it counts as if its noise were
// a thousandth of that value, so that the change shows.
func (s *Scaling) RestoreShares(dst, shares, row []float64) (total float64) {
	clear(dst)
	for i, k := range s.Active {
		if !math.IsNaN(row[k]) {
			dst[k] = shares[i] + math.Log(s.Scale[k]) - s.log(k).LogSlope(row[k])
			total += dst[k]
		}
	}
	for k, v := range row {
		if s.Scale[k] == 0 && !math.IsNaN(v) {
			z := standardise(s.log(k).Apply(v), s.Centre[k], 1e-3*cmp.Or(math.Abs(s.Centre[k]), 1))
			dst[k] = z * z / 2
			total += dst[k]
		}
	}
	return total
}

// Check refuses a scaling, such as one from a file, whose parts disagree.
func (s *Scaling) Check() error {
	var active []int
	for k, scale := range s.Scale {
		if scale > 0 {
			active = append(active, k)
		}
	}
	if len(active) == 0 || !slices.Equal(active, slices.Sorted(slices.Values(s.Active))) || len(s.Centre) != len(s.Scale) ||
		len(s.Highest) != len(s.Log) ||
		s.Log != nil && len(s.Log) != len(s.Scale) || s.Relative != nil && len(s.Relative) != len(s.Scale) ||
		len(s.InputCentre) != len(s.InputScale) || slices.ContainsFunc(s.InputScale, func(v float64) bool { return !(v > 0) }) {
		return errors.New("the scaling of the channels is inconsistent")
	}
	return nil
}
