package layers

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// MomentMLP is a network with one hidden layer and Gaussian weights, which
// carries the mean and the variance of its input through to its output:
//
//	f(x) = B φ(A x + a) + b + L x
//
// Either the hidden layer (A, a, B) or the linear term (L) may be nil.
// The layer sets no prior on its weights: add one to the cost for each.
type MomentMLP struct {
	Rule          MomentRule
	HiddenWeights *Gaussian // A: hidden × in
	HiddenBias    *Gaussian // a: hidden
	Weights       *Gaussian // B: out × hidden
	Bias          *Gaussian // b: out
	Linear        *Gaussian // L: out × in
}

// MomentMLPConfig describes a [MomentMLP].
type MomentMLPConfig struct {
	In     int  // uncertain and known inputs together
	Hidden int  // zero: no hidden layer
	Out    int  // outputs
	Linear bool // add the term L x
	Rule   MomentRule
	Seed   uint64
}

const weightsStartLogVar = -9

// NewMomentMLP returns a network whose hidden layer starts at random, in the
// gently curved range of tanh, and whose other weights start at zero. The
// unknowns are named name/hidden_weights, name/hidden_bias, name/weights,
// name/bias and name/linear.
func NewMomentMLP(name string, config MomentMLPConfig) (*MomentMLP, error) {
	switch {
	case config.In < 1 || config.Out < 1 || config.Hidden < 0:
		return nil, fmt.Errorf("layers: %s cannot have %d inputs, %d hidden units and %d outputs", name, config.In, config.Hidden, config.Out)
	case config.Hidden == 0 && !config.Linear:
		return nil, fmt.Errorf("layers: %s needs hidden units or a linear term", name)
	case !config.Rule.valid():
		return nil, fmt.Errorf("layers: %s has the unknown %v", name, config.Rule)
	}
	random := rand.New(rand.NewPCG(config.Seed, 0x6d6f6d656e74))
	unknowns := func(part string, sd float64, shape ...int) *Gaussian {
		mean := graph.NewArray(nil, shape...)
		if sd > 0 {
			for i := range mean.Data() {
				mean.Data()[i] = sd * random.NormFloat64()
			}
		}
		return NewGaussian(name+"/"+part, mean, weightsStartLogVar)
	}
	m := &MomentMLP{Rule: config.Rule, Bias: unknowns("bias", 0, config.Out)}
	if config.Hidden > 0 {
		m.HiddenWeights = unknowns("hidden_weights", 0.5/math.Sqrt(float64(config.In)), config.Hidden, config.In)
		m.HiddenBias = unknowns("hidden_bias", 0.5, config.Hidden)
		m.Weights = unknowns("weights", 0, config.Out, config.Hidden)
	}
	if config.Linear {
		m.Linear = unknowns("linear", 0, config.Out, config.In)
	}
	return m, nil
}

func (m *MomentMLP) unknowns() []*Gaussian {
	all := []*Gaussian{m.HiddenWeights, m.HiddenBias, m.Weights, m.Bias, m.Linear}
	return slices.DeleteFunc(all, func(z *Gaussian) bool { return z == nil })
}

// Params returns the means and log variances of all the weights.
func (m *MomentMLP) Params() graph.Params {
	var params graph.Params
	for _, z := range m.unknowns() {
		params = append(params, z.Params()...)
	}
	return params
}

// Entropy returns the entropy of all the weights, and adds their part of the metric to g.
func (m *MomentMLP) Entropy(g *graph.Graph) *graph.Node {
	var sum *graph.Node
	for _, z := range m.unknowns() {
		sum = addPresent(sum, z.Entropy(g))
	}
	return sum
}

// Propagate passes each row of [x, known] through the network. The columns of
// x (rows × n) are independent Gaussians; known (rows × in−n) may be nil.
func (m *MomentMLP) Propagate(x Moments, known *graph.Node) *Propagation {
	g := x.Mean.Graph()
	if err := m.check(x, known); err != nil {
		return &Propagation{Mean: g.Fail(err), failed: true}
	}
	if x.Var == nil {
		x.Var = x.Mean.Scale(0)
	}
	p := &Propagation{inputVar: x.Var, in: x.Mean.Shape()[1], out: m.Bias.Mean.Len()}
	input, inputSquare := x.Mean, x.Square()
	if known != nil {
		input, inputSquare = graph.Concat(1, input, known), graph.Concat(1, inputSquare, known.Square())
	}
	bias := m.Bias.Moments(g)
	p.biasVar = bias.Var

	if m.Weights != nil {
		a, a0, b := m.HiddenWeights.Moments(g), m.HiddenBias.Moments(g), m.Weights.Moments(g)
		p.hiddenWeights, p.weights = a.Mean.Slice(1, 0, p.in), b.Mean

		y := input.MatMul(a.Mean.T()).Add(a0.Mean)
		yWeightVar := inputSquare.MatMul(a.Var.T()).Add(a0.Var)
		yVar := x.Var.MatMul(p.hiddenWeights.Square().T()).Add(yWeightVar)
		h, slope, rest := m.Rule.linearise(y, yVar)
		gain := slope.Square()
		hSquare := addPresent(gain.Mul(yVar), rest).Add(h.Square())
		hWeightVar := addPresent(gain.Mul(yWeightVar), rest)

		p.slope, p.Mean = slope, h.MatMul(b.Mean.T())
		p.weightVar = append(p.weightVar, varianceTerm{hSquare, b.Var}, varianceTerm{hWeightVar, b.Mean.Square()})
	}
	if m.Linear != nil {
		l := m.Linear.Moments(g)
		p.linear, p.Mean = l.Mean.Slice(1, 0, p.in), addPresent(p.Mean, input.MatMul(l.Mean.T()))
		p.weightVar = append(p.weightVar, varianceTerm{inputSquare, l.Var})
	}
	p.Mean = p.Mean.Add(bias.Mean)
	return p
}

func (m *MomentMLP) check(x Moments, known *graph.Node) error {
	hasHidden := m.Weights != nil
	if m.Bias == nil || (m.HiddenWeights != nil) != hasHidden || (m.HiddenBias != nil) != hasHidden || (!hasHidden && m.Linear == nil) {
		return errors.New("layers: a MomentMLP needs a bias, and a whole hidden layer or a linear term")
	}
	if !m.Rule.valid() {
		return fmt.Errorf("layers: unknown %v", m.Rule)
	}
	columns := 0
	for _, input := range []*graph.Node{x.Mean, known} {
		if input == nil {
			continue
		}
		if len(input.Shape()) != 2 {
			return fmt.Errorf("layers: a MomentMLP takes rows × columns, not shape %v", input.Shape())
		}
		columns += input.Shape()[1]
	}
	first := m.Linear
	if hasHidden {
		first = m.HiddenWeights
	}
	if shape := first.Mean.Shape(); len(shape) != 2 || shape[1] != columns {
		return fmt.Errorf("layers: %s has shape %v, but the input has %d columns", first.Mean.Name(), shape, columns)
	}
	return nil
}
