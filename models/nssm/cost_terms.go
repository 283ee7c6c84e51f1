package nssm

import (
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// CostTerms is a fit's variational cost, in nats, on the standardised training
// data. Each term but the last is an expected negative log density.
type CostTerms struct {
	Observations float64 `json:"observations"` // of the outputs, given the states
	Transitions  float64 `json:"transitions"`  // of each state, given the one before
	FirstStates  float64 `json:"first_states"` // of the state that starts each sequence
	Priors       float64 `json:"priors"`       // of the weights, the noise levels and their priors
	Entropy      float64 `json:"entropy"`      // E[log q]: minus the entropy of the posterior
}

// Total returns the cost that training minimises.
func (c CostTerms) Total() float64 {
	return c.Observations + c.Transitions + c.FirstStates + c.Priors + c.Entropy
}

func (p *posterior) terms(data series, states *layers.MarkovChain) (CostTerms, error) {
	c := p.cost(graph.New(), data, states)
	v, err := graph.Eval(nil, c.observations, c.transitions, c.firstStates, c.priors, c.entropy)
	if err != nil {
		return CostTerms{}, err
	}
	return CostTerms{v[0].Float(), v[1].Float(), v[2].Float(), v[3].Float(), v[4].Float()}, nil
}
