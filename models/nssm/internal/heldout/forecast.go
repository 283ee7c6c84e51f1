package heldout

import (
	"math"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/internal/ssm"
)

// Sources filters up to each origin, skipping what lies too far back to matter. It returns nil if the filter fails.
func (v *Validation) Sources(s *ssm.Member) []ssm.Source {
	past := v.policy.RunUp
	if s.Linear != nil || s.Network.Trend != nil {
		past = v.policy.TrendRunUp + v.policy.SeasonsOfRunUp*v.LongestSeason()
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

// Forecasts holds the moments of a fit's forecasts, noise included, in the shape of the truth.
type Forecasts struct{ Mean, Variance dense.Matrix }

// Forecast filters up to each origin, and samples paths from there.
func (v *Validation) Forecast(s *ssm.Member) Forecasts { return v.ForecastFrom(s, v.Sources(s)) }

// ForecastFrom samples paths from every origin. All fits get the same random numbers.
func (v *Validation) ForecastFrom(s *ssm.Member, sources []ssm.Source) Forecasts {
	n := len(v.origins)
	out := Forecasts{v.table(), v.table()}
	if sources == nil {
		kernel.Fill(out.Mean.Data, math.NaN())
		return out
	}
	signal, share := dense.New(n, v.X.Cols), 1/float64(v.policy.PathsPerOrigin)
	for index := range v.policy.PathsPerOrigin {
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
				mean, second := out.Mean.Data[l*len(signal.Data):][:len(signal.Data)], out.Variance.Data[l*len(signal.Data):][:len(signal.Data)]
				kernel.Linear(mean, mean, signal.Data, 1, share)
				kernel.ProductAdd(second, signal.Data, signal.Data, second, share, 1)
				for j := range second {
					second[j] += square(paths.NoiseSD(j%v.X.Cols, j/v.X.Cols)) * share
				}
				l++
			}
		}
	}
	for i, mean := range out.Mean.Data {
		out.Variance.Data[i] = max(out.Variance.Data[i]-mean*mean, 0)
	}
	return out
}

// Average gives the forecasts of a mixture.
func (v *Validation) Average(parts []Forecasts, weights []float64) Forecasts {
	out := Forecasts{v.table(), v.table()}
	for j, f := range parts {
		dense.AddScaled(out.Mean.Data, weights[j], f.Mean.Data)
	}
	for j, f := range parts {
		for i, mean := range f.Mean.Data {
			out.Variance.Data[i] += weights[j] * (f.Variance.Data[i] + square(mean-out.Mean.Data[i]))
		}
	}
	return out
}

// Surprise is a filter's mean over a sample of the data.
func (v *Validation) Surprise(s *ssm.Member) float64 {
	f, next, total, steps := s.NewFilter(), 0, 0.0, 0.0
	n := min(len(v.origins), v.policy.SurpriseWindows*max(1, v.policy.SurpriseWindow/v.origins[0].sequence.Len()))
	for i := range n {
		o := v.origins[i*len(v.origins)/n]
		from := max(o.sequence.From, o.at-ssm.OpeningSteps, next)
		if from != next || from == o.sequence.From {
			f.Reset()
		}
		for next = from; next < min(o.at+v.policy.SurpriseWindow, o.sequence.To); next++ {
			if surprise := f.Step(v.X.Row(next), v.U.Row(next)); f.Observed() > v.policy.SettlingSteps {
				total, steps = total+surprise, steps+1
			}
		}
	}
	if f.Err() != nil {
		return math.Inf(1)
	}
	return total / max(steps, 1)
}
