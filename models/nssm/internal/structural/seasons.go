package structural

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/series"
)

// Seasons are the periods that one output has, in steps, and their harmonics, strongest first.
type Seasons struct {
	Periods   []float64
	Harmonics []Harmonic
}

// A Harmonic is a wave with a frequency in cycles a step, and the variance that it gives the output.
type Harmonic struct{ Frequency, Variance float64 }

// Detector finds seasons in some data.
type Detector struct {
	filled    dense.Matrix
	sequences []series.Span
	policy    *Policy
}

// NewDetector takes data in standard units.
func NewDetector(data series.Series, policy *Policy) Detector {
	return Detector{data.Interpolated(), data.Spans(), policy}
}

// Given returns the harmonics of periods that the user is sure of.
func (d Detector) Given(k int, periods []float64) Seasons { return d.test(k, periods, 1) }

// Among returns those of the calendar's periods that output k shows.
func (d Detector) Among(k int, periods []float64) Seasons {
	return d.test(k, periods, d.policy.CalendarLevel)
}

// Find looks for periods in the data alone.
func (d Detector) Find(k int) Seasons {
	if d.filled.Rows < d.policy.LeastSearchedRows {
		return Seasons{}
	}
	return d.test(k, newSpectrum(d.filled, k, d.sequences, d.policy.MostSearchedRows).periods(d.policy), d.policy.FoundLevel)
}

// test keeps each period, shortest first, whose own harmonics stand out from the spectrum at a level of significance.
func (d Detector) test(k int, periods []float64, level float64) (seasons Seasons) {
	p := d.policy
	s := newSpectrum(d.filled, k, d.sequences, p.MostTestedRows)
	for _, period := range slices.Sorted(slices.Values(periods)) {
		var own []Harmonic
		var all peak
		least, counted := 1.0, 0
		for j := 1.0; 2*j <= period && j <= float64(p.HighestHarmonic); j++ {
			frequency := j / period
			shared := func(shorter float64) bool {
				return math.Abs(frequency-math.Round(frequency*shorter)/shorter) < 0.25/period
			}
			if slices.ContainsFunc(seasons.Periods, shared) {
				continue
			}
			at := s.peakAt(frequency, period, append(slices.Clone(seasons.Periods), period), p)
			if at.tests == 0 && level < 1 {
				continue
			} else if at.tests == 0 { // too few cycles to measure, so the harmonics get a prior that falls off
				at = peak{variance: 1 / (j * j)}
			}
			if counted < p.TestedHarmonics && at.tests > 0 {
				counted, all.surprise, all.tests = counted+1, all.surprise+at.surprise, all.tests+at.tests
				least = min(least, at.chance())
			}
			if period <= p.ShortSeason || j == 1 || at.variance > p.LeastPeak*at.doubt {
				own = append(own, Harmonic{frequency, max(at.variance-at.doubt, p.LeastOfDoubt*at.doubt)})
			}
		}
		// Either the harmonics stand out together, or one does alone.
		if len(own) > 0 && (level >= 1 || min(all.chance(), least*float64(counted)) < level) {
			seasons.Periods, seasons.Harmonics = append(seasons.Periods, period), append(seasons.Harmonics, own...)
		}
	}
	slices.SortStableFunc(seasons.Harmonics, func(a, b Harmonic) int { return cmp.Compare(b.Variance, a.Variance) })
	seasons.Harmonics = seasons.Harmonics[:min(len(seasons.Harmonics), p.MostHarmonics)]
	return seasons
}

// chance combines independent tests by Fisher's method.
func (p peak) chance() float64 { return mathext.GammaIncRegComp(float64(max(p.tests, 1)), p.surprise) }

// remove subtracts from a sequence's values the waves that its steps show at some frequencies.
func remove(values, filled []float64, harmonics []Harmonic) {
	if len(filled) < 2 {
		return
	}
	steps := floats.SubTo(make([]float64, len(filled)-1), filled[1:], filled[:len(filled)-1])
	floats.AddConst(-stat.Mean(steps, nil), steps)
	for _, h := range harmonics {
		wave := 2 * transform(steps, h.Frequency) / complex(float64(len(steps)), 0) / differencing(h.Frequency)
		if h.Frequency == 0.5 {
			wave /= 2
		}
		turn := cmplx.Rect(1, 2*math.Pi*h.Frequency)
		wave /= turn // the first step is that to value 1
		for t := range values {
			values[t] -= real(wave)
			wave *= turn
		}
	}
}
