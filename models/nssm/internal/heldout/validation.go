package heldout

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

// A Validation is a set of forecasts of held-out steps, on which every fit and baseline is judged.
// A falling cost proves little: a fit can denoise well and know nothing of the dynamics.
type Validation struct {
	series.Series
	// Values counts those that are held out. With none, nothing can be judged.
	Values int

	origins []origin
	leads   []int // increasing
	seasons []float64
	policy  *Policy
	// truth has a row for each lead and origin, with NaN where a value is missing or past its sequence's end.
	truth dense.Matrix
}

// An origin is the last step that a forecast may see.
type origin struct {
	at       int
	sequence series.Span
}

// New forecasts some rows of each sequence, up to a horizon.
func New(data series.Series, targets []series.Span, horizon int, seasons []float64, policy *Policy) *Validation {
	v := &Validation{Series: data, seasons: seasons, policy: policy}
	// An origin has a few steps behind it, and something to predict at the next one.
	var possible []origin
	longest := 1
	for i, rows := range data.Spans() {
		first := max(rows.From+min(ssm.OpeningSteps, rows.Len()/4), targets[i].From-1)
		for t := first; t+1 < targets[i].To; t++ {
			if present := tabular.CountPresent(v.X.Row(t + 1)); present > 0 {
				possible, v.Values, longest = append(possible, origin{t, rows}), v.Values+present, max(longest, rows.To-1-first)
			}
		}
	}
	horizon = min(horizon, longest)
	for i := 1; i <= v.policy.MostLeads; i++ {
		v.leads = append(v.leads, int(math.Ceil(float64(horizon)*math.Pow(float64(i)/float64(policy.MostLeads), v.policy.LeadSpacing))))
	}
	v.leads[0] = 1
	v.leads = slices.Compact(v.leads)

	n := min(len(possible), max(v.policy.MostOrigins, min(len(data.Lengths), v.policy.MostPanelOrigins)))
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

// Horizon is the longest lead.
func (v *Validation) Horizon() int { return v.leads[len(v.leads)-1] }

// LongestSeason is in whole steps, and 0 without any.
func (v *Validation) LongestSeason() int { return int(slices.Max(append([]float64{0}, v.seasons...))) }

// table returns zeros in the shape of truth.
func (v *Validation) table() dense.Matrix { return dense.New(len(v.leads)*len(v.origins), v.X.Cols) }

// Failed is the error of a fit whose arithmetic broke down. It ranks last.
const Failed = series.MaxMagnitude

// RMSE is the root mean squared error of predictions.
func (v *Validation) RMSE(predicted dense.Matrix) float64 {
	var sum, count float64
	for i, x := range v.truth.Data {
		if !math.IsNaN(x) {
			sum += square(x - predicted.Data[i])
			count++
		}
	}
	if !(sum <= Failed) {
		return Failed
	}
	return math.Sqrt(sum / max(count, 1))
}

// Target returns the row of the data that a row of [Forecasts] predicts, which may lie past the end of its sequence.
func (v *Validation) Target(i int) (row int, sequence series.Span) {
	o := v.origins[i%len(v.origins)]
	return o.at + v.leads[i/len(v.origins)], o.sequence
}

func square(v float64) float64 { return v * v }
