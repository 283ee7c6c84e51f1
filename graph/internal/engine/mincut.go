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

// sourceSide returns the smallest source side of a minimum cut (Edmonds and Karp).
func (g *network) sourceSide() []bool {
	reached, via := make([]bool, len(g.leaving)), make([]int, len(g.leaving))
	var queue []int
	for {
		clear(reached)
		reached[source] = true
		queue = append(queue[:0], source)
		for next := 0; next < len(queue) && !reached[sink]; next++ {
			for _, e := range g.leaving[queue[next]] {
				if v := g.head[e]; g.room[e] > 0 && !reached[v] {
					reached[v], via[v] = true, e
					queue = append(queue, v)
				}
			}
		}
		if !reached[sink] {
			return reached
		}
		flow := unlimited
		for v := sink; v != source; v = g.head[via[v]^1] {
			flow = min(flow, g.room[via[v]])
		}
		for v := sink; v != source; v = g.head[via[v]^1] {
			g.room[via[v]] -= flow
			g.room[via[v]^1] += flow
		}
	}
}
