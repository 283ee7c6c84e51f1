package op

import "slices"

// Grad implements [Primitive].
func (p Scan) Grad(i int, out, grad *Node) *Node { return onlyGrad(p, i, out, grad) }

// Grads implements [JointRule]. With h(t) = f(h(t−1), x(t), θ), and g(t) the gradient given for h(t),
// the whole gradient for h(t) is
//
//	μ(t) = g(t) + c(t+1),  where  c(t) = ∂f/∂h(t−1)ᵀ μ(t).
//
// So c is a scan in the other direction. With μ known, the gradients for x and θ are those of
// Σ f·μ, for all the steps at once. Both come from the body by gorgonia.Grad, and are made of
// scans and ordinary ops, which can be differentiated again.
func (p Scan) Grads(out, grad *Node, wanted []bool) []*Node {
	b, grads := out.builder, make([]*Node, len(wanted))
	p.Body, _ = p.BodyFor(out.InShapes())
	s, carries := Scanned{out, p}, p.Carries()
	active := p.activeCarries(wanted[FirstArgument:])
	if !slices.Contains(active, true) {
		for i, in := range out.In {
			grads[i] = b.Scalar(0).BroadcastTo(in.Shape)
		}
		return grads
	}
	args, given := append(s.Before(), out.In[FirstArgument+carries:]...), choose(s.split(grad), active)
	adjoint := s.adjointByScan
	if len(given) == 1 && given[0].Shape.Width() == 1 {
		adjoint = s.adjointByRecurrence
	}
	whole, first, err := adjoint(active, args, given)
	if err != nil || b.err != nil {
		return b.adoptError(err, len(wanted))
	}
	for i, c := range scatter(first, active) {
		if start := out.In[FirstArgument+i]; wanted[FirstArgument+i] && start.Shape.Rows {
			grads[FirstArgument+i] = c
		} else if wanted[FirstArgument+i] {
			grads[FirstArgument+i] = c.Apply(Sum{Axes: 1})
		}
	}
	others := append(make([]bool, carries), wanted[FirstArgument+carries:]...)
	pullback, err := s.pullbackOverRows(active, args, others)
	if err != nil {
		return b.adoptError(err, len(wanted))
	}
	copy(grads[FirstArgument+carries:], scatter(pullback.Call(b, slices.Concat(args, whole, out.In[StepsOperand:][:1])), others)[carries:])
	return grads
}

// activeCarries marks the carries through which a gradient can reach the wanted arguments.
// Another, such as a counter, may well pass through an op that has no derivative.
func (p Scan) activeCarries(wanted []bool) []bool {
	varies, nodes := map[*Node]bool{}, Sorted(p.Body.Results...)
	for i, arg := range p.Body.Args {
		varies[arg] = wanted[i]
	}
	active := slices.Clone(wanted[:p.Carries()])
	for grown := true; grown; {
		grown = false
		for _, n := range nodes {
			for i, in := range n.In {
				varies[n] = varies[n] || varies[in] && differentiable(n.Prim, i)
			}
		}
		for i, next := range p.Body.Results {
			if varies[next] && !active[i] {
				active[i], varies[p.Body.Args[i]], grown = true, true, true
			}
		}
	}
	return active
}

// adjointByScan returns μ, and c at each sequence's first step. The inputs of the scan of c are g,
// and the scan's own carries and inputs.
func (s Scanned) adjointByScan(active []bool, args, given []*Node) (whole, first []*Node, err error) {
	b := NewBuilder(nil)
	b.At(s.builder.currentSite())
	shapes := shapesOf(choose(s.Body.Args[:s.Carries()], active))
	c, g, own := b.placeholders(shapes), b.placeholders(shapes), b.placeholders(shapesOf(s.Body.Args))
	whole, zeros := make([]*Node, len(c)), make([]*Node, len(c))
	for i := range c {
		whole[i], zeros[i] = g[i].Add(c[i]), s.builder.Scalar(0).BroadcastTo(shapes[i])
	}
	results := b.Pullback(choose(s.Body.Call(b, own), active), whole, choose(own[:s.Carries()], active))
	if b.err != nil {
		return nil, nil, b.err
	}
	p := Scan{Body: &Body{slices.Concat(c, g, own), results}, Inputs: len(g) + s.Carries() + s.Inputs, Backward: !s.Backward}
	adjoint := p.Apply(s.In[LengthsOperand], s.In[StepsOperand], slices.Concat(zeros, given, args))
	if !adjoint.Valid() {
		return nil, nil, s.builder.err
	}
	for i, later := range adjoint.Before() {
		whole[i] = given[i].Add(later)
	}
	return whole, adjoint.Final(), nil
}

// adjointByRecurrence does the same for a carry of one number. Its slopes are found for all
// the steps at once, which leaves a linear recurrence.
func (s Scanned) adjointByRecurrence(active []bool, args, given []*Node) (whole, first []*Node, err error) {
	pullback, err := s.pullbackOverRows(active, args, append(slices.Clone(active), make([]bool, len(args)-len(active))...))
	if err != nil {
		return nil, nil, err
	}
	b, shape := s.builder, s.In[StepsOperand].Shape
	slope := pullback.Call(b, append(slices.Clone(args), b.Scalar(1).BroadcastTo(given[0].Shape), s.In[StepsOperand]))[0]
	gain := s.boundary(IsFirst, s.Backward).Apply(Where{}, b.Scalar(0), slope.ReshapeTo(shape))
	if s.Backward {
		gain = gain.Apply(Lag{Steps: 1})
	}
	mu := given[0].ReshapeTo(shape).Apply(Recurrence{Backward: !s.Backward}, gain).ReshapeTo(given[0].Shape)
	rows := s.boundary(FirstRow, s.Backward)
	return []*Node{mu}, []*Node{slope.Mul(mu).Apply(Gather{}, rows)}, nil
}

// pullbackOverRows returns the function from the arguments of all steps, μ and the steps, to the
// gradients of the wanted arguments. In a graph of its own, the arguments are independent.
func (s Scanned) pullbackOverRows(active []bool, args []*Node, wanted []bool) (*Body, error) {
	b := NewBuilder(nil)
	b.At(s.builder.currentSite())
	own, steps := b.placeholders(shapesOf(args)), b.Placeholder("steps", s.In[StepsOperand].Shape)
	whole := b.placeholders(shapesOf(choose(args[:s.Carries()], active)))
	step := &Body{s.Body.Args, choose(s.Body.Results, active)}
	next := step.OverRows(steps, own, s.Carries()+s.Inputs)
	if b.err != nil {
		return nil, b.err
	}
	return &Body{slices.Concat(own, whole, []*Node{steps}), b.Pullback(next, whole, choose(own, wanted))}, b.err
}
