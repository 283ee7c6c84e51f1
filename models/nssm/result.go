package nssm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/nssm/internal/search"
)

// Status tells why training ended.
type Status int

// The statuses. After the last two the model is the best so far.
const (
	Finished Status = iota
	Cancelled
	TimeLimit
)

var statusNames = fit.StatusNames[Status]()

// String returns "finished", "cancelled" or "time limit".
func (s Status) String() string { return statusNames.Of(s) }

// MarshalText implements [encoding.TextMarshaler].
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Status) UnmarshalText(text []byte) error { return statusNames.Parse(s, string(text)) }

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

// resultOf shares nothing with the report.
func resultOf(r *search.Report) *Result {
	return &Result{
		Status: Status(r.Status), Iterations: r.Iterations, Cost: r.Cost,
		Horizon: r.Horizon, Error: r.Error, LinearError: r.LinearError, MeanError: r.MeanError,
		Candidates: saved.Each(r.Candidates, func(c search.Candidate) Candidate { return Candidate(c) }), Notes: slices.Clone(r.Notes),
	}
}
