// Package trend finds the outputs that keep rising or falling. Networks cannot be trusted outside the range that they were
// trained on, so they learn what is left when a parabola is taken from each sequence. Filters and paths then add an [ssm.Trend].
package trend

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Policy holds the constants of finding a trend. The search gives their values, and the reasons.
type Policy struct {
	LeastValues              int
	Variance, Residual, Gain float64
	LeastRest, LevelSD       float64
}

// Find looks for trends in data that s has standardised, and rescales s so that the spread about each is 1.
// It returns nil if there are none.
func (c *Policy) Find(data series.Series, s *series.Scaling) (*ssm.Trend, error) {
	var t ssm.Trend
	for k := range data.X.Cols {
		rest, err := data.Unexplained(k)
		if err != nil {
			return nil, err
		}
		if c.trending(rest, data.Spans()) {
			about, err := c.add(&t, data, k)
			if err != nil {
				return nil, err
			}
			s.Scale[s.Active[k]] *= about
		}
	}
	if t.Channels == nil {
		return nil, nil
	}
	return &t, nil
}

// add describes that of output k in units of the spread about it, which it returns.
func (c *Policy) add(t *ssm.Trend, data series.Series, k int) (rest float64, err error) {
	var slopes, turns []float64
	var misfit, count, length float64
	for _, rows := range data.Spans() {
		times, values := samples(data.X, k, rows)
		p, err := c.fitParabola(times, values)
		if err != nil {
			return 0, err
		}
		for i, at := range times {
			misfit += square(values[i] - p.at(at))
		}
		count += float64(len(times))
		if len(times) >= c.LeastValues {
			slopes, turns = append(slopes, p.slope/p.reach), append(turns, 4*p.curve/p.reach)
			length = max(length, 2*p.reach)
		}
	}
	rest = max(math.Sqrt(misfit/count), c.LeastRest)
	slope, slopeSD := stat.PopMeanStdDev(slopes, nil)
	// Over a sequence the slope changes by as much as the parabola's, and by what the residuals could hide.
	turn := math.Hypot(floats.Norm(turns, 2)/math.Sqrt(float64(len(turns))), 4*rest/length)
	t.Channels, t.LevelSD = append(t.Channels, k), append(t.LevelSD, c.LevelSD/rest)
	t.Slope, t.SlopeSD = append(t.Slope, slope/rest), append(t.SlopeSD, math.Hypot(slopeSD, turn)/rest)
	t.Wander = append(t.Wander, turn/math.Sqrt(length)/rest)
	return rest, nil
}

// trending reports whether straight lines explain most of the column x, and go on doing so:
// fitted to two thirds of each sequence, they must predict the last third better than the latest level does.
func (c *Policy) trending(x dense.Matrix, sequences []series.Span) bool {
	var total, left, byLine, byLevel float64
	for _, rows := range sequences {
		times, values := samples(x, 0, rows)
		n := len(times)
		if n < c.LeastValues {
			continue
		}
		mean, level := stat.Mean(values, nil), stat.Mean(values[n/2:2*n/3], nil)
		offset, slope := stat.LinearRegression(times, values, nil, false)
		earlyOffset, earlySlope := stat.LinearRegression(times[:2*n/3], values[:2*n/3], nil, false)
		for i, v := range values {
			total += square(v - mean)
			left += square(v - offset - slope*times[i])
			if i >= 2*n/3 {
				byLine += square(v - earlyOffset - earlySlope*times[i])
				byLevel += square(v - level)
			}
		}
	}
	return total > c.Variance*float64(tabular.CountPresent(x.Data)) && left < c.Residual*total && byLine < c.Gain*byLevel
}

// Remove returns the data less a parabola for each sequence and trending output.
func (c *Policy) Remove(data series.Series, t *ssm.Trend) (series.Series, error) {
	if t == nil {
		return data, nil
	}
	data.X = data.X.Clone()
	for _, k := range t.Channels {
		for _, rows := range data.Spans() {
			p, err := c.fitParabola(samples(data.X, k, rows))
			if err != nil {
				return data, err
			}
			for i := rows.From; i < rows.To; i++ {
				data.X.Row(i)[k] -= p.at(float64(i))
			}
		}
	}
	return data, nil
}

func samples(x dense.Matrix, k int, rows series.Span) (times, values []float64) {
	for t := rows.From; t < rows.To; t++ {
		if v := x.At(t, k); !math.IsNaN(v) {
			times, values = append(times, float64(t)), append(values, v)
		}
	}
	return times, values
}

// A parabola is level + slope z + curve z², where z = (t − middle) / reach.
type parabola struct{ middle, reach, level, slope, curve float64 }

// fitParabola fits by least squares. Too few values get a straight line.
func (c *Policy) fitParabola(times, values []float64) (parabola, error) {
	if len(times) == 0 {
		return parabola{reach: 1}, nil
	}
	first, last := times[0], times[len(times)-1]
	p := parabola{middle: (first + last) / 2, reach: max((last-first)/2, 1)}
	r := regression.New(3, 1)
	for i, t := range times {
		z := (t - p.middle) / p.reach
		features, target := r.Next()
		features[0], features[1], features[2], target[0] = 1, z, 0, values[i]
		if len(times) >= c.LeastValues {
			features[2] = z * z
		}
	}
	w, _, err := r.Solve(regression.Uniform(1e-9))
	if err != nil {
		return p, err
	}
	p.level, p.slope, p.curve = w.Data[0], w.Data[1], w.Data[2]
	return p, nil
}

func (p parabola) at(t float64) float64 {
	z := (t - p.middle) / p.reach
	return p.level + z*(p.slope+z*p.curve)
}

func square(v float64) float64 { return v * v }
