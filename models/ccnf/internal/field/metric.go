package field

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
)

// MetricOptions holds the constants of a [Metric].
type MetricOptions struct {
	SampleRows    int     // on which the gates are measured
	WidestBasis   int     // past this size a matrix is taken as diagonal
	Shrink        float64 // how far the gates' correlations are pulled towards 0
	LabelsPerEdge float64 // the labels that give the log of an edge type's weight a curvature of 1
	LeastPenalty  float64 // on θ, as the metric sees it
	Damping       float64 // of the log of a term's weight, for each label and each unit of the term's share
}

// basis is the eigendecomposition of a positive semidefinite matrix.
type basis struct {
	values  []float64
	vectors []float64 // in columns; nil: the identity
}

// newBasis decomposes the mean of rᵀr over the rows r of a matrix, with the
// entries off its diagonal shrunk by the given share.
func newBasis(rows []float64, width int, shrink float64, widest int) basis {
	n := len(rows) / width
	b := basis{values: make([]float64, width)}
	for row := range slices.Chunk(rows, width) {
		for j, v := range row {
			b.values[j] += v * v / float64(n)
		}
	}
	if width > widest {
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

// FeatureSample is what the metric knows of the features.
type FeatureSample struct {
	basis   basis     // of their covariance
	rows    []float64 // a few rows, drawn at random
	width   int
	options MetricOptions

	varying   []bool // by input
	degrees   []float64
	roughness []roughness // by edge type
}

// NewFeatureSample measures a prepared batch's inputs in a form.
func NewFeatureSample(b *Batch, form Form, options MetricOptions) *FeatureSample {
	x := b.sample(b.Inputs(form))
	n, width := x.Dims()
	s := &FeatureSample{basis: newBasis(x.Data(), width, 0, options.WidestBasis), rows: x.Data(), width: width, options: options}
	s.varying, s.degrees, s.roughness = make([]bool, width), b.features.Degrees, Common(b, b.roughness(b.Inputs(form)))
	for row := range slices.Chunk(x.Data(), width) {
		for j, v := range row {
			s.varying[j] = s.varying[j] || v != x.Data()[j]
		}
	}
	if n > options.SampleRows {
		rng := rand.New(rand.NewPCG(0, 0))
		s.rows = nil
		for range options.SampleRows {
			s.rows = append(s.rows, x.Data()[rng.IntN(n)*width:][:width]...)
		}
	}
	return s
}

// gates returns h for the sample's rows.
func (s *FeatureSample) gates(w *Weights, scaling TargetScaling) []float64 {
	n, gates := len(s.rows)/s.width, len(w.Bias)
	if gates == 0 {
		return scaling.Scaled(s.rows)
	}
	h := slices.Repeat(w.Bias, n)
	kernel.Gemm(false, false, n, gates, s.width, 1, s.rows, s.width, w.Theta, gates, 1, h, gates)
	kernel.Sigmoid(h, h)
	return h
}

// Metric approximates the inverse of the cost's Gauss-Newton matrix. For θ that
// matrix is taken as the Kronecker product of the features' covariance and the
// gates' slopes' (Martens and Grosse 2015), which undoes correlated features
// and gates of unequal weight. It changes only at a call of Measure.
type Metric struct {
	network  *Network
	sample   *FeatureSample
	lambda   Penalty
	labels   float64
	spacings edges.Spacings

	slopes, shares basis         // of ∂μ/∂(θ·x + b) and ∂μ/∂log α, in units of the noise
	edges          []float64     // the curvature in each log β and log γ
	scales         *scalesMetric // takes the place of edges in a field with several scales
}

// NewMetric returns the metric of a network's cost on so many labels.
func NewMetric(n *Network, sample *FeatureSample, lambda Penalty, labels int, spacings edges.Spacings) *Metric {
	return &Metric{network: n, sample: sample, lambda: lambda, labels: float64(labels), spacings: spacings}
}

// Params implements [graph.MetricBlock].
func (m *Metric) Params() graph.Params {
	all := m.network.Params()
	return slices.DeleteFunc(all[:], func(p *graph.Param) bool { return p == nil })
}

// Update implements [graph.MetricBlock].
func (m *Metric) Update([][]float64) {}

// Measure sets the metric to that at w.
func (m *Metric) Measure(w *Weights) {
	h, trust := m.sample.gates(w, m.network.scaling), floats.Sum(w.Alpha)
	slopes, noise := make([]float64, len(h)), 1/math.Sqrt(2*trust)
	variancePart := math.Sqrt(0.5)
	if w.Form.Multiscale() {
		m.scales = m.newScalesMetric(w)
		noise, variancePart = 1/math.Sqrt(m.meanPrecision(w)), 0
	}
	for start := 0; start < len(h); start += len(w.Alpha) {
		row := h[start : start+len(w.Alpha)]
		mean := floats.Dot(row, w.Alpha) / trust
		for k, gate := range row {
			share := w.Alpha[k] / trust
			slopes[start+k] = share * gate * (1 - gate) / noise
			// The second term is the variance's part, ½ share². The differences sum to about 0 over the rows.
			row[k] = share * ((gate-mean)/noise + variancePart)
		}
	}
	options := m.sample.options
	m.slopes, m.shares = newBasis(slopes, len(w.Alpha), options.Shrink, options.WidestBasis), newBasis(h, len(w.Alpha), options.Shrink, options.WidestBasis)
	m.edges = slices.Concat(w.Beta, w.Gamma)
	for k, weight := range m.edges {
		m.edges[k] = m.labels/options.LabelsPerEdge + 2*m.lambda.Beta*weight*weight
	}
	stiffness := 2 * m.lambda.Alpha * floats.Dot(w.Alpha, w.Alpha) / float64(len(w.Alpha))
	for k, value := range m.shares.values {
		m.shares.values[k] = m.labels*max(value, 0) + stiffness + 1
	}
}

// Apply implements [graph.MetricBlock].
func (m *Metric) Apply(v [][]float64) {
	if m.network.gates != nil {
		m.applyToGates(v[0], m.sample.basis)
		m.applyToGates(v[1], basis{values: []float64{1}})
		v = v[2:]
	}
	if m.scales != nil {
		m.scales.apply(v, m.applyToShares)
		return
	}
	m.applyToShares(v[0])
	curvatures := m.edges
	for _, part := range v[1:] {
		floats.Div(part, curvatures[:len(part)])
		curvatures = curvatures[len(part):]
	}
}

func (m *Metric) applyToShares(v []float64) {
	m.shares.rotate(v, true)
	floats.Div(v, m.shares.values)
	m.shares.rotate(v, false)
}

func (m *Metric) applyToGates(v []float64, inputs basis) {
	inputs.rotate(v, true)
	m.slopes.rotateRows(v, true)
	for j, input := range inputs.values {
		for k, slope := range m.slopes.values {
			v[j*len(m.slopes.values)+k] /= m.labels*max(input*slope, 0) + max(m.lambda.Theta, m.sample.options.LeastPenalty)
		}
	}
	m.slopes.rotateRows(v, false)
	inputs.rotate(v, false)
}

// Importance measures ccnf.FeatureInspection.Importance on the sample's rows.
func (s *FeatureSample) Importance(w *Weights, scaling TargetScaling) []float64 {
	out, gates, trust := make([]float64, s.width), len(w.Bias), floats.Sum(w.Alpha)
	if gates == 0 {
		return floats.ScaleTo(out, 1/trust, w.Alpha)
	}
	slopes := s.gates(w, scaling)
	for i, h := range slopes {
		slopes[i] = h * (1 - h) * w.Alpha[i%gates] / trust
	}
	rows := len(slopes) / gates
	changes := make([]float64, s.width*rows)
	kernel.Gemm(false, true, s.width, rows, gates, 1, w.Theta, gates, slopes, gates, 0, changes, rows)
	for j := range out {
		if s.varying[j] { // a constant input's weights are only what is left of their start
			out[j] = scaling.Width * floats.Norm(changes[j*rows:][:rows], 2) / math.Sqrt(float64(rows))
		}
	}
	return out
}
