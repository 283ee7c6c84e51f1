// Package search chooses an HMM's numbers of regimes and lags, and fits it. docs/hmm.md describes how.
package search

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/cdhmm"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
)

// Settings are those of an hmm.Config that decide the steps of the search.
type Settings struct {
	Regimes     int   // 0: chosen
	Lags        int   // −1: chosen
	Correlated  *bool // nil: chosen
	Dwell       regimes.Dwell
	LeftToRight bool
	Quick       bool
	Iterations  int
	Seed        uint64
	Names       []string // of the labels
}

// A labelled series has, unless that is nil, a regime or [regimes.Unknown] for each step.
type labelled struct {
	series.Series
	labels []int
}

// A task is the data and the settings, once they are found to agree.
type task struct {
	Settings
	raw         series.Series
	scaling     series.Scaling
	all, sample labelled // in standard units
	floor       []float64
}

func newTask(raw series.Series, labels []int, channels series.Channels, settings Settings) (t *task, err error) {
	t = &task{Settings: settings, raw: raw}
	if t.scaling, err = series.NewScaling(raw, channels, nil); err != nil {
		return nil, err
	}
	t.all = labelled{t.scaling.Standard(raw), labels}
	t.sample, t.floor = t.takeSample(), cdhmm.Floors(t.all.X, leastNoise)
	if labels != nil {
		if t.Regimes == 0 && len(t.Names) > 1 { // A lone label is there to be told from something else.
			t.Regimes = len(t.Names)
		}
		if t.Dwell == 0 {
			t.Dwell = t.all.labelledDwell()
		}
	}
	return t, t.check(channels)
}

func (t *task) check(channels series.Channels) error {
	lags, longest := max(t.Lags, 0), slices.Max(t.all.Lengths)
	switch n := t.regressors(lags); {
	case t.Regimes > 0 && t.Regimes < len(t.Names):
		return fmt.Errorf("Config.Regimes is %d, but there are %d labels", t.Regimes, len(t.Names))
	case n > MostRegressors:
		return fmt.Errorf("Config.Lags is %d, which with the inputs makes %d regressors, and the limit is %d", lags, n, MostRegressors)
	case t.Correlated != nil && *t.Correlated && t.all.X.Cols > MostCorrelated:
		return fmt.Errorf("Config.Correlated is for up to %d outputs, and there are %d", MostCorrelated, t.all.X.Cols)
	case t.LeftToRight && t.Regimes > longest:
		return fmt.Errorf("no sequence has more than %d steps, too few to pass through %d regimes from left to right", longest, t.Regimes)
	}
	counts := cdhmm.Countable(t.all.Series, lags)
	for k, output := range t.scaling.Active {
		if !slices.Contains(series.Present(counts, k), 1) {
			return fmt.Errorf("Config.Lags is %d, but %s never has so many values in a row, and one more", lags, channels.Output(output))
		}
	}
	if steps := t.usableSteps(lags); steps < float64(t.Regimes) {
		return fmt.Errorf("there are %.0f steps to learn from, too few for %d regimes", steps, t.Regimes)
	}
	if t.LeftToRight {
		return t.checkLabelOrder()
	}
	return nil
}

// checkLabelOrder refuses labels that no path from left to right can keep.
func (t *task) checkLabelOrder() error {
	for _, rows := range t.all.Spans() {
		regime, since := 0, rows.From
		for step := rows.From; step < rows.To && t.all.labels != nil; step++ {
			switch label := t.all.labels[step]; {
			case label == regimes.Unknown:
			case label < regime || label-regime > step-since:
				return fmt.Errorf("a chain from left to right passes through the labels in their sorted order, %q, so it cannot be in %q at step %d of a sequence",
					t.Names, t.Names[label], step-rows.From+1)
			default:
				regime, since = label, step
			}
		}
	}
	return nil
}

func (t *task) regressors(lags int) int { return lags*t.all.X.Cols + t.all.U.Cols }

// usableSteps is the mean number of an output's values that count in the sample.
func (t *task) usableSteps(lags int) float64 {
	return floats.Sum(cdhmm.Countable(t.sample.Series, lags).Data) / float64(t.sample.X.Cols)
}

// takeSample spreads some pieces over the data. Labels may be few, so with them it takes all.
func (t *task) takeSample() labelled {
	if t.all.X.Rows <= sampleSteps || t.all.labels != nil {
		return t.all
	}
	var pieces []series.Span
	for _, rows := range t.all.Spans() {
		length := max(samplePiece, 2*t.Lags)
		if t.LeftToRight {
			length = rows.Len()
		}
		for from := rows.From; from < rows.To; from += length {
			pieces = append(pieces, series.Span{From: from, To: min(from+length, rows.To)})
		}
	}
	// Gaps teach nothing, so the sample is sized by the steps that have a value.
	taken := make([]series.Span, min(max(len(pieces)*sampleSteps/max(t.all.ObservedSteps(), 1), 1), len(pieces)))
	for i := range taken {
		taken[i] = pieces[mixture.SpreadOut(i, len(taken), len(pieces))]
	}
	return labelled{Series: t.all.Take(taken)}
}

// labelledDwell is the mean stay that the labels show, or 0 if they show too little.
func (s labelled) labelledDwell() regimes.Dwell {
	pairs, changes := 0, 0
	for _, rows := range s.Spans() {
		for t := rows.From + 1; t < rows.To; t++ {
			if before, now := s.labels[t-1], s.labels[t]; before != regimes.Unknown && now != regimes.Unknown {
				if pairs++; before != now {
					changes++
				}
			}
		}
	}
	if changes < leastLabelledChanges || 2*pairs < s.X.Rows {
		return 0
	}
	return regimes.Dwell(max(pairs/(changes+len(s.Lengths)), 1))
}

// A Choice is the form of a model.
type Choice struct {
	Regimes    int  `json:"regimes"`
	Lags       int  `json:"lags"`
	Correlated bool `json:"correlated,omitempty"`
}

// weights counts those of the last output, which with correlated noise has most.
func (t *task) weights(c Choice) int {
	if c.Correlated {
		return c.Regimes * (t.regressors(c.Lags) + t.all.X.Cols)
	}
	return c.Regimes * (t.regressors(c.Lags) + 1)
}

// affords reports whether there is the data to try a choice.
func (t *task) affords(c Choice) bool {
	return t.usableSteps(c.Lags) >= float64(stepsPerWeight*t.weights(c)) && (c.Lags <= t.Lags || c.Lags*t.all.X.Cols <= mostChosenRegressors) &&
		(!t.LeftToRight || c.Regimes <= t.all.TypicalLength())
}

// newTrainer compiles the cost of a choice on the sample, in blocks.
func (t *task) newTrainer(c Choice, data *cdhmm.Data, threads int) (*cdhmm.Trainer, error) {
	p, err := cdhmm.NewPosterior(cdhmm.Architecture{
		Regimes: c.Regimes, Outputs: data.Y.Cols, Regressors: data.W.Cols, LeftToRight: t.LeftToRight, Correlated: c.Correlated,
	})
	if err != nil {
		return nil, err
	}
	p.Chain.Block = t.Dwell.Block(t.all.TypicalLength(), t.Regimes)
	return cdhmm.NewTrainer(p, data, threads)
}

func (t *task) layOut(lags int) (*cdhmm.Design, *cdhmm.Data) {
	design := cdhmm.NewDesign(t.sample.Series, lags)
	return design, design.Data(t.sample.Series, t.floor, t.sample.labels)
}
