// Package search chooses an NSSM's defaults. It holds out the end of the data, fits structural models, an autoregression
// and several networks to the rest, weighs them by their held-out forecasts, and then lets them learn from all the data.
// policy.go holds every constant, and docs/nssm-fitting.md the method.
package search

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/models/nssm/internal/heldout"
	"github.com/seawhip/seawhip/models/nssm/internal/start"
	"github.com/seawhip/seawhip/models/nssm/internal/structural"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// Settings are the choices that a user has made. Zero leaves one to the search.
type Settings struct {
	States, Hidden, Fits, Horizon, Iterations, Regimes int
	// Linear and NoLinear ask for a linear term in every fit, and in none.
	Linear, NoLinear     bool
	Plain, Taylor, Quick bool
	Noise                []float64 // of each output, in the user's units
	From                 *trained.Model
	Hold                 variational.Group
	Seed                 uint64
	Dwell                regimes.Dwell
	// Log says for each output whether to take its logarithm; nil leaves that to the search.
	Log []bool
	// Seasons are the periods that the user gives; nil has them found, and an empty list rules them out.
	// Calendar holds the periods that the times suggest, and Dated says that they are dates.
	Seasons, Calendar []float64
	Dated             bool
}

// fixesForm reports whether the user has asked for a network of some form, so that no other kind of fit may stand in.
func (s *Settings) fixesForm() bool {
	return s.States > 0 || s.Regimes > 0 || s.Hidden > 0 || s.Linear || s.NoLinear || s.Plain || s.Taylor || s.Noise != nil || s.Hold != 0
}

// A task is the data, prepared, with all that the fits share. Once prepared it does not change.
type task struct {
	Settings
	channels series.Channels
	raw      series.Series // in the user's units, without wild values and leading gaps
	rows     []int         // each of those rows in the data as given
	wild     []series.Cell // likewise
	holdout  holdout
	model    trained.Model // but for its members, and what follows from them

	// all is the data in standard units, and standard the part that fits learn from.
	all, standard series.Series
	validation    *heldout.Validation
	seasons       []structural.Seasons // of each active output
	named         bool                 // the seasons are the user's or the calendar's

	// These serve the networks. level is what they learn: standard without its trends, or what the base leaves of it.
	level      series.Series
	sketch     *start.Sketch
	filtered   *heldout.Validation // on what their filters see
	knownNoise []float64           // of the active outputs, in standard units
	fitted     *finalist           // a structural form, if one has been fitted to the data in these units already
}

func newTask(raw series.Series, channels series.Channels, settings Settings) (*task, error) {
	if slices.Max(raw.Lengths) == 1 {
		return nil, errors.New("too few steps: no sequence has more than one (a step is a row)")
	}
	t := &task{Settings: settings, channels: channels, model: trained.Model{Plain: settings.Plain}}
	if t.raw, t.rows = withoutLeadingGaps(raw); !t.Plain {
		spikes, err := unexplainedSpikes(t.raw)
		if err != nil {
			return nil, err
		}
		t.model.Gate = gate
		t.setAside(spikes)
	}
	logs, err := t.askedLogs()
	if err != nil {
		return nil, err
	}
	if t.model.Scaling, err = t.scaling(logs); err != nil {
		return nil, err
	}
	t.all = t.model.Scaling.Standard(t.raw)
	if err := t.checkLength(); err != nil {
		return nil, err
	}
	if t.From == nil && !t.Plain && t.Noise == nil && t.Regimes == 0 { // A sequence's level may be its regime.
		local, err := differ(t.all)
		if err != nil {
			return nil, err
		}
		if local {
			t.model.Scaling.Localise(t.raw)
		}
	}
	t.holdout = newHoldout(t.all, t.Dated || t.model.Scaling.Local())
	for k := range channels.Outputs {
		t.model.NeverNegative = append(t.model.NeverNegative, !slices.ContainsFunc(series.Present(t.raw.X, k), func(v float64) bool { return v < 0 }))
	}
	if t.model.InputRange = ssm.BoxAround(t.all.U); t.From != nil {
		t.model.InputRange.Include(t.From.InputRange)
	}
	return t, errors.Join(t.standardise(), t.scaleNoise())
}

// scaling measures the data, unless a model's scaling carries over.
func (t *task) scaling(logs []tabular.Log) (series.Scaling, error) {
	if t.From == nil {
		return series.NewScaling(t.raw, t.channels, logs)
	}
	// Without a value an output would lose its long-run distribution, and every later step would be novel.
	for _, k := range slices.Sorted(slices.Values(t.From.Scaling.Active)) {
		if len(series.Present(t.raw.X, k)) == 0 {
			return t.From.Scaling, fmt.Errorf("%s has no value at all", t.channels.Output(k))
		}
	}
	return t.From.Scaling.Including(t.raw.X), nil
}

// standardise applies the scaling, and sets up what follows from the data in those units.
func (t *task) standardise() error {
	s := &t.model.Scaling
	t.all, t.fitted = s.Standard(t.raw), nil
	for i, rows := range t.raw.Spans() {
		if own := t.raw.Part(rows); s.Local() { // from the training steps alone, or it would give away the others
			t.all.Part(rows).X.CopyFrom(s.For(own.X.Span(0, t.holdout[i])).Standard(own).X)
		}
	}
	t.standard = t.holdout.training(t.all)
	t.findSeasons()
	if t.validation = heldout.New(t.all, t.holdout.heldOut(t.all), cmp.Or(t.Horizon, t.usualHorizon()), t.model.Seasons, &heldOutPolicy); t.validation.Values == 0 {
		return errors.New("no sequence has values after its first steps, so there is nothing to predict")
	}
	return nil
}

// settleTrend gives the networks a trend if the data have one and no base will carry it.
func (t *task) settleTrend() (err error) {
	switch m := &t.model; {
	case t.From != nil:
		m.Trend = t.From.Trend
	case !t.Plain && !t.named && !m.Scaling.Local():
		if m.Trend, err = trendPolicy.Find(t.all, &m.Scaling); m.Trend != nil {
			err = errors.Join(t.standardise(), t.scaleNoise())
		}
	}
	return err
}

// readyNetworks prepares what the networks learn from, once the base is settled.
func (t *task) readyNetworks() (err error) {
	t.filtered = t.validation
	if t.level, err = trendPolicy.Remove(t.standard, t.model.Trend); t.model.Base != nil {
		seen := *t.validation
		t.level, seen.Series = t.rest(t.standard), t.rest(t.all)
		t.filtered = &seen
	}
	if err == nil {
		t.sketch = start.NewSketch(t.level, startPolicy)
		t.sketch.Dwell = t.Dwell
	}
	return err
}

// rest returns what the base leaves of some data.
func (t *task) rest(data series.Series) series.Series {
	base, rest := ssm.Member{Linear: t.model.Base, RestSD: t.model.RestSD, Gate: t.model.Gate}, data
	rest.X = data.X.Clone()
	for _, rows := range data.Spans() {
		part := data.Part(rows)
		left, _ := base.Rest(part.X, part.U)
		rest.Part(rows).X.CopyFrom(left)
	}
	return rest
}

// onAllData returns the task of the chosen fits, which are judged within the data.
func (t *task) onAllData() *task {
	whole := *t
	whole.standard, whole.validation = t.all, heldout.New(t.all, t.all.Spans(), t.validation.Horizon(), t.model.Seasons, &heldOutPolicy)
	return &whole
}

func (t *task) checkLength() error {
	steps, needed, sizes := t.all.ObservedSteps(), leastSteps, ""
	if asked := max(stepsForEachState*t.States, t.Hidden, leastSteps*t.Regimes); asked > leastSteps {
		needed, sizes = asked, " for the sizes asked"
	}
	if steps < needed {
		return fmt.Errorf("too few steps%s: %d have values, in sequences of two steps or more, and at least %d are needed", sizes, steps, needed)
	}
	return nil
}

func (t *task) scaleNoise() error {
	s := &t.model.Scaling
	if t.Noise != nil && len(t.Noise) != len(s.Scale) {
		return fmt.Errorf("there are %d known noise levels for %d outputs", len(t.Noise), len(s.Scale))
	}
	t.knownNoise = nil
	for i := 0; t.Noise != nil && i < len(s.Active); i++ {
		k := s.Active[i]
		sd := t.Noise[k] / s.Scale[k]
		if sd > 0 && s.Log != nil && s.Log[k].On() {
			return fmt.Errorf("%s is on a log scale, so its noise cannot be given in its own units", t.channels.Output(k))
		}
		if sd > 0 && (sd < 1/mostNoiseRatio || sd > mostNoiseRatio) {
			return fmt.Errorf("the known noise of %s, %g, is out of all proportion to its spread, %g", t.channels.Output(k), t.Noise[k], s.Scale[k])
		}
		t.knownNoise = append(t.knownNoise, sd)
	}
	return nil
}

func (t *task) usualHorizon() int {
	most := mostHorizon
	if t.all.U.Cols == 0 {
		most = max(horizonMemories*start.NewSketch(t.standard, startPolicy).Memory(mostHorizon/horizonMemories), leastHorizon)
	}
	return min(max(t.all.TypicalLength()/2, 1), most, mostHorizon)
}

func square(v float64) float64 { return v * v }
