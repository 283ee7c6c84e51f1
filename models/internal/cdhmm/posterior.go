// Package cdhmm is the variational hidden Markov model with Gaussian regressions as its emissions: its cost, its
// posterior and its start. docs/hmm.md has the maths. The switching NSSM starts from it too.
package cdhmm

import (
	"errors"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/regimes"
)

// Architecture fixes the form of one fit.
type Architecture struct {
	Regimes, Outputs, Regressors int
	LeftToRight, Correlated      bool
}

// Posterior holds every unknown but the regimes, which are summed out.
type Posterior struct {
	Architecture
	Chain            *regimes.Chain
	Bias, NoiseLogSD *layers.Gaussian // b and vn: regimes × outputs
	Weights          *layers.Gaussian // L: regimes·outputs × regressors; nil without any
	// Mixing, T, is the weight of each earlier output's noise in a later one's: regimes × pairs, in the order
	// (1, 0), (2, 0), (2, 1) and so on. It is nil unless the noise is Correlated.
	Mixing *layers.Gaussian

	weightLogSD *layers.Gaussian // vL
	groups      []priorGroup
}

// priorGroup is an array of unknowns with the prior that they share.
type priorGroup struct {
	members *layers.Gaussian
	prior   *layers.GaussianPrior
}

const startLogVar = -4

// NewPosterior starts every mean at zero.
func NewPosterior(a Architecture) (*Posterior, error) {
	chain, err := regimes.NewChain(a.Regimes, a.LeftToRight)
	p := &Posterior{Architecture: a, Chain: chain}
	p.Bias, p.NoiseLogSD = p.addGroup("bias", a.Regimes, a.Outputs), p.addGroup("noise", a.Regimes, a.Outputs)
	if a.Regressors > 0 {
		p.Weights = layers.NewGaussian("weights", graph.NewArray(nil, a.Regimes*a.Outputs, a.Regressors), startLogVar)
		p.weightLogSD = p.addGroup("weights_scale", a.Regressors)
	}
	if a.Correlated {
		p.Mixing = p.addGroup("mixing", a.Regimes, a.Outputs*(a.Outputs-1)/2)
	}
	return p, err
}

func (p *Posterior) addGroup(name string, shape ...int) *layers.Gaussian {
	members := layers.NewGaussian(name, graph.NewArray(nil, shape...), startLogVar)
	p.groups = append(p.groups, priorGroup{members, layers.NewGaussianPrior(name + "/prior")})
	return members
}

// Params returns every parameter, in an order that depends on the architecture alone.
func (p *Posterior) Params() graph.Params {
	params := append(p.Chain.Params(), p.Weights.Params()...)
	for _, group := range p.groups {
		params = slices.Concat(params, group.members.Params(), group.prior.Params())
	}
	return params
}

// Clone returns a deep copy.
func (p *Posterior) Clone() (*Posterior, error) {
	all := make([]int, p.Regimes)
	for i := range all {
		all[i] = i
	}
	return p.Select(all)
}

// Select returns a copy that has the given regimes, in that order.
func (p *Posterior) Select(kept []int) (*Posterior, error) {
	a := p.Architecture
	a.Regimes = len(kept)
	q, err := NewPosterior(a)
	if err != nil {
		return nil, err
	}
	q.Chain.Price, q.Chain.Block = p.Chain.Price, p.Chain.Block
	pick := func(values []float64) (picked []float64) {
		size := len(values) / p.Regimes
		for _, i := range kept {
			picked = append(picked, values[i*size:][:size]...)
		}
		return picked
	}
	byRegime, from := slices.Concat(p.Chain.Params(), p.Weights.Params(), p.Bias.Params(), p.NoiseLogSD.Params(), p.Mixing.Params()), p.Params()
	for i, param := range q.Params() {
		values := from[i].Value().Data()
		if slices.Contains(byRegime, from[i]) {
			values = pick(values)
		}
		if from[i] == p.Chain.Next.LogCounts {
			var columns []float64
			for row := range slices.Chunk(values, p.Regimes) {
				columns = append(columns, pick(row)...)
			}
			values = columns
		}
		err = errors.Join(err, param.Set(graph.NewArray(values, param.Shape()...)))
	}
	return q, err
}
