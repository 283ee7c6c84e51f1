package layers

import (
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
)

// chainMetric is the inverse Fisher information of a [MarkovChain]. For the
// means that is the chain's covariance, applied in its factored form.
type chainMetric struct {
	chain    *MarkovChain
	states   int
	kappa    []float64
	rho      []float64 // 0 where a sequence starts
	rhoScale []float64 // κ(t) / s̃(t−1), and 0 where a sequence starts
}

func newChainMetric(c *MarkovChain) *chainMetric {
	return &chainMetric{chain: c, states: c.Mean.Shape()[1]}
}

func (m *chainMetric) Params() graph.Params { return m.chain.Params() }

// load takes in κ and ρ, and writes the marginal variances s̃.
func (m *chainMetric) load(logVar, rho, variances []float64) {
	if m.kappa == nil {
		m.kappa, m.rho = make([]float64, len(rho)), make([]float64, len(rho))
	}
	kernel.Exp(m.kappa, logVar)
	copy(m.rho, rho)
	m.clearStarts(m.rho)

	copy(variances, m.kappa[:m.states])
	now := variances[m.states:]
	before, kappa, linked := variances[:len(now)], m.kappa[m.states:][:len(now)], m.rho[m.states:][:len(now)]
	for i := range now {
		now[i] = kappa[i] + linked[i]*linked[i]*before[i]
	}
}

func (m *chainMetric) clearStarts(values []float64) {
	start := 0
	for _, length := range m.chain.lengths {
		clear(values[start : start+m.states])
		start += length * m.states
	}
}

func (m *chainMetric) Update(raw [][]float64) {
	n := len(raw[2])
	if m.rhoScale == nil {
		m.rhoScale = make([]float64, n+m.states)
	}
	// Written one step late, s̃(t−1) lies where its quotient belongs.
	m.load(raw[1], raw[2], m.rhoScale[m.states:])
	kernel.Div(m.rhoScale[m.states:n], m.kappa[m.states:], m.rhoScale[m.states:n])
	m.clearStarts(m.rhoScale)
}

func (m *chainMetric) Apply(v [][]float64) {
	mean, logVar, rho := v[0], v[1], v[2]
	kernel.Affine(logVar, logVar, logVarInverseFisher, 0)
	kernel.Mul(rho, rho, m.rhoScale[:len(rho)])
	if mean == nil {
		return
	}
	now := mean[m.states:]
	before, kappa, linked := mean[:len(now)], m.kappa[m.states:][:len(now)], m.rho[m.states:][:len(now)]
	for i := len(now) - 1; i >= 0; i-- {
		before[i] += linked[i] * now[i]
	}
	kernel.Mul(mean[:m.states], mean[:m.states], m.kappa[:m.states])
	for i := range now {
		now[i] = kappa[i]*now[i] + linked[i]*before[i]
	}
}
