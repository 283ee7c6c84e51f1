package variational

import (
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
)

// costNodes is the variational cost E_q[log q − log p], term by term. See [Terms].
type costNodes struct {
	observations, transitions, firstStates, priors, entropy *graph.Node
	// With regimes: the cost of each step in each, and what follows from that.
	regimeCosts *graph.Node
	chain       regimes.Nodes
}

// cost builds the model of docs/nssm.md:
//
//	x(t) = f(s(t), u(t)) + N(0, exp 2vn)
//	s(t) = s(t−1) + g(s(t−1), u(t−1)) + N(0, exp 2vm),    s ~ N(0, 1) where a sequence starts
func (p *Posterior) cost(g *graph.Graph, data series.Series, states *layers.MarkovChain) costNodes {
	values, mask := observations(data.X)
	x := layers.Moments{Mean: g.Data("outputs", values), Var: g.Scalar(p.NoiseFloor * p.NoiseFloor)}
	u, previousU := inputNodes(g, data.U)
	s := states.Moments(g)

	// Under q, s(t) − s(t−1) is a step that is independent of the past, less
	// (1 − ρ)(s(t−1) − s̄(t−1)). That part joins g's own dependence on s(t−1).
	step := layers.Moments{Mean: s.State.Mean.Sub(s.Previous.Mean), Var: s.Kappa.AddConst(p.ProcessFloor * p.ProcessFloor)}
	predictedStep := p.G.Propagate(s.Previous, previousU).AddDiagonal(s.Rho.Neg().AddConst(1))

	c := costNodes{observations: p.F.Propagate(s.State, u).Cost(x, p.observationNoise(g), g.Data("observed", mask))}
	if p.Switching == nil {
		c.transitions = predictedStep.Cost(step, p.ProcessLogSD.Moments(g), s.Link)
	} else {
		c.regimeCosts = p.regimeCosts(s, step, predictedStep, previousU)
		c.chain = p.Switching.Chain.Cost(c.regimeCosts, data.Lengths, nil)
		c.transitions = c.chain.Cost.Add(c.chain.Divergence)
	}
	c.firstStates, c.priors, c.entropy = s.StartCost(1), p.priorCost(g), p.entropy(g).Add(states.Entropy(g)).Neg()
	return c
}

// priorCost is the hierarchy:
//
//	A, C ~ N(0, 1)    B_kj ~ N(0, exp 2vB_j), and likewise D and the linear terms
//	z_i ~ N(m_z, exp 2v_z) for each vector z of biases or of log sds
func (p *Posterior) priorCost(g *graph.Graph) *graph.Node {
	cost := g.Scalar(0)
	for _, weights := range []*layers.Gaussian{p.F.HiddenWeights, p.G.HiddenWeights} {
		if weights != nil {
			cost = cost.Add(layers.FixedGaussianCost(weights.Moments(g).Square(), 1).Sum())
		}
	}
	for _, scaled := range []struct{ weights, logSD *layers.Gaussian }{
		{p.F.Weights, p.vB}, {p.G.Weights, p.vD}, {p.F.Linear, p.vLf}, {p.dynamicsLinear(), p.vLg},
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

func (p *Posterior) entropy(g *graph.Graph) *graph.Node {
	entropy := p.F.Entropy(g).Add(p.dynamicsEntropy(g))
	for _, logSD := range []*layers.Gaussian{p.NoiseLogSD, p.ProcessLogSD, p.vB, p.vD, p.vLf, p.vLg} {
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
func (p *Posterior) observationNoise(g *graph.Graph) layers.Moments {
	vn := p.NoiseLogSD.Moments(g)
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

// Objective compiles the cost, with its metric, over the parameters of p and of states that are not frozen.
func (p *Posterior) Objective(data series.Series, states *layers.MarkovChain) (*graph.Objective, error) {
	c := p.cost(graph.New(), data, states)
	return graph.Compile(c.observations.Add(c.transitions).Add(c.firstStates).Add(c.priors).Add(c.entropy))
}
