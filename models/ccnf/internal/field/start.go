package field

import (
	"cmp"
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
	mean, variance float64 // of the scaled labels
	floor          float64
	options        StartOptions
	shares         []float64 // of the CCRF's trust, by feature
}

// StartOptions says what a [Starter] starts.
type StartOptions struct {
	Features   *Features
	Similarity int // the number of similarity types
	CCRF       bool
	EdgeRatio  float64 // the gates' say over a typical node, as a multiple of each edge type's
	NewTerm    float64 // the part of a node's precision that curvature starts with, and of its variance that noise does
	// Along a type whose spacing is over 1, labels start with the correlation exp(−SpacedDecay), whatever EdgeRatio is.
	Spacings    edges.Spacings
	SpacedDecay float64
}

// NewStarter measures the scaled features and labels.
func NewStarter(x *graph.Array, y []float64, scaling TargetScaling, options StartOptions) Starter {
	mean, variance := stat.PopMeanVariance(slices.DeleteFunc(slices.Clone(y), math.IsNaN), nil)
	s := Starter{mean, variance, scaling.Floor, options, nil}
	if options.CCRF {
		s.shares = predictorShares(x, y, scaling, variance)
	}
	return s
}

// predictorShares trusts the CCRF's features equally, but for those that are worse than the
// labels' mean. One that is far off would swamp the start, and the fit would lose its edges.
func predictorShares(x *graph.Array, y []float64, scaling TargetScaling, variance float64) []float64 {
	width, labels := x.Shape()[1], float64(tabular.CountPresent(y))
	shares, predictions := make([]float64, width), scaling.Scaled(x.Data())
	for i, label := range y {
		for j := 0; j < width && !math.IsNaN(label); j++ {
			miss := predictions[i*width+j] - label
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
func (s Starter) Draw(form Form, gates int, withEdges bool, rng *rand.Rand) *Weights {
	w, features := &Weights{Form: form}, s.options.Features.Width(form)
	for range features * gates {
		w.Theta = append(w.Theta, rng.NormFloat64()/math.Sqrt(float64(features)))
	}
	level := s.mean - s.floor
	for range gates {
		w.Bias = append(w.Bias, math.Log(level/(1-level))+rng.NormFloat64()/math.Sqrt(float64(features+1)))
	}
	trust, ratios := 1/s.variance, []float64(nil)
	if withEdges {
		trust, ratios = s.edgeRatios()
	}
	if gates > 0 {
		w.Alpha = slices.Repeat([]float64{trust / float64(gates)}, gates)
	}
	for j := 0; gates == 0 && j < features; j++ {
		w.Alpha = append(w.Alpha, trust*s.shares[j]*math.Exp(rng.NormFloat64()/2))
	}
	for k, ratio := range ratios {
		weight := trust / ratio
		if s.options.Features.Degrees[k] > 0 {
			weight /= max(s.options.Features.Degrees[k], 1/edges.MaxWeight)
		}
		if k < s.options.Similarity {
			w.Beta = append(w.Beta, weight)
		} else {
			w.Gamma = append(w.Gamma, weight*s.variance/(s.variance+s.mean*s.mean))
		}
	}
	return s.withTerms(w)
}

// edgeRatios returns Σ α, and its say over a typical node as a multiple of each edge type's.
// On a chain, neighbours correlate by exp(−κ) with cosh κ = 1 + ratio, and the variance is tanh(κ/2) / (2 Σ α).
func (s Starter) edgeRatios() (trust float64, ratios []float64) {
	trust, ratios = 1/s.variance, slices.Repeat([]float64{s.options.EdgeRatio}, len(s.options.Features.Degrees))
	for k, spacing := range s.options.Spacings {
		if kappa := s.options.SpacedDecay / float64(spacing); spacing > 1 {
			trust, ratios[k] = min(trust, math.Tanh(kappa/2)/s.variance), math.Cosh(kappa)-1
		}
	}
	return trust, ratios
}

// Adapt returns a start in a form that has more than w's: it has w's gates, and a little of each new term.
func (s Starter) Adapt(w *Weights, form Form) *Weights {
	next, f, gates := *w, s.options.Features, len(w.Bias)
	if next.Form = form; form.Indicators && !w.Form.Indicators {
		next.Theta = slices.Insert(slices.Clone(w.Theta), f.Width(Form{})*gates, make([]float64, len(f.Flagged)*gates)...)
	}
	next.Theta = slices.Concat(next.Theta, make([]float64, f.Width(form)*gates-len(next.Theta)))
	return s.withTerms(&next)
}

// withTerms starts the terms of w's form that w lacks.
func (s Starter) withTerms(w *Weights) *Weights {
	degrees := s.options.Features.Degrees
	for k := len(w.Delta); w.Form.Curvature && k < len(w.Beta); k++ {
		w.Delta = append(w.Delta, s.options.NewTerm*w.Beta[k]/max(cmp.Or(degrees[k], 1), 1/edges.MaxWeight))
	}
	if w.Form.LabelNoise && w.Tau == nil {
		w.Tau = []float64{w.Diagonal(degrees) / s.options.NewTerm}
	}
	return w.ScaledBy(1)
}

// WithFieldOf returns w's gates under another fit's field. Both have one form, with edges on the residuals.
func (w *Weights) WithFieldOf(other *Weights) *Weights {
	next := *other
	next.Theta, next.Bias = w.Theta, w.Bias
	next.Alpha = floats.ScaleTo(make([]float64, len(w.Alpha)), floats.Sum(other.Alpha)/floats.Sum(w.Alpha), w.Alpha)
	return &next
}
