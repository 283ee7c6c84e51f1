package nssm

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// series is standardised sequences laid end to end.
type series struct {
	outputs *mat.Dense // steps × outputs; NaN is a missing value
	inputs  *mat.Dense // steps × inputs; nil without any
	lengths []int
}

const statesStartLogVar = -7

// newStates returns the posterior over the states of a series, started at the given means.
func newStates(mean mat.Matrix, lengths []int) (*layers.MarkovChain, error) {
	return layers.NewMarkovChain("states", mean, statesStartLogVar, lengths)
}

// observations returns the outputs with 0 for each missing value, since even a
// masked NaN would poison the gradient, and a mask that is 1 where a value is
// present. If only whole rows are missing the mask has one column, which is cheaper.
func (s series) observations() (values, mask *graph.Array) {
	steps, outputs := s.outputs.Dims()
	values, mask = graph.NewArray(nil, steps, outputs), graph.NewArray(nil, steps, outputs)
	rowMask, wholeRows := graph.NewArray(nil, steps, 1), true
	for t := range steps {
		present := 0
		for k, x := range s.outputs.RawRowView(t) {
			if !math.IsNaN(x) {
				values.Data()[t*outputs+k], mask.Data()[t*outputs+k] = x, 1
				present++
			}
		}
		rowMask.Data()[t] = float64(min(present, 1))
		wholeRows = wholeRows && (present == 0 || present == outputs)
	}
	if wholeRows {
		return values, rowMask
	}
	return values, mask
}

// inputNodes returns u(t) and u(t−1), or nil without inputs. The data are
// shifted here, once, rather than in every evaluation.
func (s series) inputNodes(g *graph.Graph) (now, previous *graph.Node) {
	if s.inputs == nil {
		return nil, nil
	}
	steps, inputs := s.inputs.Dims()
	shifted := mat.NewDense(steps, inputs, nil)
	for t := 1; t < steps; t++ {
		shifted.SetRow(t, s.inputs.RawRowView(t-1))
	}
	return g.Data("inputs", s.inputs), g.Data("previous inputs", shifted)
}
