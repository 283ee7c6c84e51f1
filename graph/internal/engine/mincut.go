package engine

import "math"

// The two vertices that every network has.
const source, sink = 0, 1

const unlimited = math.MaxInt / 4

// A network is a directed graph with capacities. Edge e^1 is the reverse of edge e.
type network struct {
	leaving [][]int
	head    []int
	room    []int
}

func newNetwork() *network { return &network{leaving: make([][]int, 2)} }

func (g *network) vertex() int {
	g.leaving = append(g.leaving, nil)
	return len(g.leaving) - 1
}

func (g *network) join(from, to, capacity int) {
	g.leaving[from] = append(g.leaving[from], len(g.head))
	g.leaving[to] = append(g.leaving[to], len(g.head)+1)
	g.head = append(g.head, to, from)
	g.room = append(g.room, capacity, 0)
}

// sourceSide returns the smallest source side of a minimum cut, by Dinic's algorithm.
func (g *network) sourceSide() []bool {
	level, tried := make([]int, len(g.leaving)), make([]int, len(g.leaving))
	for g.measureLevels(level); level[sink] > 0; g.measureLevels(level) {
		clear(tried)
		for more := true; more; {
			more = g.augment(source, unlimited, level, tried) > 0
		}
	}
	reached := make([]bool, len(level))
	for v := range level {
		reached[v] = level[v] > 0
	}
	return reached
}

// measureLevels counts the vertices on a shortest path with room from the source, or 0 if there is none.
func (g *network) measureLevels(level []int) {
	clear(level)
	level[source] = 1
	for queue := []int{source}; len(queue) > 0; queue = queue[1:] {
		for _, e := range g.leaving[queue[0]] {
			if v := g.head[e]; g.room[e] > 0 && level[v] == 0 {
				level[v], queue = level[queue[0]]+1, append(queue, v)
			}
		}
	}
}

// augment sends flow along one shortest path from v to the sink, and returns how much.
func (g *network) augment(v, limit int, level, tried []int) int {
	if v == sink {
		return limit
	}
	for ; tried[v] < len(g.leaving[v]); tried[v]++ {
		if e := g.leaving[v][tried[v]]; g.room[e] > 0 && level[g.head[e]] == level[v]+1 {
			if flow := g.augment(g.head[e], min(limit, g.room[e]), level, tried); flow > 0 {
				g.room[e] -= flow
				g.room[e^1] += flow
				return flow
			}
		}
	}
	return 0
}
