package field

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
)

// A field with several scales needs a better metric than the paper's. Its weights trade against each other,
// and Σ α may be a millionth of a node's precision and still decide how far a label's pull reaches.

// roughness is vᵀ M v and |M v|² over vᵀ v, for an edge type's matrix M and a typical input v.
type roughness struct{ first, second float64 }

func (b *Batch) roughness(x *graph.Array) []roughness {
	rows, width := x.Dims()
	rng, direction, v := rand.New(rand.NewPCG(0, 1)), make([]float64, width), make([]float64, rows)
	for j := range direction {
		direction[j] = rng.NormFloat64()
	}
	for i := range v {
		v[i] = floats.Dot(x.Data()[i*width:][:width], direction)
	}
	floats.AddConst(-floats.Sum(v)/float64(rows), v)
	all, length := make([]roughness, len(b.features.Degrees)), floats.Norm(v, 2)
	if length < 1e-300 {
		return all
	}
	floats.Scale(1/length, v)
	for k := range all {
		product, sign := make([]float64, rows), 1.0
		if k < b.Types.Similarity {
			sign = -1
		}
		b.eachEdge(k, func(from, to int, weight float64) {
			product[from] += weight * (v[from] + sign*v[to])
			product[to] += weight * (v[to] + sign*v[from])
		})
		all[k] = roughness{floats.Dot(v, product), floats.Dot(product, product)}
	}
	return all
}

// meanPrecision is the cost's curvature, for each label, in a change of the gates' output that is as rough as the inputs.
// A label stands for the nodes up to the next one, over which the change is that much less steep.
func (m *Metric) meanPrecision(w *Weights) float64 {
	trust := 2 * floats.Sum(w.Alpha)
	precision, atLabels := trust, trust
	for k, weight := range slices.Concat(w.Beta, w.Gamma) {
		term := 2 * weight * m.sample.roughness[k].first
		precision, atLabels = precision+term, atLabels+term*m.visible(k)
	}
	for k, weight := range w.Delta {
		term := 2 * weight * m.sample.roughness[k].second
		precision, atLabels = precision+term, atLabels+term*m.visible(k)*m.visible(k)
	}
	variance := 1 / (atLabels * float64(m.spacings.Widest()))
	if w.Tau != nil {
		variance += 1 / w.Tau[0]
	}
	if w.Form.Residual {
		return 1 / variance
	}
	return trust / precision * trust / precision / variance
}

// visible is the part of an edge type's spectrum that the labels show: if they are far apart, only the smooth end.
func (m *Metric) visible(k int) float64 { return 1 / float64(m.spacings[k]*m.spacings[k]) }

// scalesMetric is the Fisher information of the logs of Σ α, β, γ, δ and τ, as if the edge types' matrices
// had common eigenvectors. A mode of variance v then adds ½ ∇log v ∇log vᵀ (Whittle 1953).
type scalesMetric struct {
	information basis
	shares      []float64 // α / Σ α
}

// modes is the number of points on which the spectrum is summed. They crowd towards the smooth end.
const modes = 200

func (m *Metric) newScalesMetric(w *Weights) *scalesMetric {
	trust, rng := floats.Sum(w.Alpha), rand.New(rand.NewPCG(0, 2))
	weights := slices.Concat(w.Beta, w.Gamma)
	width := 1 + len(weights) + len(w.Delta) + len(w.Tau)
	rows, damping := make([]float64, modes*width), make([]float64, width)
	for i := range modes {
		u := (float64(i) + 0.5) / modes
		place, density, row := u*u*u, 3*u*u, rows[i*width:][:width]
		row[0] = trust
		for k, weight := range weights {
			// The eigenvalues of B are spread evenly up to twice the degree, as on a grid. No two types agree exactly.
			value := 2 * m.sample.degrees[k] * place * m.visible(k)
			if k >= len(w.Beta) {
				value = 2*m.sample.degrees[k] - value
			}
			value *= 0.5 + rng.Float64()
			if row[1+k] = weight * value; k < len(w.Delta) {
				row[1+len(weights)+k] = w.Delta[k] * value * value
			}
		}
		half, noise := floats.Sum(row), 0.0
		if w.Tau != nil {
			noise = 2 * half / (2*half + w.Tau[0]/float64(m.spacings.Widest()))
		}
		floats.Scale((1-noise)/half, row)
		row[width-1] += noise
		floats.AddScaled(damping, density/modes, row)
		floats.Scale(math.Sqrt(density*m.labels/2), row)
	}
	// The damping and the penalty enter as one more row for each weight.
	penalties := slices.Concat([]float64{m.lambda.Alpha * floats.Dot(w.Alpha, w.Alpha)}, weights, w.Delta, make([]float64, len(w.Tau)))
	for k, share := range damping {
		if k > 0 {
			penalties[k] *= m.lambda.Beta * penalties[k]
		}
		row := make([]float64, width)
		row[k] = math.Sqrt(modes * (m.sample.options.Damping*m.labels*share + 2*penalties[k] + 1))
		rows = append(rows, row...)
	}
	information := newBasis(rows, width, 0, m.sample.options.WidestBasis)
	for k, value := range information.values {
		information.values[k] = max(value*float64(modes+width)/modes, 1)
	}
	return &scalesMetric{information, floats.ScaleTo(make([]float64, len(w.Alpha)), 1/trust, w.Alpha)}
}

// apply takes the gradients of log α and of the weights after it. It splits a step in log α into
// one of Σ α, which goes with the other scales, and one of the shares, which only moves the mean.
func (s *scalesMetric) apply(v [][]float64, applyToShares func([]float64)) {
	alpha := v[0]
	scales := slices.Concat(append([][]float64{{floats.Sum(alpha)}}, v[1:]...)...)
	floats.AddScaled(alpha, -scales[0], s.shares)
	applyToShares(alpha)
	s.information.rotate(scales, true)
	floats.Div(scales, s.information.values)
	s.information.rotate(scales, false)
	floats.AddConst(scales[0]-floats.Dot(alpha, s.shares), alpha)
	scales = scales[1:]
	for _, part := range v[1:] {
		scales = scales[copy(part, scales):]
	}
}
