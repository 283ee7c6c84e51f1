// Package variational is the NSSM's cost, and the posterior over its weights. docs/nssm.md has the maths.
package variational

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// Architecture fixes the form of one fit. Noise levels are in standardised units.
type Architecture struct {
	Outputs           int
	Inputs            int
	States            int
	ObservationHidden int
	DynamicsHidden    int
	ObservationLinear bool
	DynamicsLinear    bool
	Rule              layers.MomentRule
	// KnownNoise is nil, or each output's noise sd, with 0 where it is learned.
	KnownNoise []float64
	// A floor's square is added to every expected squared error. The noise that
	// is learned then cannot fall below it, and the cost is bounded.
	NoiseFloor   float64
	ProcessFloor float64
	// Regimes, if not 0, gives each of so many its own bias, linear term and noise in the dynamics, which must have hidden units.
	Regimes int
}

// Posterior holds every unknown of one fit but the states, so it serves any data.
type Posterior struct {
	Architecture
	F, G                     *layers.MomentMLP // observation and dynamics; G gives the change of state
	NoiseLogSD, ProcessLogSD *layers.Gaussian  // vn and vm
	vB, vD                   *layers.Gaussian  // log prior sd of each hidden unit's outgoing weights; nil without any
	vLf, vLg                 *layers.Gaussian  // log prior sd of each column of the linear terms; nil without them
	Switching                *Switching        // nil without regimes
	groups                   []priorGroup
}

// priorGroup is a vector of unknowns with the prior that they share.
type priorGroup struct {
	members *layers.Gaussian
	prior   *layers.GaussianPrior
}

const logSDStartLogVar = -4

// NewPosterior draws the hidden layers at random and starts all other means at
// zero. The architecture must be valid: one from outside passes validate first.
func NewPosterior(a Architecture, seed uint64) *Posterior {
	a.KnownNoise = slices.Clone(a.KnownNoise)
	p := &Posterior{Architecture: a}
	p.F, p.vB, p.vLf = p.addNetwork("observation", a.ObservationHidden, a.Outputs, a.ObservationLinear, 2*seed)
	if a.Regimes > 0 {
		p.addSwitchingDynamics(2*seed + 1)
	} else {
		p.G, p.vD, p.vLg = p.addNetwork("dynamics", a.DynamicsHidden, a.States, a.DynamicsLinear, 2*seed+1)
	}
	p.NoiseLogSD = p.addLogSDs("observation/noise", a.Outputs)
	p.ProcessLogSD = p.addLogSDs("dynamics/noise", max(a.Regimes, 1)*a.States)
	return p
}

func (p *Posterior) addNetwork(name string, hidden, out int, linear bool, seed uint64) (net *layers.MomentMLP, unitLogSD, columnLogSD *layers.Gaussian) {
	in := p.States + p.Inputs
	net, err := layers.NewMomentMLP(name, layers.MomentMLPConfig{In: in, Hidden: hidden, Out: out, Linear: linear, Rule: p.Rule, Seed: seed})
	mustHold(err)
	p.addGroup(name+"/bias", net.Bias)
	if hidden > 0 {
		p.addGroup(name+"/hidden_bias", net.HiddenBias)
		unitLogSD = p.addLogSDs(name+"/weights_scale", hidden)
	}
	if linear {
		columnLogSD = p.addLogSDs(name+"/linear_scale", in)
	}
	return net, unitLogSD, columnLogSD
}

func (p *Posterior) addLogSDs(name string, n int) *layers.Gaussian {
	logSDs := layers.NewGaussian(name, graph.NewArray(nil, n), logSDStartLogVar)
	p.addGroup(name, logSDs)
	return logSDs
}

func (p *Posterior) addGroup(name string, members *layers.Gaussian) {
	p.groups = append(p.groups, priorGroup{members, layers.NewGaussianPrior(name + "/prior")})
}

// mustHold marks an error that only a fault in this package can cause.
func mustHold(err error) {
	if err != nil {
		panic(fmt.Errorf("nssm: internal error: %w", err))
	}
}

// CentrePriors moves each shared prior to the mean of its group.
func (p *Posterior) CentrePriors() {
	for _, group := range p.groups {
		mustHold(group.prior.Centre.Mean.Set(graph.Scalar(stat.Mean(group.members.Means(), nil))))
	}
}

// Clone returns a deep copy in which nothing is frozen.
func (p *Posterior) Clone() *Posterior {
	twin := NewPosterior(p.Architecture, 0)
	from := p.Params()
	for i, param := range twin.Params() {
		mustHold(param.Set(from[i].Value()))
	}
	if p.Switching != nil {
		twin.Switching.Chain.Price = p.Switching.Chain.Price
	}
	return twin
}

// Params returns every parameter, in an order that depends on the architecture alone.
func (p *Posterior) Params() graph.Params {
	return slices.Concat(p.F.Params(), p.dynamicsParams(), p.NoiseLogSD.Params(), p.ProcessLogSD.Params(), p.hyperParams())
}

// hyperParams returns the parameters of the priors.
func (p *Posterior) hyperParams() graph.Params {
	params := slices.Concat(p.vB.Params(), p.vD.Params(), p.vLf.Params(), p.vLg.Params())
	for _, group := range p.groups {
		params = append(params, group.prior.Params()...)
	}
	return params
}

// NoiseSD returns the observation noise of each output, known or learned.
func (p *Posterior) NoiseSD() []float64 {
	sds := medianSDs(p.NoiseLogSD)
	for k, known := range p.KnownNoise {
		if known > 0 {
			sds[k] = known
		}
	}
	return sds
}

// ProcessSD returns the process noise of each state, regime after regime.
func (p *Posterior) ProcessSD() []float64 { return medianSDs(p.ProcessLogSD) }

func medianSDs(logSD *layers.Gaussian) []float64 {
	sds := logSD.Means()
	for i, v := range sds {
		sds[i] = math.Exp(v)
	}
	return sds
}
