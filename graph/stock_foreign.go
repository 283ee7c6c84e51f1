package graph

import (
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A foreign is a Gorgonia op that has no counterpart here. It runs through its own Do,
// on copies that it may overwrite, at the shapes that it was built with.
type foreign struct {
	op  *gorgonia.Op // a pointer, so that two ops that print alike stay two
	in  [][]int
	out []int
}

func applyForeign(expr *gorgonia.Node, in []*Node) (*Node, error) {
	if len(in) == 0 {
		return nil, errors.New("an op with no operands is not supported; give its value as data")
	}
	p := foreign{op: new(expr.Op()), out: expr.Shape()}
	for _, n := range in {
		p.in = append(p.in, n.Shape())
	}
	return in[0].apply(p, in[1:]...), nil
}

func (p foreign) String() string { return (*p.op).String() }

// Foreign tells the engine that the op is a user's own code.
func (foreign) Foreign() {}

func (p foreign) Shape(in []op.Shape) (op.Shape, error) {
	for i, s := range in {
		if !slices.Equal(s.Dims, p.in[i]) {
			return op.Shape{}, fmt.Errorf("the Gorgonia op %v has fixed shapes; build its graph again", p)
		}
	}
	return op.Shape{Dims: p.out}, nil
}

func (p foreign) Prepare([]op.Shape, op.Shape, *parallel.Pool) op.Kernel {
	return func(dst []float64, in [][]float64) error {
		operands := make([]gorgonia.Value, len(in))
		for i, data := range in {
			operands[i] = op.Value(slices.Clone(data), p.in[i])
		}
		value, err := (*p.op).Do(operands...)
		if err != nil {
			return err
		}
		result, err := op.Floats(value)
		if err == nil && len(result) != len(dst) {
			err = fmt.Errorf("the Gorgonia op %v gave shape %v, not %v", p, value.Shape(), p.out)
		}
		copy(dst, result)
		return err
	}
}

func (p foreign) Differentiable(i int) bool {
	rule, ok := (*p.op).(gorgonia.SDOp)
	return !ok || rule.DiffWRT(len(p.in))[i] // with no rule, Grad says so
}

// Grad runs the op's own rule on a small graph of placeholders, and translates the result.
func (p foreign) Grad(i int, out, grad *op.Node) *op.Node {
	g := ruleGraph(out)
	rule, ok := (*p.op).(gorgonia.SDOp)
	if !ok {
		return g.failf("the Gorgonia op %v has no derivative rule", p).node
	}
	done := map[*gorgonia.Node]*Node{}
	var grads gorgonia.Nodes
	var err error
	op.UseGorgonia(func() {
		defer op.Recover(&err)
		exprs := gorgonia.NewGraph()
		var placeholders gorgonia.Nodes
		for j, n := range append(slices.Clone(out.In), grad) {
			expr := gorgonia.NewTensor(exprs, tensor.Float64, n.Shape.Rank(), gorgonia.WithName(fmt.Sprint("operand ", j)), gorgonia.WithShape(n.Shape.Dims...))
			placeholders, done[expr] = append(placeholders, expr), g.wrap(n)
		}
		operands := placeholders[:len(out.In)]
		var result *gorgonia.Node
		if result, err = gorgonia.ApplyOp(rule, operands...); err == nil {
			done[result] = g.wrap(out)
			grads, err = rule.SymDiff(operands, result, placeholders[len(out.In)])
		}
	})
	if err == nil && (i >= len(grads) || grads[i] == nil) {
		err = fmt.Errorf("it gives no gradient for operand %d", i+1)
	}
	if err != nil {
		return g.failf("the derivative rule of the Gorgonia op %v: %w", p, err).node
	}
	return g.translate(grads[i], done).node
}
