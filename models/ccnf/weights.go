package ccnf

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// weights are the values of a network's parameters. Once shared, they never change.
type weights struct {
	theta, bias        []float64 // features × gates, and gates; both nil in the CCRF
	alpha, beta, gamma []float64
}

// leastWeight keeps a weight that training has switched off positive, and its products normal numbers.
const leastWeight = 1e-100

func (w *weights) hasEdges() bool { return len(w.beta)+len(w.gamma) > 0 }

// network returns new parameters that hold w.
func (w *weights) network(scaling targetScaling) *network {
	positive := func(name string, values []float64) *graph.Param {
		if len(values) == 0 {
			return nil
		}
		return graph.NewParam(name, graph.Vector(values), graph.Positive)
	}
	n := &network{scaling: scaling, field: &layers.Field{
		Alpha: positive("alpha", w.alpha), Beta: positive("beta", w.beta), Gamma: positive("gamma", w.gamma),
	}}
	if gates := len(w.bias); gates > 0 {
		n.gates = &layers.Dense{
			Weights: graph.NewParam("theta", graph.NewArray(w.theta, len(w.theta)/gates, gates)),
			Bias:    graph.NewParam("bias", graph.Vector(w.bias)),
		}
	}
	return n
}

// params lists θ, b, α, β and γ, with nil for those that the network lacks.
func (n *network) params() [5]*graph.Param {
	all := [5]*graph.Param{2: n.field.Alpha, 3: n.field.Beta, 4: n.field.Gamma}
	if n.gates != nil {
		all[0], all[1] = n.gates.Weights, n.gates.Bias
	}
	return all
}

// parts lists the same values as network.params.
func (w *weights) parts() [5]*[]float64 {
	return [5]*[]float64{&w.theta, &w.bias, &w.alpha, &w.beta, &w.gamma}
}

func (n *network) weights() *weights {
	w := &weights{}
	for i, p := range n.params() {
		if p != nil {
			*w.parts()[i] = p.Value().Data()
		}
	}
	return w.scaledBy(1)
}

func (n *network) set(w *weights) (err error) {
	for i, p := range n.params() {
		if p != nil {
			err = errors.Join(err, p.Set(graph.NewArray(*w.parts()[i], p.Shape()...)))
		}
	}
	return err
}

// scaledBy returns weights with the same mean, and factor times the precision.
func (w *weights) scaledBy(factor float64) *weights {
	scale := func(values []float64) []float64 {
		values = slices.Clone(values)
		for i, v := range values {
			values[i] = max(v*factor, leastWeight)
		}
		return values
	}
	return &weights{w.theta, w.bias, scale(w.alpha), scale(w.beta), scale(w.gamma)}
}

// stiffest is the most say that an edge type may have over a node, as a multiple of the gates'.
const stiffest = 1e9

// limitEdges keeps P well conditioned, and reports whether it had to. Where
// joined labels are always equal, the likelihood grows with β for ever.
func (w *weights) limitEdges(degrees []float64) (limited bool) {
	for _, edges := range [][]float64{w.beta, w.gamma} {
		for k, weight := range edges {
			if most := stiffest * floats.Sum(w.alpha) / degrees[k]; weight > most {
				edges[k], limited = most, true
			}
		}
		degrees = degrees[len(edges):]
	}
	return limited
}

// average returns the model whose Ψ is the mean of the fits' Ψ. It is again a
// CCNF, with the gates of them all.
func average(fits ...*weights) *weights {
	first := fits[0]
	sum := &weights{beta: make([]float64, len(first.beta)), gamma: make([]float64, len(first.gamma))}
	gates := len(first.bias)
	if gates == 0 {
		sum.alpha = make([]float64, len(first.alpha))
	}
	for _, w := range fits {
		floats.Add(sum.beta, w.beta)
		floats.Add(sum.gamma, w.gamma)
		if gates == 0 {
			floats.Add(sum.alpha, w.alpha)
		} else {
			sum.alpha, sum.bias = append(sum.alpha, w.alpha...), append(sum.bias, w.bias...)
		}
	}
	for row := 0; row < len(first.theta); row += gates {
		for _, w := range fits {
			sum.theta = append(sum.theta, w.theta[row:row+gates]...)
		}
	}
	return sum.scaledBy(1 / float64(len(fits)))
}

// starter draws starting weights that predict about the labels' mean and variance.
type starter struct {
	features       int
	mean, variance float64 // of the scaled labels
	floor          float64
	degrees        []float64
	similarity     int
	shares         []float64 // of the CCRF's trust, by feature
}

func newStarter(x *graph.Array, y []float64, scaling targetScaling, degrees []float64, config *Config) starter {
	mean, variance := stat.PopMeanVariance(slices.DeleteFunc(slices.Clone(y), math.IsNaN), nil)
	s := starter{x.Shape()[1], mean, variance, scaling.Floor, degrees, len(config.Similarity), nil}
	if config.CCRF {
		s.shares = predictorShares(x, y, scaling, variance)
	}
	return s
}

// predictorShares trusts the CCRF's features equally, but for those that are worse than the
// labels' mean. One that is far off would swamp the start, and the fit would lose its edges.
func predictorShares(x *graph.Array, y []float64, scaling targetScaling, variance float64) []float64 {
	width, labels := x.Shape()[1], float64(countKnown(y))
	shares := make([]float64, width)
	for i, label := range y {
		for j := 0; j < width && !math.IsNaN(label); j++ {
			miss := (x.Data()[i*width+j]-scaling.Origin)/scaling.Width - label
			shares[j] += miss * miss / labels
		}
	}
	for j, meanSquare := range shares {
		shares[j] = max(min(variance/meanSquare, 1), leastWeight)
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// draw returns a start with the given number of gates, which is 0 for the CCRF.
func (s starter) draw(gates int, edges bool, rng *rand.Rand) *weights {
	w := &weights{}
	for range s.features * gates {
		w.theta = append(w.theta, rng.NormFloat64()/math.Sqrt(float64(s.features)))
	}
	level := s.mean - s.floor
	for range gates {
		w.bias = append(w.bias, math.Log(level/(1-level))+rng.NormFloat64()/math.Sqrt(float64(s.features+1)))
	}
	trust := 1 / s.variance
	if gates > 0 {
		w.alpha = slices.Repeat([]float64{trust / float64(gates)}, gates)
	}
	for j := 0; gates == 0 && j < s.features; j++ {
		w.alpha = append(w.alpha, trust*s.shares[j]*math.Exp(rng.NormFloat64()/2))
	}
	for k := 0; edges && k < len(s.degrees); k++ {
		// Each type starts with a tenth of the gates' say over a typical node.
		weight := trust / 10
		if s.degrees[k] > 0 {
			weight /= max(s.degrees[k], 1/maxEdgeWeight)
		}
		if k < s.similarity {
			w.beta = append(w.beta, weight)
		} else {
			w.gamma = append(w.gamma, weight*s.variance/(s.variance+s.mean*s.mean))
		}
	}
	return w.scaledBy(1)
}
