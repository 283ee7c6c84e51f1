package layers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// A RegimeChain is a Markov chain over n regimes, which is summed out of a cost. Its fields hold log probabilities,
// such as a LogSoftmax or a [Dirichlet.ExpectedLog], and need not be normalised. To forbid a move give it −1e30,
// since −∞ makes gradients NaN.
type RegimeChain struct {
	Start *graph.Node // (n): of the regime where a sequence starts
	Moves *graph.Node // (n, n): from the row's regime to the column's

	// Connected promises that no entry of either is beyond ±300, so none is forbidden. The chain then multiplies
	// probabilities, which is faster than adding their logarithms. Without that promise they could underflow.
	Connected bool
}

// Regimes holds what a [RegimeChain] infers. Only the nodes that are used are computed.
type Regimes struct {
	// LogDensity, of shape (steps rows), is that of each step given the earlier ones of its sequence.
	// Its sum is log Z, the logarithm of the sum over all paths, and the cost is −log Z.
	LogDensity *graph.Node
	// Filtered and Smoothed, (steps rows, n), are each regime's probability given the steps so far, and given all.
	Filtered, Smoothed *graph.Node
	// Moves, (n, n), is the expected number of each move.
	Moves *graph.Node
}

// Filter runs along costs, of shape (steps rows, n): the negative log density of each step in each regime.
// A step with no data costs 0. For a step whose regime is known, add a large number to its other costs.
// lengths is as in [graph.Loop].
//
// Only the forward recursion is written out. Smoothed and Moves are derivatives of log Z.
func (c RegimeChain) Filter(costs, lengths *graph.Node) Regimes {
	if err := c.check(costs); err != nil {
		failed := costs.Graph().Fail(err)
		return Regimes{failed, failed, failed, failed}
	}
	forward := c.addLogs
	if c.Connected {
		forward = c.multiply
	}
	logDensity, filtered := forward(costs, lengths)
	logZ := logDensity.Sum()
	return Regimes{LogDensity: logDensity, Filtered: filtered, Smoothed: logZ.Grad(costs).Neg(), Moves: logZ.Grad(c.Moves)}
}

func (c RegimeChain) check(costs *graph.Node) error {
	shape := costs.Shape()
	switch {
	case len(shape) != 2 || !costs.HasRows():
		return fmt.Errorf("layers: the costs of a RegimeChain must be (steps rows, regimes), not %v", shape)
	case c.Start == nil || c.Moves == nil:
		return errors.New("layers: a RegimeChain needs both Start and Moves")
	case !slices.Equal(c.Start.Shape(), shape[1:]) || !slices.Equal(c.Moves.Shape(), []int{shape[1], shape[1]}):
		return fmt.Errorf("layers: the costs have %d regimes, but RegimeChain.Start is %v and Moves %v", shape[1], c.Start.Shape(), c.Moves.Shape())
	case c.Start.HasRows() || c.Moves.HasRows():
		return errors.New("layers: RegimeChain.Start and Moves must have no row axis: give fixed ones by Const, not as Data")
	}
	return nil
}

// addLogs carries the log probability of each regime at the next step.
func (c RegimeChain) addLogs(costs, lengths *graph.Node) (logDensity, filtered *graph.Node) {
	into := c.Moves.T()
	loop := graph.Loop{Start: []*graph.Node{c.Start}, Inputs: []*graph.Node{costs}, Lengths: lengths}
	run := graph.Scan(loop, func(carry, in []*graph.Node) (next, out []*graph.Node) {
		joint := carry[0].Sub(in[0])
		total := joint.LogSumExp()
		belief := joint.Sub(total)
		return []*graph.Node{into.Add(belief).LogSumExp(1)}, []*graph.Node{total, belief}
	})
	return run.Output(0), run.Output(1).Exp()
}

// multiply carries the probabilities themselves. Each step's densities are scaled so that the greatest is 1.
func (c RegimeChain) multiply(costs, lengths *graph.Node) (logDensity, filtered *graph.Node) {
	least, moves := costs.Min(1).StopGradient(), c.Moves.Exp()
	loop := graph.Loop{Start: []*graph.Node{c.Start.Exp()}, Inputs: []*graph.Node{least.ExpandDims(1).Sub(costs).Exp()}, Lengths: lengths}
	run := graph.Scan(loop, func(carry, in []*graph.Node) (next, out []*graph.Node) {
		joint := carry[0].Mul(in[0])
		total := joint.Sum()
		belief := joint.Div(total)
		return []*graph.Node{belief.MatMul(moves)}, []*graph.Node{total, belief}
	})
	return run.Output(0).Log().Sub(least), run.Output(1)
}
