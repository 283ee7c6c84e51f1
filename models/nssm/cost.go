package nssm

import (
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// costNodes is the variational cost E_q[log q − log p], term by term. See [CostTerms].
type costNodes struct {
	observations, transitions, firstStates, priors, entropy *graph.Node
}

// cost builds the model of docs/nssm.md:
//
//	x(t) = f(s(t), u(t)) + N(0, exp 2vn)
//	s(t) = s(t−1) + g(s(t−1), u(t−1)) + N(0, exp 2vm),    s ~ N(0, 1) where a sequence starts
func (p *posterior) cost(g *graph.Graph, data series, states *layers.MarkovChain) costNodes {
	values, mask := data.observations()
	x := layers.Moments{Mean: g.Data("outputs", values), Var: g.Scalar(p.NoiseFloor * p.NoiseFloor)}
	u, previousU := data.inputNodes(g)
	s := states.Moments(g)

	// Under q, s(t) − s(t−1) is a step that is independent of the past, less
	// (1 − ρ)(s(t−1) − s̄(t−1)). That part joins g's own dependence on s(t−1).
	step := layers.Moments{Mean: s.State.Mean.Sub(s.Previous.Mean), Var: s.Kappa.AddConst(p.ProcessFloor * p.ProcessFloor)}
	predictedStep := p.g.Propagate(s.Previous, previousU).AddDiagonal(s.Rho.Neg().AddConst(1))

	return costNodes{
		observations: p.f.Propagate(s.State, u).Cost(x, p.observationNoise(g), g.Data("observed", mask)),
		transitions:  predictedStep.Cost(step, p.vm.Moments(g), s.Link),
		firstStates:  s.StartCost(1),
		priors:       p.priorCost(g),
		entropy:      p.entropy(g).Add(states.Entropy(g)).Neg(),
	}
}

// priorCost is the hierarchy:
//
//	A, C ~ N(0, 1)    B_kj ~ N(0, exp 2vB_j), and likewise D and the linear terms
//	z_i ~ N(m_z, exp 2v_z) for each vector z of biases or of log sds
func (p *posterior) priorCost(g *graph.Graph) *graph.Node {
	cost := g.Scalar(0)
	for _, weights := range []*layers.Gaussian{p.f.HiddenWeights, p.g.HiddenWeights} {
		if weights != nil {
			cost = cost.Add(layers.FixedGaussianCost(weights.Moments(g).Square(), 1).Sum())
		}
	}
	for _, scaled := range []struct{ weights, logSD *layers.Gaussian }{
		{p.f.Weights, p.vB}, {p.g.Weights, p.vD}, {p.f.Linear, p.vLf}, {p.g.Linear, p.vLg},
	} {
		if scaled.weights != nil {
			cost = cost.Add(layers.GaussianCost(scaled.weights.Moments(g).Square(), scaled.logSD.Moments(g)).Sum())
		}
	}
	for _, group := range p.groups {
		cost = cost.Add(group.prior.Cost(group.members.Moments(g)))
	}
	return cost
}

func (p *posterior) entropy(g *graph.Graph) *graph.Node {
	entropy := p.f.Entropy(g).Add(p.g.Entropy(g))
	for _, logSD := range []*layers.Gaussian{p.vn, p.vm, p.vB, p.vD, p.vLf, p.vLg} {
		if logSD != nil {
			entropy = entropy.Add(logSD.Entropy(g))
		}
	}
	for _, group := range p.groups {
		entropy = entropy.Add(group.prior.Entropy(g))
	}
	return entropy
}

// observationNoise returns the moments of vn, with the known levels in their places.
func (p *posterior) observationNoise(g *graph.Graph) layers.Moments {
	vn := p.vn.Moments(g)
	if p.KnownNoise == nil {
		return vn
	}
	isLearned, known := make([]float64, p.Outputs), make([]float64, p.Outputs)
	for k, sd := range p.KnownNoise {
		if sd > 0 {
			known[k] = math.Log(sd)
		} else {
			isLearned[k] = 1
		}
	}
	keep := g.Const(graph.Vector(isLearned))
	return layers.Moments{Mean: vn.Mean.Mul(keep).Add(g.Const(graph.Vector(known))), Var: vn.Var.Mul(keep)}
}

// objective compiles the cost, with its metric, over the parameters of p and of states that are not frozen.
func (p *posterior) objective(data series, states *layers.MarkovChain) (*graph.Objective, error) {
	c := p.cost(graph.New(), data, states)
	return graph.Compile(c.observations.Add(c.transitions).Add(c.firstStates).Add(c.priors).Add(c.entropy))
}
