package field

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Starter draws starting weights that predict about the labels' mean and variance.
type Starter struct {
	features       int
	mean, variance float64 // of the scaled labels
	floor          float64
	options        StartOptions
	shares         []float64 // of the CCRF's trust, by feature
}

// StartOptions says what a [Starter] starts.
type StartOptions struct {
	Degrees    []float64 // of each edge type
	Similarity int       // the number of similarity types
	CCRF       bool
	EdgeRatio  float64 // the gates' say over a typical node, as a multiple of each edge type's
}

// NewStarter measures the scaled features and labels.
func NewStarter(x *graph.Array, y []float64, scaling TargetScaling, options StartOptions) Starter {
	mean, variance := stat.PopMeanVariance(slices.DeleteFunc(slices.Clone(y), math.IsNaN), nil)
	s := Starter{x.Shape()[1], mean, variance, scaling.Floor, options, nil}
	if options.CCRF {
		s.shares = predictorShares(x, y, scaling, variance)
	}
	return s
}

// predictorShares trusts the CCRF's features equally, but for those that are worse than the
// labels' mean. One that is far off would swamp the start, and the fit would lose its edges.
func predictorShares(x *graph.Array, y []float64, scaling TargetScaling, variance float64) []float64 {
	width, labels := x.Shape()[1], float64(tabular.CountPresent(y))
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

// Draw returns a start with the given number of gates, which is 0 for the CCRF.
func (s Starter) Draw(gates int, withEdges bool, rng *rand.Rand) *Weights {
	w := &Weights{}
	for range s.features * gates {
		w.Theta = append(w.Theta, rng.NormFloat64()/math.Sqrt(float64(s.features)))
	}
	level := s.mean - s.floor
	for range gates {
		w.Bias = append(w.Bias, math.Log(level/(1-level))+rng.NormFloat64()/math.Sqrt(float64(s.features+1)))
	}
	trust := 1 / s.variance
	if gates > 0 {
		w.Alpha = slices.Repeat([]float64{trust / float64(gates)}, gates)
	}
	for j := 0; gates == 0 && j < s.features; j++ {
		w.Alpha = append(w.Alpha, trust*s.shares[j]*math.Exp(rng.NormFloat64()/2))
	}
	for k := 0; withEdges && k < len(s.options.Degrees); k++ {
		weight := trust / s.options.EdgeRatio
		if s.options.Degrees[k] > 0 {
			weight /= max(s.options.Degrees[k], 1/edges.MaxWeight)
		}
		if k < s.options.Similarity {
			w.Beta = append(w.Beta, weight)
		} else {
			w.Gamma = append(w.Gamma, weight*s.variance/(s.variance+s.mean*s.mean))
		}
	}
	return w.ScaledBy(1)
}
