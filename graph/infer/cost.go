package infer

import (
	"errors"
	"fmt"
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/internal/bridge"
	"github.com/seawhip/seawhip/graph/internal/op"
)

const defaultLevel, defaultIterations = 0.95, 10000

func finite(v float64) bool { return !math.IsNaN(v - v) }

func checkProbability(field string, p float64) error {
	if !(p > 0 && p < 1) {
		return fmt.Errorf("%s is %v, and must be between 0 and 1", field, p)
	}
	return nil
}

// compile returns the objective of a cost that can be a negative log density.
func compile(cost *graph.Node) (*graph.Objective, error) {
	objective, err := graph.Compile(cost)
	switch {
	case err != nil:
		return nil, err
	case objective.Dim() == 0:
		return nil, errors.New("the cost has no free parameter")
	}
	if mean := averageIn(bridge.Inner(cost)); mean != nil {
		return nil, fmt.Errorf("%v: the cost is a mean over the rows, which would count them all as one observation; use Sum", mean.Site)
	}
	return objective, nil
}

// averageIn returns a mean over rows that is a term of the cost, if there is one and nothing is
// summed over rows. Training does not mind that factor, but every error would be wrong by its root.
func averageIn(cost *op.Node) (mean *op.Node) {
	nodes, factors := op.Sorted(cost), map[*op.Node]float64{cost: 1}
	for i := len(nodes) - 1; i >= 0; i-- {
		n, factor := nodes[i], factors[nodes[i]]
		switch p := n.Prim.(type) {
		case op.Arithmetic:
			if !p.Product {
				factors[n.In[0]] += factor * p.Alpha
			}
			if p.Addend {
				factors[n.In[len(n.In)-1]] += factor * p.Beta
			}
		case op.Sum:
			switch rows := n.In[0].Shape; {
			case factor == 0:
			case !rows.Rows || !p.Axes.Has(0) || rows.Dims[0] == 1:
				factors[n.In[0]] += factor
			case !p.Mean:
				return nil
			case math.Abs(factor) <= 1:
				mean = n
			}
		}
	}
	return mean
}

// withJacobians turns the negative log density of some parameters' values into that of their raw values.
func withJacobians(cost *graph.Node, params graph.Params) *graph.Node {
	for _, p := range params {
		if p.Constraint() != (graph.Constraint{}) {
			cost = cost.Sub(cost.Graph().LogJacobian(p))
		}
	}
	return cost
}
