package cdhmm

import (
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/regimes"
)

// costNodes is the variational cost E_q[log q − log p], term by term.
type costNodes struct {
	counts          *graph.Node // the data that say which cells count
	steps           *graph.Node // c: steps × regimes
	chain           regimes.Nodes
	priors, entropy *graph.Node
}

func (c costNodes) total() *graph.Node {
	return c.chain.Cost.Add(c.chain.Divergence).Add(c.priors).Add(c.entropy)
}

// cost builds the model of docs/hmm.md. In regime i,
//
//	y_k(t) = b_ik + Σ_l L_ikl w_l(t) + N(0, exp 2vn_ik)
//	L_ikl ~ N(0, exp 2vL_l)        z ~ N(m_z, exp 2v_z) for each z of b, vn, vL and T
func (p *Posterior) cost(g *graph.Graph, data *Data) costNodes {
	c := costNodes{counts: g.Data("counts", data.Counts.Gonum()), priors: g.Scalar(0), entropy: g.Scalar(0)}
	c.steps = p.stepCosts(data, c.counts)
	c.chain = p.Chain.Cost(c.steps, data.Lengths, data.Labels)
	if p.Weights != nil {
		c.priors = layers.GaussianCost(p.Weights.Moments(g).Square(), p.weightLogSD.Moments(g)).Sum()
		c.entropy = p.Weights.Entropy(g).Neg()
	}
	for _, group := range p.groups {
		c.priors = c.priors.Add(group.prior.Cost(group.members.Moments(g)))
		c.entropy = c.entropy.Sub(group.members.Entropy(g)).Sub(group.prior.Entropy(g))
	}
	return c
}

// stepCosts is c_i(t) = Σ_k G(e, vn_ik) over the cells that count, with
//
//	e = (y_k − b̄_ik − Σ_l L̄_ikl w_l)² + b̃_ik + Σ_l L̃_ikl w_l² + floor_k²
func (p *Posterior) stepCosts(data *Data, counts *graph.Node) *graph.Node {
	g := counts.Graph()
	y, b := g.Data("targets", data.Y.Gonum()), p.Bias.Moments(g)
	miss, spread := y.ExpandDims(1).Sub(b.Mean), b.Var.Add(g.Const(graph.Vector(data.Floor)).Square())
	if p.Weights != nil {
		w, weights := g.Data("regressors", data.W.Gonum()), p.Weights.Moments(g)
		miss = miss.Sub(w.MatMul(weights.Mean.T()).Reshape(-1, p.Regimes, p.Outputs))
		spread = spread.Add(w.Square().MatMul(weights.Var.T()).Reshape(-1, p.Regimes, p.Outputs))
	}
	counts = counts.ExpandDims(1)
	if p.Correlated {
		miss, spread = p.unmix(miss, spread, counts)
	}
	return layers.GaussianCost(miss.Square().Add(spread), p.NoiseLogSD.Moments(g)).Mul(counts).Sum(2)
}

// unmix takes the mean and the variance of each output's noise n_k, and returns those of n_k − Σ_j<k T_ikj n_j.
// The noise of a cell that does not count is taken at its mean, 0.
func (p *Posterior) unmix(mean, variance, counts *graph.Node) (_, _ *graph.Node) {
	g, d := mean.Graph(), p.Outputs
	places := graph.NewArray(nil, d*(d-1)/2, d*d)
	for k := range d {
		for j := range k {
			places.Data()[(k*(k-1)/2+j)*d*d+k*d+j] = 1
		}
	}
	mix := func(pairs, earlier *graph.Node) *graph.Node {
		return earlier.Mul(counts).ExpandDims(2).Mul(pairs.MatMul(g.Const(places)).Reshape(p.Regimes, d, d)).Sum(3)
	}
	t := p.Mixing.Moments(g)
	return mean.Sub(mix(t.Mean, mean)), variance.Add(mix(t.Var, mean.Square())).Add(mix(t.Square(), variance))
}

// Cost evaluates the cost.
func (p *Posterior) Cost(data *Data) (float64, error) {
	cost, err := p.cost(graph.New(), data).total().Eval(nil)
	if err != nil {
		return 0, err
	}
	return cost.Float(), nil
}
