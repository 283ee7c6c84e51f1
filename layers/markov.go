package layers

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
)

// MarkovChain is a posterior over the hidden states of sequences that are laid
// end to end. Each state is its own Gauss-Markov chain:
//
//	q(s(t) | s(t−1)) = N( s̄(t) + ρ(t) (s(t−1) − s̄(t−1)),  κ(t) )
//
// ρ is ignored where a sequence starts.
type MarkovChain struct {
	Mean   *graph.Param // s̄: steps × states
	LogVar *graph.Param // log κ: steps × states
	Rho    *graph.Param // ρ: steps × states

	name    string
	lengths []int
}

// NewMarkovChain returns a chain with the given means (steps × states), one log
// variance for all, and ρ = 0. lengths divides the steps into sequences; nil
// means one. The parameters are named name/mean, name/log_var and name/rho.
func NewMarkovChain(name string, mean mat.Matrix, logVar float64, lengths []int) (*MarkovChain, error) {
	if mean == nil {
		return nil, fmt.Errorf("layers: %s has no means", name)
	}
	states := NewGaussian(name, mean, logVar)
	shape := states.Mean.Shape()
	if len(shape) != 2 || states.Mean.Len() == 0 {
		return nil, fmt.Errorf("layers: the means of %s must be steps × states, not %v", name, shape)
	}
	if lengths == nil {
		lengths = shape[:1]
	}
	steps := 0
	for i, length := range lengths {
		if length < 1 || length > shape[0] {
			return nil, fmt.Errorf("layers: sequence %d of %s cannot have %d of its %d steps", i+1, name, length, shape[0])
		}
		steps += length
	}
	if steps != shape[0] {
		return nil, fmt.Errorf("layers: the sequences of %s have %d steps in all, but its means have %d", name, steps, shape[0])
	}
	rho := graph.NewParam(name+"/rho", graph.NewArray(nil, shape...))
	return &MarkovChain{Mean: states.Mean, LogVar: states.LogVar, Rho: rho, name: name, lengths: slices.Clone(lengths)}, nil
}

// Params returns s̄, log κ and ρ.
func (c *MarkovChain) Params() graph.Params { return graph.Params{c.Mean, c.LogVar, c.Rho} }

// Variances returns the marginal variances s̃(t) = κ(t) + ρ(t)² s̃(t−1), in row-major order.
func (c *MarkovChain) Variances() []float64 {
	m := newChainMetric(c)
	variances := make([]float64, c.Mean.Len())
	m.load([][]float64{nil, c.LogVar.Value().Data(), c.Rho.Value().Data()}, variances)
	return variances
}

// Entropy returns the chain's entropy, which a variational cost subtracts. It
// also adds the chain's inverse Fisher information to g's metric. That moves
// whole stretches of states together, and dynamics are not learned without it.
func (c *MarkovChain) Entropy(g *graph.Graph) *graph.Node {
	g.AddMetric(newChainMetric(c))
	return gaussianEntropy(g.Param(c.LogVar).AsRows(), c.LogVar.Len())
}

// ChainMoments is a [MarkovChain] as nodes of a graph, with a row for each step.
type ChainMoments struct {
	State    Moments     // the marginals s̄(t) and s̃(t)
	Previous Moments     // those of the row before; meaningless where Link is 0
	Kappa    *graph.Node // κ(t)
	Rho      *graph.Node // ρ(t), and 0 where a sequence starts
	Link     *graph.Node // steps × 1: 0 where a sequence starts, and 1 elsewhere
}

// Moments returns the chain as nodes of g.
func (c *MarkovChain) Moments(g *graph.Graph) ChainMoments {
	links := filledArray(1, c.Mean.Shape()[0], 1)
	start := 0
	for _, length := range c.lengths {
		links.Data()[start] = 0
		start += length
	}
	link := g.Data(c.name+"/link", links)
	mean, kappa, rho := g.Param(c.Mean).AsRows(), g.Param(c.LogVar).AsRows().Exp(), g.Param(c.Rho).AsRows().Mul(link)
	variance := kappa.Recurrence(rho.Square())
	return ChainMoments{
		State:    Moments{Mean: mean, Var: variance},
		Previous: Moments{Mean: mean.Lag(1), Var: variance.Lag(1)},
		Kappa:    kappa,
		Rho:      rho,
		Link:     link,
	}
}

// StartCost returns the expected negative log density of every sequence's first state under N(0, sd²).
func (s ChainMoments) StartCost(sd float64) *graph.Node {
	// Where a sequence starts, s̃ is κ.
	square := Moments{Mean: s.State.Mean, Var: s.Kappa}.Square()
	return FixedGaussianCost(square, sd).Sum(1).Mul(s.Link.Reshape(-1).Neg().AddConst(1)).Sum()
}

// TransitionError returns E[(s(t) − g(s(t−1)))²], steps × states, for dynamics g
// that are linearised about Previous.Mean. next holds g's mean there and any
// variance owed to its own unknowns; jacobian is steps × states × states, or
// states × states if it never changes. Rows where Link is 0 are meaningless:
// multiply their cost by Link.
//
//	(s̄_k − ḡ_k)² + κ_k + g*_k + Σ_j (∂g_k/∂s_j − δ_kj ρ_k)² s̃_j(t−1)
func (s ChainMoments) TransitionError(next Moments, jacobian *graph.Node) *graph.Node {
	shape := s.Rho.Shape()
	if len(shape) != 2 {
		return s.Rho // the graph has already recorded a mistake
	}
	unshared := jacobian.Sub(s.Rho.ExpandDims(1).Mul(identityNode(s.Rho.Graph(), shape[1])))
	spread := unshared.Square().Mul(s.Previous.Var.ExpandDims(1)).Sum(2)
	return Moments{Mean: s.State.Mean, Var: s.Kappa}.SquaredError(next).Add(spread)
}
