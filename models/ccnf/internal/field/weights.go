package field

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// Weights are the values of a network's parameters. Once shared, they never change.
type Weights struct {
	Theta, Bias        []float64 // features × gates, and gates; both nil in the CCRF
	Alpha, Beta, Gamma []float64
	Delta, Tau         []float64 // nil unless the form has curvature, or label noise
	Form               Form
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
	n := &Network{scaling: scaling, form: w.Form, field: &layers.Field{
		Alpha: positive("alpha", w.Alpha), Beta: positive("beta", w.Beta), Gamma: positive("gamma", w.Gamma),
		Delta: positive("delta", w.Delta), Tau: positive("tau", w.Tau), Residual: w.Form.Residual,
	}}
	if gates := len(w.Bias); gates > 0 {
		n.gates = &layers.Dense{
			Weights: graph.NewParam("theta", graph.NewArray(w.Theta, len(w.Theta)/gates, gates)),
			Bias:    graph.NewParam("bias", graph.Vector(w.Bias)),
		}
	}
	return n
}

// Params lists θ, b, α, β, γ, δ and τ, with nil for those that the network lacks.
func (n *Network) Params() [7]*graph.Param {
	all := [7]*graph.Param{2: n.field.Alpha, 3: n.field.Beta, 4: n.field.Gamma, 5: n.field.Delta, 6: n.field.Tau}
	if n.gates != nil {
		all[0], all[1] = n.gates.Weights, n.gates.Bias
	}
	return all
}

// Parts lists the same values as [Network.Params].
func (w *Weights) Parts() [7]*[]float64 {
	return [7]*[]float64{&w.Theta, &w.Bias, &w.Alpha, &w.Beta, &w.Gamma, &w.Delta, &w.Tau}
}

// Weights returns the parameters' values.
func (n *Network) Weights() *Weights {
	w := &Weights{Form: n.form}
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
	return &Weights{w.Theta, w.Bias, scale(w.Alpha), scale(w.Beta), scale(w.Gamma), scale(w.Delta), scale(w.Tau), w.Form}
}

// LimitEdges keeps P well conditioned: no type may have more say over a node than stiffest
// times the gates'. It reports whether it had to act. Where joined labels are always equal, the likelihood grows with β for ever.
func (w *Weights) LimitEdges(degrees []float64, stiffest float64) (limited bool) {
	limit := func(weights []float64, k int, say float64) {
		if most := stiffest * floats.Sum(w.Alpha) / say; weights[k] > most {
			weights[k], limited = most, true
		}
	}
	for k := range w.Beta {
		limit(w.Beta, k, degrees[k])
	}
	for k := range w.Gamma {
		limit(w.Gamma, k, degrees[len(w.Beta)+k])
	}
	for k := range w.Delta {
		limit(w.Delta, k, degrees[k]*degrees[k])
	}
	// A vanishing noise is as harmful to the arithmetic, but no reason to stop.
	for k, tau := range w.Tau {
		w.Tau[k] = min(tau, math.Sqrt(stiffest)*w.Diagonal(degrees))
	}
	return limited
}

// Says returns each edge type's part of a typical node's precision, halved, for the types' mean degrees.
func (w *Weights) Says(degrees []float64) []float64 {
	says := slices.Concat(w.Beta, w.Gamma)
	for k := range says {
		if says[k] *= degrees[k]; k < len(w.Delta) {
			says[k] += w.Delta[k] * degrees[k] * degrees[k]
		}
	}
	return says
}

// Diagonal returns a typical node's entry on the diagonal of P.
func (w *Weights) Diagonal(degrees []float64) float64 {
	return 2 * (floats.Sum(w.Alpha) + floats.Sum(w.Says(degrees)))
}

// Average returns the model whose Ψ is the mean of the fits' Ψ. It is again a
// CCNF, with the gates of them all. With edges on the residuals each fit has an equal part in the mean, whatever its Σ α.
func Average(fits ...*Weights) *Weights {
	first := fits[0]
	sum := &Weights{Form: first.Form, Beta: make([]float64, len(first.Beta)), Gamma: make([]float64, len(first.Gamma))}
	sum.Delta, sum.Tau = slices.Clone(first.Delta), slices.Clone(first.Tau)
	clear(sum.Delta)
	clear(sum.Tau)
	trust := 0.0
	for _, w := range fits {
		trust += floats.Sum(w.Alpha) / float64(len(fits))
	}
	gates := len(first.Bias)
	if gates == 0 {
		sum.Alpha = make([]float64, len(first.Alpha))
	}
	for _, w := range fits {
		floats.Add(sum.Beta, w.Beta)
		floats.Add(sum.Gamma, w.Gamma)
		floats.Add(sum.Delta, w.Delta)
		for k, tau := range w.Tau {
			sum.Tau[k] += 1 / tau // it is the noise's variance that is averaged
		}
		alpha := w.Alpha
		if w.Form.Residual {
			alpha = floats.ScaleTo(make([]float64, len(alpha)), trust/floats.Sum(alpha), alpha)
		}
		if gates == 0 {
			floats.Add(sum.Alpha, alpha)
		} else {
			sum.Alpha, sum.Bias = append(sum.Alpha, alpha...), append(sum.Bias, w.Bias...)
		}
	}
	for k, variances := range sum.Tau {
		sum.Tau[k] = float64(len(fits)*len(fits)) / variances
	}
	for row := 0; row < len(first.Theta); row += gates {
		for _, w := range fits {
			sum.Theta = append(sum.Theta, w.Theta[row:row+gates]...)
		}
	}
	return sum.ScaledBy(1 / float64(len(fits)))
}
