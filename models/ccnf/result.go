package ccnf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/models/ccnf/internal/search"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/saved"
)

// Status tells why training ended.
type Status int

// The statuses. With any but Finished, the model is the best so far.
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

// Result describes a run of [Fit].
type Result struct {
	Status  Status         `json:"status"`
	Targets []TargetResult `json:"targets"`
	Notes   []string       `json:"notes,omitempty"` // what the user should know, in plain words
}

// TargetResult says what was chosen for one target, and on what evidence.
type TargetResult struct {
	Name   string `json:"name"`
	Labels int    `json:"labels"`
	// The CCNF is the average of Fits fits, each with so many Gates and this Penalty λθ.
	Gates   int     `json:"gates"`
	Penalty float64 `json:"penalty"`
	Fits    int     `json:"fits"`
	// Mean is the fit that predicts when no label is given.
	Mean Mean `json:"mean"`
	// Form is that of the field, and MeanForm that of the fit which predicts when no label is given.
	Form     Form `json:"form,omitzero"`
	MeanForm Form `json:"mean_form,omitzero"`
	// Reach is the greatest distance from a given label, in edges, at which the intervals were validated; 0 if they were not.
	Reach int `json:"reach,omitempty"`

	// Validation is "sequence" or "node", for what was held out, or "" if nothing was.
	Validation string      `json:"validation,omitempty"`
	Candidates []Candidate `json:"candidates,omitempty"` // in the order tried

	// Iterations, Cost and Curve, the cost after each iteration, are those of the CCNF's first fit.
	// A cost is the penalised negative log-likelihood for each label, in the target's units.
	Iterations int       `json:"iterations"`
	Cost       float64   `json:"cost"`
	Curve      []float64 `json:"curve,omitempty"`
	// Gradient is the report of [Config.CheckGradient].
	Gradient *gradcheck.Report `json:"gradient,omitempty"`
}

func (t TargetResult) clone() TargetResult {
	t.Candidates, t.Curve = slices.Clone(t.Candidates), slices.Clone(t.Curve)
	return t
}

// Candidate is one setting that the search validated.
type Candidate struct {
	Mean    Mean    `json:"mean"`
	Gates   int     `json:"gates"`
	Penalty float64 `json:"penalty"` // λθ
	Form    Form    `json:"form,omitzero"`
	// RMSE is the held-out error with no label given, on the log scale if the form has that. LogLikelihood is for each held-out
	// label; that of a field is given the training labels. In validation by node the other means have the RMSE of held-out
	// patches, and so has the best field where that can be afforded; the other fields have that of the nodes in their holes.
	RMSE          float64 `json:"rmse"`
	LogLikelihood float64 `json:"log_likelihood"`
	// Best marks the best setting for its mean, and the field that was chosen.
	Best bool `json:"best"`
}

func targetResult(o search.Outcome) TargetResult {
	return TargetResult{
		Name: o.Name, Labels: o.Labels, Gates: o.Setting.Gates, Penalty: o.Setting.Theta, Fits: o.Fits, Mean: Mean(o.Predicts),
		Form: Form(o.Field.Form), MeanForm: Form(o.Predictor().Form), Reach: o.Gaps.Reach,
		Validation: o.Validation, Iterations: len(o.Curve), Cost: o.Cost, Curve: o.Curve,
		Candidates: saved.Each(o.Candidates, func(c search.Candidate) Candidate {
			return Candidate{
				Mean: Mean(c.Mean), Gates: c.Gates, Penalty: c.Theta, Form: Form(c.Form), RMSE: c.RMSE, LogLikelihood: c.LogLikelihood, Best: c.Best,
			}
		}),
	}
}

// String sums up the run in a few lines for each target.
func (r *Result) String() string {
	var lines []string
	for _, t := range r.Targets {
		lines = append(lines, t.lines()...)
	}
	if r.Status != Finished {
		lines = append(lines, fmt.Sprintf("Training ended early (%v): this is the best model so far.", r.Status))
	}
	return strings.Join(append(lines, r.Notes...), "\n")
}

func (t *TargetResult) lines() []string {
	fits := "one fit"
	if t.Fits > 1 {
		fits = fmt.Sprintf("the average of %d fits", t.Fits)
	}
	lines := []string{fmt.Sprintf("%s: %d labels; %s with %s; cost %.4g a label after %d iterations",
		t.Name, t.Labels, fits, describeGates(t.Gates, t.Penalty), t.Cost, t.Iterations)}
	lines = append(lines, "  form: "+t.Form.String())
	if len(t.Candidates) > 0 {
		lines = append(lines, fmt.Sprintf("  validated by %s, %d tried; the best of each mean:", t.Validation, len(t.Candidates)))
	}
	for _, c := range t.Candidates {
		if c.Best {
			lines = append(lines, fmt.Sprintf("    %-9v  RMSE %-9.4g  log-likelihood %-8.4g  %s; %v",
				c.Mean, c.RMSE, c.LogLikelihood, describeGates(c.Gates, c.Penalty), c.Form))
		}
	}
	if t.Reach > 0 {
		lines = append(lines, fmt.Sprintf("  intervals are calibrated in gaps, to a depth of %d edge(s)", t.Reach))
	}
	if t.Mean == FieldMean && t.MeanForm != t.Form {
		return append(lines, fmt.Sprintf("  predictions use the mean of another field (%v); given labels and samples use the chosen one", t.MeanForm))
	}
	if t.Mean == FieldMean {
		return append(lines, "  predictions use the field's own mean")
	}
	return append(lines, fmt.Sprintf("  predictions use the %v mean; given labels and samples use the field", t.Mean))
}

func describeGates(gates int, penalty float64) string {
	if gates == 0 {
		return "no gates (CCRF)"
	}
	return fmt.Sprintf("%d gates, penalty %.3g", gates, penalty)
}
