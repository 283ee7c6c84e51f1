package variational

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
)

const statesStartLogVar = -7

// NewStates returns the posterior over the states of a series, started at the given means.
func NewStates(mean mat.Matrix, lengths []int) (*layers.MarkovChain, error) {
	return layers.NewMarkovChain("states", mean, statesStartLogVar, lengths)
}

// observations returns the outputs with 0 for each missing value, since even a
// masked NaN would poison the gradient, and a mask that is 1 where a value is
// present. If only whole rows are missing the mask has one column, which is cheaper.
func observations(x dense.Matrix) (values, mask *graph.Array) {
	steps, outputs := x.Rows, x.Cols
	values, mask = graph.NewArray(nil, steps, outputs), graph.NewArray(nil, steps, outputs)
	rowMask, wholeRows := graph.NewArray(nil, steps, 1), true
	for t := range steps {
		present := 0
		for k, v := range x.Row(t) {
			if !math.IsNaN(v) {
				values.Data()[t*outputs+k], mask.Data()[t*outputs+k] = v, 1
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
func inputNodes(g *graph.Graph, u dense.Matrix) (now, previous *graph.Node) {
	if u.Cols == 0 {
		return nil, nil
	}
	shifted := dense.New(u.Rows, u.Cols)
	shifted.Span(1, u.Rows).CopyFrom(u)
	return g.Data("inputs", u.Gonum()), g.Data("previous inputs", shifted.Gonum())
}
