package ccnf

import (
	"math"

	"github.com/seawhip/seawhip/graph"
)

// tally sums up how well some weights predict held-out labels, in the model's units.
type tally struct {
	labels  float64
	squares float64 // of the errors of the mean, with no label given
	// For the CCNF only:
	variances            float64 // marginal
	distance, normaliser float64 // the terms of −log p(held-out labels | training labels)
}

// leastVariance keeps an exact fit's figures finite.
const leastVariance = 1e-24

func (t *tally) meanSquare() float64 { return max(t.squares/t.labels, leastVariance) }

// inflation is the factor on the covariance that makes the held-out labels most likely.
func (t *tally) inflation() float64 { return max(t.distance/t.labels, leastVariance) }

// errorLoss is the negative log-likelihood of each label, if errors are independent.
func (t *tally) errorLoss() float64 { return math.Log(2*math.Pi*math.E*t.meanSquare()) / 2 }

// loss is the negative log-likelihood of each label, at the best variance.
func (t *tally) loss(mean Mean) float64 {
	if mean != FieldMean {
		return t.errorLoss()
	}
	return (1+math.Log(t.inflation()))/2 + t.normaliser/t.labels
}

func (t *tally) merge(other tally) {
	*t = tally{
		t.labels + other.labels, t.squares + other.squares, t.variances + other.variances,
		t.distance + other.distance, t.normaliser + other.normaliser,
	}
}

// measure tallies the labels of p that are not among those given. joint asks for the CCNF's figures.
func measure(n *network, p problem, given []float64, joint bool) (tally, error) {
	g := graph.New()
	density := n.density(g, p)
	nodes := []*graph.Node{density.Mean()}
	if joint {
		distance, normaliser := density.Terms(p.y)
		if countKnown(given) > 0 {
			knownDistance, knownNormaliser := density.Terms(given)
			distance, normaliser = distance.Sub(knownDistance), normaliser.Sub(knownNormaliser)
		}
		nodes = append(nodes, density.Variance(), distance, normaliser)
	}
	values, err := graph.Eval(nil, nodes...)
	if err != nil {
		return tally{}, err
	}
	var t tally
	for i, mean := range values[0].Data() {
		if math.IsNaN(p.y[i]) || !math.IsNaN(given[i]) {
			continue
		}
		t.labels++
		t.squares += (p.y[i] - mean) * (p.y[i] - mean)
		if joint {
			t.variances += values[1].Data()[i]
		}
	}
	if joint {
		t.distance, t.normaliser = values[2].Float(), values[3].Float()
	}
	return t, nil
}

// verdict is what validation found of a setting. Each fold is fitted twice,
// because averaging removes an error that a single fit would charge to too
// many gates or too small a penalty.
type verdict struct {
	single, pair tally // of the fits alone, and of each fold's average
}

// expected extrapolates a loss to an average of so many fits: the part that is owed to the start falls as 1/fits.
func (v *verdict) expected(fits int, loss func(*tally) float64) float64 {
	single, pair := loss(&v.single), loss(&v.pair)
	return pair + (pair-single)*(1-2/float64(fits))
}
