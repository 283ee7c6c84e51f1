package nssm

import (
	"fmt"
	"strings"

	"github.com/seawhip/seawhip/graph/gradcheck"
)

// Status tells why training ended.
type Status int

// The statuses. After the last two the model is the best so far.
const (
	Finished Status = iota
	Cancelled
	TimeLimit
)

var statusNames = []string{"finished", "cancelled", "time limit"}

// String returns "finished", "cancelled" or "time limit".
func (s Status) String() string { return nameOf(statusNames, s) }

// MarshalText implements [encoding.TextMarshaler].
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Status) UnmarshalText(text []byte) error {
	i, err := indexOf(statusNames, string(text))
	*s = Status(i)
	return err
}

// A Result describes a run of [Fit].
type Result struct {
	Status Status `json:"status"`
	// Iterations, Cost and Curve, the cost after each iteration, are those of the leading fit.
	// Costs are for the standardised data.
	Iterations int       `json:"iterations"`
	Cost       float64   `json:"cost"`
	Curve      []float64 `json:"curve,omitempty"`

	// Error is the root mean squared error of the model's forecasts, 1 to Horizon steps ahead, within the
	// training data. Its unit is each output's standard deviation, about its trend if it has one.
	// LinearError and MeanError are the same for a linear autoregression with inputs, and for the mean.
	Horizon     int     `json:"horizon"`
	Error       float64 `json:"error"`
	LinearError float64 `json:"linear_error"`
	MeanError   float64 `json:"mean_error"`

	// Candidates lists the fits that were judged, best first.
	Candidates []Candidate `json:"candidates"`
	// Notes says in plain words what the user should know.
	Notes []string `json:"notes,omitempty"`
	// Gradient is the report of [Config.CheckGradient].
	Gradient *gradcheck.Report `json:"gradient,omitempty"`
}

// A Candidate is one fit of the search.
type Candidate struct {
	States int  `json:"states"`
	Hidden int  `json:"hidden"` // units in the dynamics
	Linear bool `json:"linear"`
	// Iterations is when the fit forecast best. It is kept as it was then, with that Cost and Error.
	Iterations int     `json:"iterations"`
	Cost       float64 `json:"cost"`
	Error      float64 `json:"error"`
	// Weight is the fit's share of the model, 0 if it was left out.
	Weight float64 `json:"weight"`
}

// String sums up the run in a few lines.
func (r *Result) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%v; fits tried: %d. The model holds:\n", r.Status, len(r.Candidates))
	fmt.Fprintln(&b, "  weight  states  hidden  linear  iterations        cost   error")
	for _, c := range r.Candidates {
		if c.Weight > 0 {
			linear := Off
			if c.Linear {
				linear = On
			}
			fmt.Fprintf(&b, "  %6.2f  %6d  %6d  %6v  %10d  %10.1f  %6.3f\n", c.Weight, c.States, c.Hidden, linear, c.Iterations, c.Cost, c.Error)
		}
	}
	fmt.Fprintf(&b, "Forecast error up to %d steps ahead, within the training data, in standard deviations:\n", r.Horizon)
	fmt.Fprintf(&b, "  this model %.3f, a linear autoregression %.3f, the mean %.3f", r.Error, r.LinearError, r.MeanError)
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "\n%s", note)
	}
	return b.String()
}

// verdict says so if the model does not clearly beat a baseline. The errors are measured on the training data,
// where a flexible model gains a little even on noise.
func (r *Result) verdict() []string {
	const clearly = 0.97
	switch {
	case r.Error > clearly*r.MeanError:
		return []string{"The model forecasts no better than the mean. It may still denoise and fill short gaps."}
	case r.Error > clearly*r.LinearError:
		return []string{"The model forecasts no better than a linear autoregression."}
	}
	return nil
}
