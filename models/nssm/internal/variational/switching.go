package variational

import (
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/ssm"
)

// Switching is what each regime has in place of G's bias and linear term. Like the process noise, its unknowns have
// a row for each regime and state.
type Switching struct {
	Chain  *regimes.Chain
	Drift  *layers.Gaussian // d
	Linear *layers.Gaussian // L; nil without a linear term
}

// knownLogVar is that of G's own bias, which stays 0.
const knownLogVar = -600

func (p *Posterior) addSwitchingDynamics(seed uint64) {
	in, rows := p.States+p.Inputs, p.Regimes*p.States
	var err error
	p.G, err = layers.NewMomentMLP("dynamics", layers.MomentMLPConfig{In: in, Hidden: p.DynamicsHidden, Out: p.States, Rule: p.Rule, Seed: seed})
	mustHold(err)
	mustHold(p.G.Bias.Set(make([]float64, p.States), knownLogVar))
	p.G.Bias.Params().Freeze()
	const weightsStartLogVar = -9
	s := &Switching{Drift: layers.NewGaussian("dynamics/drift", graph.NewArray(nil, rows), weightsStartLogVar)}
	s.Chain, err = regimes.NewChain(p.Regimes, false)
	mustHold(err)
	p.addGroup("dynamics/drift", s.Drift)
	p.addGroup("dynamics/hidden_bias", p.G.HiddenBias)
	if p.vD = p.addLogSDs("dynamics/weights_scale", p.DynamicsHidden); p.DynamicsLinear {
		s.Linear = layers.NewGaussian("dynamics/linear", graph.NewArray(nil, rows, in), weightsStartLogVar)
		p.vLg = p.addLogSDs("dynamics/linear_scale", in)
	}
	p.Switching = s
}

// dynamicsLinear is G's linear term, or those of the regimes.
func (p *Posterior) dynamicsLinear() *layers.Gaussian {
	if p.Switching != nil {
		return p.Switching.Linear
	}
	return p.G.Linear
}

func (p *Posterior) dynamicsParams() graph.Params {
	s := p.Switching
	if s == nil {
		return p.G.Params()
	}
	return slices.Concat(p.G.HiddenWeights.Params(), p.G.HiddenBias.Params(), p.G.Weights.Params(), s.Drift.Params(), s.Linear.Params(), s.Chain.Params())
}

func (p *Posterior) dynamicsEntropy(g *graph.Graph) *graph.Node {
	if p.Switching == nil {
		return p.G.Entropy(g)
	}
	entropy := g.Scalar(0)
	for _, z := range []*layers.Gaussian{p.G.HiddenWeights, p.G.HiddenBias, p.G.Weights, p.Switching.Drift, p.Switching.Linear} {
		if z != nil {
			entropy = entropy.Add(z.Entropy(g))
		}
	}
	return entropy
}

// regimeCosts is c_i(t) = Σ_k G(e, vm_ik), or 0 where a sequence starts. In regime i, with z = [s(t−1); u(t−1)],
//
//	s(t) = s(t−1) + g(z) + d_i + L_i z + N(0, exp 2vm_i)
//	e = (step_k − ḡ_k − d̄_ik − L̄_ik z̄)² + κ_k + g*_k + d̃_ik + L̃_ik (z̄² + z̃) + Σ_l (J_kl + L̄_ikl)² s̃_l(t−1)
//
// The last square is expanded, so that the network is computed once and each regime adds only products.
func (p *Posterior) regimeCosts(s layers.ChainMoments, step layers.Moments, shared *layers.Propagation, previousU *graph.Node) *graph.Node {
	g, n := step.Mean.Graph(), p.States
	byRegime := func(z *layers.Gaussian) layers.Moments {
		m := z.Moments(g)
		return layers.Moments{Mean: m.Mean.Reshape(p.Regimes, n), Var: m.Var.Reshape(p.Regimes, n)}
	}
	jacobian, drift := shared.Jacobian(), byRegime(p.Switching.Drift)
	weighted := jacobian.Mul(s.Previous.Var.ExpandDims(1))
	miss := step.Mean.Sub(shared.Mean).ExpandDims(1).Sub(drift.Mean)
	spread := step.Var.Add(shared.WeightVariance()).Add(jacobian.Mul(weighted).Sum(2)).ExpandDims(1).Add(drift.Var)
	if p.Switching.Linear != nil {
		apply := func(weights, rows *graph.Node) *graph.Node { return rows.MatMul(weights.T()).Reshape(-1, p.Regimes, n) }
		l, z, zSquare := p.Switching.Linear.Moments(g), s.Previous.Mean, s.Previous.Square()
		if previousU != nil {
			z, zSquare = graph.Concat(1, z, previousU), graph.Concat(1, zSquare, previousU.Square())
		}
		onStates := l.Mean.Slice(1, 0, n)
		cross := weighted.ExpandDims(1).Mul(onStates.Reshape(p.Regimes, n, n)).Sum(3)
		miss = miss.Sub(apply(l.Mean, z))
		spread = spread.Add(apply(l.Var, zSquare)).Add(apply(onStates.Square(), s.Previous.Var)).Add(cross.Scale(2))
	}
	return layers.GaussianCost(miss.Square().Add(spread), byRegime(p.ProcessLogSD)).Sum(2).Mul(s.Link)
}

// RegimeDynamics returns the dynamics in each regime and the chain, or nil for a fit without regimes.
func (p *Posterior) RegimeDynamics() *ssm.Switching {
	s := p.Switching
	if s == nil {
		return nil
	}
	chain, n, in := s.Chain.Markov(), p.States, p.States+p.Inputs
	out := &ssm.Switching{First: chain.First, Next: chain.Next, Path: func(costs dense.Matrix) ([]int, error) {
		return chain.Path(costs, []int{costs.Rows})
	}}
	for i := range p.Regimes {
		_, net := p.Networks()
		add := func(z *layers.Gaussian, column, cols int) {
			means, variances := z.Means()[i*n*cols:], z.Variances()[i*n*cols:]
			for k := range n {
				dense.AddScaled(net.Outer.Row(k)[column:], 1, means[k*cols:][:cols])
				dense.AddScaled(net.OuterVar.Row(k)[column:], 1, variances[k*cols:][:cols])
			}
		}
		if add(s.Drift, p.DynamicsHidden+in, 1); s.Linear != nil {
			add(s.Linear, p.DynamicsHidden, in)
		}
		out.Dynamics = append(out.Dynamics, net)
	}
	return out
}
