package ssm

import (
	"cmp"
	"context"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// An Ensemble is a mixture of systems with the same outputs and inputs. The weights add up to 1.
type Ensemble []Member

// A Member is one system of an ensemble.
type Member struct {
	*System
	Weight float64
}

// NoiseVar returns the mean variance of each output's noise.
func (e Ensemble) NoiseVar() []float64 {
	variances := make([]float64, e[0].outputs())
	for _, m := range e {
		for k, sd := range m.NoiseSD {
			variances[k] += m.Weight * sd * sd
		}
	}
	return variances
}

// Smooth returns the moments of the mixture's signal, with the first member's states.
func (e Ensemble) Smooth(ctx context.Context, x, u dense.Matrix) (Smoothed, error) {
	all, total := Smoothed{Signal: dense.New(x.Rows, x.Cols), SignalVar: dense.New(x.Rows, x.Cols)}, 0.0
	for i, m := range e {
		s, err := m.Smooth(ctx, x, u)
		if err != nil {
			return all, err
		}
		if i == 0 {
			all.States, all.StateVar = s.States, s.StateVar
		}
		total += m.Weight
		for j, v := range s.Signal.Data { // West's weighted update
			offset := v - all.Signal.Data[j]
			all.Signal.Data[j] += offset * m.Weight / total
			all.SignalVar.Data[j] += m.Weight * (s.SignalVar.Data[j] + offset*(v-all.Signal.Data[j]))
		}
	}
	return all, nil
}

// An EnsembleFilter follows every member's state.
type EnsembleFilter struct {
	ensemble Ensemble
	filters  []*Filter
	pool     mixture.Pool
}

// NewFilter returns a filter that has seen nothing yet.
func (e Ensemble) NewFilter() *EnsembleFilter {
	f := &EnsembleFilter{ensemble: e, pool: mixture.NewPool(e[0].outputs())}
	for _, m := range e {
		f.filters = append(f.filters, m.NewFilter())
	}
	return f
}

// Step is [Filter.Step] for the mixture. It returns each output's share of the surprise, valid until the next step.
func (f *EnsembleFilter) Step(outputs, inputs []float64) (shares []float64, err error) {
	f.pool.Reset()
	for i, filter := range f.filters {
		f.pool.Add(f.ensemble[i].Weight, filter.Step(outputs, inputs), filter.pool.Shares)
		err = cmp.Or(err, filter.Err())
	}
	if tabular.AnyPresent(outputs) {
		f.pool.Finish(outputs)
	}
	return f.pool.Shares, err
}

// Steps is the number of steps taken.
func (f *EnsembleFilter) Steps() int { return f.filters[0].steps }

// Belief is that of the first member.
func (f *EnsembleFilter) Belief() Belief { return f.filters[0].Belief() }
