package ccnf

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
	"github.com/seawhip/seawhip/models/ccnf/internal/score"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// givenFolds leaves each label nine tenths of its neighbours, for ten solves.
const givenFolds = 10

// ScoreTable compares the predictions for a table with the labels in it.
func (m *Model) ScoreTable(ctx context.Context, table *dataset.Table, options ScoreOptions) (*Evaluation, error) {
	level, err := tabular.NewLevel(options.Level)
	if err != nil {
		return nil, err
	}
	q, err := m.tableQuery(table, options.Known, options.EdgeFiles)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{}
	if options.Given {
		e.Folds, e.ByNode = givenFolds, true
	} else if options.Known == nil {
		q.noteUnknown()
	}
	var estimates []dataset.Estimate
	for _, t := range m.targets {
		y, known, err := q.scored(t)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		var held *score.HeldOut
		if options.Given {
			q.Notes = append(q.Notes, t.noteWild(overlay(y, known))...)
			held, err = q.holdOutInTurn(ctx, t, y, known, level)
		} else {
			q.Notes = append(q.Notes, m.noteReach(t, q.batch, known, q.Rows)...)
			held, err = score.HoldOut(q.batch.Whole(), &t.Target, y, known, level)
		}
		if err != nil {
			return nil, err
		}
		estimates = append(estimates, held.Estimate)
		e.Scores = append(e.Scores, newScore(t.Name, methodName(len(t.Field.Bias) == 0), score.Of(held, y, q.batch.Starts)))
	}
	e.Prediction, err = answer(q.Frame, estimates, m.types)
	return e, err
}

// scored returns the labels that are to be scored, and the known ones, which may be nil. No label is both.
func (q *tableQuery) scored(t *target) (y, known []float64, err error) {
	if y, err = q.Labels(t.Name); err != nil {
		return nil, nil, err
	}
	if known, err = q.Known(t.Name); err != nil {
		return nil, nil, err
	}
	all := tabular.CountPresent(y)
	for i, label := range known {
		if !math.IsNaN(label) {
			y[i] = math.NaN()
		}
	}
	switch left := tabular.CountPresent(y); {
	case all == 0:
		return nil, nil, fmt.Errorf("%s has no labels to score in column %q", q.Table.Source(), t.Name)
	case left == 0:
		return nil, nil, fmt.Errorf("%s: every label in column %q is also in ScoreOptions.Known, which leaves none to score", q.Table.Source(), t.Name)
	case left < all:
		q.Notes = append(q.Notes, fmt.Sprintf("%s: %d labels in column %q are also in ScoreOptions.Known, and were not scored.", q.Table.Source(), all-left, t.Name))
	}
	return y, known, nil
}

// holdOutInTurn predicts each fold of the labels y given the others, and the known ones.
func (q *tableQuery) holdOutInTurn(ctx context.Context, t *target, y, known []float64, level tabular.Level) (*score.HeldOut, error) {
	sizes := make([]int, len(y))
	for i := range y {
		sizes[i] = tabular.CountPresent(y[i : i+1])
	}
	all, foldOf := score.NewHeldOut(t.Name, len(y)), folds.Deal(sizes, givenFolds, rand.New(rand.NewPCG(0, 0)))
	for fold := range min(givenFolds, tabular.CountPresent(y)) {
		held, err := score.HoldOut(q.batch.Whole(), &t.Target, y, overlay(folds.Without(y, foldOf, fold), known), level)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		all.Merge(held, folds.Only(sequence.Indices(len(y)), foldOf, fold))
	}
	return all, nil
}
