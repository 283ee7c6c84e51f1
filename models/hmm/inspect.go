package hmm

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/models/hmm/internal/search"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/seriestable"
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
	Status  Status `json:"status"`
	Regimes int    `json:"regimes"`
	Lags    int    `json:"lags"`
	// Correlated says whether the noise has a full covariance.
	Correlated bool `json:"correlated"`
	// Iterations, Cost and Curve, the cost after each iteration, are those of the last training, on all the data.
	// Costs are for the standardised data.
	Iterations int       `json:"iterations"`
	Cost       float64   `json:"cost"`
	Curve      []float64 `json:"curve,omitempty"`
	// Candidates lists the choices that were judged, best first. The model is one that none clearly beat, and mostly the smallest.
	Candidates []Candidate `json:"candidates"`
	// Notes says in plain words what the user should know.
	Notes []string `json:"notes,omitempty"`
	// Gradient is the report of [Config.CheckGradient].
	Gradient *gradcheck.Report `json:"gradient,omitempty"`
}

// A Candidate is a form of the model, with its mean surprise on held-out steps.
type Candidate struct {
	Regimes    int     `json:"regimes"`
	Lags       int     `json:"lags"`
	Correlated bool    `json:"correlated"`
	Surprise   float64 `json:"surprise"`
}

func (m *Model) result() *Result {
	r := m.content.Report
	return &Result{
		Status: Status(r.Status), Regimes: m.Regimes(), Lags: m.Lags(), Correlated: m.system != nil && m.content.Correlated,
		Iterations: r.Iterations, Cost: r.Cost,
		Candidates: saved.Each(r.Candidates, func(c search.Candidate) Candidate { return Candidate{c.Regimes, c.Lags, c.Correlated, c.Surprise} }),
		Notes:      slices.Clone(r.Notes),
	}
}

func noiseKind(correlated bool) string {
	if correlated {
		return "correlated"
	}
	return "independent"
}

// String sums up the run in a few lines.
func (r *Result) String() string {
	const mostShown = 8
	lines := []string{fmt.Sprintf("%v; regimes: %d, lags: %d, noise: %s, cost: %.1f", r.Status, r.Regimes, r.Lags, noiseKind(r.Correlated), r.Cost)}
	if len(r.Candidates) > 0 {
		lines = append(lines, "Mean surprise on held-out steps, best first. Of choices that are about as good, the smaller are preferred:", "  regimes  lags  noise        surprise")
	}
	for _, c := range r.Candidates[:min(len(r.Candidates), mostShown)] {
		lines = append(lines, fmt.Sprintf("  %7d  %4d  %-11s  %8.3f", c.Regimes, c.Lags, noiseKind(c.Correlated), c.Surprise))
	}
	return strings.Join(append(lines, r.Notes...), "\n")
}

// Inspection says what a model has learned.
type Inspection struct {
	Outputs     []string `json:"outputs"`
	Inputs      []string `json:"inputs"` // a text input has one for each category
	Sequence    string   `json:"sequence,omitempty"`
	Time        string   `json:"time,omitempty"`
	Step        string   `json:"step,omitempty"` // of the time column
	Sequences   int      `json:"sequences"`      // in the training data
	LeftToRight bool     `json:"left_to_right"`
	Regimes     []Regime `json:"regimes"`
	Training    *Result  `json:"training"`
}

// A Regime describes one regime on the training data.
type Regime struct {
	Name   string    `json:"name"`   // its label, or its number from 1
	Share  float64   `json:"share"`  // of the steps
	Length float64   `json:"length"` // of its mean stay on the likeliest path, in steps
	Mean   []float64 `json:"mean"`   // of each output, in the user's units
	Spread []float64 `json:"spread"` // the standard deviation about that mean
	Moves  []float64 `json:"moves"`  // the probability of each regime at the next step
}

// Inspect reports each regime's share, typical length, mean and spread, and the moves between them.
func (m *Model) Inspect() *Inspection {
	in := &Inspection{
		Sequences: m.Sequences(), LeftToRight: m.system != nil && m.content.LeftToRight, Training: m.result(),
		Regimes: saved.Each(m.content.Described, func(r regimes.Regime) Regime { return Regime(r.Clone()) }),
	}
	in.Outputs, in.Inputs = m.channels.Names()
	in.Sequence, in.Time, in.Step = m.content.Memory.Schema.Keys()
	return in
}

// String returns the inspection as tables.
func (in *Inspection) String() string {
	var text strings.Builder
	text.WriteString(seriestable.Heading("Hidden Markov model", in.Sequences, in.Sequence, in.Time, in.Step, in.Inputs))
	if in.LeftToRight {
		fmt.Fprintln(&text, "the chain runs from left to right")
	}
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	regimes.Print(table, saved.Each(in.Regimes, func(r Regime) regimes.Regime { return regimes.Regime(r) }), in.Outputs)
	table.Flush() //nolint:errcheck // a strings.Builder cannot fail
	fmt.Fprintf(&text, "\n%v", in.Training)
	return text.String()
}
