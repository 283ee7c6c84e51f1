package variational

import (
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/ssm"
)

// Networks returns the observation mapping and the dynamics as plain arrays. The latter gives the next state.
func (p *Posterior) Networks() (observation, dynamics *ssm.Network) {
	observation, dynamics = p.network(p.F, p.ObservationHidden, p.Outputs), p.network(p.G, p.DynamicsHidden, p.States)
	for k := range p.States {
		dynamics.Outer.Row(k)[p.DynamicsHidden+k]++
	}
	return observation, dynamics
}

func (p *Posterior) network(mlp *layers.MomentMLP, hidden, outputs int) *ssm.Network {
	n, in := ssm.NewNetwork(p.States, p.Inputs, hidden, outputs), p.States+p.Inputs
	n.Units = map[layers.MomentRule]ssm.Units{layers.Probit: ssm.Probit, layers.Cubic: ssm.Cubic}[mlp.Rule]
	place := func(z *layers.Gaussian, mean, variance dense.Matrix, column, cols int) {
		if z != nil {
			mean.Block(0, column, mean.Rows, cols).CopyFrom(dense.View(z.Means(), mean.Rows, cols))
			variance.Block(0, column, mean.Rows, cols).CopyFrom(dense.View(z.Variances(), mean.Rows, cols))
		}
	}
	place(mlp.HiddenWeights, n.Inner, n.InnerVar, 0, in)
	place(mlp.HiddenBias, n.Inner, n.InnerVar, in, 1)
	place(mlp.Weights, n.Outer, n.OuterVar, 0, hidden)
	place(mlp.Linear, n.Outer, n.OuterVar, hidden, in)
	place(mlp.Bias, n.Outer, n.OuterVar, hidden+in, 1)
	return n
}
