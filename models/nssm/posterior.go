package nssm

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// architecture fixes the form of one fit. Noise levels are in standardised units.
type architecture struct {
	Outputs           int               `json:"outputs"`
	Inputs            int               `json:"inputs"`
	States            int               `json:"states"`
	ObservationHidden int               `json:"observation_hidden"`
	DynamicsHidden    int               `json:"dynamics_hidden"`
	ObservationLinear bool              `json:"observation_linear"`
	DynamicsLinear    bool              `json:"dynamics_linear"`
	Rule              layers.MomentRule `json:"rule"`
	// KnownNoise is nil, or each output's noise sd, with 0 where it is learned.
	KnownNoise []float64 `json:"known_noise,omitempty"`
	// A floor's square is added to every expected squared error. The noise that
	// is learned then cannot fall below it, and the cost is bounded.
	NoiseFloor   float64 `json:"noise_floor"`
	ProcessFloor float64 `json:"process_floor"`
}

// posterior holds every unknown of one fit but the states, so it serves any data.
type posterior struct {
	architecture
	f, g     *layers.MomentMLP // observation and dynamics; g gives the change of state
	vn, vm   *layers.Gaussian  // log sd of the observation and the process noise
	vB, vD   *layers.Gaussian  // log prior sd of each hidden unit's outgoing weights; nil without any
	vLf, vLg *layers.Gaussian  // log prior sd of each column of the linear terms; nil without them
	groups   []priorGroup
}

// priorGroup is a vector of unknowns with the prior that they share.
type priorGroup struct {
	members *layers.Gaussian
	prior   *layers.GaussianPrior
}

const logSDStartLogVar = -4

// newPosterior draws the hidden layers at random and starts all other means at
// zero. The architecture must be valid: one from outside passes validate first.
func newPosterior(a architecture, seed uint64) *posterior {
	a.KnownNoise = slices.Clone(a.KnownNoise)
	p := &posterior{architecture: a}
	p.f, p.vB, p.vLf = p.addNetwork("observation", a.ObservationHidden, a.Outputs, a.ObservationLinear, 2*seed)
	p.g, p.vD, p.vLg = p.addNetwork("dynamics", a.DynamicsHidden, a.States, a.DynamicsLinear, 2*seed+1)
	p.vn = p.addLogSDs("observation/noise", a.Outputs)
	p.vm = p.addLogSDs("dynamics/noise", a.States)
	return p
}

func (p *posterior) addNetwork(name string, hidden, out int, linear bool, seed uint64) (net *layers.MomentMLP, unitLogSD, columnLogSD *layers.Gaussian) {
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

func (p *posterior) addLogSDs(name string, n int) *layers.Gaussian {
	logSDs := layers.NewGaussian(name, graph.NewArray(nil, n), logSDStartLogVar)
	p.addGroup(name, logSDs)
	return logSDs
}

func (p *posterior) addGroup(name string, members *layers.Gaussian) {
	p.groups = append(p.groups, priorGroup{members, layers.NewGaussianPrior(name + "/prior")})
}

// mustHold marks an error that only a fault in this package can cause.
func mustHold(err error) {
	if err != nil {
		panic(fmt.Errorf("nssm: internal error: %w", err))
	}
}

// centrePriors moves each shared prior to the mean of its group.
func (p *posterior) centrePriors() {
	for _, group := range p.groups {
		mustHold(group.prior.Centre.Mean.Set(graph.Scalar(stat.Mean(group.members.Means(), nil))))
	}
}

// clone returns a deep copy in which nothing is frozen.
func (p *posterior) clone() *posterior {
	twin := newPosterior(p.architecture, 0)
	from := p.params()
	for i, param := range twin.params() {
		mustHold(param.Set(from[i].Value()))
	}
	return twin
}

// params returns every parameter, in an order that depends on the architecture alone.
func (p *posterior) params() graph.Params {
	return slices.Concat(p.observationParams(), p.dynamicsParams(), p.vn.Params(), p.vm.Params(), p.hyperParams())
}

func (p *posterior) observationParams() graph.Params { return p.f.Params() }

func (p *posterior) dynamicsParams() graph.Params { return p.g.Params() }

// hyperParams returns the parameters of the priors.
func (p *posterior) hyperParams() graph.Params {
	params := slices.Concat(p.vB.Params(), p.vD.Params(), p.vLf.Params(), p.vLg.Params())
	for _, group := range p.groups {
		params = append(params, group.prior.Params()...)
	}
	return params
}

// noiseSD returns the observation noise of each output, known or learned.
func (p *posterior) noiseSD() []float64 {
	sds := medianSDs(p.vn)
	for k, known := range p.KnownNoise {
		if known > 0 {
			sds[k] = known
		}
	}
	return sds
}

// processSD returns the process noise of each state.
func (p *posterior) processSD() []float64 { return medianSDs(p.vm) }

func medianSDs(logSD *layers.Gaussian) []float64 {
	sds := logSD.Means()
	for i, v := range sds {
		sds[i] = math.Exp(v)
	}
	return sds
}
