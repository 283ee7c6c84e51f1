package layers

import (
	"errors"
	"fmt"

	"github.com/seawhip/seawhip/graph"
)

// A GRU is a gated recurrent unit. Its two dense layers each give three parts, in the
// order reset, keep, candidate: a from the input x, and b from the state h. Then
//
//	r = σ(a₁ + b₁)    k = σ(a₂ + b₂)    h ← k·h + (1 − k)·tanh(a₃ + r·b₃)
type GRU struct {
	Input *Dense // from the inputs to 3·states
	State *Dense // from the states to 3·states
}

// NewGRU returns a unit whose layers come from [NewDense], and are named name/input and name/state.
// A size below 1 is an error in any graph that it is applied to.
func NewGRU(name string, inputs, states int, seed uint64) *GRU {
	if inputs < 1 || states < 1 || states > maxDenseWeights {
		refused := &Dense{err: fmt.Errorf("GRU %q cannot have %d inputs and %d states", name, inputs, states)}
		return &GRU{refused, refused}
	}
	return &GRU{NewDense(name+"/input", inputs, 3*states, seed), NewDense(name+"/state", states, 3*states, seed)}
}

// Apply runs along x, of shape (steps rows, inputs), from a state of zeros. It returns the
// state after each step, and after the last step of each sequence. lengths is as in
// [graph.Loop]: if it is nil there is one sequence, and last has no row axis.
func (u *GRU) Apply(x, lengths *graph.Node) (states, last *graph.Node) {
	g := x.Graph()
	if err := u.check(); err != nil {
		return g.Fail(err), g.Fail(err)
	}
	drive := u.Input.Apply(x)
	zeros := g.Const(graph.NewArray(nil, u.states()))
	run := graph.Scan(graph.Loop{Start: []*graph.Node{zeros}, Inputs: []*graph.Node{drive}, Lengths: lengths},
		func(h, drive []*graph.Node) (next, _ []*graph.Node) {
			return []*graph.Node{u.update(h[0], drive[0])}, nil
		})
	return run.Carry(0), run.Final(0)
}

// Step returns the state after one input, for a [graph.Scan] of your own: one that runs
// backwards, starts elsewhere, or feeds its outputs back.
func (u *GRU) Step(state, x *graph.Node) *graph.Node {
	if err := u.check(); err != nil {
		return x.Graph().Fail(err)
	}
	return u.update(state, u.Input.Apply(x))
}

func (u *GRU) check() error {
	if u.Input == nil || u.State == nil || u.State.err == nil && u.State.Bias == nil {
		return errors.New("a GRU needs Input and State: make one with NewGRU")
	}
	return u.State.err
}

func (u *GRU) update(h, drive *graph.Node) *graph.Node {
	n, held := u.states(), u.State.Apply(h)
	part := func(x *graph.Node, i int) *graph.Node { return x.Slice(-1, i*n, (i+1)*n) }
	reset, keep := part(drive, 0).Add(part(held, 0)).Sigmoid(), part(drive, 1).Add(part(held, 1)).Sigmoid()
	candidate := part(drive, 2).Add(reset.Mul(part(held, 2))).Tanh()
	return candidate.Add(keep.Mul(h.Sub(candidate)))
}

func (u *GRU) states() int { return u.State.Bias.Len() / 3 }

// Params returns the parameters of the input layer, and then those of the state layer.
func (u *GRU) Params() graph.Params { return append(u.Input.Params(), u.State.Params()...) }
