package search

import (
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// errorSums sums up how well some weights predict held-out labels, in the model's units.
type errorSums struct {
	labels  float64
	squares float64 // of the errors of the mean, with no label given
	// For the CCNF only:
	variances            float64 // marginal
	distance, normaliser float64 // the terms of −log p(held-out labels | training labels)
}

// leastVariance keeps an exact fit's figures finite.
const leastVariance = 1e-24

func (e *errorSums) meanSquare() float64 { return max(e.squares/e.labels, leastVariance) }

// inflation is the factor on the covariance that makes the held-out labels most likely.
func (e *errorSums) inflation() float64 { return max(e.distance/e.labels, leastVariance) }

// errorLoss is the negative log-likelihood of each label, if errors are independent.
func (e *errorSums) errorLoss() float64 { return math.Log(2*math.Pi*math.E*e.meanSquare()) / 2 }

// loss is the negative log-likelihood of each label, at the best variance.
func (e *errorSums) loss(mean Mean) float64 {
	if mean != FieldMean {
		return e.errorLoss()
	}
	return (1+math.Log(e.inflation()))/2 + e.normaliser/e.labels
}

func (e *errorSums) merge(other errorSums) {
	*e = errorSums{
		e.labels + other.labels, e.squares + other.squares, e.variances + other.variances,
		e.distance + other.distance, e.normaliser + other.normaliser,
	}
}

// measure sums up the labels of p that are not among those given. joint asks for the CCNF's figures.
func measure(n *field.Network, p field.Problem, given []float64, joint bool) (errorSums, error) {
	g := graph.New()
	density := n.Density(g, p)
	nodes := []*graph.Node{density.Mean()}
	if joint {
		distance, normaliser := density.Terms(p.Y)
		if tabular.CountPresent(given) > 0 {
			knownDistance, knownNormaliser := density.Terms(given)
			distance, normaliser = distance.Sub(knownDistance), normaliser.Sub(knownNormaliser)
		}
		nodes = append(nodes, density.Variance(), distance, normaliser)
	}
	values, err := graph.Eval(nil, nodes...)
	if err != nil {
		return errorSums{}, err
	}
	var e errorSums
	for i, mean := range values[0].Data() {
		if math.IsNaN(p.Y[i]) || !math.IsNaN(given[i]) {
			continue
		}
		e.labels++
		e.squares += (p.Y[i] - mean) * (p.Y[i] - mean)
		if joint {
			e.variances += values[1].Data()[i]
		}
	}
	if joint {
		e.distance, e.normaliser = values[2].Float(), values[3].Float()
	}
	return e, nil
}

// validation is what validation found of a setting. Each fold is fitted twice,
// because averaging removes an error that a single fit would charge to too
// many gates or too small a penalty.
type validation struct {
	single, pair errorSums // of the fits alone, and of each fold's average
}

// expected extrapolates a loss to an average of so many fits: the part that is owed to the start falls as 1/fits.
func (v *validation) expected(fits int, loss func(*errorSums) float64) float64 {
	single, pair := loss(&v.single), loss(&v.pair)
	return pair + (pair-single)*(1-2/float64(fits))
}
