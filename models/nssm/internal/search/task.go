// Package search chooses an NSSM's defaults. It trains several different fits, drops the worse ones round
// by round (successive halving), and averages the best. policy.go holds every constant, and docs/nssm-fitting.md the method.
package search

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/start"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// Settings are the choices that a user has made. Zero leaves one to the search.
type Settings struct {
	States, Hidden, Fits, Horizon, Iterations int
	// Linear and NoLinear ask for a linear term in every fit, and in none.
	Linear, NoLinear     bool
	Plain, Taylor, Quick bool
	Noise                []float64 // of each output, in the user's units
	From                 *trained.Model
	Hold                 variational.Group
	Seed                 uint64
}

// A task is the training data, prepared, with all that the fits share. It does not change.
type task struct {
	Settings
	// standard is the data in standard units, and level the same without its trends.
	standard, level series.Series
	model           trained.Model // but for its members, and what follows from them
	knownNoise      []float64     // of the active outputs, in standard units
	notes           []string      // on how the data were treated
	sketch          *start.Sketch
	validation      *validation
	// These are computed when a model is first put together.
	linearError func() (float64, error)
	longRun     func() (mixture.Mixture, error)
}

func newTask(raw series.Series, channels series.Channels, settings Settings) (*task, error) {
	if slices.Max(raw.Lengths) == 1 {
		return nil, errors.New("too few steps: no sequence has more than one (a step is a row)")
	}
	t := &task{Settings: settings, model: trained.Model{Plain: settings.Plain}}
	if err := t.standardise(raw, channels); err != nil {
		return nil, err
	}
	if err := errors.Join(t.checkLength(), t.scaleNoise(channels)); err != nil {
		return nil, err
	}
	var err error
	if t.level, err = withoutTrend(t.standard, t.model.Trend); err != nil {
		return nil, err
	}
	t.notes, t.sketch = t.describeChannels(raw, channels), start.NewSketch(t.level, startPolicy)
	if t.validation = newValidation(t.standard, cmp.Or(t.Horizon, t.usualHorizon())); len(t.validation.origins) == 0 {
		return nil, errors.New("no sequence has values after its first steps, so there is nothing to predict")
	}
	t.linearError = sync.OnceValues(t.validation.linearError)
	t.longRun = sync.OnceValues(func() (mixture.Mixture, error) { return longRun(t.standard) })
	t.model.InputRange = ssm.BoxAround(t.standard.U)
	if t.From != nil {
		t.model.InputRange.Include(t.From.InputRange)
	}
	return t, nil
}

// standardise settles the scaling and the trends, and applies the first.
func (t *task) standardise(raw series.Series, channels series.Channels) (err error) {
	m := &t.model
	if t.From != nil {
		m.Scaling, m.Trend = t.From.Scaling, t.From.Trend
		t.standard = m.Scaling.Standard(raw)
		// Without a value an output would lose its long-run distribution, and every later step would be novel.
		for _, k := range slices.Sorted(slices.Values(m.Scaling.Active)) {
			if len(series.Present(raw.X, k)) == 0 {
				return fmt.Errorf("%s has no value at all", channels.Output(k))
			}
		}
		return nil
	}
	if m.Scaling, err = series.NewScaling(raw, channels); err != nil {
		return err
	}
	if t.standard = m.Scaling.Standard(raw); t.Plain {
		return nil
	}
	if m.Trend, err = findTrend(t.standard, &m.Scaling); m.Trend != nil {
		t.standard = m.Scaling.Standard(raw)
	}
	return err
}

func (t *task) checkLength() error {
	steps, needed, sizes := t.standard.ObservedSteps(), leastSteps, ""
	if asked := max(stepsForEachState*t.States, t.Hidden); asked > leastSteps {
		needed, sizes = asked, " for the sizes asked"
	}
	if steps < needed {
		return fmt.Errorf("too few steps%s: %d have values, in sequences of two steps or more, and at least %d are needed", sizes, steps, needed)
	}
	return nil
}

func (t *task) scaleNoise(channels series.Channels) error {
	s := &t.model.Scaling
	if t.Noise != nil && len(t.Noise) != len(s.Scale) {
		return fmt.Errorf("there are %d known noise levels for %d outputs", len(t.Noise), len(s.Scale))
	}
	for i := 0; t.Noise != nil && i < len(s.Active); i++ {
		k := s.Active[i]
		sd := t.Noise[k] / s.Scale[k]
		if sd > 0 && (sd < 1/mostNoiseRatio || sd > mostNoiseRatio) {
			return fmt.Errorf("the known noise of %s, %g, is out of all proportion to its spread, %g", channels.Output(k), t.Noise[k], s.Scale[k])
		}
		t.knownNoise = append(t.knownNoise, sd)
	}
	return nil
}

func (t *task) usualHorizon() int {
	most := mostHorizon
	if t.standard.U.Cols == 0 {
		most = max(horizonMemories*t.sketch.Memory(mostHorizon/horizonMemories), leastHorizon)
	}
	return min(max(t.standard.TypicalLength()/2, 1), most, mostHorizon)
}

func square(v float64) float64 { return v * v }
