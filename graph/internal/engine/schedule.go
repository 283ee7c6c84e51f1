package engine

import (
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
	var open []*op.Node
	for _, n := range s.nodes {
		s.tiled[n] = tiles(n)
		for _, in := range n.In {
			s.stage[n] = max(s.stage[n], s.stage[in]+s.delay(in, n))
		}
		if s.tiled[n] {
			s.stages = max(s.stages, s.stage[n]+1)
			open = append(open, n)
		}
	}
	latest := s.latestStages()
	for stage := range s.stages {
		open = s.fillStage(stage, open, latest)
	}
	s.stages++ // the last has only whole-array nodes
	return s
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
		latest[n] = last
	}
	return latest
}

// fillStage decides, by a minimum cut, which of the open nodes run in a stage.
// It returns the others.
func (s *schedule) fillStage(stage int, open []*op.Node, latest map[*op.Node]int) []*op.Node {
	net, vertex := newNetwork(), map[*op.Node]int{}
	for _, n := range open {
		vertex[n] = net.vertex()
	}
	// charge adds a cost if from is on the source's side and a user of n is not.
	charge := func(from int, n *op.Node, cost int, join func(from, to, capacity int)) {
		hub := net.vertex()
		join(from, hub, cost)
		for _, user := range s.users[n] {
			if v, ok := vertex[user]; ok {
				join(hub, v, unlimited)
			}
		}
	}
	joinReversed := func(from, to, capacity int) { net.join(to, from, capacity) }
	charged := map[*op.Node]bool{}
	for _, n := range open {
		if latest[n] == stage {
			net.join(source, vertex[n], unlimited)
		}
		early := s.stage[n] <= stage
		for _, in := range n.In {
			if v, ok := vertex[in]; ok {
				net.join(vertex[n], v, unlimited)
				early = early && s.delay(in, n) == 0
			} else if in.Shape.Rows && !charged[in] { // in memory: each side that needs it reads it
				charged[in] = true
				charge(source, in, in.Shape.Width(), net.join)
				charge(sink, in, in.Shape.Width(), joinReversed)
			}
		}
		if !early {
			net.join(vertex[n], sink, unlimited)
		} else if n.Shape.Rows { // written, and read again
			charge(vertex[n], n, 2*n.Shape.Width(), net.join)
		}
	}
	now := net.sourceSide()
	return slices.DeleteFunc(open, func(n *op.Node) bool {
		if now[vertex[n]] {
			s.stage[n] = stage
		}
		return now[vertex[n]]
	})
}

// groups returns the steps in order: a whole-array node alone, or the nodes of a stretch.
func (s *schedule) groups() [][]*op.Node {
	wholes, stretches := make([][][]*op.Node, s.stages), make([][][]*op.Node, s.stages)
	for _, n := range s.nodes {
		stage := s.stage[n]
		if !s.tiled[n] {
			wholes[stage] = append(wholes[stage], []*op.Node{n})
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
