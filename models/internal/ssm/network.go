package ssm

import (
	"math"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// A Network is a function with uncertain weights. With z = [s; u; 1] it computes Outer · [φ(Inner · z); z],
// so biases and a linear term are columns, and with no hidden units it is affine.
type Network struct {
	States int
	Units  Units
	// The weights are independent Gaussians with these means and variances.
	Inner, Outer       dense.Matrix
	InnerVar, OuterVar dense.Matrix
}

// Units says what φ is, and how a Gaussian passes through it. The rules are those of layers.MomentRule.
type Units int

// The units. The first two are tanh.
const (
	GaussHermite Units = iota
	Probit
	Cubic
)

// activate applies φ in place.
func (u Units) activate(values []float64) {
	if u != Cubic {
		kernel.Tanh(values, values)
		return
	}
	for i, v := range values {
		values[i] = v * v * v
	}
}

// NewNetwork returns a network whose weights are known to be zero.
func NewNetwork(states, inputs, hidden, outputs int) *Network {
	width := states + inputs + 1
	return &Network{
		States: states,
		Inner:  dense.New(hidden, width), InnerVar: dense.New(hidden, width),
		Outer: dense.New(outputs, hidden+width), OuterVar: dense.New(outputs, hidden+width),
	}
}

// Hidden is the number of hidden units.
func (n *Network) Hidden() int { return n.Inner.Rows }

// Features writes [hidden units; z] at the mean weights.
func (n *Network) Features(dst, state, inputs []float64) {
	units, z := dst[:n.Hidden()], dst[n.Hidden():]
	copy(z, state)
	copy(z[len(state):], inputs)
	z[len(z)-1] = 1
	n.Inner.Apply(units, z)
	n.Units.activate(units)
}

// A linearisation is the best affine stand-in for a network over a Gaussian belief about the state:
// out ≈ mean + slope (s − belief's mean) + N(0, diag(rest)). This is statistical linearisation, unit by unit.
type linearisation struct {
	net   *Network
	mean  []float64
	slope dense.Matrix
	rest  []float64 // owed to the weights and to curvature
	bend  []float64 // the part owed to curvature

	features, squares []float64 // mean and second moment of [hidden units; z]
	points            []float64 // where each unit is evaluated, up to three times
	variance, noise   []float64 // of each unit's input: in all, and owed to the weights
	gain, curvature   []float64 // each unit's slope, and the variance that it leaves unexplained
	scaled            dense.Matrix
	outerSquared      dense.Matrix // of the hidden units' columns
}

func newLinearisation(n *Network) *linearisation {
	vector := func(length int) []float64 { return make([]float64, length) }
	outputs := n.Outer.Rows
	squared := n.Outer.Block(0, 0, outputs, n.Hidden()).Clone()
	kernel.Mul(squared.Data, squared.Data, squared.Data)
	return &linearisation{
		outerSquared: squared,
		net:          n, mean: vector(outputs), slope: dense.New(outputs, n.States), rest: vector(outputs), bend: vector(outputs),
		features: vector(n.Outer.Cols), squares: vector(n.Outer.Cols), points: vector(3 * n.Hidden()),
		variance: vector(n.Hidden()), gain: vector(n.Hidden()),
		noise: vector(n.Hidden()), curvature: vector(n.Hidden()), scaled: dense.New(n.Hidden(), n.States),
	}
}

// linearise works around a belief, of which it reads the network's states alone.
func (l *linearisation) linearise(around Belief, inputs []float64) {
	n := l.net
	z, z2 := l.features[n.Hidden():], l.squares[n.Hidden():]
	copy(z, around.Mean[:n.States])
	copy(z[n.States:], inputs)
	z[len(z)-1] = 1
	kernel.Mul(z2, z, z)
	for k := range n.States {
		z2[k] += around.Cov.At(k, k)
	}
	l.slope.CopyFrom(n.Outer.Block(0, n.Hidden(), n.Outer.Rows, n.States))
	if n.Hidden() > 0 {
		l.lineariseHidden(around.Cov.Block(0, 0, n.States, n.States))
		l.slope.Mul(n.Outer.Block(0, 0, n.Outer.Rows, n.Hidden()), l.scaled, 1)
	}
	n.Outer.Apply(l.mean, l.features)
	n.OuterVar.Apply(l.rest, l.squares)
	if n.Hidden() > 0 {
		l.outerSquared.Apply(l.bend, l.curvature)
		for k := range l.rest {
			l.rest[k] += l.bend[k] + kernel.Dot(l.outerSquared.Row(k), l.noise)
		}
	}
}

// lineariseHidden leaves the hidden units' moments in features and squares, and their Jacobian in scaled.
func (l *linearisation) lineariseHidden(cov dense.Matrix) {
	n, h := l.net, l.net.Hidden()
	weights := n.Inner.Block(0, 0, h, n.States)
	n.Inner.Apply(l.points, l.features[h:])
	n.InnerVar.Apply(l.noise, l.squares[h:])
	l.scaled.Mul(weights, cov, 0)
	for i := range h {
		l.variance[i] = max(l.noise[i]+dense.Dot(l.scaled.Row(i), weights.Row(i)), 1e-12)
	}
	switch n.Units {
	case Probit:
		l.probit()
	case Cubic:
		l.cubic()
	default:
		l.gaussHermite()
	}
	for i, gain := range l.gain {
		l.squares[i] = square(l.features[i]) + gain*gain*l.variance[i] + l.curvature[i]
		l.noise[i] *= gain * gain
		kernel.Affine(l.scaled.Row(i), weights.Row(i), gain, 0)
	}
}

// From the mean in points and the variance of each unit's input, these find the mean, the gain and the curvature of its output.

func (l *linearisation) cubic() {
	for i, v := range l.variance {
		m := l.points[i]
		l.features[i], l.gain[i], l.curvature[i] = m*(m*m+3*v), 3*(m*m+v), (18*m*m+6*v)*v*v
	}
}

func (l *linearisation) probit() {
	units := l.features[:len(l.gain)]
	for i, v := range l.variance {
		l.gain[i] = 1 / math.Sqrt(1+math.Pi/2*v)
		units[i] = l.points[i] * l.gain[i]
	}
	kernel.Tanh(units, units)
	for i, h := range units {
		l.curvature[i] = (1 - 2/math.Pi) * (1 - h*h) * square(1-l.gain[i])
		l.gain[i] *= 1 - h*h
	}
}

func (l *linearisation) gaussHermite() {
	h := len(l.gain)
	centre, above, below, reach := l.points[:h], l.points[h:2*h], l.points[2*h:], l.gain
	for i, v := range l.variance {
		reach[i] = math.Sqrt(3 * v)
	}
	kernel.Add(above, centre, reach)
	kernel.Sub(below, centre, reach)
	kernel.Tanh(l.points, l.points)
	for i := range h {
		q := (above[i] + below[i] - 2*centre[i]) / 6
		l.features[i], l.curvature[i], l.gain[i] = centre[i]+q, 2*q*q, (above[i]-below[i])/(2*reach[i])
	}
}
