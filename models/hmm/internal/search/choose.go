package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/hmm/internal/predict"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A Trial is a choice that has been judged.
type Trial struct {
	Choice
	// Surprises has the total on each held-out part, in the user's units.
	Surprises []float64 `json:"surprises"`
}

// heldOut cuts the sample into parts with like numbers of values, and returns those of each fold that is used.
// A cut near the end of a sequence moves there, so that short sequences are held out whole.
func (t *task) heldOut() (byFold [][]series.Span, steps int) {
	x := t.sample.X
	size := max(t.sample.ObservedSteps(), len(t.sample.Lengths)) / parts
	all, from, seen := make([][]series.Span, folds), 0, 0
	counts, part := make([]int, folds), 0
	for _, rows := range t.sample.Spans() {
		for step := rows.From; step < rows.To; step++ {
			if tabular.AnyPresent(x.Row(step)) {
				seen++
			}
			left := rows.To - step - 1
			if seen > size && (left == 0 || rows.Len() > 2*size && left > size/2) || step == x.Rows-1 {
				part++
				all[part%folds], counts[part%folds] = append(all[part%folds], series.Span{From: from, To: step + 1}), counts[part%folds]+seen
				from, seen = step+1, 0
			}
		}
	}
	for fold, spans := range all {
		if steps < enoughHeldOut && spans != nil {
			byFold, steps = append(byFold, spans), steps+counts[fold]
		}
	}
	return byFold, steps
}

// judge fits a choice without each fold in turn, and scores the fold's steps given all that came before them.
func (s *Search) judge(ctx context.Context, c Choice, threads int) (Trial, error) {
	trial := Trial{Choice: c}
	design, data := s.layOut(c.Lags)
	trainer, err := s.newTrainer(c, data, threads)
	if err != nil {
		return trial, err
	}
	contest := s.contest(c, 0)
	if !s.scarce() {
		contest.Repairs = 0
	}
	for _, spans := range s.folds {
		counts := data.Counts.Clone()
		for _, rows := range spans {
			clear(counts.Data[rows.From*counts.Cols : rows.To*counts.Cols])
		}
		if err := trainer.Count(counts); err != nil {
			return trial, err
		}
		if _, err := trainer.Best(ctx, contest, s.iterated); err != nil {
			return trial, err
		}
		surprises, _, err := predict.New(trainer.Posterior, design).NewFilter().Run(ctx, s.sample.Series)
		if err != nil {
			return trial, err
		}
		for step, surprise := range surprises {
			surprises[step] = min(surprise, mostSurprise*float64(s.sample.X.Cols))
		}
		for _, rows := range spans {
			trial.Surprises = append(trial.Surprises, floats.Sum(surprises[rows.From:rows.To])+s.logScales(rows))
		}
	}
	return trial, nil
}

// logScales is what the surprise of some of the sample's rows gains in the user's units.
func (t *task) logScales(rows series.Span) (total float64) {
	for k, output := range t.scaling.Active {
		total += float64(len(series.Present(t.sample.Part(rows).X, k))) * math.Log(t.scaling.Scale[output])
	}
	return total
}

// clearlyBeats compares two trials part by part.
func (a Trial) clearlyBeats(b Trial) bool {
	gains := floats.SubTo(make([]float64, len(a.Surprises)), b.Surprises, a.Surprises)
	doubt := 0.0
	if len(gains) > 1 {
		doubt = stat.StdDev(gains, nil) * math.Sqrt(float64(len(gains)))
	}
	return floats.Sum(gains) > max(standardErrors*doubt, leastGain)
}

// unbeaten returns the choices that no trial clearly beats, the smallest first.
func (t *task) unbeaten(trials []Trial) (choices []Choice) {
	bySize := slices.SortedFunc(slices.Values(trials), func(a, b Trial) int {
		return cmp.Or(cmp.Compare(t.weights(a.Choice)+a.Regimes, t.weights(b.Choice)+b.Regimes), cmp.Compare(a.Regimes, b.Regimes))
	})
	for _, trial := range bySize {
		if !slices.ContainsFunc(trials, func(other Trial) bool { return other.clearlyBeats(trial) }) {
			choices = append(choices, trial.Choice)
		}
	}
	return slices.Compact(choices)
}

// opening is the choice with which the search begins, and that of a quick run.
func (t *task) opening() Choice {
	c := Choice{cmp.Or(t.Regimes, usualRegimes), max(t.Lags, 0), t.Correlated != nil && *t.Correlated && t.all.X.Cols > 1}
	for t.Regimes == 0 && c.Regimes > 1 && !t.affords(c) {
		c.Regimes--
	}
	return c
}

// neighbours returns the choices that differ from one in its correlation, its lags or its regimes, if that is not given.
// A user who gives both numbers has named a model, and gets it with no search.
func (t *task) neighbours(c Choice, scan int) (line []Choice) {
	switch outputs := t.all.X.Cols; {
	case scan == 0 && t.Correlated == nil && (t.Regimes == 0 || t.Lags < 0) && outputs > 1 && outputs <= MostCorrelated:
		line = []Choice{{c.Regimes, c.Lags, false}, {c.Regimes, c.Lags, true}}
	case scan == 1 && t.Lags < 0:
		for _, lags := range lagChoices {
			line = append(line, Choice{c.Regimes, lags, c.Correlated})
		}
	case scan == 2 && t.Regimes == 0:
		for _, n := range regimeChoices {
			line = append(line, Choice{n, c.Lags, c.Correlated})
		}
	}
	return line
}

const scans = 3

// choose changes one part of the choice at a time. A trial that has been made, or that a checkpoint holds, is not made again.
// It returns the smallest unbeaten choice and, where the data are scarce, those that differ from it only in their regimes.
func (s *Search) choose(ctx context.Context) (finalists []Choice, err error) {
	finalists = []Choice{s.opening()}
	var met []Trial
	for scan := 0; scan < scans*rounds && !s.Quick; scan++ {
		best := finalists[0]
		line := s.neighbours(best, (scan+1)%scans)
		if line = slices.DeleteFunc(line, func(c Choice) bool { return c != best && !s.affords(c) }); len(line) < 2 {
			continue
		}
		var onLine []Trial
		for last := 0; len(onLine) < min(last+1+patience, len(line)); last = slices.Index(line, s.unbeaten(onLine)[0]) {
			if onLine, err = s.judgeAll(ctx, line[:min(last+1+patience, len(line))]); err != nil {
				return nil, err
			}
		}
		met = append(met, onLine...)
		finalists = s.unbeaten(met)
	}
	best := finalists[0]
	return slices.DeleteFunc(finalists, func(c Choice) bool {
		return c != best && (!s.scarce() || c.Lags != best.Lags || c.Correlated != best.Correlated)
	}), nil
}

// scarce reports whether the data are too few for a sure choice, even with every fold held out. Fits are then cheap.
func (s *Search) scarce() bool { return s.heldOutSteps < enoughHeldOut }

// judgeAll returns a trial of each choice.
func (s *Search) judgeAll(ctx context.Context, choices []Choice) ([]Trial, error) {
	trials, fresh := make([]Trial, len(choices)), []int{}
	for i, c := range choices {
		if at := slices.IndexFunc(s.state.Trials, func(t Trial) bool { return t.Choice == c }); at >= 0 {
			trials[i] = s.state.Trials[at]
		} else {
			fresh = append(fresh, i)
		}
	}
	slices.Reverse(fresh) // The largest take longest.
	judged, err := fit.Map(ctx, s.run.Cores, len(fresh), func(ctx context.Context, i int) (Trial, error) {
		return s.judge(ctx, choices[fresh[i]], s.run.Cores.Threads(len(fresh)))
	})
	if err != nil {
		return nil, err
	}
	for i, trial := range judged {
		trials[fresh[i]], s.state.Trials = trial, append(s.state.Trials, trial)
	}
	// The number of trials is not known beforehand.
	done := float64(len(s.state.Trials))
	s.stage("choosing regimes and lags", 0.7*done/(done+6))
	s.run.SaveIfDue(s.checkpoint)
	return trials, nil
}
