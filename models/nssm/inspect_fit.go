package nssm

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/layers"
)

// A fitSummary is the part of a [FitInspection] that needs the training states, and so is saved.
type fitSummary struct {
	Steps            int       `json:"steps"`
	Terms            CostTerms `json:"terms"`
	States           Usage     `json:"states"`
	ObservationUnits Usage     `json:"observation_units"`
	DynamicsUnits    Usage     `json:"dynamics_units"`
}

// Usage says how many of a fit's states or hidden units training kept. The priors switch off the rest.
type Usage struct {
	InUse int `json:"in_use"`
	Total int `json:"total"`
}

func (p *posterior) describe(data series, states *layers.MarkovChain) (fitSummary, error) {
	terms, err := p.terms(data, states)
	if err != nil {
		return fitSummary{}, err
	}
	return fitSummary{
		Steps:            states.Mean.Shape()[0],
		Terms:            terms,
		States:           p.stateUsage(states),
		ObservationUnits: unitUsage(p.f),
		DynamicsUnits:    unitUsage(p.g),
	}, nil
}

func (p *posterior) stateUsage(states *layers.MarkovChain) Usage {
	means := states.Mean.Value().Dense()
	variances := mat.NewDense(means.RawMatrix().Rows, p.States, states.Variances())
	isRead := make([]bool, p.States)
	for _, weights := range []*layers.Gaussian{p.f.HiddenWeights, p.f.Linear, p.g.HiddenWeights, p.g.Linear} {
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
