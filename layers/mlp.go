package layers

import (
	"fmt"

	"github.com/seawhip/seawhip/graph"
)

// An Activation is a nonlinearity, such as (*graph.Node).ReLU.
type Activation func(*graph.Node) *graph.Node

// An MLP is a multilayer perceptron: dense layers with an activation between
// each and the next. The last layer's output is left linear.
type MLP struct {
	Layers []*Dense
	// Activation is tanh if nil.
	Activation Activation
}

// NewMLP returns a network whose sizes are the widths of the input, of any hidden
// layers, and of the output. Its layers come from [NewDense], and are named
// name/0, name/1 and so on. Fewer than two sizes is an error in any graph that it
// is applied to.
func NewMLP(name string, sizes []int, activation Activation, seed uint64) *MLP {
	m := &MLP{Activation: activation}
	if len(sizes) < 2 {
		m.Layers = []*Dense{{err: fmt.Errorf("MLP %q has the sizes %v: it needs at least an input and an output", name, sizes)}}
	}
	for i := 1; i < len(sizes); i++ {
		m.Layers = append(m.Layers, NewDense(fmt.Sprintf("%s/%d", name, i-1), sizes[i-1], sizes[i], seed))
	}
	return m
}

// Apply maps x, of shape (…, inputs), to the shape (…, outputs).
func (m *MLP) Apply(x *graph.Node) *graph.Node {
	activation := m.Activation
	if activation == nil {
		activation = (*graph.Node).Tanh
	}
	for i, layer := range m.Layers {
		if i > 0 {
			x = activation(x)
		}
		x = layer.Apply(x)
	}
	return x
}

// Params returns the parameters of each layer in turn.
func (m *MLP) Params() graph.Params {
	var params graph.Params
	for _, layer := range m.Layers {
		params = append(params, layer.Params()...)
	}
	return params
}
