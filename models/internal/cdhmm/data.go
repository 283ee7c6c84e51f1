package cdhmm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/models/internal/series"
)

// Data is sequences as the cost reads them.
type Data struct {
	Y       dense.Matrix // the targets: steps × outputs, and 0 where one is missing
	Counts  dense.Matrix // 1 where a target counts, and else 0
	W       dense.Matrix // the regressors: steps × any number
	Floor   []float64    // under each output's noise sd, which bounds the cost
	Lengths []int
	Labels  []int // nil, or each step's regime or regimes.Unknown
}

// A Design turns a series into regressors: w = Whiten (z − Centre), for z = [x(t−1); … x(t−Lags); u(t)].
// With lags the target is x(t) − x(t−1), and otherwise x(t).
type Design struct {
	Lags   int
	Centre []float64
	// Whiten makes the regressors uncorrelated, as their weights are taken to be.
	Whiten dense.Matrix
	// LagCov is the covariance of the lags in z, which stands in for them where a sequence starts.
	LagCov dense.Matrix
}

// leastVariance is that of a direction in z which is kept. The others are sums of the rest.
const leastVariance = 1e-9

// NewDesign measures a series in standard units.
func NewDesign(s series.Series, lags int) *Design {
	lagged := lags * s.X.Cols
	n := lagged + s.U.Cols
	d, sums := &Design{Lags: lags, Centre: make([]float64, n)}, regression.New(n, 0)
	if n == 0 {
		return d
	}
	d.eachRow(s, func(_ int, z []float64) { floats.AddScaled(d.Centre, 1/float64(s.X.Rows), z) })
	d.eachRow(s, func(_ int, z []float64) {
		offset, _ := sums.Next()
		floats.SubTo(offset, z, d.Centre)
	})
	cov := sums.Moments()
	floats.Scale(1/float64(s.X.Rows), cov.Data)
	d.LagCov = cov.Block(0, 0, lagged, lagged).Clone()
	axes, variances := regression.LeadingAxes(cov, n)
	kept := 0
	for ; kept < n && variances[kept] > leastVariance; kept++ {
		floats.Scale(1/math.Sqrt(variances[kept]), axes.Row(kept))
	}
	d.Whiten = axes.Span(0, kept).Clone()
	return d
}

// eachRow visits every step's z. A missing lag has the output's last value before it, or else its first.
func (d *Design) eachRow(s series.Series, visit func(t int, z []float64)) {
	outputs, z := s.X.Cols, make([]float64, len(d.Centre))
	lags := z[:d.Lags*outputs]
	for _, rows := range s.Spans() {
		clear(lags)
		for k := 0; k < outputs && d.Lags > 0; k++ {
			first := rows.From
			for first < rows.To && math.IsNaN(s.X.At(first, k)) {
				first++
			}
			for i := k; i < len(lags) && first < rows.To; i += outputs {
				lags[i] = s.X.At(first, k)
			}
		}
		for t := rows.From; t < rows.To; t++ {
			copy(z[len(lags):], s.U.Row(t))
			visit(t, z)
			if d.Lags == 0 {
				continue
			}
			copy(lags[outputs:], lags)
			for k, v := range s.X.Row(t) {
				if !math.IsNaN(v) {
					lags[k] = v
				}
			}
		}
	}
}

// Data lays out a series.
func (d *Design) Data(s series.Series, floor []float64, labels []int) *Data {
	steps, outputs := s.X.Rows, s.X.Cols
	data := &Data{
		Y: dense.New(steps, outputs), Counts: Countable(s, d.Lags), W: dense.New(steps, d.Whiten.Rows),
		Floor: floor, Lengths: s.Lengths, Labels: labels,
	}
	offset := make([]float64, len(d.Centre))
	d.eachRow(s, func(t int, z []float64) {
		if d.Whiten.Rows > 0 {
			d.Whiten.Apply(data.W.Row(t), floats.SubTo(offset, z, d.Centre))
		}
		for k, counts := range data.Counts.Row(t) {
			if counts > 0 {
				if data.Y.Row(t)[k] = s.X.At(t, k); d.Lags > 0 {
					data.Y.Row(t)[k] -= z[k]
				}
			}
		}
	})
	return data
}

// leastCompleteShare of the cells must have every lag, or else those with their own output's lags count too.
const leastCompleteShare = 1.0 / 3

// Countable is 1 for each cell that is present, with so many lags.
func Countable(s series.Series, lags int) dense.Matrix {
	counts, complete, unbroken := dense.New(s.X.Rows, s.X.Cols), dense.New(s.X.Rows, s.X.Cols), make([]int, s.X.Cols)
	for _, rows := range s.Spans() {
		clear(unbroken)
		for t := rows.From; t < rows.To; t++ {
			hasAll := slices.Min(unbroken) >= lags
			for k, v := range s.X.Row(t) {
				if unbroken[k]++; math.IsNaN(v) {
					unbroken[k] = 0
				}
				if unbroken[k] > lags {
					counts.Row(t)[k] = 1
				}
			}
			if hasAll {
				copy(complete.Row(t), counts.Row(t))
			}
		}
	}
	if floats.Sum(complete.Data) >= leastCompleteShare*floats.Sum(counts.Data) {
		return complete
	}
	return counts
}

// Floors returns the least noise sd of each output: that of rounding to its finest difference, and at least a given
// one. Without it a regime could narrow onto one value of a count, at a cost that falls without end.
func Floors(x dense.Matrix, least float64) []float64 {
	floors := make([]float64, x.Cols)
	for k := range floors {
		values, finest := slices.Compact(slices.Sorted(slices.Values(series.Present(x, k)))), 1.0
		for i := 1; i < len(values); i++ {
			finest = min(finest, values[i]-values[i-1])
		}
		floors[k] = max(least, finest/math.Sqrt(12))
	}
	return floors
}
