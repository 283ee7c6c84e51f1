package nssm

import (
	"cmp"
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

	// Error is the root mean squared error of the model's forecasts, 1 to Horizon steps ahead, of HeldOut values that
	// its fits had not yet learned from. Those values also chose and weighed the fits, so new data will be a little harder.
	// Its unit is each output's standard deviation: on its scale, and about its trend if the networks have one.
	// LinearError and MeanError are the same for a linear autoregression with inputs, and for the mean.
	Horizon     int     `json:"horizon"`
	Error       float64 `json:"error"`
	LinearError float64 `json:"linear_error"`
	MeanError   float64 `json:"mean_error"`
	// HeldOut is 0 in a model that was judged within its training data, as the first release's were.
	HeldOut int `json:"held_out,omitempty"`
	// NaiveError is for repeating the last value, and SeasonalNaiveError for repeating the last Season steps, if there are seasons.
	NaiveError         float64 `json:"naive_error,omitempty"`
	SeasonalNaiveError float64 `json:"seasonal_naive_error,omitempty"`
	Season             int     `json:"season,omitempty"`

	// Candidates lists the fits that were judged, best first.
	Candidates []Candidate `json:"candidates"`
	// Notes says in plain words what the user should know.
	Notes []string `json:"notes,omitempty"`
	// Gradient is the report of [Config.CheckGradient].
	Gradient *gradcheck.Report `json:"gradient,omitempty"`

	// Each describes the models of [Config.Each]. The errors above are then their means, and there are no candidates.
	Each []SequenceResult `json:"each,omitempty"`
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
	// Kind is "network", "autoregression" or "structural". Form describes the last two in words, and is "cubic" for a network of such units.
	Kind string `json:"kind"`
	Form string `json:"form,omitempty"`
}

// String sums up the run in a few lines.
func (r *Result) String() string {
	if r.Each != nil {
		return r.describeEach(listedSequences)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%v; fits tried: %d. The model holds:\n", r.Status, len(r.Candidates))
	fmt.Fprintln(&b, "  weight   error  fit")
	for _, c := range r.Candidates {
		if c.Weight > 0 {
			fmt.Fprintf(&b, "  %6.2f  %6.3f  %s\n", c.Weight, c.Error, c.describe())
		}
	}
	judged := "within the training data"
	if r.HeldOut > 0 {
		judged = fmt.Sprintf("on %d held-out values", r.HeldOut)
	}
	fmt.Fprintf(&b, "Forecast error up to %d steps ahead, %s, in standard deviations:\n  this model %.3f", r.Horizon, judged, r.Error)
	if r.HeldOut > 0 {
		fmt.Fprintf(&b, ", naive %.3f", r.NaiveError)
	}
	if r.Season > 0 {
		fmt.Fprintf(&b, ", seasonal naive (%d steps) %.3f", r.Season, r.SeasonalNaiveError)
	}
	fmt.Fprintf(&b, ", a linear autoregression %.3f, the mean %.3f", r.LinearError, r.MeanError)
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "\n%s", note)
	}
	return b.String()
}

func (c Candidate) describe() string {
	if c.Kind != "network" {
		return c.Kind + ": " + c.Form
	}
	terms := fmt.Sprintf("%d %s units", c.Hidden, cmp.Or(c.Form, "hidden"))
	if c.Hidden == 0 {
		terms = "linear"
	} else if c.Linear {
		terms += " and a linear term"
	}
	trained := fmt.Sprintf("%d iterations", c.Iterations)
	if c.Iterations == 1 {
		trained = "1 iteration"
	}
	return fmt.Sprintf("network: %d states, %s, %s, cost %.1f", c.States, terms, trained, c.Cost)
}

// resultOf shares nothing with the report.
func resultOf(r *search.Report) *Result {
	return &Result{
		Status: Status(r.Status), Iterations: r.Iterations, Cost: r.Cost,
		Horizon: r.Horizon, Error: r.Error, LinearError: r.LinearError, MeanError: r.MeanError,
		HeldOut: r.HeldOut, NaiveError: r.NaiveError, SeasonalNaiveError: r.SeasonalNaiveError, Season: r.Season,
		Candidates: saved.Each(r.Candidates, func(c search.Candidate) Candidate {
			c.Kind = cmp.Or(c.Kind, "network")
			return Candidate(c)
		}),
		Notes: slices.Clone(r.Notes),
	}
}
