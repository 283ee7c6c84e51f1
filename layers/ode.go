package layers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// An ODE is the equation dz/dt = Flow(t, z). It is solved by the classical Runge-Kutta method,
// of order four, and its gradient is exactly that of the computed path. The method does not suit
// stiff equations, which need very many Substeps.
type ODE struct {
	// Flow builds the rate of change, with the shape of z, from a scalar time. It may use
	// parameters and layers. in holds one row of each of the Inputs.
	Flow func(t, z *graph.Node, in []*graph.Node) *graph.Node
	// Inputs have a row for each time, which holds from the time before up to that one.
	Inputs []*graph.Node
	// Substeps is the number of equal steps from one time to the next, up to 2²⁰. Zero means 10.
	// Twice as many make the error about 16 times as small.
	Substeps int
}

// An ODEPath is the solution of an ODE, with a row for each time.
type ODEPath struct {
	States *graph.Node
	// Error estimates how far each element of States is from the true solution, by solving again with
	// steps half as long. That is done only where Error is used: evaluate it after a fit.
	Error *graph.Node
}

// Solve returns the path that is at start at the time from, at each of the times, which have
// shape (rows) and need not be evenly spaced. A time may repeat, or go back.
//
// lengths is as in [graph.Loop]. With it, start and from may have a row for each sequence.
func (o ODE) Solve(start, from, times, lengths *graph.Node) ODEPath {
	const defaultSubsteps, maxSubsteps = 10, 1 << 20
	var err error
	switch {
	case o.Flow == nil:
		err = errors.New("ODE.Flow is nil")
	case o.Substeps < 0 || o.Substeps > maxSubsteps:
		err = fmt.Errorf("ODE.Substeps is %d, and must be from 0 to %d", o.Substeps, maxSubsteps)
	case !times.HasRows() || len(times.Shape()) != 1:
		err = fmt.Errorf("the times must have shape (rows), but are %v", times)
	case len(stepShape(from)) != 0:
		err = fmt.Errorf("the first time must be a scalar, or one for each sequence, but is %v", from)
	}
	if err != nil {
		invalid := cmp.Or(times, start).Graph().Fail(err)
		return ODEPath{invalid, invalid}
	}
	loop := graph.Loop{Start: []*graph.Node{start, from}, Inputs: append([]*graph.Node{times}, o.Inputs...), Lengths: lengths}
	substeps := cmp.Or(o.Substeps, defaultSubsteps)
	states := o.integrate(loop, substeps)
	// Richardson: the finer path has a sixteenth of the error.
	return ODEPath{states, states.Sub(o.integrate(loop, 2*substeps)).Abs().Scale(16. / 15)}
}

// integrate unrolls a few substeps in the body, where they run faster than as an inner scan.
func (o ODE) integrate(loop graph.Loop, substeps int) *graph.Node {
	const maxUnrolled = 16
	return graph.Scan(loop, func(at, in []*graph.Node) (next, _ []*graph.Node) {
		h := in[0].Sub(at[1]).Scale(1 / float64(substeps))
		substep := func(at, _ []*graph.Node) (next, _ []*graph.Node) {
			return []*graph.Node{o.step(at[1], at[0], h, in[1:]), at[1].Add(h)}, nil
		}
		if substeps > maxUnrolled {
			return []*graph.Node{graph.Scan(graph.Loop{Start: at, Steps: substeps}, substep).Final(0), in[0]}, nil
		}
		for range substeps {
			at, _ = substep(at, nil)
		}
		return []*graph.Node{at[0], in[0]}, nil
	}).Carry(0)
}

// step advances z from t to t + h.
func (o ODE) step(t, z, h *graph.Node, in []*graph.Node) *graph.Node {
	half, k1 := h.Scale(0.5), o.Flow(t, z, in)
	if k1 == nil || !slices.Equal(k1.Shape(), z.Shape()) {
		return z.Graph().Fail(fmt.Errorf("ODE.Flow must keep the state's shape %v, but gave %v", z.Shape(), k1))
	}
	k2 := o.Flow(t.Add(half), z.Add(k1.Mul(half)), in)
	k3 := o.Flow(t.Add(half), z.Add(k2.Mul(half)), in)
	k4 := o.Flow(t.Add(h), z.Add(k3.Mul(h)), in)
	return z.Add(k1.Add(k4).Add(k2.Add(k3).Scale(2)).Mul(h.Scale(1. / 6)))
}
