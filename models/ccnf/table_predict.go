package ccnf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/ccnf/internal/score"
	"github.com/seawhip/seawhip/models/internal/tabular"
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
	*field.Query
	*frame.Frame
	model *Model // with the new edge files
}

func (m *Model) tableQuery(t *dataset.Table, edgeFiles []string) (*tableQuery, error) {
	if len(m.targets) > 0 && m.schema == nil {
		return nil, errors.New("the model was fitted to matrices, so it knows no columns: use Predict, or fit it with FitTable")
	} else if m.schema == nil {
		return nil, errNotFitted
	}
	f, err := m.schema.Frame(t, m.types)
	if err != nil {
		return nil, err
	}
	lists := make([]edges.Type, len(edgeFiles))
	for i, path := range edgeFiles {
		lists[i].Rule = edges.Rule{Kind: edges.File, Source: path}
		if lists[i].Links, _, err = f.ReadLinks(path); err != nil {
			return nil, err
		}
	}
	if m, err = m.withLists(lists); err != nil {
		return nil, err
	}
	q, err := m.query(f.Sequences)
	if err != nil {
		return nil, err
	}
	m.noteEdges(f, q.Batch)
	return &tableQuery{q, f, m}, nil
}

// noteEdges tells where a table's graph is not what the user may expect.
func (m *Model) noteEdges(f *frame.Frame, b *field.Batch) {
	for k, degree := range edges.Degrees(b.Topologies) {
		e, skipped := m.types.All[k], 0
		if e.Links != nil {
			for range e.Links.Strays(f.Sequences) {
				skipped++
			}
		}
		if degree > 0 && m.degrees[k] == 0 {
			f.Notes = append(f.Notes, fmt.Sprintf("The edges %v join nodes of %s, but joined none in training, so their weight is a guess.", e, f.Table.Source()))
		}
		if degree == 0 && m.degrees[k] > 0 {
			f.Notes = append(f.Notes, fmt.Sprintf("The edges %v join no nodes of %s, though they did in training.", e, f.Table.Source()))
		} else if skipped > 0 {
			f.Notes = append(f.Notes, fmt.Sprintf("%d of the %d edges in %v go to nodes that %s lacks, and were skipped.",
				skipped, len(e.Links.Links), e, f.Table.Source()))
		}
	}
}

// known returns a target's labels if they are to be used, and else none.
func (q *tableQuery) known(t *target, given bool) ([]float64, error) {
	if !given {
		return tabular.Missing(len(q.Rows)), nil
	}
	if !slices.ContainsFunc(q.model.Targets(), q.Table.Has) {
		_, err := q.Table.Column(t.Name)
		return nil, fmt.Errorf("known labels must be in the target's column: %w", err)
	}
	if !q.Table.Has(t.Name) {
		q.Notes = append(q.Notes, fmt.Sprintf("%s has no column %q, so none of those labels is given.", q.Table.Source(), t.Name))
		return tabular.Missing(len(q.Rows)), nil
	}
	y, err := q.Labels(t.Name)
	if err != nil {
		return nil, err
	}
	switch tabular.CountPresent(y) {
	case 0:
		q.Notes = append(q.Notes, fmt.Sprintf("%s: column %q is empty, so none of those labels is given.", q.Table.Source(), t.Name))
	case len(y):
		q.Notes = append(q.Notes, fmt.Sprintf("%s: column %q has no empty cell to predict, so the result repeats its labels.", q.Table.Source(), t.Name))
	}
	return y, nil
}

// PredictTable predicts every target for each row of a table, which needs the
// feature and key columns of training, in any order.
func (m *Model) PredictTable(ctx context.Context, table *dataset.Table, options PredictOptions) (*TablePrediction, error) {
	level, err := tabular.NewLevel(options.Level)
	if err != nil {
		return nil, err
	}
	q, err := m.tableQuery(table, options.EdgeFiles)
	if err != nil {
		return nil, err
	}
	var predictions []*field.Prediction
	for _, target := range m.targets {
		y, err := q.known(target, options.Given)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		p, err := q.PredictEither(&target.Target, y, options.Given)
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, p)
	}
	return answer(q.Frame, m.Targets(), predictions, m.types, level)
}

// answer lays out the stacked predictions of some targets.
func answer(f *frame.Frame, names []string, predictions []*field.Prediction, types edges.Types, level tabular.Level) (*TablePrediction, error) {
	out := &TablePrediction{Truth: make([][]float64, len(names)), Sequences: f.Series.Sequences, Notes: f.Notes}
	if k := slices.IndexFunc(types.All, func(e edges.Type) bool { return len(e.Rule.Names) >= 2 }); k >= 0 {
		out.Coordinates = slices.Clone(types.All[k].Rule.Names)
	}
	for i, name := range names {
		p := Prediction{f.Unstack(predictions[i].Mean), f.Unstack(predictions[i].SD)}
		lo, hi, err := p.Interval(float64(level))
		if err != nil {
			return nil, err
		}
		out.Estimates = append(out.Estimates, dataset.Estimate{Name: name, Mean: p.Mean, SD: p.SD, Lo: lo, Hi: hi})
		// The labels are only for show here, so a column that is absent or unreadable is no fault.
		if y, err := f.Labels(name); err == nil {
			out.Truth[i] = f.Unstack(y)
		}
	}
	var err error
	out.Table, err = dataset.Results(f.Keys, out.Estimates...)
	return out, err
}

// SampleTable draws each target's labels jointly, for all the rows of a table.
func (m *Model) SampleTable(ctx context.Context, table *dataset.Table, options SampleOptions) (*TableSamples, error) {
	samples := cmp.Or(options.Samples, 1)
	q, err := m.tableQuery(table, options.EdgeFiles)
	if err != nil {
		return nil, err
	}
	if err := field.CheckSamples(samples, len(q.Rows)*len(m.targets)); err != nil {
		return nil, err
	}
	columns := slices.Clone(q.Keys)
	for i, target := range m.targets {
		y, err := q.known(target, options.Given)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		draws, err := q.Sample(&target.Target, y, samples, options.Seed+uint64(i)<<32)
		if err != nil {
			return nil, err
		}
		for j := range samples {
			columns = append(columns, dataset.Numbers(fmt.Sprintf("%s_%d", target.Name, j+1), q.Unstack(mat.Col(nil, j, draws))))
		}
	}
	drawn, err := dataset.New(columns...)
	if err != nil {
		return nil, err
	}
	return &TableSamples{Table: drawn, Notes: q.Notes}, nil
}

// ScoreTable compares the predictions for a table with the labels in it.
func (m *Model) ScoreTable(ctx context.Context, table *dataset.Table, options ScoreOptions) (*Evaluation, error) {
	level, err := tabular.NewLevel(options.Level)
	if err != nil {
		return nil, err
	}
	q, err := m.tableQuery(table, options.EdgeFiles)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{}
	var predictions []*field.Prediction
	for _, target := range m.targets {
		y, err := q.Labels(target.Name)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if tabular.CountPresent(y) == 0 {
			return nil, fmt.Errorf("%s has no labels to score in column %q", table.Source(), target.Name)
		}
		held, err := q.HoldOut(&target.Target, y, nil)
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, &held.Prediction)
		e.Scores = append(e.Scores, newScore(target.Name, methodName(len(target.Field.Bias) == 0), score.Of(held, y, q.Batch.Starts, level)))
	}
	e.Prediction, err = answer(q.Frame, m.Targets(), predictions, m.types, level)
	return e, err
}
