package ssm

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// An Ensemble is a mixture of models of the same outputs and inputs. The weights add up to 1.
type Ensemble []*Member

// denoises reports whether a member has a say in the signal behind an observed value. While there are others, one that
// takes its observations to be exact has none, and nor has a mute one that sees each output alone.
func (e Ensemble) denoises(m *Member) bool {
	able := func(m *Member) bool { return m.Weight > 0 && !m.Exact && (m.Network != nil || !m.Mute) }
	return able(m) || m.Weight > 0 && !slices.ContainsFunc(e, able)
}

// NoiseVar returns the mean variance of each output's noise.
func (e Ensemble) NoiseVar() []float64 {
	variances, total := make([]float64, e[0].outputs()), 0.0
	for _, m := range e {
		if e.denoises(m) {
			total += m.Weight
			for k := range variances {
				variances[k] += m.Weight * square(m.noiseSD(k))
			}
		}
	}
	floats.Scale(1/total, variances)
	return variances
}

const (
	// A smoother has lost the state where it misses astrayValues values by astraySDs, within astrayReach steps either way.
	// One miss may be the value's own fault.
	astrayValues, astraySDs, astrayReach = 2, 4, 4
	// There a gated member keeps this share of its weight, which matters only if all the others are lost too.
	astrayShare = 1e-6
)

// astray reports whether the smoother has lost output k of x around step t.
func (s Smoothed) astray(x dense.Matrix, t, k int) bool {
	misses := 0
	for i := max(t-astrayReach, 0); i < min(t+astrayReach+1, x.Rows); i++ {
		if square(x.At(i, k)-s.Signal.At(i, k)) > astraySDs*astraySDs*(s.SignalVar.At(i, k)+s.NoiseVar.At(i, k)) {
			misses++
		}
	}
	return misses >= astrayValues
}

// Smooth returns the moments of the mixture's signal, with the first member's states.
func (e Ensemble) Smooth(ctx context.Context, x, u dense.Matrix) (Smoothed, error) {
	all, totals := newSmoothed(x.Rows, 0, x.Cols), make([]float64, x.Rows*x.Cols)
	for i, m := range e {
		s, err := m.Smooth(ctx, x, u, i == 0)
		if err != nil {
			return all, err
		}
		if i == 0 {
			all.States, all.StateVar = s.States, s.StateVar
		}
		denoises := e.denoises(m)
		for j, v := range s.Signal.Data { // West's weighted update
			if denoises || m.Weight > 0 && math.IsNaN(x.At(j/x.Cols, j%x.Cols)) {
				weight := m.Weight
				if m.Gate > 0 && s.astray(x, j/x.Cols, j%x.Cols) {
					weight *= astrayShare
				}
				totals[j] += weight
				offset := v - all.Signal.Data[j]
				all.Signal.Data[j] += offset * weight / totals[j]
				all.SignalVar.Data[j] += weight * (s.SignalVar.Data[j] + offset*(v-all.Signal.Data[j]))
				all.NoiseVar.Data[j] += weight * s.NoiseVar.Data[j]
			}
		}
	}
	floats.Div(all.SignalVar.Data, totals)
	floats.Div(all.NoiseVar.Data, totals)
	return all, nil
}

// Gated reports whether the ensemble passes over wild values.
func (e Ensemble) Gated() bool {
	return slices.ContainsFunc(e, func(m *Member) bool { return m.Gate > 0 })
}

// Wild returns the step and the output of each value that is beyond the gate, between two that are not.
func (e Ensemble) Wild(ctx context.Context, x, u dense.Matrix) (cells [][2]int, err error) {
	if !e.Gated() {
		return nil, nil
	}
	f, runs, last := e.NewFilter(), make([]int, x.Cols), make([]int, x.Cols)
	end := func(k int) {
		if runs[k] == 1 {
			cells = append(cells, [2]int{last[k], k})
		}
		runs[k] = 0
	}
	for t := range x.Rows {
		if _, err := f.Step(x.Row(t), u.Row(t)); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		for k, v := range x.Row(t) {
			switch {
			case math.IsNaN(v):
			case f.Wild(k):
				runs[k], last[k] = runs[k]+1, t
			default:
				end(k)
			}
		}
	}
	for k := range runs {
		end(k)
	}
	return cells, nil
}

// An EnsembleFilter follows every member's state.
type EnsembleFilter struct {
	filters []*Filter
	says    []float64 // each one's weight in the surprise
	pool    mixture.Pool
}

// NewFilter returns a filter that has seen nothing yet.
func (e Ensemble) NewFilter() *EnsembleFilter {
	f := &EnsembleFilter{pool: mixture.NewPool(e[0].outputs())}
	for _, m := range e {
		own := m.NewFilter()
		if i := slices.IndexFunc(e, m.sharesBase); i >= 0 && i < len(f.filters) {
			own.leader, own.linear, own.slow, own.rest = f.filters[i], f.filters[i].linear, f.filters[i].slow, f.filters[i].rest
		}
		if f.filters, f.says = append(f.filters, own), append(f.says, m.Weight); m.Mute {
			f.says[len(f.says)-1] = 0
		}
	}
	floats.Scale(1/floats.Sum(f.says), f.says)
	return f
}

// Step is [Filter.Step] for the mixture. It returns each output's share of the surprise, valid until the next step.
func (f *EnsembleFilter) Step(outputs, inputs []float64) (shares []float64, err error) {
	f.pool.Reset()
	for i, filter := range f.filters {
		if surprise := filter.Step(outputs, inputs); f.says[i] > 0 {
			f.pool.Add(f.says[i], surprise, filter.shares)
		}
		err = cmp.Or(err, filter.Err())
	}
	if tabular.AnyPresent(outputs) {
		f.pool.Finish(outputs)
	}
	return f.pool.Shares, err
}

// Wild reports whether output k's last value was beyond the gate for most of the weight.
func (f *EnsembleFilter) Wild(k int) bool {
	weight := 0.0
	for _, filter := range f.filters {
		if filter.Wild(k) {
			weight += filter.member.Weight
		}
	}
	return weight > 0.5
}

// Steps is the number of steps taken.
func (f *EnsembleFilter) Steps() int { return f.filters[0].steps }

// State is that of the first member.
func (f *EnsembleFilter) State() (mean []float64, cov dense.Matrix) { return f.filters[0].State() }
