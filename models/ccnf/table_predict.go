package ccnf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// PredictOptions holds the settings of [Model.PredictTable]. The zero value works.
type PredictOptions struct {
	// Given takes the filled cells of the target columns as known, and predicts the
	// empty ones given them. Without it those columns change no prediction.
	Given bool
	// Known, if not nil, holds labelled rows, such as the training table. They join the sequences as known nodes,
	// and get no row in the result. One with the time, the cell or the node name of a row of the table gives that row its label.
	Known *dataset.Table
	// Level is the probability of the intervals; 0 means 0.9.
	Level float64
	// EdgeFiles replace, in order, the edge files that the model remembers.
	EdgeFiles []string
}

// SampleOptions holds the settings of [Model.SampleTable]. The zero value works.
type SampleOptions struct {
	Samples   int // the number of draws; 0 means 1
	Seed      uint64
	Given     bool           // as in [PredictOptions]
	Known     *dataset.Table // likewise
	EdgeFiles []string       // likewise
}

// ScoreOptions holds the settings of [Model.ScoreTable]. The zero value works.
type ScoreOptions struct {
	Level     float64        // probability of the intervals whose coverage is reported; 0 means 0.9
	EdgeFiles []string       // as in [PredictOptions]
	Known     *dataset.Table // likewise; the table's labels are then scored given these
	// Given deals the table's labels into ten folds of nodes, and scores each fold given the others.
	Given bool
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
	*frame.Frame
	batch *field.Batch
	model *Model // with the new edge files
}

func (m *Model) tableQuery(t, known *dataset.Table, edgeFiles []string) (*tableQuery, error) {
	if len(m.targets) > 0 && m.schema == nil {
		return nil, errors.New("the model was fitted to matrices, so it knows no columns: use Predict, or fit it with FitTable")
	} else if m.schema == nil {
		return nil, errNotFitted
	}
	f, err := m.schema.Frame(t, m.types)
	if err != nil {
		return nil, err
	}
	if known != nil {
		if err := f.Join(known, m.types, m.Targets()); err != nil {
			return nil, err
		}
	}
	if f.Filled && m.features.Filler == nil {
		return nil, fmt.Errorf("%s has missing features, and this CCRF was saved without what filling them needs: train it again", t.Source())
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
	b, err := m.query(f.Sequences)
	if err != nil {
		return nil, err
	}
	m.noteEdges(f, b)
	if m.features.Filler != nil {
		f.EachUnseen(b.Doubt)
	}
	return &tableQuery{f, b, m}, nil
}

// given returns the labels of a target that are to be used: the known table's, and if asked the table's own. It is nil for neither.
func (q *tableQuery) given(t *target, own bool) ([]float64, error) {
	y, err := q.Known(t.Name)
	if err != nil {
		return nil, err
	}
	if own {
		labels, err := q.ownLabels(t, y == nil)
		if err != nil {
			return nil, err
		}
		y = overlay(labels, y)
	}
	if q.Notes = append(q.Notes, q.model.noteReach(t, q.batch, y, q.Rows)...); !own && y == nil && t == q.model.targets[0] {
		q.noteUnknown()
	}
	return y, nil
}

// overlay returns labels, with those of under, which may be nil, where they are missing.
func overlay(labels, under []float64) []float64 {
	labels = slices.Clone(labels)
	for i, v := range under {
		if math.IsNaN(labels[i]) {
			labels[i] = v
		}
	}
	return labels
}

// ownLabels reads the labels that are to be given. If they are the only ones, the table must have some target's column.
func (q *tableQuery) ownLabels(t *target, only bool) ([]float64, error) {
	if only && !slices.ContainsFunc(q.model.Targets(), q.Table.Has) {
		_, err := q.Labels(t.Name)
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
	switch tabular.CountPresent(q.Unstack(y)) {
	case 0:
		q.Notes = append(q.Notes, fmt.Sprintf("%s: column %q is empty, so none of those labels is given.", q.Table.Source(), t.Name))
	case q.Table.Len():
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
	q, err := m.tableQuery(table, options.Known, options.EdgeFiles)
	if err != nil {
		return nil, err
	}
	var estimates []dataset.Estimate
	for _, target := range m.targets {
		y, err := q.given(target, options.Given)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		p, err := target.server.PredictEither(q.batch, &target.Target, y)
		if err != nil {
			return nil, err
		}
		e := p.Estimate(target.Name, level)
		estimates, q.Notes = append(estimates, e), append(q.Notes, target.noteNegative(q.Unstack(e.Lo))...)
	}
	return answer(q.Frame, estimates, m.types)
}

// answer lays out the stacked predictions of some targets.
func answer(f *frame.Frame, estimates []dataset.Estimate, types edges.Types) (*TablePrediction, error) {
	out := &TablePrediction{Truth: make([][]float64, len(estimates)), Sequences: f.Series.Sequences, Notes: f.Notes}
	if k := slices.IndexFunc(types.All, func(e edges.Type) bool { return len(e.Rule.Names) >= 2 }); k >= 0 {
		out.Coordinates = slices.Clone(types.All[k].Rule.Names)
	}
	for i, e := range estimates {
		out.Estimates = append(out.Estimates, dataset.Estimate{
			Name: e.Name, Mean: f.Unstack(e.Mean), SD: f.Unstack(e.SD), Lo: f.Unstack(e.Lo), Hi: f.Unstack(e.Hi),
		})
		// The labels are only for show here, so a column that is absent or unreadable is no fault.
		if y, err := f.Labels(e.Name); err == nil {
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
	q, err := m.tableQuery(table, options.Known, options.EdgeFiles)
	if err != nil {
		return nil, err
	}
	if err := field.CheckSamples(samples, len(q.Rows)*len(m.targets)); err != nil {
		return nil, err
	}
	columns := slices.Clone(q.Keys)
	for i, target := range m.targets {
		y, err := q.given(target, options.Given)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if y == nil {
			y = tabular.Missing(len(q.Rows))
		}
		draws, err := q.batch.Whole().Sample(&target.Target, y, samples, options.Seed+uint64(i)<<32)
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
