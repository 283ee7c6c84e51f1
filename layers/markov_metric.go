package layers

import (
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// chainMetric is the inverse Fisher information of a [MarkovChain]. For the
// means that is the chain's covariance, applied in its factored form.
type chainMetric struct {
	chain    *MarkovChain
	states   int
	kappa    []float64
	rho      []float64 // 0 where a sequence starts
	rhoScale []float64 // κ(t) / s̃(t−1), and 0 where a sequence starts
	scratch  []float64

	pool       *parallel.Pool
	recurrence parallel.Recurrence
	pass       func(m *chainMetric, from, to int) // over the elements, a block at a time
	arguments  [][]float64
}

func newChainMetric(c *MarkovChain) *chainMetric {
	return &chainMetric{chain: c, states: c.Mean.Shape()[1]}
}

func (m *chainMetric) Params() graph.Params { return m.chain.Params() }

// SetPool lets the metric share its work, as the objective does.
func (m *chainMetric) SetPool(pool *parallel.Pool) { m.pool = pool }

const metricBlock = 2048

func (m *chainMetric) each(pass func(m *chainMetric, from, to int)) {
	m.pass = pass
	m.pool.Run(m, (len(m.kappa)+metricBlock-1)/metricBlock)
}

// Do implements [parallel.Job].
func (m *chainMetric) Do(block, _ int) {
	m.pass(m, block*metricBlock, min((block+1)*metricBlock, len(m.kappa)))
}

// load takes in κ and ρ from the parameters' values, and writes the marginal variances s̃.
func (m *chainMetric) load(raw [][]float64, variances []float64) {
	if n := len(variances); m.kappa == nil {
		m.kappa, m.rho, m.scratch = make([]float64, n), make([]float64, n), make([]float64, n)
	}
	m.arguments = raw
	m.each(func(m *chainMetric, from, to int) {
		logVar, rho := m.arguments[1][from:], m.arguments[2][from:]
		kernel.Exp(m.kappa[from:to], logVar)
		copy(m.rho[from:to], rho)
		kernel.Mul(m.scratch[from:to], rho, rho)
	})
	m.clearStarts(m.rho)
	m.clearStarts(m.scratch)
	m.recurrence.Solve(m.pool, variances, m.kappa, m.scratch, m.states, false)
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
	m.load(raw, m.rhoScale[m.states:])
	m.each(func(m *chainMetric, from, to int) { kernel.Div(m.rhoScale[from:to], m.kappa[from:], m.rhoScale[from:]) })
	m.clearStarts(m.rhoScale)
}

func (m *chainMetric) Apply(v [][]float64) {
	if m.arguments = v; v[0] != nil {
		m.recurrence.Solve(m.pool, m.scratch, v[0], m.rho, m.states, true)
	}
	m.each(func(m *chainMetric, from, to int) {
		kernel.Mul(m.scratch[from:to], m.scratch[from:], m.kappa[from:])
		if logVar := m.arguments[1]; logVar != nil {
			kernel.Affine(logVar[from:to], logVar[from:], logVarInverseFisher, 0)
		}
		if rho := m.arguments[2]; rho != nil {
			kernel.Mul(rho[from:to], rho[from:], m.rhoScale[from:])
		}
	})
	m.recurrence.Solve(m.pool, v[0], m.scratch, m.rho, m.states, false)
}
