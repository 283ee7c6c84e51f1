package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/models/hmm/internal/predict"
	"github.com/seawhip/seawhip/models/internal/cdhmm"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
)

// A Model is what training leaves.
type Model struct {
	Fit
	Scaling   series.Scaling
	Described []regimes.Regime
	Report    Report
}

// A Report describes the training.
type Report struct {
	Status     fit.Status
	Iterations int
	Cost       float64
	Candidates []Candidate
	Notes      []string
}

// A Candidate is a choice, with its mean surprise on the held-out steps.
type Candidate struct {
	Choice
	Surprise float64 `json:"surprise"`
}

// An Outcome is a model, and what its file does not keep.
type Outcome struct {
	Model
	Curve    []float64
	Gradient *gradcheck.Report
}

// outcome segments the training data with the best fit, as a user would.
func (s *Search) outcome(state State, status fit.Status) (*Outcome, error) {
	best := state.Best
	system := predict.New(best.Posterior, best.Design)
	_, costs, err := system.NewFilter().Run(context.Background(), s.all.Series)
	if err != nil {
		return nil, err
	}
	found, err := system.Segment(costs, s.all.Lengths)
	if err != nil {
		return nil, err
	}
	o := &Outcome{Curve: state.Curve, Model: Model{
		Fit: best, Scaling: s.scaling, Described: system.Describe(found, s.raw.X, s.raw.Lengths, s.Names),
		Report: Report{Status: status, Iterations: len(state.Curve)},
	}}
	if len(state.Curve) > 0 {
		o.Report.Cost = state.Curve[len(state.Curve)-1]
	} else if o.Report.Cost, err = best.Cost(best.Design.Data(s.all.Series, s.floor, s.all.labels)); err != nil {
		return nil, err
	}
	for _, t := range state.Trials {
		o.Report.Candidates = append(o.Report.Candidates, Candidate{t.Choice, floats.Sum(t.Surprises) / float64(s.heldOutSteps)})
	}
	slices.SortStableFunc(o.Report.Candidates, func(a, b Candidate) int { return cmp.Compare(a.Surprise, b.Surprise) })
	o.Report.Notes = append(regimes.Notes(found, s.all.Lengths, o.Described, s.Dwell), s.notes(state, found.Path, o.Described)...)
	return o, nil
}

func (s *Search) notes(state State, path []int, described []regimes.Regime) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	c := Choice{state.Best.Regimes, state.Best.Design.Lags, state.Best.Correlated}
	switch next := slices.Index(regimeChoices, c.Regimes) + 1; {
	case !state.Chosen:
		note("Training stopped before it had compared any starts, so this is a rough fit with %d regimes and %d lags.", c.Regimes, c.Lags)
	case s.Regimes > 0:
	case s.Quick:
		note("A quick run does not choose the number of regimes. To have another than %d, set Config.Regimes.", c.Regimes)
	case next == len(regimeChoices) || next > 0 && !s.affords(Choice{regimeChoices[next], c.Lags, c.Correlated}):
		note("No more than %d regimes were tried, and more might predict better. If you know their number, set Config.Regimes.", c.Regimes)
	}
	if fewest := s.unbeaten(state.Trials); state.Chosen && fewest != nil && fewest[0].Regimes < c.Regimes {
		note("Held-out steps hardly tell these %d regimes from %d, so the cost decided. If two of them are one mode to you, set Config.Regimes.", c.Regimes, fewest[0].Regimes)
	}
	if i := slices.IndexFunc(described, regimes.Regime.Fleeting); i >= 0 && c.Lags > 0 {
		note("Regime %s is rare, and lasts about a step. With lags, that is often a jump between levels or a wild value. "+
			"To have the levels as regimes, set Config.Lags = 0.", described[i].Name)
	}
	if steps := s.usableSteps(c.Lags); 2*steps < float64(stepsPerWeight*s.weights(c)) {
		note("There are only %.0f steps to learn %d weights of each output from, so the regimes are poorly known.", steps, s.weights(c))
	}
	present, counted := floats.Sum(cdhmm.Countable(s.all.Series, 0).Data), floats.Sum(cdhmm.Countable(s.all.Series, c.Lags).Data)
	if 2*counted < present {
		note("Only %.0f%% of the values were learned from: the others lack one of their %d lags.", 100*counted/present, c.Lags)
	}
	known, kept := 0, 0
	for t, label := range s.all.labels {
		if label != regimes.Unknown {
			if known++; path[t] == label {
				kept++
			}
		}
	}
	if known > 0 {
		note("From the outputs alone, the model finds the label of %d of the %d labelled steps.", kept, known)
	}
	return notes
}
