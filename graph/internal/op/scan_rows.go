package op

import "slices"

// OverRows builds the function's results in b for many steps at once. The first stepwise
// arguments have a row for each step, and the others are the same in all. Every result has
// as many rows as steps, an array that matters only for its length.
//
// The nodes that it builds take any number of rows.
func (f *Body) OverRows(steps *Node, args []*Node, stepwise int) []*Node {
	b := steps.builder
	defer func(outer *Site) { b.site = outer }(b.site)
	l := &lifter{steps: steps, values: map[*Node]lifted{}}
	for i, arg := range f.Args {
		l.values[arg] = lifted{args[i], i < stepwise}
	}
	for _, n := range Sorted(f.Results...) {
		if _, bound := l.values[n]; !bound && b.err == nil {
			l.values[n] = l.lift(n)
		}
	}
	if b.err != nil {
		return slices.Repeat([]*Node{b.invalid}, len(f.Results))
	}
	return mapNodes(f.Results, func(n *Node) *Node { return l.repeated(l.values[n], n.Shape) })
}

// A lifted is the value of a node of one step, in all the steps.
type lifted struct {
	*Node
	stepwise bool // it has a row axis before the step's own axes; otherwise it is the same in every step
}

type lifter struct {
	steps  *Node
	values map[*Node]lifted
}

func (l *lifter) lift(n *Node) lifted {
	b, site, in := l.steps.builder, n.Site, make([]lifted, len(n.In))
	site.Stepwise = false
	for i, operand := range n.In {
		in[i] = l.values[operand]
		site.Stepwise = site.Stepwise || in[i].stepwise
	}
	if b.At(site); !site.Stepwise {
		return lifted{b.Copy(n, nodesOf(in)), false}
	}
	switch p := n.Prim.(type) {
	case Length:
		return lifted{in[0].Apply(Length{Axis: p.Axis + 1}), false}
	case Identity:
		if !n.Shape.Rows {
			return lifted{in[0].Apply(p), false}
		}
	}
	if node := l.byRule(n, in); node != nil {
		return lifted{node, true}
	}
	if stacks(n, in) {
		return lifted{b.Apply(n.Prim, nodesOf(in)...), true}
	}
	each := EachRow{prim: n.Prim}
	for i, operand := range in {
		each.operands = append(each.operands, rowOperand{operand.stepwise, n.In[i].Shape.Rows})
	}
	return lifted{b.Apply(each, nodesOf(in)...), true}
}

// byRule lifts the primitives that run on tiles, and returns nil for others.
func (l *lifter) byRule(n *Node, in []lifted) *Node {
	b := l.steps.builder
	switch p := n.Prim.(type) {
	case Elementwise, BatchMatMul:
		return b.Apply(p, aligned(in)...)
	case Sum:
		p.Axes <<= 1
		return b.Apply(p, aligned(in)...)
	case Extreme:
		p.Axes <<= 1
		return in[0].Apply(p)
	case Relabel:
		return in[0].Apply(rowRelabel{inner: p})
	case Broadcast:
		return l.broadcast(in[0], p.To)
	case Slice:
		p.Axis++
		return in[0].Apply(p)
	case Transpose:
		order := []int{0}
		for _, axis := range p.Order {
			order = append(order, axis+1)
		}
		return in[0].Apply(Transpose{Order: order})
	case Concat:
		parts := make([]*Node, len(in))
		for i, part := range in {
			parts[i] = l.repeated(part, n.In[i].Shape)
		}
		return b.Apply(Concat{Axis: p.Axis + 1}, parts...)
	case Project:
		switch rank := n.In[0].Shape.Rank(); {
		case !in[1].stepwise:
			return in[0].Apply(p, in[1].untagged())
		case rank == 1:
			return product(in[0].expanded(0), false, in[1], p.Transposed).Apply(Squeeze{Axis: 1})
		case rank == 2:
			return product(in[0], false, in[1], p.Transposed)
		}
	case Contract:
		if max(n.In[0].Shape.Rank(), n.In[1].Shape.Rank()) <= 2 {
			return product(in[0].withRank(2), true, in[1].withRank(2), false)
		}
	}
	return nil
}

// product multiplies two matrices in each step. One that is the same in all goes on the
// right of a [Project], which is the fastest product and has the fastest gradient.
func product(a lifted, transA bool, b lifted, transB bool) *Node {
	turned := func(n *Node, turn bool) *Node {
		if !turn {
			return n
		}
		return n.Apply(Transpose{Order: []int{0, 2, 1}})
	}
	switch {
	case !b.stepwise:
		return turned(a.Node, transA).Apply(Project{Transposed: transB}, b.untagged())
	case !a.stepwise:
		return turned(turned(b.Node, !transB).Apply(Project{Transposed: !transA}, a.untagged()), true)
	}
	return a.Apply(BatchMatMul{TransA: transA, TransB: transB}, b.Node)
}

// stacks reports whether a primitive, given the steps as one more leading axis, treats each as it did the one.
func stacks(n *Node, in []lifted) bool {
	all := &Node{Prim: n.Prim, In: nodesOf(in)}
	if _, labelled := n.Prim.(Subscripted); !labelled {
		return false
	}
	var err error
	if all.Shape, err = n.Prim.Shape(all.InShapes()); err != nil || !all.Shape.Rows || !slices.Equal(all.Shape.Dims[1:], n.Shape.Dims) {
		return false
	}
	want := n.Subscripts()
	for i, labels := range want {
		want[i] = nil
		if in[i].stepwise {
			want[i] = []int{0}
		}
		for _, label := range labels {
			if label != Mixed {
				label++
			}
			want[i] = append(want[i], label)
		}
	}
	return slices.EqualFunc(all.Subscripts(), want, slices.Equal)
}

// repeated gives a value a row for each step.
func (l *lifter) repeated(v lifted, shape Shape) *Node {
	if v.stepwise {
		return v.Node
	}
	return l.broadcast(v, shape)
}

func (l *lifter) broadcast(v lifted, to Shape) *Node {
	if v.stepwise {
		v = v.withRank(to.Rank())
	}
	return v.untagged().Apply(RepeatRows{Dims: to.Dims}, l.steps)
}

// aligned gives operands the axes to broadcast as they did within a step.
func aligned(in []lifted) []*Node {
	rank, nodes := 0, make([]*Node, len(in))
	for _, v := range in {
		rank = max(rank, v.rank())
	}
	for i, v := range in {
		if nodes[i] = v.untagged(); v.stepwise {
			nodes[i] = v.withRank(rank).Node
		}
	}
	return nodes
}

// rank returns the number of axes within a step.
func (v lifted) rank() int {
	if v.stepwise {
		return v.Shape.Rank() - 1
	}
	return v.Shape.Rank()
}

func (v lifted) expanded(axis int) lifted {
	if v.stepwise {
		axis++
	}
	return lifted{v.Apply(ExpandDims{Axis: axis}), v.stepwise}
}

func (v lifted) withRank(rank int) lifted {
	for range rank - v.rank() {
		v = v.expanded(0)
	}
	return v
}

// untagged keeps the rows of an outer node from being taken for the steps.
func (v lifted) untagged() *Node {
	if v.stepwise || !v.Shape.Rows {
		return v.Node
	}
	return v.Apply(ExpandDims{}).Apply(Squeeze{})
}

func nodesOf(values []lifted) []*Node {
	nodes := make([]*Node, len(values))
	for i, v := range values {
		nodes[i] = v.Node
	}
	return nodes
}
