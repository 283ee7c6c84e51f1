package ccnf

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
)

// Query holds the settings for applying a model to a table.
type Query struct {
	// Given takes the filled cells of the target columns as known, and predicts the
	// empty ones given them. Without it those columns change no prediction.
	Given bool
	// Level is the probability of the intervals. 0: 0.9.
	Level float64
	// EdgeFiles replace, in order, the edge files that the model remembers.
	EdgeFiles []string
}

// TablePrediction is a model's answer for a table. Its slices are in the order of that table's rows.
type TablePrediction struct {
	// Table has the key columns, then NAME_mean, NAME_sd, NAME_lo and NAME_hi for each target.
	Table *dataset.Table
	// Estimates has the same numbers, and Truth each target's labels, or nil where the table lacks them.
	Estimates []dataset.Estimate
	Truth     [][]float64
	Sequences []dataset.Sequence

	// Positions places each row on a map, if anything does: it has the column and
	// the row of a Grid, or else the first two coordinates of a knn or rbf type. Axes names the two.
	Positions [][2]float64
	Axes      [2]string
	Grid      bool

	Notes []string // what the user should know, in plain words
}

// tableQuery is a table, ready for a model to predict.
type tableQuery struct {
	*query
	*frame
	model *Model // with the query's edge files
}

func (m *Model) tableQuery(t *dataset.Table, settings Query) (*tableQuery, error) {
	if len(m.targets) > 0 && m.schema == nil {
		return nil, errors.New("the model was fitted to matrices, so it knows no columns: use Predict, or fit it with FitTable")
	} else if m.schema == nil {
		return nil, errNotFitted
	}
	if _, err := intervalReach(settings.Level); err != nil {
		return nil, err
	}
	f, err := m.schema.frame(t, m.types)
	if err != nil {
		return nil, err
	}
	lists := make([]*linkList, len(settings.EdgeFiles))
	for i, path := range settings.EdgeFiles {
		if lists[i], _, err = f.readLinks(path); err != nil {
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
	f.noteSkippedEdges(m, q.corpus)
	return &tableQuery{q, f, m}, nil
}

func (f *frame) noteSkippedEdges(m *Model, c *corpus) {
	for k, degree := range degrees(c.topologies) {
		e, skipped := m.types.all[k], 0
		if e.links != nil {
			for range e.links.strays(f.sequences) {
				skipped++
			}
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
	return q.labels(t.Name)
}

// PredictTable predicts every target for each row of a table, which needs the
// feature and key columns of training, in any order.
func (m *Model) PredictTable(ctx context.Context, t *dataset.Table, settings Query) (*TablePrediction, error) {
	q, err := m.tableQuery(t, settings)
	if err != nil {
		return nil, err
	}
	var predictions []*Prediction
	for _, target := range m.targets {
		y, err := q.known(target, settings.Given)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		p, err := q.predictEither(target, y, settings.Given)
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, p)
	}
	return q.answer(m.Targets(), predictions, m.types, settings.Level)
}

// answer lays out the stacked predictions of some targets.
func (f *frame) answer(names []string, predictions []*Prediction, types edgeTypes, level float64) (*TablePrediction, error) {
	out := &TablePrediction{Truth: make([][]float64, len(names)), Sequences: f.series.Sequences, Notes: f.notes}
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
	f.place(out, types)
	var err error
	out.Table, err = dataset.Results(f.keys, out.Estimates...)
	return out, err
}

// place fills in the positions of a prediction.
func (f *frame) place(out *TablePrediction, types edgeTypes) {
	if out.Grid = f.cells != nil; out.Grid {
		out.Axes = [2]string{f.schema.Grid[1], f.schema.Grid[0]}
		for _, cell := range f.cells {
			out.Positions = append(out.Positions, [2]float64{float64(cell[1]), float64(cell[0])})
		}
		return
	}
	k := slices.IndexFunc(types.all, func(e Edges) bool { return len(e.rule.Names) >= 2 })
	if k < 0 {
		return
	}
	axes := types.all[k].rule.Names[:2]
	if points, err := f.table.Matrix(axes, nil); err == nil {
		out.Axes = [2]string(axes)
		for row := range f.rows {
			out.Positions = append(out.Positions, [2]float64(points.RawRowView(row)))
		}
	}
}

// SampleTable draws each target's labels jointly. The result has the key
// columns, and then NAME_1, NAME_2, … for each target.
func (m *Model) SampleTable(ctx context.Context, t *dataset.Table, settings Query, samples int, seed uint64) (*dataset.Table, error) {
	q, err := m.tableQuery(t, settings)
	if err != nil {
		return nil, err
	}
	if err := checkSamples(samples, len(q.rows)*len(m.targets)); err != nil {
		return nil, err
	}
	columns := slices.Clone(q.keys)
	for i, target := range m.targets {
		y, err := q.known(target, settings.Given)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		draws, err := q.sample(target, y, samples, seed+uint64(i)<<32)
		if err != nil {
			return nil, err
		}
		for j := range samples {
			columns = append(columns, dataset.Numbers(fmt.Sprintf("%s_%d", target.Name, j+1), q.unstack(mat.Col(nil, j, draws))))
		}
	}
	return dataset.New(columns...)
}

// ScoreTable compares the predictions for a table with the labels in it.
func (m *Model) ScoreTable(ctx context.Context, t *dataset.Table, settings Query) (*Evaluation, error) {
	if settings.Given {
		return nil, errors.New("labels cannot be both given and scored")
	}
	q, err := m.tableQuery(t, settings)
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
			return nil, fmt.Errorf("%s has no labels to score in column %q", t.Source(), target.Name)
		}
		held, err := q.holdOut(target, y, nil)
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, &held.Prediction)
		e.Scores = append(e.Scores, held.score(target.Name, methodName(len(target.field.bias) == 0), y, q.corpus.starts, settings.Level))
	}
	e.Prediction, err = q.answer(m.Targets(), predictions, m.types, settings.Level)
	return e, err
}
