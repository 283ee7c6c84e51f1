package nssm

import (
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
)

// A network is f or g as plain arrays, for filtering and sampling. With z = [s; u; 1] it computes
// outer · [tanh(inner · z); z], so biases, the linear term and the "s +" of g are all columns.
type network struct {
	states, hidden     int
	probit             bool
	inner, outer       matrix // posterior means
	innerVar, outerVar matrix
	outerSquared       matrix // of the hidden units' columns
}

func newNetwork(mlp *layers.MomentMLP, states, inputs, hidden, outputs int) *network {
	width := states + inputs + 1
	n := &network{
		states: states, hidden: hidden, probit: mlp.Rule == layers.Probit,
		inner: newMatrix(hidden, width), innerVar: newMatrix(hidden, width),
		outer: newMatrix(outputs, hidden+width), outerVar: newMatrix(outputs, hidden+width),
	}
	place := func(z *layers.Gaussian, mean, variance matrix, column, cols int) {
		if z != nil {
			mean.block(0, column, mean.rows, cols).copyFrom(matrixOf(z.Means(), mean.rows, cols))
			variance.block(0, column, mean.rows, cols).copyFrom(matrixOf(z.Variances(), mean.rows, cols))
		}
	}
	place(mlp.HiddenWeights, n.inner, n.innerVar, 0, width-1)
	place(mlp.HiddenBias, n.inner, n.innerVar, width-1, 1)
	place(mlp.Weights, n.outer, n.outerVar, 0, hidden)
	place(mlp.Linear, n.outer, n.outerVar, hidden, width-1)
	place(mlp.Bias, n.outer, n.outerVar, hidden+width-1, 1)
	n.outerSquared = n.outer.block(0, 0, outputs, hidden).clone()
	kernel.Mul(n.outerSquared.data, n.outerSquared.data, n.outerSquared.data)
	return n
}

// networks returns the observation mapping f and the dynamics g.
func (p *posterior) networks() (f, g *network) {
	f = newNetwork(p.f, p.States, p.Inputs, p.ObservationHidden, p.Outputs)
	g = newNetwork(p.g, p.States, p.Inputs, p.DynamicsHidden, p.States)
	for k := range p.States {
		g.outer.row(k)[g.hidden+k]++
	}
	return f, g
}

// A tangent is the best affine stand-in for a network over a Gaussian belief about the state:
// out ≈ mean + slope (s − belief's mean) + N(0, diag(rest)). This is statistical linearisation, unit by unit:
// by the probit rule if the network was trained with it, and otherwise by Gauss-Hermite.
type tangent struct {
	net   *network
	mean  []float64
	slope matrix
	rest  []float64 // owed to the weights and to curvature
	bend  []float64 // the part owed to curvature

	features, squares []float64 // mean and second moment of [hidden units; z]
	points            []float64 // where each unit is evaluated, up to three times
	variance, noise   []float64 // of each unit's input: in all, and owed to the weights
	gain, curvature   []float64 // each unit's slope, and the variance that it leaves unexplained
	scaled            matrix
}

func newTangent(n *network) *tangent {
	vector := func(length int) []float64 { return make([]float64, length) }
	outputs := n.outer.rows
	return &tangent{
		net: n, mean: vector(outputs), slope: newMatrix(outputs, n.states), rest: vector(outputs), bend: vector(outputs),
		features: vector(n.outer.cols), squares: vector(n.outer.cols), points: vector(3 * n.hidden),
		variance: vector(n.hidden), gain: vector(n.hidden),
		noise: vector(n.hidden), curvature: vector(n.hidden), scaled: newMatrix(n.hidden, n.states),
	}
}

// fit linearises around a belief, of which it reads the network's states alone.
func (t *tangent) fit(around belief, inputs []float64) {
	n := t.net
	z, z2 := t.features[n.hidden:], t.squares[n.hidden:]
	copy(z, around.mean[:n.states])
	copy(z[n.states:], inputs)
	z[len(z)-1] = 1
	kernel.Mul(z2, z, z)
	for k := range n.states {
		z2[k] += around.cov.at(k, k)
	}
	t.slope.copyFrom(n.outer.block(0, n.hidden, n.outer.rows, n.states))
	if n.hidden > 0 {
		t.fitHidden(around.cov.block(0, 0, n.states, n.states))
		t.slope.mul(n.outer.block(0, 0, n.outer.rows, n.hidden), t.scaled, 1)
	}
	n.outer.apply(t.mean, t.features)
	n.outerVar.apply(t.rest, t.squares)
	if n.hidden > 0 {
		n.outerSquared.apply(t.bend, t.curvature)
		for k := range t.rest {
			t.rest[k] += t.bend[k] + kernel.Dot(n.outerSquared.row(k), t.noise)
		}
	}
}

// fitHidden leaves the hidden units' moments in features and squares, and their Jacobian in scaled.
func (t *tangent) fitHidden(cov matrix) {
	n, h := t.net, t.net.hidden
	weights := n.inner.block(0, 0, h, n.states)
	n.inner.apply(t.points, t.features[h:])
	n.innerVar.apply(t.noise, t.squares[h:])
	t.scaled.mul(weights, cov, 0)
	for i := range h {
		t.variance[i] = max(t.noise[i]+dot(t.scaled.row(i), weights.row(i)), 1e-12)
	}
	if n.probit {
		t.probit()
	} else {
		t.gaussHermite()
	}
	for i, gain := range t.gain {
		t.squares[i] = square(t.features[i]) + gain*gain*t.variance[i] + t.curvature[i]
		t.noise[i] *= gain * gain
		kernel.Affine(t.scaled.row(i), weights.row(i), gain, 0)
	}
}

// probit and gaussHermite are the rules of [layers.MomentRule]. From the mean in points and the variance of each
// unit's input, they find the mean, the gain and the curvature of its output.
func (t *tangent) probit() {
	units := t.features[:len(t.gain)]
	for i, v := range t.variance {
		t.gain[i] = 1 / math.Sqrt(1+math.Pi/2*v)
		units[i] = t.points[i] * t.gain[i]
	}
	kernel.Tanh(units, units)
	for i, h := range units {
		t.curvature[i] = (1 - 2/math.Pi) * (1 - h*h) * square(1-t.gain[i])
		t.gain[i] *= 1 - h*h
	}
}

func (t *tangent) gaussHermite() {
	h := len(t.gain)
	centre, above, below, reach := t.points[:h], t.points[h:2*h], t.points[2*h:], t.gain
	for i, v := range t.variance {
		reach[i] = math.Sqrt(3 * v)
	}
	kernel.Add(above, centre, reach)
	kernel.Sub(below, centre, reach)
	kernel.Tanh(t.points, t.points)
	for i := range h {
		q := (above[i] + below[i] - 2*centre[i]) / 6
		t.features[i], t.curvature[i], t.gain[i] = centre[i]+q, 2*q*q, (above[i]-below[i])/(2*reach[i])
	}
}
