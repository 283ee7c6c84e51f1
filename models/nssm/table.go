package nssm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
)

// FitTable is [Fit] on the columns of a table. The model remembers their names,
// the categories of text inputs and the time step, so it can then be applied to
// other tables. A skipped time step or an empty row is a step with no outputs,
// and with the inputs of the step before.
//
// To train a model further, use [Model.RefitTable].
func FitTable(ctx context.Context, table *dataset.Table, roles Columns, config Config) (*Model, *Result, error) {
	if config.From != nil {
		return nil, nil, errors.New("Config.From is set, but a model's columns cannot change: use its RefitTable")
	}
	c, err := resolveColumns(table, roles)
	if err != nil {
		return nil, nil, err
	}
	return c.fit(ctx, table, config)
}

// RefitTable trains further on a table with the model's columns, and returns a
// new model. config.Hold names the parameters that keep their values.
func (m *Model) RefitTable(ctx context.Context, table *dataset.Table, config Config) (*Model, *Result, error) {
	config.From = m
	return m.columns.fit(ctx, table, config)
}

func (c *columns) fit(ctx context.Context, table *dataset.Table, config Config) (*Model, *Result, error) {
	series, all, err := c.read(table)
	if err != nil {
		return nil, nil, err
	}
	config.columns = c.withoutEnds()
	config.columns.Layout, config.skipsWeekends = series.Layout, skipsWeekends(series)
	var sequences []Sequence
	for _, sequence := range all {
		// Steps after the last output teach nothing. They are kept as the future to forecast.
		if end := sequence.end(); end.Steps > 0 {
			sequences = append(sequences, sequence.first(end.Steps))
			config.columns.Ends = append(config.columns.Ends, end)
		}
	}
	if len(sequences) == 0 {
		return nil, nil, fmt.Errorf("%s: %s has no value at all", table.Source(), c.outputName(0))
	}
	return Fit(ctx, sequences, config)
}

// SmoothOptions holds the settings of [Model.SmoothTable]. The zero value works.
type SmoothOptions struct {
	Level  float64 // probability of the interval; 0 means 0.9
	Signal bool    // add NAME_signal_sd, the sd without the measurement noise
	States bool    // add state1_mean, state1_sd and so on, from the leading fit
}

// SmoothTable is [Model.Smooth] on each sequence of a table. The result has a row
// for each of the table's, in its order: the sequence and time columns, then
// NAME_mean, NAME_sd, NAME_lo and NAME_hi for each output.
func (m *Model) SmoothTable(ctx context.Context, table *dataset.Table, options SmoothOptions) (*dataset.Table, error) {
	series, sequences, err := m.columns.read(table)
	if err != nil {
		return nil, err
	}
	rows, outputs := series.Table.Len(), m.columns.Outputs
	estimates := newColumnBlock(rows, outputs, estimateSuffixes...)
	var signal, states columnBlock
	if options.Signal {
		signal = newColumnBlock(rows, outputs, "_signal_sd")
	}
	if options.States {
		names := make([]string, m.States())
		for k := range names {
			names[k] = unusedName(fmt.Sprintf("state%d", k+1), outputs)
		}
		states = newColumnBlock(rows, names, "_mean", "_sd")
	}
	err = m.columns.eachSequence(ctx, len(sequences), keysOf(sequences), func(ctx context.Context, i int) error {
		s := sequences[i]
		smoothed, err := m.Smooth(ctx, s.first(s.Len()), options.Level)
		if err != nil {
			return err
		}
		estimates.fill(s.Rows, s.Steps, smoothed.Mean, smoothed.SD, smoothed.Lo, smoothed.Hi)
		signal.fill(s.Rows, s.Steps, smoothed.SignalSD)
		states.fill(s.Rows, s.Steps, smoothed.States, smoothed.StateSD)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return resultTable(series.Keys(), estimates, signal, states)
}

// ScoreOptions holds the settings of [Model.ScoreTable]. The zero value works.
type ScoreOptions struct {
	Shares bool // add each output's share of the scores, as NAME_surprise and NAME_novelty
}

// ScoreTable is [Model.Score] on each sequence of a table. The result has a row
// for each of the table's, in its order: the sequence and time columns, then
// surprise and novelty.
func (m *Model) ScoreTable(ctx context.Context, table *dataset.Table, options ScoreOptions) (*dataset.Table, error) {
	series, sequences, err := m.columns.read(table)
	if err != nil {
		return nil, err
	}
	totals := newColumnBlock(series.Table.Len(), []string{""}, "surprise", "novelty")
	var shares columnBlock
	if options.Shares {
		shares = newColumnBlock(series.Table.Len(), m.columns.Outputs, "_surprise", "_novelty")
	}
	err = m.columns.eachSequence(ctx, len(sequences), keysOf(sequences), func(ctx context.Context, i int) error {
		s := sequences[i]
		scores, err := m.Score(ctx, s.first(s.Len()))
		if err != nil {
			return err
		}
		totals.fill(s.Rows, s.Steps, mat.NewDense(s.Len(), 1, scores.Surprise), mat.NewDense(s.Len(), 1, scores.Novelty))
		shares.fill(s.Rows, s.Steps, scores.SurpriseShares, scores.NoveltyShares)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return resultTable(series.Keys(), totals, shares)
}

func keysOf(sequences []tableSequence) func(int) string {
	return func(i int) string { return sequences[i].Key }
}

var estimateSuffixes = []string{"_mean", "_sd", "_lo", "_hi"}

// columnBlock is a result's columns NAME+SUFFIX, by name and then by suffix. The zero value has none.
type columnBlock struct {
	names  []string
	values [][]float64
}

func newColumnBlock(rows int, names []string, suffixes ...string) columnBlock {
	var block columnBlock
	for _, name := range names {
		for _, suffix := range suffixes {
			block.names, block.values = append(block.names, name+suffix), append(block.values, missingValues(rows))
		}
	}
	return block
}

// fill copies the given steps of one steps × names matrix for each suffix into the given rows.
func (b columnBlock) fill(rows, steps []int, bySuffix ...*mat.Dense) {
	for c, column := range b.values {
		source, k := bySuffix[c%len(bySuffix)], c/len(bySuffix)
		for i, row := range rows {
			column[row] = source.At(steps[i], k)
		}
	}
}

func resultTable(keys []*dataset.Column, blocks ...columnBlock) (*dataset.Table, error) {
	all := slices.Clone(keys)
	for _, block := range blocks {
		for c, name := range block.names {
			all = append(all, dataset.Numbers(name, block.values[c]))
		}
	}
	table, err := dataset.New(all...)
	if err != nil {
		return nil, fmt.Errorf("in the results, %w; they are named after the training table's columns, so rename one of those and train again", err)
	}
	return table, nil
}

// unusedName lengthens a name of ours until it differs from all the user's.
func unusedName(name string, taken []string) string {
	for slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(name, other) }) {
		name += "_"
	}
	return name
}
