package variational

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/series"
)

// Terms is a fit's variational cost, in nats, on the standardised training
// data. Each term but the last is an expected negative log density.
type Terms struct {
	Observations float64 // of the outputs, given the states
	Transitions  float64 // of each state, given the one before
	FirstStates  float64 // of the state that starts each sequence
	Priors       float64 // of the weights, the noise levels and their priors
	Entropy      float64 // E[log q]: minus the entropy of the posterior
}

// Total returns the cost that training minimises.
func (c Terms) Total() float64 {
	return c.Observations + c.Transitions + c.FirstStates + c.Priors + c.Entropy
}

// Terms evaluates the cost, term by term.
func (p *Posterior) Terms(data series.Series, states *layers.MarkovChain) (Terms, error) {
	c := p.cost(graph.New(), data, states)
	v, err := graph.Eval(nil, c.observations, c.transitions, c.firstStates, c.priors, c.entropy)
	if err != nil {
		return Terms{}, err
	}
	return Terms{v[0].Float(), v[1].Float(), v[2].Float(), v[3].Float(), v[4].Float()}, nil
}

// A Summary is what can be said of a fit only while its training states are at hand.
type Summary struct {
	Steps            int
	Terms            Terms
	States           Usage
	ObservationUnits Usage
	DynamicsUnits    Usage
}

// Usage says how many of a fit's states or hidden units training kept. The priors switch off the rest.
type Usage struct {
	InUse int
	Total int
}

// Describe sums up a fit.
func (p *Posterior) Describe(data series.Series, states *layers.MarkovChain) (Summary, error) {
	terms, err := p.Terms(data, states)
	if err != nil {
		return Summary{}, err
	}
	return Summary{
		Steps:            states.Mean.Shape()[0],
		Terms:            terms,
		States:           p.stateUsage(states),
		ObservationUnits: unitUsage(p.F),
		DynamicsUnits:    unitUsage(p.G),
	}, nil
}

func (p *Posterior) stateUsage(states *layers.MarkovChain) Usage {
	means := states.Mean.Value().Dense()
	variances := mat.NewDense(means.RawMatrix().Rows, p.States, states.Variances())
	isRead := make([]bool, p.States)
	for _, weights := range []*layers.Gaussian{p.F.HiddenWeights, p.F.Linear, p.G.HiddenWeights, p.dynamicsLinear()} {
		for j, stands := range columnsAboveUncertainty(weights) {
			if j < p.States && stands {
				isRead[j] = true
			}
		}
	}
	usage := Usage{Total: p.States}
	for j := range p.States {
		if isRead[j] && stat.PopVariance(mat.Col(nil, j, means), nil) > stat.Mean(mat.Col(nil, j, variances), nil) {
			usage.InUse++
		}
	}
	return usage
}

func unitUsage(net *layers.MomentMLP) Usage {
	var usage Usage
	for _, stands := range columnsAboveUncertainty(net.Weights) {
		usage.Total++
		if stands {
			usage.InUse++
		}
	}
	return usage
}

// columnsAboveUncertainty reports, for each column, whether the mean of z̄²/z̃ exceeds 1.
func columnsAboveUncertainty(weights *layers.Gaussian) []bool {
	if weights == nil {
		return nil
	}
	ratios := weights.Means()
	floats.Mul(ratios, ratios)
	floats.Div(ratios, weights.Variances())
	shape := weights.Mean.Shape()
	table, stands := mat.NewDense(shape[0], shape[1], ratios), make([]bool, shape[1])
	for j := range stands {
		stands[j] = mat.Sum(table.ColView(j)) > float64(shape[0])
	}
	return stands
}
