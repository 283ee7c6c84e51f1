package nssm

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Smoothed describes every step of a sequence given the whole of it. The mean is the denoised signal,
// and fills the gaps.
type Smoothed struct {
	Estimate
	// SignalSD is the uncertainty of the mean, without the noise of a measurement.
	SignalSD *mat.Dense
	// States and StateSD, steps × states, are those of the leading fit.
	States, StateSD *mat.Dense
}

// Smooth denoises a sequence and fills its gaps, with the parameters held fixed. A wild value counts as a gap.
// level is the probability within the intervals; 0 means 0.9.
func (m *Model) Smooth(ctx context.Context, sequence Sequence, level float64) (*Smoothed, error) {
	smoothed, _, err := m.smooth(ctx, series.Sequence(sequence), level)
	return smoothed, err
}

func (m *Model) smooth(ctx context.Context, sequence series.Sequence, level float64) (_ *Smoothed, wild []series.Cell, err error) {
	interval, err := tabular.NewLevel(level)
	if err := cmp.Or(m.checkSingle(), err); err != nil {
		return nil, nil, err
	}
	raw, err := m.channels.Read(sequence)
	if err != nil {
		return nil, nil, err
	}
	raw, wild = m.withoutSpikes(raw)
	scaling := m.trained.Scaling.For(raw.X)
	data := scaling.Standard(raw)
	beyond, err := m.ensemble.Wild(ctx, data.X, data.U)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range beyond {
		data.X.Row(c[0])[c[1]], wild = math.NaN(), append(wild, series.Cell{Row: c[0], Output: scaling.Active[c[1]]})
	}
	s, err := m.ensemble.Smooth(ctx, data.X, data.U)
	if err != nil {
		return nil, nil, err
	}
	out := m.inUsersUnits(s, scaling, interval)
	return out, wild, out.check()
}

func (m *Model) inUsersUnits(s ssm.Smoothed, scaling *series.Scaling, interval tabular.Level) *Smoothed {
	kernel.Sqrt(s.StateVar.Data, s.StateVar.Data)
	out := &Smoothed{
		Estimate: newEstimate(s.Signal.Rows, m.Outputs()), SignalSD: mat.NewDense(s.Signal.Rows, m.Outputs(), nil),
		States: s.States.Gonum(), StateSD: s.StateVar.Gonum(),
	}
	sd, bound, reach := make([]float64, s.Signal.Cols), make([]float64, s.Signal.Cols), interval.Reach()
	for t := range s.Signal.Rows {
		mean, variance := s.Signal.Row(t), s.SignalVar.Row(t)
		scaling.RestoreMoments(out.Mean.RawRowView(t), out.SignalSD.RawRowView(t), mean, variance)
		kernel.Add(variance, variance, s.NoiseVar.Row(t))
		scaling.RestoreMoments(out.Mean.RawRowView(t), out.SD.RawRowView(t), mean, variance)
		kernel.Sqrt(sd, variance)
		kernel.Linear(bound, mean, sd, 1, -reach)
		scaling.Restore(out.Lo.RawRowView(t), bound)
		kernel.Linear(bound, mean, sd, 1, reach)
		scaling.RestoreAbout(out.Hi.RawRowView(t), bound, mean)
	}
	return out
}
