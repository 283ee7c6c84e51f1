package nssm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/alarm"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// ScoreOptions holds the settings of [Model.ScoreTable]. The zero value works.
type ScoreOptions struct {
	Shares bool // add each output's share of the scores, as NAME_surprise and NAME_novelty
	// Alarms, if not 0, adds the column alarm, 0 or 1, set so that this share of normal rows raises one.
	Alarms   float64
	Strength bool // add alarm_strength too, as in [Score]
}

// ScoreTable is [Model.Score] on each sequence of a table. The result has a row
// for each of the table's, in its order: the sequence and time columns, then
// surprise and novelty.
func (m *Model) ScoreTable(ctx context.Context, table *dataset.Table, options ScoreOptions) (*dataset.Table, error) {
	scored, err := m.Monitor(ctx, table, options)
	return scored.Scores, err
}

// Monitored is some scored rows, and the episodes of alarms that are over.
type Monitored struct {
	Scores   *dataset.Table // nil if there are only episodes
	Episodes []Episode
}

// An Episode is a run of alarms in one sequence, with only short pauses between them.
type Episode struct {
	Sequence string `json:"sequence,omitempty"`
	// From and To are the times of its first and last alarm, or without times their steps, from 1.
	From   string `json:"from"`
	To     string `json:"to"`
	Steps  int    `json:"steps"`
	Alarms int    `json:"alarms"`
	// Peak is its highest [Score.Strength].
	Peak float64 `json:"peak"`
}

// String describes the episode in a line.
func (e Episode) String() string {
	text := fmt.Sprintf("%s to %s: %d alarms in %d steps, up to %.3g times the threshold", e.From, e.To, e.Alarms, e.Steps, e.Peak)
	if e.Steps == 1 {
		text = fmt.Sprintf("%s: 1 alarm, at %.3g times the threshold", e.From, e.Peak)
	}
	if e.Sequence != "" {
		return fmt.Sprintf("%q, %s", e.Sequence, text)
	}
	return text
}

// Monitor is [Model.ScoreTable], and also lists the episodes of options.Alarms, by sequence and then in order of time.
func (m *Model) Monitor(ctx context.Context, table *dataset.Table, options ScoreOptions) (Monitored, error) {
	w, err := m.newMonitor(options)
	if err != nil {
		return Monitored{}, err
	}
	read, err := m.memory.Schema.Read(table)
	if err != nil {
		return Monitored{}, err
	}
	w.whole = true
	scored, err := w.score(ctx, read)
	if err == nil {
		scored.Scores = scored.Scores.WithNotes(slices.Concat(read.Filled, w.notes)...)
	}
	return scored, err
}

// A monitor has a filter for each sequence that it has met.
type monitor struct {
	model   *Model
	options ScoreOptions
	notes   []string
	whole   bool // each sequence comes once, so that its filter need not be kept

	mutex     sync.Mutex
	sequences map[string]*watched
}

type watched struct {
	filter   *Filter
	episodes alarm.Tracker
}

func (m *Model) newMonitor(options ScoreOptions) (*monitor, error) {
	w := &monitor{model: m, options: options, sequences: map[string]*watched{}}
	if options.Alarms == 0 {
		if options.Strength {
			return nil, errors.New("ScoreOptions.Strength needs ScoreOptions.Alarms")
		}
		return w, nil
	}
	// Of a model for each sequence, only those that are used need a threshold.
	var fewest *Model
	for _, part := range m.all() {
		if fewest == nil || fewest.alarms == nil || part.alarms != nil && len(part.alarms.Scores) < len(fewest.alarms.Scores) {
			fewest = part
		}
	}
	if _, err := fewest.NewAlarmFilter(options.Alarms); err != nil {
		return nil, err
	}
	w.notes = fewest.alarms.Note(options.Alarms)
	return w, nil
}

func (w *monitor) sequence(key string, clock dataset.Clock) (*watched, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if s, ok := w.sequences[key]; ok {
		return s, nil
	}
	own, err := w.model.placed(key, clock, nil)
	if err != nil {
		return nil, err
	}
	s := &watched{}
	if w.options.Alarms == 0 {
		s.filter = own.NewFilter()
	} else if s.filter, err = own.NewAlarmFilter(w.options.Alarms); err != nil {
		return nil, err
	}
	if s.episodes = (alarm.Tracker{Sequence: key, Pause: s.filter.lag}); !w.whole {
		w.sequences[key] = s
	}
	return s, nil
}

// score takes each sequence's next steps.
func (w *monitor) score(ctx context.Context, read *seriestable.Table) (Monitored, error) {
	rows := read.Table.Len()
	totals := tabular.NewBlock(rows, []string{""}, "surprise", "novelty")
	var alarms, shares tabular.Block
	if w.options.Strength {
		alarms = tabular.NewBlock(rows, []string{"alarm"}, "", "_strength")
	} else if w.options.Alarms != 0 {
		alarms = tabular.NewBlock(rows, []string{"alarm"}, "")
	}
	if w.options.Shares {
		shares = tabular.NewBlock(rows, w.model.channels.OutputNames, "_surprise", "_novelty")
	}
	ended := map[string][]alarm.Episode{}
	err := read.Each(ctx, func(ctx context.Context, s seriestable.Sequence) error {
		own, err := w.sequence(s.Key, s.Clock)
		if err != nil {
			return err
		}
		before := own.filter.Steps()
		x, u := s.Values()
		scores, strengths, err := own.filter.scoreAll(ctx, x, u)
		if err != nil {
			return err
		}
		column := func(values []float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }
		raised, episodes := own.raise(read.Series, s.Sequence, before, strengths)
		totals.Fill(s.Rows, s.Steps, column(scores.Surprise), column(scores.Novelty))
		if w.options.Strength {
			alarms.Fill(s.Rows, s.Steps, column(raised), column(strengths))
		} else {
			alarms.Fill(s.Rows, s.Steps, column(raised))
		}
		if shares.Fill(s.Rows, s.Steps, scores.SurpriseShares, scores.NoveltyShares); w.whole {
			episodes = append(episodes, own.episodes.End()...)
		}
		w.mutex.Lock()
		defer w.mutex.Unlock()
		ended[s.Key] = episodes
		return nil
	})
	if err != nil {
		return Monitored{}, err
	}
	results, err := read.Results(totals, alarms, shares)
	return Monitored{results, inOrder(ended)}, err
}

// raise returns 1 for each step that is an alarm, and the episodes that have ended. So many steps came before these.
func (w *watched) raise(split *dataset.Series, s dataset.Sequence, before int, strengths []float64) (raised []float64, ended []alarm.Episode) {
	raised = make([]float64, len(strengths))
	for i, step := range s.Steps {
		if strengths[step] > 1 {
			raised[step] = 1
		}
		ended = append(ended, w.episodes.Step(before+step, strengths[step], func() string {
			return cmp.Or(strings.ReplaceAll(split.Time(s.Rows[i]), "\t", " "), fmt.Sprint(before+step+1))
		})...)
	}
	return raised, ended
}

func inOrder(byKey map[string][]alarm.Episode) (all []Episode) {
	for _, key := range slices.SortedFunc(maps.Keys(byKey), tabular.CompareKeys) {
		for _, e := range byKey[key] {
			all = append(all, Episode(e))
		}
	}
	return all
}
