package ccnf

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
)

const (
	sampleRows   = 1024 // on which the gates are measured
	widestBasis  = 500  // past this size a matrix is taken as diagonal
	metricShrink = 0.3  // how far the gates' correlations are pulled towards 0
)

// basis is the eigendecomposition of a positive semidefinite matrix.
type basis struct {
	values  []float64
	vectors []float64 // in columns; nil: the identity
}

// newBasis decomposes the mean of rᵀr over the rows r of a matrix, with the
// entries off its diagonal shrunk by the given share.
func newBasis(rows []float64, width int, shrink float64) basis {
	n := len(rows) / width
	b := basis{values: make([]float64, width)}
	for row := range slices.Chunk(rows, width) {
		for j, v := range row {
			b.values[j] += v * v / float64(n)
		}
	}
	if width > widestBasis {
		return b
	}
	moments := make([]float64, width*width)
	kernel.Gemm(true, false, width, width, n, (1-shrink)/float64(n), rows, width, rows, width, 0, moments, width)
	for j, v := range b.values {
		moments[j*width+j] = v
	}
	var eigen mat.EigenSym
	if kernel.AllFinite(moments) && eigen.Factorize(mat.NewSymDense(width, moments), true) {
		b.vectors = moments
		eigen.VectorsTo(mat.NewDense(width, width, b.vectors))
		eigen.Values(b.values)
	}
	return b
}

// rotate multiplies v, which has a row for each value, by the eigenvectors or their transpose.
func (b basis) rotate(v []float64, transpose bool) {
	if n := len(b.values); b.vectors != nil {
		columns := len(v) / n
		kernel.Gemm(transpose, false, n, columns, n, 1, b.vectors, n, slices.Clone(v), columns, 0, v, columns)
	}
}

// rotateRows is rotate on each row of v, which has a column for each value.
func (b basis) rotateRows(v []float64, transpose bool) {
	if n := len(b.values); b.vectors != nil {
		kernel.Gemm(false, !transpose, len(v)/n, n, n, 1, slices.Clone(v), n, b.vectors, n, 0, v, n)
	}
}

// featureSample is what the metric knows of the features.
type featureSample struct {
	basis basis     // of their covariance
	rows  []float64 // a few rows, drawn at random
	width int
}

func newFeatureSample(x *graph.Array) *featureSample {
	n, width := x.Dims()
	s := &featureSample{basis: newBasis(x.Data(), width, 0), rows: x.Data(), width: width}
	if n > sampleRows {
		rng := rand.New(rand.NewPCG(0, 0))
		s.rows = nil
		for range sampleRows {
			s.rows = append(s.rows, x.Data()[rng.IntN(n)*width:][:width]...)
		}
	}
	return s
}

// gates returns h for the sample's rows.
func (s *featureSample) gates(w *weights, scaling targetScaling) []float64 {
	n, gates := len(s.rows)/s.width, len(w.bias)
	if gates == 0 {
		return scaling.scaled(s.rows)
	}
	h := slices.Repeat(w.bias, n)
	kernel.Gemm(false, false, n, gates, s.width, 1, s.rows, s.width, w.theta, gates, 1, h, gates)
	kernel.Sigmoid(h, h)
	return h
}

// metric approximates the inverse of the cost's Gauss-Newton matrix. For θ that
// matrix is taken as the Kronecker product of the features' covariance and the
// gates' slopes' (Martens and Grosse 2015), which undoes correlated features
// and gates of unequal weight. It changes only at a call of measure.
type metric struct {
	network *network
	sample  *featureSample
	lambda  penalty
	labels  float64

	slopes, shares basis     // of ∂μ/∂(θ·x + b) and ∂μ/∂log α, in units of the noise
	edges          []float64 // the curvature in each log β and log γ
}

// Params implements [graph.MetricBlock].
func (m *metric) Params() graph.Params {
	all := m.network.params()
	return slices.DeleteFunc(all[:], func(p *graph.Param) bool { return p == nil })
}

// Update implements [graph.MetricBlock].
func (m *metric) Update([][]float64) {}

func (m *metric) measure(w *weights) {
	h, trust := m.sample.gates(w, m.network.scaling), floats.Sum(w.alpha)
	slopes, noise := make([]float64, len(h)), 1/math.Sqrt(2*trust)
	for start := 0; start < len(h); start += len(w.alpha) {
		row := h[start : start+len(w.alpha)]
		mean := floats.Dot(row, w.alpha) / trust
		for k, gate := range row {
			share := w.alpha[k] / trust
			slopes[start+k] = share * gate * (1 - gate) / noise
			// The second term is the variance's part, ½ share². The differences sum to about 0 over the rows.
			row[k] = share * ((gate-mean)/noise + math.Sqrt(0.5))
		}
	}
	m.slopes, m.shares = newBasis(slopes, len(w.alpha), metricShrink), newBasis(h, len(w.alpha), metricShrink)
	m.edges = slices.Concat(w.beta, w.gamma)
	for k, weight := range m.edges {
		m.edges[k] = m.labels/20 + 2*m.lambda.beta*weight*weight
	}
	stiffness := 2 * m.lambda.alpha * floats.Dot(w.alpha, w.alpha) / float64(len(w.alpha))
	for k, value := range m.shares.values {
		m.shares.values[k] = m.labels*max(value, 0) + stiffness + 1
	}
}

// Apply implements [graph.MetricBlock].
func (m *metric) Apply(v [][]float64) {
	if m.network.gates != nil {
		m.applyToGates(v[0], m.sample.basis)
		m.applyToGates(v[1], basis{values: []float64{1}})
		v = v[2:]
	}
	m.shares.rotate(v[0], true)
	floats.Div(v[0], m.shares.values)
	m.shares.rotate(v[0], false)
	edges := m.edges
	for _, part := range v[1:] {
		floats.Div(part, edges[:len(part)])
		edges = edges[len(part):]
	}
}

func (m *metric) applyToGates(v []float64, inputs basis) {
	inputs.rotate(v, true)
	m.slopes.rotateRows(v, true)
	for j, input := range inputs.values {
		for k, slope := range m.slopes.values {
			v[j*len(m.slopes.values)+k] /= m.labels*max(input*slope, 0) + max(m.lambda.theta, 0.1)
		}
	}
	m.slopes.rotateRows(v, false)
	inputs.rotate(v, false)
}
