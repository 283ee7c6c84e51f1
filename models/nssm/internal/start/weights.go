package start

import (
	"cmp"
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// Regress sets the output layers and the noise levels of p by ridge regression on the given states.
func (s *Sketch) Regress(p *variational.Posterior, states dense.Matrix, seed uint64) error {
	x, u, filled := s.data.X, s.data.U, s.data.Interpolated()
	f, g := p.Networks()
	observation, dynamics := regression.New(f.Outer.Cols, p.Outputs), regression.New(g.Outer.Cols, p.States)
	for _, rows := range s.Spans() {
		for t := rows.From; t < rows.To; t++ {
			if tabular.AnyPresent(x.Row(t)) {
				features, targets := observation.Next()
				f.Features(features, states.Row(t), u.Row(t))
				copy(targets, filled.Row(t))
			}
			if t+1 < rows.To && p.Switching == nil {
				features, targets := dynamics.Next()
				g.Features(features, states.Row(t), u.Row(t))
				kernel.Sub(targets, states.Row(t+1), states.Row(t))
			}
		}
	}
	err := s.setOutputLayer(p.F, p.NoiseLogSD, observation, f)
	if p.Switching == nil {
		err = cmp.Or(err, s.setOutputLayer(p.G, p.ProcessLogSD, dynamics, g))
	} else {
		err = cmp.Or(err, s.regressSwitching(p, states, seed))
	}
	p.CentrePriors()
	return err
}

func (s *Sketch) setOutputLayer(mlp *layers.MomentMLP, logSD *layers.Gaussian, r *regression.Ridge, form *ssm.Network) error {
	hidden, bias := form.Hidden(), form.Outer.Cols-1
	weights, residual, err := r.Solve(func(j int) float64 {
		switch {
		case j < hidden:
			return s.policy.CollinearPenalty.on(r.Rows())
		case j < bias && mlp.Linear == nil:
			return regression.Dropped
		}
		return s.policy.LinearPenalty
	})
	if err != nil {
		return err
	}
	for k, v := range residual {
		residual[k] = math.Log(max(math.Sqrt(v), s.policy.LeastNoise))
	}
	set := func(z *layers.Gaussian, values dense.Matrix) error {
		if z == nil {
			return nil
		}
		return z.Mean.Set(graph.NewArray(values.Clone().Data, z.Mean.Shape()...))
	}
	return cmp.Or(
		set(mlp.Weights, weights.Block(0, 0, weights.Rows, hidden)),
		set(mlp.Linear, weights.Block(0, hidden, weights.Rows, bias-hidden)),
		set(mlp.Bias, weights.Block(0, bias, weights.Rows, 1)),
		set(logSD, dense.View(residual, 1, len(residual))),
	)
}
