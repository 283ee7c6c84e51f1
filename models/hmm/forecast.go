package hmm

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/hmm/internal/predict"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
)

// A Horizon says what to forecast.
type Horizon struct {
	// Steps is how far ahead. 0 takes the rows of Inputs.
	Steps int
	// Inputs is future steps × inputs, for a model that has any.
	Inputs mat.Matrix
	// Level is the probability within the intervals. 0 means 0.9.
	Level float64
	// Paths is the number of sampled paths to return as well. The estimates rest on 4,000 at least.
	Paths int
	Seed  uint64
}

// A Forecast sums up sampled paths, which carry the uncertainty of the regimes and the noise.
type Forecast struct {
	// These describe a measurement, noise included, and are steps × outputs. Lo and Hi bound the central interval.
	Mean, SD, Lo, Hi *mat.Dense
	// Probabilities is steps × regimes.
	Probabilities *mat.Dense
	// Paths, each steps × outputs, is nil unless [Horizon.Paths] asks for some.
	Paths []*mat.Dense
}

const leastPaths = 4000

// Forecast predicts the steps that follow a history. With an empty history it starts as a sequence does.
func (m *Model) Forecast(ctx context.Context, history Sequence, horizon Horizon) (*Forecast, error) {
	past, err := m.channels.ReadHistory(history.plain())
	if err != nil {
		return nil, err
	}
	return m.forecastAfter(ctx, past, horizon)
}

// Continue predicts the steps that follow a training sequence, counted from 0.
func (m *Model) Continue(ctx context.Context, sequence int, horizon Horizon) (*Forecast, error) {
	if sequence < 0 || sequence >= m.Sequences() {
		return nil, fmt.Errorf("there is no training sequence %d: they are numbered 0 to %d", sequence, m.Sequences()-1)
	}
	tails := m.content.Memory.Tails
	return m.forecastAfter(ctx, tails.Part(tails.Spans()[sequence]), horizon)
}

func (m *Model) forecastAfter(ctx context.Context, past series.Series, horizon Horizon) (*Forecast, error) {
	if m.system == nil {
		return nil, errEmpty
	}
	u, level, err := seriestable.Horizon(horizon).Check(m.channels)
	if err != nil {
		return nil, err
	}
	scaling, filter := &m.content.Scaling, m.system.NewFilter()
	past = scaling.Standard(past)
	if _, _, err := filter.Run(ctx, past); err != nil {
		return nil, fmt.Errorf("history: %w", err)
	}
	paths, err := filter.Paths((seriestable.Horizon(horizon).Samples(level, leastPaths)+1)/2, horizon.Seed)
	if err != nil {
		return nil, err
	}
	table := func() *mat.Dense { return mat.NewDense(u.Rows, m.Outputs(), nil) }
	f := &Forecast{Mean: table(), SD: table(), Lo: table(), Hi: table(), Probabilities: mat.NewDense(u.Rows, m.Regimes(), nil)}
	for range horizon.Paths {
		f.Paths = append(f.Paths, table())
	}
	inputs := make([]float64, u.Cols)
	if past.U.Rows > 0 {
		copy(inputs, past.U.Row(past.U.Rows-1))
	}
	for t := range u.Rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		scaling.Inputs(inputs, u.Row(t))
		if paths.Step(inputs); !kernel.AllFinite(paths.Values.Data) {
			return nil, predict.ErrOverflow
		}
		f.record(t, paths, scaling, level.Tail())
	}
	return f, nil
}

// record fills the forecast's row t, and reorders the paths' values.
func (f *Forecast) record(t int, paths *predict.Paths, scaling *series.Scaling, tail float64) {
	values := paths.Values
	vector := func() []float64 { return make([]float64, values.Rows) }
	mean, variance, lo, hi := vector(), vector(), vector(), vector()
	for i, path := range f.Paths {
		for k := range mean { // The first of every pair come first, as they are independent.
			mean[k] = values.At(k, 2*i%values.Cols+2*i/values.Cols)
		}
		scaling.Restore(path.RawRowView(t), mean)
	}
	for k := range mean {
		row := values.Row(k)
		slices.Sort(row)
		mean[k], variance[k] = stat.PopMeanVariance(row, nil)
		outside := min(int(tail*float64(len(row))), (len(row)-1)/2)
		lo[k], hi[k] = row[outside], row[len(row)-1-outside]
	}
	scaling.RestoreMoments(f.Mean.RawRowView(t), f.SD.RawRowView(t), mean, variance)
	scaling.Restore(f.Lo.RawRowView(t), lo)
	scaling.Restore(f.Hi.RawRowView(t), hi)
	f.Probabilities.SetRow(t, paths.Probabilities)
}
