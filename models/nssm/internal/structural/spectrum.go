package structural

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/internal/series"
)

// A spectrum measures the power of one output's steps from each value to the next, over one or more sequences.
// Differences take out a trend, whose leakage would hide a season.
type spectrum struct {
	steps [][]float64 // of each sequence, about their mean
}

func newSpectrum(filled dense.Matrix, k int, sequences []series.Span, mostRows int) spectrum {
	var s spectrum
	for _, rows := range sequences {
		var steps []float64
		for t := max(rows.From, rows.To-mostRows) + 1; t < rows.To; t++ {
			steps = append(steps, filled.At(t, k)-filled.At(t-1, k))
		}
		if len(steps) > 0 && mostRows > 0 {
			floats.AddConst(-stat.Mean(steps, nil), steps)
			s.steps, mostRows = append(s.steps, steps), mostRows-len(steps)
		}
	}
	return s
}

// transform is the Fourier sum Σ v(t) exp(−2πi f t).
func transform(values []float64, frequency float64) (sum complex128) {
	turn := cmplx.Rect(1, -2*math.Pi*frequency)
	for _, v := range slices.Backward(values) {
		sum = sum*turn + complex(v, 0)
	}
	return sum
}

func power(values []float64, frequency float64) float64 {
	sum := transform(values, frequency)
	return (real(sum)*real(sum) + imag(sum)*imag(sum)) / float64(len(values))
}

// differencing is the factor by which taking steps multiplies a wave.
func differencing(frequency float64) complex128 { return 1 - cmplx.Rect(1, -2*math.Pi*frequency) }

// A peak is the power at one frequency beside that around it, summed over the sequences that are long enough.
type peak struct {
	// variance and doubt are the output's variance at that frequency, and what chance alone would give.
	variance, doubt float64
	// surprise is −log of the probability of so high a peak by chance, and is about tests without a season.
	surprise float64
	tests    int
}

// peakAt measures a frequency of a season. The background is the mean of the nearest frequencies that belong to none.
func (s spectrum) peakAt(frequency, period float64, periods []float64, p *Policy) (sum peak) {
	for _, steps := range s.steps {
		cycles := math.Floor(float64(len(steps)+1) / period)
		if cycles < p.LeastCycles {
			continue
		}
		steps = steps[max(len(steps)-int(math.Round(cycles*period)), 0):] // whole cycles leak least
		n, background, neighbours := float64(len(steps)), 0.0, 0.0
		for i := 2; i < 6*p.Neighbours && neighbours < float64(p.Neighbours); i++ {
			f := frequency + float64(i/2*(1-2*(i%2)))/n
			seasonal := func(period float64) bool { return math.Abs(f-math.Round(f*period)/period) < 0.7/n }
			if f > 0 && f < 0.5 && !slices.ContainsFunc(periods, seasonal) {
				background, neighbours = background+power(steps, f), neighbours+1
			}
		}
		if neighbours == 0 {
			continue
		}
		// The ratio has the F distribution with 2 and 2·neighbours degrees of freedom.
		here := power(steps, frequency)
		background = max(background/neighbours, 1e-12*here, math.SmallestNonzeroFloat64)
		toVariance := 2 / n / math.Pow(cmplx.Abs(differencing(frequency)), 2)
		sum.variance, sum.doubt = sum.variance+here*toVariance, sum.doubt+background*toVariance
		sum.surprise += neighbours * math.Log1p(here/background/neighbours)
		sum.tests++
	}
	sum.variance, sum.doubt = sum.variance/float64(max(sum.tests, 1)), sum.doubt/float64(max(sum.tests, 1))
	return sum
}

// periods returns the lags at which the output or its steps are most like themselves, refined, shortest first.
func (s spectrum) periods(p *Policy) (found []float64) {
	longest := 0
	var levels [][]float64
	for _, steps := range s.steps {
		level := floats.CumSum(make([]float64, len(steps)), steps)
		floats.AddConst(-stat.Mean(level, nil), level)
		levels, longest = append(levels, level), max(longest, len(steps))
	}
	var lags []int
	for _, values := range [][][]float64{s.steps, levels} {
		lags = append(lags, likeliestLags(values, min(int(float64(longest)/p.LeastFoundCycles), p.LongestFound)+1, p.LeastCorrelation)...)
	}
	slices.Sort(lags)
	for _, lag := range slices.Compact(lags) {
		found = append(found, s.refine(lag))
	}
	return found
}

// likeliestLags returns the first and the two highest peaks of the autocorrelation that reach a level.
func likeliestLags(sequences [][]float64, most int, level float64) []int {
	products := make([]float64, max(most+1, 1))
	for _, values := range sequences {
		for lag := range min(len(products), len(values)) {
			products[lag] += kernel.Dot(values[lag:], values[:len(values)-lag])
		}
	}
	var peaks []int
	for lag := 2; lag < most; lag++ {
		if v := products[lag]; v > level*products[0] && v > products[lag-1] && v >= products[lag+1] {
			peaks = append(peaks, lag)
		}
	}
	first := slices.Clone(peaks[:min(len(peaks), 1)])
	slices.SortStableFunc(peaks, func(a, b int) int { return cmp.Compare(products[b], products[a]) })
	return append(first, peaks[:min(len(peaks), 2)]...)
}

// refine finds the period near a lag whose first harmonics hold most power. A whole number wins if it comes close.
func (s spectrum) refine(lag int) float64 {
	const harmonics, points, zooms, nearly = 4, 10, 3, 0.9
	held := func(period float64) (sum float64) {
		for j := 1.0; j <= harmonics && 2*j <= period; j++ {
			for _, steps := range s.steps {
				sum += power(steps, j/period)
			}
		}
		return sum
	}
	best, most, reach := float64(lag), held(float64(lag)), max(1, float64(lag)/20)
	for range zooms {
		centre := best
		for i := -points; i <= points; i++ {
			if period := centre + reach*float64(i)/points; held(period) > most {
				best, most = period, held(period)
			}
		}
		reach /= points
	}
	if held(math.Round(best)) >= nearly*most {
		return math.Round(best)
	}
	return best
}
