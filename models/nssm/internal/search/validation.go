package search

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A validation is a set of forecasts of held-out steps, on which every fit and baseline is judged.
// A falling cost proves little: a fit can denoise well and know nothing of the dynamics.
type validation struct {
	series.Series
	origins []origin
	leads   []int // increasing
	seasons []float64
	held    int // values that are held out
	// truth has a row for each lead and origin, with NaN where a value is missing or past its sequence's end.
	truth dense.Matrix
}

// An origin is the last step that a forecast may see.
type origin struct {
	at       int
	sequence series.Span
}

// newValidation forecasts some rows of each sequence, up to a horizon.
func newValidation(data series.Series, targets []series.Span, horizon int, seasons []float64) *validation {
	v := &validation{Series: data, seasons: seasons}
	// An origin has a few steps behind it, and something to predict at the next one.
	var possible []origin
	longest := 1
	for i, rows := range data.Spans() {
		first := max(rows.From+min(ssm.OpeningSteps, rows.Len()/4), targets[i].From-1)
		for t := first; t+1 < targets[i].To; t++ {
			if present := tabular.CountPresent(v.X.Row(t + 1)); present > 0 {
				possible, v.held, longest = append(possible, origin{t, rows}), v.held+present, max(longest, rows.To-1-first)
			}
		}
	}
	horizon = min(horizon, longest)
	for i := 1; i <= mostLeads; i++ {
		v.leads = append(v.leads, int(math.Ceil(float64(horizon)*math.Pow(float64(i)/mostLeads, leadSpacing))))
	}
	v.leads[0] = 1
	v.leads = slices.Compact(v.leads)

	n := min(len(possible), max(mostOrigins, min(len(data.Lengths), mostPanelOrigins)))
	for i := range n {
		v.origins = append(v.origins, possible[mixture.SpreadOut(i, n, len(possible))])
	}
	v.truth = v.table()
	kernel.Fill(v.truth.Data, math.NaN())
	for l, lead := range v.leads {
		for i, o := range v.origins {
			if t := o.at + lead; t < o.sequence.To {
				copy(v.truth.Row(l*n+i), v.X.Row(t))
			}
		}
	}
	return v
}

func (v *validation) horizon() int { return v.leads[len(v.leads)-1] }

func (v *validation) longestSeason() int { return int(slices.Max(append([]float64{0}, v.seasons...))) }

// table returns zeros in the shape of truth.
func (v *validation) table() dense.Matrix { return dense.New(len(v.leads)*len(v.origins), v.X.Cols) }

// failed is the error of a fit whose arithmetic broke down. It ranks last.
const failed = series.MaxMagnitude

// rmse is the root mean squared error of predictions.
func (v *validation) rmse(predicted dense.Matrix) float64 {
	var sum, count float64
	for i, x := range v.truth.Data {
		if !math.IsNaN(x) {
			sum += square(x - predicted.Data[i])
			count++
		}
	}
	if !(sum <= failed) {
		return failed
	}
	return math.Sqrt(sum / max(count, 1))
}

// sources filters up to each origin, skipping what lies too far back to matter. It returns nil if the filter fails.
func (v *validation) sources(s *ssm.Member) []ssm.Source {
	past := runUp
	if s.Linear != nil || s.Network.Trend != nil {
		past = trendRunUp + seasonsOfRunUp*v.longestSeason()
	}
	f, next := s.NewFilter(), -1
	sources := make([]ssm.Source, len(v.origins))
	for i, o := range v.origins {
		if from := max(o.sequence.From, o.at-past); next <= o.sequence.From || next < from-past {
			f.Reset()
			next = from
		}
		for ; next <= o.at; next++ {
			f.Step(v.X.Row(next), v.U.Row(next))
		}
		var err error
		if sources[i], err = f.Source(); err != nil {
			return nil
		}
	}
	return sources
}

// forecasts holds the moments of a fit's forecasts, noise included, in the shape of the truth.
type forecasts struct{ mean, variance dense.Matrix }

func (v *validation) forecast(s *ssm.Member) forecasts { return v.forecastFrom(s, v.sources(s)) }

// forecastFrom samples paths from every origin. All fits get the same random numbers.
func (v *validation) forecastFrom(s *ssm.Member, sources []ssm.Source) forecasts {
	n := len(v.origins)
	out := forecasts{v.table(), v.table()}
	if sources == nil {
		kernel.Fill(out.mean.Data, math.NaN())
		return out
	}
	signal := dense.New(n, v.X.Cols)
	for index := range pathsPerOrigin {
		paths := s.NewPaths(n, 0, index)
		for i, from := range sources {
			paths.Begin(i, from)
		}
		for step, l := 0, 0; l < len(v.leads); step++ {
			if step > 0 {
				paths.Advance()
			}
			for i := 0; i < n && v.U.Cols > 0; i++ {
				o := v.origins[i]
				paths.SetInputs(i, i+1, v.U.Row(min(o.at+step, o.sequence.To-1)))
			}
			if step == v.leads[l] {
				emitted := paths.Emit()
				kernel.Transpose(signal.Data, signal.Stride, emitted.Data, emitted.Stride, emitted.Rows, n)
				mean, second := out.mean.Data[l*len(signal.Data):][:len(signal.Data)], out.variance.Data[l*len(signal.Data):][:len(signal.Data)]
				kernel.Linear(mean, mean, signal.Data, 1, 1.0/pathsPerOrigin)
				kernel.ProductAdd(second, signal.Data, signal.Data, second, 1.0/pathsPerOrigin, 1)
				for j := range second {
					second[j] += square(paths.NoiseSD(j%v.X.Cols, j/v.X.Cols)) / pathsPerOrigin
				}
				l++
			}
		}
	}
	for i, mean := range out.mean.Data {
		out.variance.Data[i] = max(out.variance.Data[i]-mean*mean, 0)
	}
	return out
}
