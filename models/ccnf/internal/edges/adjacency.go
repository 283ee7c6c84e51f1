package edges

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/layers"
)

// Adjacency lists each node's neighbours in increasing order, over all edge types and all the sequences, stacked.
type Adjacency [][]int32

// NewAdjacency leaves out the edges that join nothing: those of weight 0, and those from a node to itself.
func NewAdjacency(topologies []*layers.Topology) Adjacency {
	nodes, ends := 0, 0
	for _, t := range topologies {
		nodes += t.Nodes
	}
	all, counts := make(Adjacency, nodes), make([]int32, nodes)
	eachPair(topologies, func(from, to int) { counts[from]++; counts[to]++; ends += 2 })
	room := make([]int32, ends)
	for i, count := range counts {
		all[i], room = room[:0:count], room[count:]
	}
	eachPair(topologies, func(from, to int) { all[from], all[to] = append(all[from], int32(to)), append(all[to], int32(from)) })
	for i, neighbours := range all {
		slices.Sort(neighbours)
		all[i] = slices.Compact(neighbours)
	}
	return all
}

func eachPair(topologies []*layers.Topology, visit func(from, to int)) {
	start := 0
	for _, t := range topologies {
		for _, list := range listsOf(t) {
			for _, e := range list {
				if e.From != e.To && e.Weight > 0 {
					visit(start+e.From, start+e.To)
				}
			}
		}
		start += t.Nodes
	}
}

// Unreached is the depth of a node that no path joins to a label.
const Unreached = -1

// Depths returns each node's distance, in edges, from the nearest label in y.
func (a Adjacency) Depths(y []float64) []int {
	depths, _ := a.nearestLabels(y)
	return depths
}

func (a Adjacency) nearestLabels(y []float64) (depths []int, nearest []int32) {
	depths, nearest = slices.Repeat([]int{Unreached}, len(a)), make([]int32, len(a))
	queue := make([]int32, 0, len(a))
	for i, label := range y {
		if !math.IsNaN(label) {
			depths[i], nearest[i], queue = 0, int32(i), append(queue, int32(i))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range a[queue[0]] {
			if depths[next] == Unreached {
				depths[next], nearest[next], queue = depths[queue[0]]+1, nearest[queue[0]], append(queue, next)
			}
		}
	}
	return depths, nearest
}
