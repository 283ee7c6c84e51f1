package field

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// Weights are the values of a network's parameters. Once shared, they never change.
type Weights struct {
	Theta, Bias        []float64 // features × gates, and gates; both nil in the CCRF
	Alpha, Beta, Gamma []float64
}

// leastWeight keeps a weight that training has switched off positive, and its products normal numbers.
const leastWeight = 1e-100

// HasEdges reports whether there is a weight for any edge type.
func (w *Weights) HasEdges() bool { return len(w.Beta)+len(w.Gamma) > 0 }

// Network returns new parameters that hold w.
func (w *Weights) Network(scaling TargetScaling) *Network {
	positive := func(name string, values []float64) *graph.Param {
		if len(values) == 0 {
			return nil
		}
		return graph.NewParam(name, graph.Vector(values), graph.Positive)
	}
	n := &Network{scaling: scaling, field: &layers.Field{
		Alpha: positive("alpha", w.Alpha), Beta: positive("beta", w.Beta), Gamma: positive("gamma", w.Gamma),
	}}
	if gates := len(w.Bias); gates > 0 {
		n.gates = &layers.Dense{
			Weights: graph.NewParam("theta", graph.NewArray(w.Theta, len(w.Theta)/gates, gates)),
			Bias:    graph.NewParam("bias", graph.Vector(w.Bias)),
		}
	}
	return n
}

// Params lists θ, b, α, β and γ, with nil for those that the network lacks.
func (n *Network) Params() [5]*graph.Param {
	all := [5]*graph.Param{2: n.field.Alpha, 3: n.field.Beta, 4: n.field.Gamma}
	if n.gates != nil {
		all[0], all[1] = n.gates.Weights, n.gates.Bias
	}
	return all
}

// Parts lists the same values as [Network.Params].
func (w *Weights) Parts() [5]*[]float64 {
	return [5]*[]float64{&w.Theta, &w.Bias, &w.Alpha, &w.Beta, &w.Gamma}
}

// Weights returns the parameters' values.
func (n *Network) Weights() *Weights {
	w := &Weights{}
	for i, p := range n.Params() {
		if p != nil {
			*w.Parts()[i] = p.Value().Data()
		}
	}
	return w.ScaledBy(1)
}

// Set gives the parameters new values.
func (n *Network) Set(w *Weights) (err error) {
	for i, p := range n.Params() {
		if p != nil {
			err = errors.Join(err, p.Set(graph.NewArray(*w.Parts()[i], p.Shape()...)))
		}
	}
	return err
}

// ScaledBy returns weights with the same mean, and factor times the precision.
func (w *Weights) ScaledBy(factor float64) *Weights {
	scale := func(values []float64) []float64 {
		values = slices.Clone(values)
		for i, v := range values {
			values[i] = max(v*factor, leastWeight)
		}
		return values
	}
	return &Weights{w.Theta, w.Bias, scale(w.Alpha), scale(w.Beta), scale(w.Gamma)}
}

// LimitEdges keeps P well conditioned: no type may have more say over a node than stiffest
// times the gates'. It reports whether it had to act. Where joined labels are always equal, the likelihood grows with β for ever.
func (w *Weights) LimitEdges(degrees []float64, stiffest float64) (limited bool) {
	for _, edges := range [][]float64{w.Beta, w.Gamma} {
		for k, weight := range edges {
			if most := stiffest * floats.Sum(w.Alpha) / degrees[k]; weight > most {
				edges[k], limited = most, true
			}
		}
		degrees = degrees[len(edges):]
	}
	return limited
}

// Average returns the model whose Ψ is the mean of the fits' Ψ. It is again a
// CCNF, with the gates of them all.
func Average(fits ...*Weights) *Weights {
	first := fits[0]
	sum := &Weights{Beta: make([]float64, len(first.Beta)), Gamma: make([]float64, len(first.Gamma))}
	gates := len(first.Bias)
	if gates == 0 {
		sum.Alpha = make([]float64, len(first.Alpha))
	}
	for _, w := range fits {
		floats.Add(sum.Beta, w.Beta)
		floats.Add(sum.Gamma, w.Gamma)
		if gates == 0 {
			floats.Add(sum.Alpha, w.Alpha)
		} else {
			sum.Alpha, sum.Bias = append(sum.Alpha, w.Alpha...), append(sum.Bias, w.Bias...)
		}
	}
	for row := 0; row < len(first.Theta); row += gates {
		for _, w := range fits {
			sum.Theta = append(sum.Theta, w.Theta[row:row+gates]...)
		}
	}
	return sum.ScaledBy(1 / float64(len(fits)))
}
