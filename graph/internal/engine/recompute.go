package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// The time that an element takes, in quarters of an element-wise operation in the cache.
const (
	productCost   = 1
	operationCost = 4
	functionCost  = 24
	readCost      = 20
	writeCost     = 24
)

// recompute lets a stretch make a value of an earlier stage again, where that is quicker than
// passing it through main memory. It changes the operands of the scheduled nodes.
func (s *schedule) recompute(roots []*op.Node) {
	byStage := make([][]*op.Node, s.stages)
	for _, n := range s.nodes {
		if s.tiled[n] {
			byStage[s.stage[n]] = append(byStage[s.stage[n]], n)
		}
	}
	for stage, nodes := range byStage {
		clones := map[*op.Node]*op.Node{}
		again := s.worthRepeating(stage, nodes)
		for _, n := range again {
			clone := *n
			clones[n], s.tiled[&clone], s.stage[&clone] = &clone, true, stage
			nodes = append(nodes, &clone)
		}
		for _, n := range nodes {
			n.In = slices.Clone(n.In)
			for i, in := range n.In {
				if clones[in] != nil {
					n.In[i] = clones[in]
				}
			}
		}
	}
	s.nodes = op.Sorted(roots...)
	s.users = usersOf(s.nodes)
}

// worthRepeating chooses by a minimum cut. Each value that the stage may need has two vertices:
// the first is on the sink's side if the value is made again, and the second if it is needed at all.
func (s *schedule) worthRepeating(stage int, nodes []*op.Node) []*op.Node {
	net, made, crossing := newNetwork(), map[*op.Node]int{}, 0.0
	var earlier []*op.Node
	need := func(user *op.Node, by int) {
		for _, in := range user.In {
			if !in.Shape.Rows || s.tiled[in] && s.stage[in] == stage {
				continue
			}
			if made[in] == 0 {
				made[in], earlier = net.vertex(), append(earlier, in)
				net.join(made[in], net.vertex(), s.fetchCost(in))
			}
			net.join(made[in]+1, by, unlimited)
		}
	}
	for _, n := range nodes {
		need(n, sink)
	}
	for _, n := range earlier {
		if s.tiled[n] {
			crossing += float64(n.Shape.Size())
		}
	}
	if crossing <= cachedElements {
		return nil
	}
	for i := 0; i != len(earlier); i++ {
		n, cost := earlier[i], unlimited
		if repeat, ok := repeatCost(n); ok && s.tiled[n] && i < maxCandidates {
			cost = repeat
			need(n, made[n])
		}
		net.join(source, made[n], cost)
	}
	// The cut has the smallest source side, so what is free to make may be on the sink's side unneeded.
	kept := net.sourceSide()
	return slices.DeleteFunc(earlier, func(n *op.Node) bool { return kept[made[n]] })
}

// fetchCost is the time for a row of a value to reach a later stretch through memory.
func (s *schedule) fetchCost(n *op.Node) int {
	if !s.tiled[n] || s.isRoot[n] {
		return readCost * n.Shape.Width()
	}
	return (readCost + writeCost) * n.Shape.Width()
}

// repeatCost is the time to compute a row of a value, if the op is known to be quick.
func repeatCost(n *op.Node) (cost int, quick bool) {
	width := n.Shape.Width()
	switch p := n.Prim.(type) {
	case op.Unary:
		return functionCost * width, slices.Contains([]op.Unary{op.Exp, op.Log, op.Tanh, op.Sigmoid, op.Sqrt, op.Abs, op.Sign}, p)
	case op.Gather:
		return functionCost * width, true
	case op.Binary:
		return functionCost * width, p != op.Atan2
	case op.Sum, op.Extreme:
		joint, _ := op.Joint(n.InShapes()...)
		return operationCost * joint.Width(), true
	case op.Project:
		return productCost * n.Products() / n.Shape.Dims[0], true
	case op.Arithmetic, op.Where, op.Concat:
		return operationCost * width, true
	}
	return 0, n.IsView()
}
