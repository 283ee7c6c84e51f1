package nssm

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
)

// A Segmentation describes the regimes of a sequence, given the whole of it.
type Segmentation struct {
	// Path is the likeliest sequence of regimes, counted from 0. It need not take the likeliest regime of each step.
	Path []int
	// Probabilities is steps × regimes.
	Probabilities *mat.Dense
}

// A Regime describes one regime on the training data.
type Regime struct {
	Name   string    `json:"name"`   // its number from 1
	Share  float64   `json:"share"`  // of the steps
	Length float64   `json:"length"` // of its mean stay on the likeliest path, in steps
	Mean   []float64 `json:"mean"`   // of each output, in the user's units
	Spread []float64 `json:"spread"` // the standard deviation about that mean
	Moves  []float64 `json:"moves"`  // the probability of each regime at the next step
}

var errNoRegimes = errors.New("the model has no regimes: train one with Config.Regimes")

// Regimes is the number of regimes, or 0 for a model that was trained without [Config.Regimes].
func (m *Model) Regimes() int {
	if m.trained == nil {
		return 0
	}
	return m.trained.Regimes()
}

// Segment finds the regimes of a sequence, which are those of the leading fit.
func (m *Model) Segment(ctx context.Context, sequence Sequence) (*Segmentation, error) {
	if m.Regimes() == 0 {
		return nil, errNoRegimes
	}
	raw, err := m.channels.Read(series.Sequence(sequence))
	if err != nil {
		return nil, err
	}
	found, err := m.trained.Segment(ctx, raw)
	if err != nil {
		return nil, err
	}
	return &Segmentation{found.Path, found.Probabilities.Gonum()}, nil
}

// SegmentTable is [Model.Segment] on each sequence of a table. The result has a row for each of the table's, in its
// order: the sequence and time columns; regime, the likeliest path, counted from 1; and regime1_probability and so on.
func (m *Model) SegmentTable(ctx context.Context, table *dataset.Table) (*dataset.Table, error) {
	if m.Regimes() == 0 {
		return nil, errNoRegimes
	}
	read, err := m.memory.Schema.Read(table)
	if err != nil {
		return nil, err
	}
	return read.Segment(ctx, m.trained.Chain(), regimes.Names(nil, m.Regimes()), func(ctx context.Context, s seriestable.Sequence) (dense.Matrix, error) {
		raw, err := m.channels.Read(s.Matrices())
		if err != nil {
			return dense.Matrix{}, err
		}
		return m.trained.RegimeCosts(ctx, raw)
	})
}

// Regimes returns the probability of each regime at the last step, given the steps so far. It is nil for a model without any.
func (f *Filter) Regimes() []float64 { return f.states.Regimes() }
