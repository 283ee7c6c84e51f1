package nssm

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/internal/series"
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

// Smooth denoises a sequence and fills its gaps, with the parameters held fixed.
// level is the probability within the intervals; 0 means 0.9.
func (m *Model) Smooth(ctx context.Context, sequence Sequence, level float64) (*Smoothed, error) {
	interval, err := tabular.NewLevel(level)
	if err != nil {
		return nil, err
	}
	raw, err := m.channels.Read(series.Sequence(sequence))
	if err != nil {
		return nil, err
	}
	scaling, steps := &m.trained.Scaling, raw.X.Rows
	data := scaling.Standard(raw)
	s, err := m.ensemble.Smooth(ctx, data.X, data.U)
	if err != nil {
		return nil, err
	}
	kernel.Sqrt(s.StateVar.Data, s.StateVar.Data)
	out := &Smoothed{
		Estimate: newEstimate(steps, m.Outputs()), SignalSD: mat.NewDense(steps, m.Outputs(), nil),
		States: s.States.Gonum(), StateSD: s.StateVar.Gonum(),
	}
	noise, reach := m.ensemble.NoiseVar(), interval.Reach()
	for t := range steps {
		centre, sd, variance := out.Mean.RawRowView(t), out.SD.RawRowView(t), s.SignalVar.Row(t)
		scaling.Restore(centre, s.Signal.Row(t))
		scaling.RestoreSD(out.SignalSD.RawRowView(t), variance)
		kernel.Add(variance, variance, noise)
		scaling.RestoreSD(sd, variance)
		kernel.Linear(out.Lo.RawRowView(t), centre, sd, 1, -reach)
		kernel.Linear(out.Hi.RawRowView(t), centre, sd, 1, reach)
	}
	return out, out.check()
}
