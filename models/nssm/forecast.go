package nssm

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A Horizon says what to forecast.
type Horizon struct {
	// Steps is how far ahead. 0 takes the rows of Inputs.
	Steps int
	// Inputs is future steps × inputs, for a model that has any.
	Inputs mat.Matrix
	// Level is the probability within the intervals. 0 means 0.9.
	Level float64
	// Paths is the number of sampled paths to return as well. The estimates rest on 1,000 at least.
	Paths int
	Seed  uint64
}

// An Estimate describes a measurement, noise included, at each step. Its matrices are steps × outputs.
type Estimate struct {
	Mean, SD *mat.Dense
	// Lo and Hi bound the central interval.
	Lo, Hi *mat.Dense
}

// A Forecast sums up sampled paths, which carry the uncertainty of the state, the weights and the noise.
type Forecast struct {
	Estimate
	// Paths, each steps × outputs, is nil unless [Horizon.Paths] asks for some.
	Paths []*mat.Dense
}

const leastPaths = 1000

func newEstimate(steps, outputs int) Estimate {
	table := func() *mat.Dense { return mat.NewDense(steps, outputs, nil) }
	return Estimate{Mean: table(), SD: table(), Lo: table(), Hi: table()}
}

func (e Estimate) check() error {
	for _, part := range []*mat.Dense{e.Mean, e.SD, e.Lo, e.Hi} {
		if !kernel.AllFinite(part.RawMatrix().Data) {
			return errOverflow
		}
	}
	return nil
}

// Forecast predicts the steps that follow a history, in which a wild value counts as missing.
// With an empty history it starts from the long-run distribution of the state.
func (m *Model) Forecast(ctx context.Context, history Sequence, horizon Horizon) (*Forecast, error) {
	past, err := m.channels.ReadHistory(series.Sequence(history))
	if err := cmp.Or(m.checkSingle(), err); err != nil {
		return nil, err
	}
	forecast, _, err := m.forecastAfter(ctx, past, horizon)
	return forecast, err
}

// Continue predicts the steps that follow a training sequence, counted from 0.
func (m *Model) Continue(ctx context.Context, sequence int, horizon Horizon) (*Forecast, error) {
	own, err := m.For(sequence)
	if err != nil {
		return nil, err
	}
	forecast, _, err := own.forecastAfter(ctx, m.tail(sequence), horizon)
	return forecast, err
}

func (m *Model) tail(sequence int) series.Series {
	return m.memory.Tails.Part(m.memory.Tails.Spans()[sequence])
}

// forecastAfter also returns the past's spikes, and any last value that was beyond the gate.
func (m *Model) forecastAfter(ctx context.Context, past series.Series, horizon Horizon) (_ *Forecast, wild []series.Cell, err error) {
	if _, _, err := horizon.future(m, nil); err != nil {
		return nil, nil, err
	}
	past, wild = m.withoutSpikes(past)
	f := m.newFilter(m.trained.Scaling.For(past.X))
	before := make([]bool, len(f.outputs))
	for t := range past.X.Rows {
		for i := range before {
			before[i] = f.states.Wild(i)
		}
		if _, err := f.step(past.X.Row(t), past.U.Row(t)); err != nil || ctx.Err() != nil {
			return nil, nil, cmp.Or(err, ctx.Err())
		}
	}
	for i, k := range f.scaling.Active {
		if f.states.Wild(i) && !before[i] {
			wild = append(wild, series.Cell{Row: past.X.Rows - 1, Output: k})
		}
	}
	forecast, err := f.Forecast(ctx, horizon)
	return forecast, wild, err
}

// future checks the horizon and returns its inputs in standard units, a row for each step.
// A missing one keeps the value before it, which for the first row is in last.
func (h Horizon) future(m *Model, last []float64) (dense.Matrix, tabular.Level, error) {
	u, level, err := seriestable.Horizon(h).Check(m.channels)
	if err != nil {
		return u, level, err
	}
	held := make([]float64, u.Cols)
	copy(held, last)
	for t := range u.Rows {
		m.trained.Scaling.Inputs(held, u.Row(t))
		copy(u.Row(t), held)
	}
	return u, level, nil
}

// Forecast predicts the steps that follow those observed. It does not change the filter.
func (f *Filter) Forecast(ctx context.Context, horizon Horizon) (*Forecast, error) {
	m, scaling := f.model, f.scaling
	u, level, err := horizon.future(m, f.inputs)
	if err := cmp.Or(m.checkSingle(), err); err != nil {
		return nil, err
	}
	sample, err := f.states.Forecast(seriestable.Horizon(horizon).Samples(level, leastPaths), horizon.Seed)
	if err != nil {
		return nil, err
	}
	out := &Forecast{Estimate: newEstimate(u.Rows, m.Outputs())}
	// In random order, so that the first few are a fair sample.
	kept := rand.New(rand.NewPCG(horizon.Seed, math.MaxUint64)).Perm(sample.Values.Cols)[:horizon.Paths]
	for range kept {
		out.Paths = append(out.Paths, mat.NewDense(u.Rows, m.Outputs(), nil))
	}
	row, lo, hi := make([]float64, len(f.outputs)), make([]float64, len(f.outputs)), make([]float64, len(f.outputs))
	for t := range u.Rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		sample.Step(u.Row(t), m.trained.Spread.At(t+1))
		for i, path := range kept {
			sample.Path(row, path)
			scaling.RestoreAbout(out.Paths[i].RawRowView(t), row, sample.Mean)
		}
		sample.Interval(lo, hi, level.Tail())
		scaling.RestoreMoments(out.Mean.RawRowView(t), out.SD.RawRowView(t), sample.Mean, sample.Variance)
		scaling.Restore(out.Lo.RawRowView(t), lo)
		scaling.RestoreAbout(out.Hi.RawRowView(t), hi, sample.Mean)
	}
	return out, out.check()
}
