package nssm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Fit learns a model from sequences. Unless told otherwise it tries several sizes and starts, keeps training those
// that forecast best within the training data, and averages them. The work is a function of the size of the
// data, so a seed gives the same model however busy the machine is.
//
// When ctx is cancelled Fit returns the best model so far, with a [Result] that says so, and no error.
func Fit(ctx context.Context, sequences []Sequence, config Config) (*Model, *Result, error) {
	if config.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, config.TimeLimit, errTimeLimit)
		defer cancel()
	}
	t, err := newTask(sequences, config)
	if err != nil {
		return nil, nil, err
	}
	s := newSearch(t)
	if err := s.run(ctx); err != nil {
		return nil, nil, err
	}
	status := Finished
	if !s.finished() {
		status = Cancelled
		if errors.Is(context.Cause(ctx), errTimeLimit) {
			status = TimeLimit
		}
	}
	m, result, err := s.conclude(status)
	if err == nil && t.From != nil {
		t.noteSetback(m, result)
	}
	return m, result, err
}

var errTimeLimit = errors.New("time limit")

// A task is the training data, prepared, with all that the fits share. It does not change.
type task struct {
	Config
	// standard is the data in standard units, and level the same without its trends.
	standard, level series
	tails           series
	summary         summary
	knownNoise      []float64 // of the active outputs, in standard units
	moved           []string  // the outputs that From holds constant, and these data do not
	single, idle    []string  // the outputs with one value, and the inputs that never change
	sketch          *sketch
	course          *course
	// These are computed when a model is first put together.
	baselines func() (linear, mean float64)
	longRun   func() mixture
}

func newTask(sequences []Sequence, config Config) (*task, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	if len(sequences) == 0 {
		return nil, errors.New("there are no sequences to learn from")
	}
	_, outputs := dims(sequences[0].Outputs)
	_, inputs := dims(sequences[0].Inputs)
	if from := config.From; from != nil {
		outputs, inputs, config.Plain = from.Outputs(), from.Inputs(), from.summary.Plain
		if config.columns == nil {
			config.columns = from.columns.withoutEnds()
		}
	}
	raw, err := join(sequences, outputs, inputs, config.columns)
	if err != nil {
		return nil, err
	}
	if slices.Max(raw.lengths) == 1 {
		return nil, errors.New("too few steps: no sequence has more than one (a step is a row)")
	}
	t := &task{Config: config, tails: raw.ends(), summary: summary{Plain: config.Plain}}
	raw = raw.reordered(t.columns.trainingOrder(len(sequences)))
	if err := t.standardise(raw); err != nil {
		return nil, err
	}
	if err := errors.Join(t.checkLength(), t.scaleNoise()); err != nil {
		return nil, err
	}
	t.level = t.summary.Trend.removeFrom(t.standard)
	t.sketch = newSketch(t.level)
	horizon := t.Horizon
	if horizon == 0 {
		horizon = defaultHorizon(raw, t.sketch.memory(32))
	}
	if t.course = newCourse(t.standard, horizon); len(t.course.origins) == 0 {
		return nil, errors.New("no sequence has values after its first steps, so there is nothing to predict")
	}
	t.baselines = sync.OnceValues(func() (float64, float64) { return t.course.linearError(t.standard), t.course.meanError() })
	t.longRun = sync.OnceValue(func() mixture { return longRun(completed(t.standard)) })
	t.summary.InputRange = extentOf(t.course.u)
	if t.From != nil {
		t.summary.InputRange.include(t.From.summary.InputRange)
	}
	return t, nil
}

// standardise settles the scaling and the trends, and applies the first.
func (t *task) standardise(raw series) (err error) {
	s := &t.summary
	apply := func() {
		x, u := s.Scaling.standard(raw.views())
		t.standard = seriesOf(x, u, raw.lengths)
	}
	if t.From != nil {
		s.Scaling, s.Trend = t.From.summary.Scaling, t.From.summary.Trend
		apply()
		return t.checkNewData(raw)
	}
	if s.Scaling, err = newScaling(raw, t.columns); err != nil {
		return err
	}
	t.findUninformative(raw)
	apply()
	if !t.Plain {
		if s.Trend = findTrend(t.standard, &s.Scaling); s.Trend != nil {
			apply()
		}
	}
	return nil
}

// checkNewData holds the outputs of more training against the model's scaling. Without a value an output
// would lose its long-run distribution, and every later step would be novel.
func (t *task) checkNewData(raw series) error {
	x, _ := raw.views()
	s := &t.summary.Scaling
	for k, scale := range s.Scale {
		values := presentIn(x, k)
		switch {
		case scale > 0 && len(values) == 0:
			return fmt.Errorf("%s has no value at all", t.columns.outputName(k))
		case scale == 0:
			if _, moves := spread(append(values, s.Centre[k])); moves > 0 {
				t.moved = append(t.moved, t.columns.outputName(k))
			}
		}
	}
	return nil
}

// observedSteps counts the steps that have a value and a neighbour.
func (t *task) observedSteps() int {
	x, _ := t.standard.views()
	steps := 0
	for _, rows := range t.standard.stretches() {
		for i := rows.from; i < rows.to && rows.len() > 1; i++ {
			if anyPresent(x.row(i)) {
				steps++
			}
		}
	}
	return steps
}

func (t *task) checkLength() error {
	const least, forEachState = 10, 3
	steps, needed, sizes := t.observedSteps(), least, ""
	if asked := max(forEachState*t.States, t.Hidden); asked > least {
		needed, sizes = asked, " for the sizes asked"
	}
	if steps < needed {
		return fmt.Errorf("too few steps%s: %d have values, in sequences of two steps or more, and at least %d are needed", sizes, steps, needed)
	}
	return nil
}

func (t *task) scaleNoise() error {
	s := &t.summary.Scaling
	if t.Noise != nil && len(t.Noise) != len(s.Scale) {
		return fmt.Errorf("there are %d known noise levels for %d outputs", len(t.Noise), len(s.Scale))
	}
	for i := 0; t.Noise != nil && i < len(s.Active); i++ {
		k := s.Active[i]
		sd := t.Noise[k] / s.Scale[k]
		if sd > 0 && (sd < 1e-9 || sd > 1e9) {
			return fmt.Errorf("the known noise of %s, %g, is out of all proportion to its spread, %g", t.columns.outputName(k), t.Noise[k], s.Scale[k])
		}
		t.knownNoise = append(t.knownNoise, sd)
	}
	return nil
}
