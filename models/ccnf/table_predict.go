package ccnf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
)

// PredictOptions holds the settings of [Model.PredictTable]. The zero value works.
type PredictOptions struct {
	// Given takes the filled cells of the target columns as known, and predicts the
	// empty ones given them. Without it those columns change no prediction.
	Given bool
	// Level is the probability of the intervals; 0 means 0.9.
	Level float64
	// EdgeFiles replace, in order, the edge files that the model remembers.
	EdgeFiles []string
}

// SampleOptions holds the settings of [Model.SampleTable]. The zero value works.
type SampleOptions struct {
	Samples   int // the number of draws; 0 means 1
	Seed      uint64
	Given     bool     // as in [PredictOptions]
	EdgeFiles []string // likewise
}

// ScoreOptions holds the settings of [Model.ScoreTable]. The zero value works.
type ScoreOptions struct {
	Level     float64  // probability of the intervals whose coverage is reported; 0 means 0.9
	EdgeFiles []string // as in [PredictOptions]
}

// TablePrediction is a model's answer for a table. Its slices are in the order of that table's rows.
type TablePrediction struct {
	// Table has the key columns, then NAME_mean, NAME_sd, NAME_lo and NAME_hi for each target.
	Table *dataset.Table
	// Estimates has the same numbers, and Truth each target's labels, or nil where the table lacks them.
	Estimates []dataset.Estimate
	Truth     [][]float64
	Sequences []dataset.Sequence
	// Coordinates names the columns of the first knn or rbf type that has several, and so makes a map.
	Coordinates []string

	Notes []string // what the user should know, in plain words
}

// TableSamples is joint draws of the labels of a table.
type TableSamples struct {
	// Table has the key columns, then NAME_1, NAME_2, … for each target, in the order of the table's rows.
	Table *dataset.Table
	Notes []string // what the user should know, in plain words
}

// tableQuery is a table, ready for a model to predict.
type tableQuery struct {
	*query
	*frame
	model *Model // with the new edge files
}

func (m *Model) tableQuery(t *dataset.Table, edgeFiles []string) (*tableQuery, error) {
	if len(m.targets) > 0 && m.schema == nil {
		return nil, errors.New("the model was fitted to matrices, so it knows no columns: use Predict, or fit it with FitTable")
	} else if m.schema == nil {
		return nil, errNotFitted
	}
	f, err := m.schema.frame(t, m.types)
	if err != nil {
		return nil, err
	}
	lists := make([]Edges, len(edgeFiles))
	for i, path := range edgeFiles {
		lists[i].rule = edgeRule{Kind: fileKind, Source: path}
		if lists[i].links, _, err = f.readLinks(path); err != nil {
			return nil, err
		}
	}
	if m, err = m.withLists(lists); err != nil {
		return nil, err
	}
	q, err := m.query(f.sequences)
	if err != nil {
		return nil, err
	}
	f.noteEdges(m, q.corpus)
	return &tableQuery{q, f, m}, nil
}

// noteEdges tells where a table's graph is not what the user may expect.
func (f *frame) noteEdges(m *Model, c *corpus) {
	for k, degree := range degrees(c.topologies) {
		e, skipped := m.types.all[k], 0
		if e.links != nil {
			for range e.links.strays(f.sequences) {
				skipped++
			}
		}
		if degree > 0 && m.degrees[k] == 0 {
			f.notes = append(f.notes, fmt.Sprintf("The edges %v join nodes of %s, but joined none in training, so their weight is a guess.", e, f.table.Source()))
		}
		if degree == 0 && m.degrees[k] > 0 {
			f.notes = append(f.notes, fmt.Sprintf("The edges %v join no nodes of %s, though they did in training.", e, f.table.Source()))
		} else if skipped > 0 {
			f.notes = append(f.notes, fmt.Sprintf("%d of the %d edges in %v go to nodes that %s lacks, and were skipped.",
				skipped, len(e.links.links), e, f.table.Source()))
		}
	}
}

// known returns a target's labels if they are to be used, and else none.
func (q *tableQuery) known(t *target, given bool) ([]float64, error) {
	if !given {
		return unknown(len(q.rows)), nil
	}
	if !slices.ContainsFunc(q.model.Targets(), q.table.Has) {
		_, err := q.table.Column(t.Name)
		return nil, fmt.Errorf("known labels must be in the target's column: %w", err)
	}
	if !q.table.Has(t.Name) {
		q.notes = append(q.notes, fmt.Sprintf("%s has no column %q, so none of those labels is given.", q.table.Source(), t.Name))
		return unknown(len(q.rows)), nil
	}
	y, err := q.labels(t.Name)
	if err != nil {
		return nil, err
	}
	switch countKnown(y) {
	case 0:
		q.notes = append(q.notes, fmt.Sprintf("%s: column %q is empty, so none of those labels is given.", q.table.Source(), t.Name))
	case len(y):
		q.notes = append(q.notes, fmt.Sprintf("%s: column %q has no empty cell to predict, so the result repeats its labels.", q.table.Source(), t.Name))
	}
	return y, nil
}

// PredictTable predicts every target for each row of a table, which needs the
// feature and key columns of training, in any order.
func (m *Model) PredictTable(ctx context.Context, table *dataset.Table, options PredictOptions) (*TablePrediction, error) {
	if _, err := intervalReach(options.Level); err != nil {
		return nil, err
	}
	q, err := m.tableQuery(table, options.EdgeFiles)
	if err != nil {
		return nil, err
	}
	var predictions []*Prediction
	for _, target := range m.targets {
		y, err := q.known(target, options.Given)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		p, err := q.predictEither(target, y, options.Given)
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, p)
	}
	return q.answer(m.Targets(), predictions, m.types, options.Level)
}

// answer lays out the stacked predictions of some targets.
func (f *frame) answer(names []string, predictions []*Prediction, types edgeTypes, level float64) (*TablePrediction, error) {
	out := &TablePrediction{Truth: make([][]float64, len(names)), Sequences: f.series.Sequences, Notes: f.notes}
	if k := slices.IndexFunc(types.all, func(e Edges) bool { return len(e.rule.Names) >= 2 }); k >= 0 {
		out.Coordinates = slices.Clone(types.all[k].rule.Names)
	}
	for i, name := range names {
		p := Prediction{f.unstack(predictions[i].Mean), f.unstack(predictions[i].SD)}
		lo, hi, err := p.Interval(level)
		if err != nil {
			return nil, err
		}
		out.Estimates = append(out.Estimates, dataset.Estimate{Name: name, Mean: p.Mean, SD: p.SD, Lo: lo, Hi: hi})
		// The labels are only for show here, so a column that is absent or unreadable is no fault.
		if y, err := f.labels(name); err == nil {
			out.Truth[i] = f.unstack(y)
		}
	}
	var err error
	out.Table, err = dataset.Results(f.keys, out.Estimates...)
	return out, err
}

// SampleTable draws each target's labels jointly, for all the rows of a table.
func (m *Model) SampleTable(ctx context.Context, table *dataset.Table, options SampleOptions) (*TableSamples, error) {
	samples := cmp.Or(options.Samples, 1)
	q, err := m.tableQuery(table, options.EdgeFiles)
	if err != nil {
		return nil, err
	}
	if err := checkSamples(samples, len(q.rows)*len(m.targets)); err != nil {
		return nil, err
	}
	columns := slices.Clone(q.keys)
	for i, target := range m.targets {
		y, err := q.known(target, options.Given)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		draws, err := q.sample(target, y, samples, options.Seed+uint64(i)<<32)
		if err != nil {
			return nil, err
		}
		for j := range samples {
			columns = append(columns, dataset.Numbers(fmt.Sprintf("%s_%d", target.Name, j+1), q.unstack(mat.Col(nil, j, draws))))
		}
	}
	drawn, err := dataset.New(columns...)
	if err != nil {
		return nil, err
	}
	return &TableSamples{Table: drawn, Notes: q.notes}, nil
}

// ScoreTable compares the predictions for a table with the labels in it.
func (m *Model) ScoreTable(ctx context.Context, table *dataset.Table, options ScoreOptions) (*Evaluation, error) {
	if _, err := intervalReach(options.Level); err != nil {
		return nil, err
	}
	q, err := m.tableQuery(table, options.EdgeFiles)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{}
	var predictions []*Prediction
	for _, target := range m.targets {
		y, err := q.labels(target.Name)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if countKnown(y) == 0 {
			return nil, fmt.Errorf("%s has no labels to score in column %q", table.Source(), target.Name)
		}
		held, err := q.holdOut(target, y, nil)
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, &held.Prediction)
		e.Scores = append(e.Scores, held.score(target.Name, methodName(len(target.field.bias) == 0), y, q.corpus.starts, options.Level))
	}
	e.Prediction, err = q.answer(m.Targets(), predictions, m.types, options.Level)
	return e, err
}
