package engine

import (
	"maps"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A schedule gives each node a stage. A stage runs its whole-array nodes, and then
// its tiled nodes, as one stretch for each number of rows.
type schedule struct {
	nodes  []*op.Node
	users  map[*op.Node][]*op.Node
	isRoot map[*op.Node]bool
	tiled  map[*op.Node]bool
	stage  map[*op.Node]int
	stages int
	open   map[*op.Node]bool // tiled, and not yet placed: its stage is the earliest possible
}

// newSchedule uses as few stages as the graph allows. Within that freedom it places
// the tiled nodes so that as little as possible crosses between stretches, which
// puts an op and its derivative on the same tile unless something forbids it.
func newSchedule(roots []*op.Node, tiles func(*op.Node) bool) *schedule {
	s := &schedule{nodes: op.Sorted(roots...), isRoot: map[*op.Node]bool{}, tiled: map[*op.Node]bool{}, stage: map[*op.Node]int{}}
	s.users = usersOf(s.nodes)
	for _, root := range roots {
		s.isRoot[root] = true
	}
	for _, n := range s.nodes {
		s.tiled[n] = tiles(n)
	}
	for moved := true; moved; moved = s.alignLoops() {
		for _, n := range s.nodes {
			for _, in := range n.In {
				s.stage[n] = max(s.stage[n], s.stage[in]+s.delay(in, n))
			}
			if s.tiled[n] {
				s.stages = max(s.stages, s.stage[n]+1)
			}
		}
	}
	latest, due := s.latestStages(), make([][]*op.Node, s.stages)
	s.open = maps.Clone(s.tiled)
	for _, n := range s.nodes {
		if s.tiled[n] {
			due[latest[n]] = append(due[latest[n]], n)
		}
	}
	for stage, nodes := range due {
		s.fillStage(stage, slices.DeleteFunc(nodes, func(n *op.Node) bool { return !s.open[n] }))
	}
	s.stages++ // the last has only whole-array nodes
	s.recompute(roots)
	return s
}

// alignLoops puts the two ends of each carry in one stage, in which no scan of as many rows runs the
// other way. It reports whether it has moved any node, and so made others wait.
func (s *schedule) alignLoops() (moved bool) {
	type direction struct {
		stage, rows int
		backward    bool
	}
	var feedbacks []*op.Node
	for _, n := range s.nodes {
		if _, ok := n.Prim.(feedback); ok {
			feedbacks = append(feedbacks, n)
		}
	}
	taken := map[direction]bool{}
	for _, n := range feedbacks {
		p, stage := n.In[1].Prim.(previous), s.stage[n]
		for taken[direction{stage, p.rows, !p.backward}] {
			stage++
		}
		taken[direction{stage, p.rows, p.backward}] = true
		moved, s.stage[n.In[1]] = moved || s.stage[n.In[1]] != stage, stage
	}
	return moved
}

// delay is 1 if a user must wait for the stretch that makes its operand to end.
func (s *schedule) delay(operand, user *op.Node) int {
	if s.tiled[operand] && (!s.tiled[user] || !operand.Shape.Rows) {
		return 1
	}
	return 0
}

// latestStages returns how late each tiled node may run. Whole-array nodes stay as
// early as possible if a tiled node waits for them, and otherwise go last.
func (s *schedule) latestStages() map[*op.Node]int {
	latest := map[*op.Node]int{}
	for _, n := range slices.Backward(s.nodes) {
		last := s.stages
		if s.tiled[n] {
			last--
		}
		for _, user := range s.users[n] {
			last = min(last, latest[user]-s.delay(n, user))
		}
		if !s.tiled[n] {
			if last < s.stages {
				last = s.stage[n]
			}
			s.stage[n] = last
		}
		if _, ok := n.Prim.(feedback); ok {
			last = s.stage[n]
		}
		latest[n] = last
	}
	return latest
}

// A stage weighs at most maxCandidates nodes that could wait, and does not look among the
// readers of a value that has more than maxReaders. So planning takes linear time.
const maxCandidates, maxReaders = 400, 48

// candidates returns the nodes that are due in a stage, with their open operands, and then the
// nearest that could join them.
func (s *schedule) candidates(stage int, due []*op.Node) (nodes []*op.Node, needed int) {
	seen := map[*op.Node]bool{}
	visit := func(n *op.Node) {
		if s.open[n] && s.stage[n] <= stage && !seen[n] {
			seen[n], nodes = true, append(nodes, n)
		}
	}
	for _, n := range due {
		visit(n)
	}
	for ; needed < len(nodes); needed++ {
		for _, in := range nodes[needed].In {
			visit(in)
		}
	}
	visitReaders := func(n *op.Node) {
		if n.Shape.Rows && len(s.users[n]) <= maxReaders {
			for _, user := range s.users[n] {
				visit(user)
			}
		}
	}
	for i := 0; i < len(nodes) && len(nodes) < needed+maxCandidates; i++ {
		visitReaders(nodes[i])
		for _, in := range nodes[i].In {
			visit(in)
			visitReaders(in)
		}
	}
	return nodes, needed
}

// fillStage decides, by a minimum cut, which open nodes run in a stage.
func (s *schedule) fillStage(stage int, due []*op.Node) {
	nodes, needed := s.candidates(stage, due)
	net, vertex := newNetwork(), map[*op.Node]int{}
	for i, n := range nodes {
		if vertex[n] = source; i >= needed {
			vertex[n] = net.vertex()
		}
	}
	// charge adds a cost if from is on the source's side and a user of n is not.
	charge := func(from int, n *op.Node, cost int, join func(from, to, capacity int)) {
		if len(s.users[n]) > maxReaders {
			return
		}
		hub := net.vertex()
		join(from, hub, cost)
		for _, user := range s.users[n] {
			if v, ok := vertex[user]; ok {
				join(hub, v, unlimited)
			} else if s.open[user] {
				join(hub, sink, unlimited)
			}
		}
	}
	joinReversed := func(from, to, capacity int) { net.join(to, from, capacity) }
	charged := map[*op.Node]bool{}
	for _, n := range nodes {
		ready := true
		for _, in := range n.In {
			if v, ok := vertex[in]; ok && s.delay(in, n) == 0 {
				net.join(vertex[n], v, unlimited)
			} else if s.open[in] {
				ready = false
			} else if in.Shape.Rows && !charged[in] { // in memory: each side that needs it reads it
				charged[in] = true
				charge(source, in, in.Shape.Width(), net.join)
				charge(sink, in, in.Shape.Width(), joinReversed)
			}
		}
		if !ready {
			net.join(vertex[n], sink, unlimited)
		} else if n.Shape.Rows { // written, and read again
			charge(vertex[n], n, 2*n.Shape.Width(), net.join)
		}
	}
	now := net.sourceSide()
	for _, n := range nodes {
		if now[vertex[n]] {
			s.stage[n], s.open[n] = stage, false
		}
	}
}

// groups returns the steps in order: a whole-array node alone, consecutive small ones, or the nodes of a stretch.
func (s *schedule) groups() [][]*op.Node {
	wholes, stretches := make([][][]*op.Node, s.stages), make([][][]*op.Node, s.stages)
	for _, n := range s.nodes {
		stage := s.stage[n]
		if !s.tiled[n] {
			if last := len(wholes[stage]) - 1; last >= 0 && isSmall(n) && isSmall(wholes[stage][last][0]) {
				wholes[stage][last] = append(wholes[stage][last], n)
			} else if n.Source == nil {
				wholes[stage] = append(wholes[stage], []*op.Node{n})
			}
			continue
		}
		i := slices.IndexFunc(stretches[stage], func(group []*op.Node) bool { return rowCount(group[0]) == rowCount(n) })
		if i < 0 {
			stretches[stage] = append(stretches[stage], []*op.Node{n})
		} else {
			stretches[stage][i] = append(stretches[stage][i], n)
		}
	}
	var groups [][]*op.Node
	for stage := range s.stages {
		groups = append(append(groups, wholes[stage]...), stretches[stage]...)
	}
	return groups
}
