package layers

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
)

// forbidden stands for log 0, which would make gradients NaN.
const forbidden = -1e30

// Dirichlet is a posterior Dirichlet(W) over a vector of probabilities, or over each row of a table of them,
// with the fixed prior Dirichlet(U). Training ends where W is U plus the expected number of each outcome.
type Dirichlet struct {
	LogCounts *graph.Param // log W

	prior *graph.Array
}

// NewDirichlet returns a posterior that equals its prior, whose counts U are a vector or a table. A count of 0
// forbids its outcome, and every row must allow one. The parameter is named name/log_counts.
func NewDirichlet(name string, prior mat.Matrix) (*Dirichlet, error) {
	counts := graph.NewParam(name, prior).Value()
	if counts == nil || len(counts.Shape()) == 0 || len(counts.Data()) == 0 {
		return nil, fmt.Errorf("layers: the prior of %s must be a vector or a table of finite counts", name)
	}
	d := &Dirichlet{LogCounts: graph.NewParam(name+"/log_counts", graph.NewArray(nil, counts.Shape()...)), prior: counts}
	for row := range slices.Chunk(counts.Data(), d.outcomes()) {
		if !areCounts(row) || floats.Sum(row) == 0 {
			return nil, fmt.Errorf("layers: the prior counts of %s must be finite and not negative, and not all 0: got %v", name, row)
		}
	}
	return d, d.Observe(make([]float64, len(counts.Data())))
}

func areCounts(values []float64) bool { return kernel.AllFinite(values) && floats.Min(values) >= 0 }

func (d *Dirichlet) outcomes() int {
	shape := d.prior.Shape()
	return shape[len(shape)-1]
}

// Params returns log W.
func (d *Dirichlet) Params() graph.Params { return graph.Params{d.LogCounts} }

// Observe sets W to U plus the given counts, in row-major order. Those of forbidden outcomes are passed over.
func (d *Dirichlet) Observe(counts []float64) error {
	if len(counts) != d.LogCounts.Len() || !areCounts(counts) {
		return fmt.Errorf("layers: %s takes %d counts that are finite and not negative", d.LogCounts.Name(), d.LogCounts.Len())
	}
	logs := graph.NewArray(nil, d.prior.Shape()...)
	for i, u := range d.prior.Data() {
		if u > 0 {
			logs.Data()[i] = math.Log(u + counts[i])
		}
	}
	return d.LogCounts.Set(logs)
}

// Counts returns W in row-major order, with 0 for a forbidden outcome.
func (d *Dirichlet) Counts() []float64 {
	counts := d.LogCounts.Value().Data()
	for i, u := range d.prior.Data() {
		if counts[i] = math.Exp(counts[i]); u == 0 {
			counts[i] = 0
		}
	}
	return counts
}

// Means returns the mean probabilities W / Σ W, in row-major order.
func (d *Dirichlet) Means() []float64 {
	means := d.Counts()
	for row := range slices.Chunk(means, d.outcomes()) {
		floats.Scale(1/floats.Sum(row), row)
	}
	return means
}

// nodes returns 1 for each allowed outcome, U, and W.
func (d *Dirichlet) nodes(g *graph.Graph) (allowed, prior, counts *graph.Node) {
	mask := graph.NewArray(nil, d.prior.Shape()...)
	for i, u := range d.prior.Data() {
		if u > 0 {
			mask.Data()[i] = 1
		}
	}
	return g.Const(mask), g.Const(d.prior), g.Param(d.LogCounts).Exp()
}

// rowTotals adds up the allowed counts, and keeps their axis.
func rowTotals(counts, allowed *graph.Node) *graph.Node {
	last := len(allowed.Shape()) - 1
	return counts.Mul(allowed).Sum(last).ExpandDims(last)
}

// ExpectedLog returns E[log p] = ψ(W) − ψ(Σ W) for each outcome, and −1e30 for a forbidden one.
func (d *Dirichlet) ExpectedLog(g *graph.Graph) *graph.Node {
	allowed, _, counts := d.nodes(g)
	return allowed.Where(counts.Digamma().Sub(rowTotals(counts, allowed).Digamma()), g.Scalar(forbidden))
}

// Divergence returns KL(posterior ‖ prior) = ln B(U) − ln B(W) + Σ (W − U) E[log p], which a variational cost adds.
// It also adds the inverse Fisher information of the posterior to g's metric.
func (d *Dirichlet) Divergence(g *graph.Graph) *graph.Node {
	g.AddMetric(&dirichletMetric{d: d})
	allowed, prior, counts := d.nodes(g)
	logBeta := func(counts *graph.Node) *graph.Node {
		return allowed.Where(counts, g.Scalar(1)).Lgamma().Sum().Sub(rowTotals(counts, allowed).Lgamma().Sum())
	}
	return logBeta(prior).Sub(logBeta(counts)).Add(counts.Sub(prior).Mul(allowed).Mul(d.ExpectedLog(g)).Sum())
}

// dirichletMetric inverts each row's Fisher information, diag ψ′(W) − ψ′(Σ W), by Sherman and Morrison's formula.
// With ω = 1/ψ′(W), in log W that is diag(ω/W²) + (ω/W)(ω/W)ᵀ / (1/ψ′(Σ W) − Σ ω).
type dirichletMetric struct {
	d               *Dirichlet
	diagonal, ratio []float64 // ω/W² and ω/W; 0 where there is nothing to learn
	gaps            []float64
}

func (m *dirichletMetric) Params() graph.Params { return m.d.Params() }

func (m *dirichletMetric) Update(raw [][]float64) {
	prior, n := m.d.prior.Data(), m.d.outcomes()
	if m.gaps == nil {
		m.diagonal, m.ratio, m.gaps = make([]float64, len(prior)), make([]float64, len(prior)), make([]float64, len(prior)/n)
	}
	for row := range m.gaps {
		var total, omegas float64
		allowed := 0
		for i := row * n; i < (row+1)*n; i++ {
			if prior[i] > 0 {
				count := math.Exp(raw[0][i])
				omega := 1 / mathext.Zeta(2, count)
				m.diagonal[i], m.ratio[i] = omega/count/count, omega/count
				total, omegas, allowed = total+count, omegas+omega, allowed+1
			}
		}
		if m.gaps[row] = 1/mathext.Zeta(2, total) - omegas; allowed == 1 {
			clear(m.diagonal[row*n : (row+1)*n])
		}
		if allowed == 1 || !(m.gaps[row] > 0) { // Rounding can close the gap at huge counts.
			m.gaps[row] = math.Inf(1)
		}
	}
}

func (m *dirichletMetric) Apply(v [][]float64) {
	n := m.d.outcomes()
	for row, gap := range m.gaps {
		part, ratio := v[0][row*n:][:n], m.ratio[row*n:][:n]
		shared := floats.Dot(ratio, part) / gap
		floats.Mul(part, m.diagonal[row*n:][:n])
		floats.AddScaled(part, shared, ratio)
	}
}
