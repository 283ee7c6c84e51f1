package nssm

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A trend describes the outputs that keep rising or falling. Networks cannot be trusted outside the range that
// they were trained on, so they learn what is left when a parabola is taken from each sequence. Filters and paths
// then add a level and a slowly wandering slope for each such output, which needs no origin of time.
// Everything here is in standard units.
type trend struct {
	// Channels index the active outputs.
	Channels []int     `json:"channels"`
	LevelSD  []float64 `json:"level_sd"`
	Slope    []float64 `json:"slope"`
	SlopeSD  []float64 `json:"slope_sd"`
	// Wander is the standard deviation of the slope's change in one step.
	Wander []float64 `json:"wander"`
}

// A sequence with fewer values than this says nothing of a trend.
const leastForTrend = 24

func (t *trend) channels() []int {
	if t == nil {
		return nil
	}
	return t.Channels
}

func (t *trend) check(outputs int) error {
	if t == nil {
		return nil
	}
	n := len(t.Channels)
	if n > outputs || len(t.LevelSD) != n || len(t.Slope) != n || len(t.SlopeSD) != n || len(t.Wander) != n ||
		slices.ContainsFunc(t.Channels, func(k int) bool { return k < 0 || k >= outputs }) {
		return errors.New("the trends do not match the outputs")
	}
	return nil
}

// findTrend looks for trends in data that s has standardised, and rescales s so that the spread about each is 1.
// It returns nil if there are none.
func findTrend(data series, s *scaling) *trend {
	x, _ := data.views()
	var t trend
	for k := range x.cols {
		if !trending(data, k) {
			continue
		}
		var slopes, turns []float64
		var misfit, count, length float64
		for _, rows := range data.stretches() {
			times, values := samples(x, k, rows)
			p := fitParabola(times, values)
			for i, at := range times {
				misfit += square(values[i] - p.at(at))
			}
			count += float64(len(times))
			if len(times) >= leastForTrend {
				slopes, turns = append(slopes, p.slope/p.reach), append(turns, 4*p.curve/p.reach)
				length = max(length, 2*p.reach)
			}
		}
		rest := max(math.Sqrt(misfit/count), 1e-3)
		s.Scale[s.Active[k]] *= rest
		slope, slopeSD := stat.PopMeanStdDev(slopes, nil)
		// Over a sequence the slope changes by as much as the parabola's, and by what the residuals could hide.
		turn := math.Hypot(floats.Norm(turns, 2)/math.Sqrt(float64(len(turns))), 4*rest/length)
		t.Channels, t.LevelSD = append(t.Channels, k), append(t.LevelSD, 10/rest)
		t.Slope, t.SlopeSD = append(t.Slope, slope/rest), append(t.SlopeSD, math.Hypot(slopeSD, turn)/rest)
		t.Wander = append(t.Wander, turn/math.Sqrt(length)/rest)
	}
	if t.Channels == nil {
		return nil
	}
	return &t
}

// trending reports whether straight lines explain most of what the inputs leave of output k, and go on doing so:
// fitted to two thirds of each sequence, they must predict the last third better than the latest level does.
func trending(data series, k int) bool {
	x := unexplained(data, k)
	var total, left, byLine, byLevel float64
	for _, rows := range data.stretches() {
		times, values := samples(x, 0, rows)
		n := len(times)
		if n < leastForTrend {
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
	return total > 0.2*float64(countPresent(x.data)) && left < 0.6*total && byLine < 0.8*byLevel
}

// unexplained returns output k less its regression on the inputs, as one column.
func unexplained(data series, k int) matrix {
	x, u := data.views()
	rest := x.block(0, k, x.rows, 1).clone()
	if u.cols == 0 {
		return rest
	}
	r := newRegression(u.cols, 1)
	for t, v := range rest.data {
		if !math.IsNaN(v) {
			features, target := r.next()
			copy(features, u.row(t))
			target[0] = v
		}
	}
	weights, _ := r.solve(func(int) float64 { return 1 })
	for t := range rest.data {
		rest.data[t] -= dot(weights.data, u.row(t))
	}
	return rest
}

// removeFrom returns the data less a parabola for each sequence and trending output.
func (t *trend) removeFrom(data series) series {
	if t == nil {
		return data
	}
	x, u := data.views()
	x = x.clone()
	for _, k := range t.Channels {
		for _, rows := range data.stretches() {
			p := fitParabola(samples(x, k, rows))
			for i := rows.from; i < rows.to; i++ {
				x.row(i)[k] -= p.at(float64(i))
			}
		}
	}
	return seriesOf(x, u, data.lengths)
}

func samples(x matrix, k int, rows stretch) (times, values []float64) {
	for t := rows.from; t < rows.to; t++ {
		if v := x.at(t, k); !math.IsNaN(v) {
			times, values = append(times, float64(t)), append(values, v)
		}
	}
	return times, values
}

// A parabola is level + slope z + curve z², where z = (t − middle) / reach.
type parabola struct{ middle, reach, level, slope, curve float64 }

// fitParabola fits by least squares. Too few values get a straight line.
func fitParabola(times, values []float64) parabola {
	if len(times) == 0 {
		return parabola{reach: 1}
	}
	first, last := times[0], times[len(times)-1]
	p := parabola{middle: (first + last) / 2, reach: max((last-first)/2, 1)}
	r := newRegression(3, 1)
	for i, t := range times {
		z := (t - p.middle) / p.reach
		features, target := r.next()
		features[0], features[1], features[2], target[0] = 1, z, 0, values[i]
		if len(times) >= leastForTrend {
			features[2] = z * z
		}
	}
	w, _ := r.solve(func(int) float64 { return 1e-9 })
	p.level, p.slope, p.curve = w.data[0], w.data[1], w.data[2]
	return p
}

func (p parabola) at(t float64) float64 {
	z := (t - p.middle) / p.reach
	return p.level + z*(p.slope+z*p.curve)
}
