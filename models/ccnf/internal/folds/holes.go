package folds

import (
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// A shape is a set of nodes as a walk from its first. Each step leads from an earlier node to one of that node's neighbours.
type shape []step

type step struct{ from, rank, degree int32 } // the index of the earlier node; which of its so many neighbours

// holeShapes cuts the nodes that have a depth into shapes, the deepest first. A shape is a hole, or of a hole that
// is large for its depth, a piece that reaches no more than twice the depth from its deepest node: where most
// labels are missing all holes join into one, which is nowhere far from a label.
func holeShapes(adjacent edges.Adjacency, depths []int, largest int) (shapes []shape) {
	order := slices.DeleteFunc(sequence.Indices(len(depths)), func(i int) bool { return depths[i] <= 0 })
	slices.SortStableFunc(order, func(a, b int) int { return depths[b] - depths[a] })
	taken := make([]bool, len(depths))
	for _, centre := range order {
		if !taken[centre] {
			shapes = append(shapes, grow(adjacent, centre, 2*depths[centre], largest, taken, func(node int32) bool { return depths[node] > 0 }))
		}
	}
	// A copy lands among the holes that there are. Where those are most of the graph it must be smaller, to be as deep.
	labels := len(slices.DeleteFunc(slices.Clone(depths), func(depth int) bool { return depth != 0 }))
	for i := 0; i < len(shapes) && labels < len(order); i++ {
		shapes[i] = shapes[i][:max(len(shapes[i])*labels/len(order), 1)]
	}
	return shapes
}

// grow walks breadth first over the nodes that are inside and not taken, and takes them.
func grow(adjacent edges.Adjacency, centre, radius, largest int, taken []bool, inside func(int32) bool) shape {
	nodes, distances, walk := []int32{int32(centre)}, []int{0}, shape{{}}
	taken[centre] = true
	for i := 0; i < len(nodes) && distances[i] < radius; i++ {
		for rank, next := range adjacent[nodes[i]] {
			if !taken[next] && inside(next) && len(nodes) < largest {
				taken[next], nodes, distances = true, append(nodes, next), append(distances, distances[i]+1)
				walk = append(walk, step{int32(i), int32(rank), int32(len(adjacent[nodes[i]]))})
			}
		}
	}
	return walk
}

// balls returns, for data without holes, the neighbourhoods of some labels with the depths deepest, …, 4, 2, 1.
// The smaller a ball, the more often it is listed, so that each size covers about as many nodes.
func balls(adjacent edges.Adjacency, labelled []int, deepest, largest int, rng *rand.Rand) (shapes []shape) {
	for depth := deepest; depth > 0; depth /= 2 {
		ball := grow(adjacent, labelled[rng.IntN(len(labelled))], depth-1, largest, make([]bool, len(adjacent)), func(int32) bool { return true })
		shapes = append(shapes, ball)
		for covered := len(ball); covered < len(shapes[0]); covered += len(ball) {
			shapes = append(shapes, ball)
		}
	}
	return shapes
}

// copyTo repeats the walk from another node. Neighbours are listed in order, so on a chain or a grid the copy is
// the shape itself, moved. Where a step is barred it takes another from that node, or else from the earliest that has one.
func (s shape) copyTo(adjacent edges.Adjacency, seed int32) []int32 {
	nodes, inCopy, hemmedIn := []int32{seed}, map[int32]bool{seed: true}, 0
	extend := func(from int32, st step) bool {
		neighbours := adjacent[from]
		for i := range neighbours {
			if next := neighbours[(int(st.rank)*len(neighbours)/int(st.degree)+i)%len(neighbours)]; !inCopy[next] {
				inCopy[next], nodes = true, append(nodes, next)
				return true
			}
		}
		return false
	}
	for _, st := range s[1:] {
		for from := nodes[st.from]; !extend(from, st); from = nodes[hemmedIn] {
			if from == nodes[hemmedIn] {
				if hemmedIn++; hemmedIn == len(nodes) {
					return nodes
				}
			}
		}
	}
	return nodes
}

// scatter returns, for each fold, the rows that it hides: copies of the first shape, and then of others at random,
// until they cover its share of the labels. Each copy starts on a label that no fold has hidden yet.
func scatter(adjacent edges.Adjacency, shapes []shape, labelled []int, folds int, rng *rand.Rand) [][]int {
	seeds, next := sequence.Take(labelled, rng.Perm(len(labelled))), 0
	isLabel, lastFold := make([]bool, len(adjacent)), slices.Repeat([]int{None}, len(adjacent))
	for _, row := range labelled {
		isLabel[row] = true
	}
	hidden, share := make([][]int, folds), len(labelled)/folds
	for fold := range hidden {
		for s := shapes[0]; len(hidden[fold]) < share; s = shapes[rng.IntN(len(shapes))] {
			// The folds before have hidden at most their shares, so there is a seed left.
			for lastFold[seeds[next]] != None {
				next++
			}
			for _, node := range s.copyTo(adjacent, int32(seeds[next])) {
				if isLabel[node] && lastFold[node] != fold && len(hidden[fold]) < share {
					lastFold[node], hidden[fold] = fold, append(hidden[fold], int(node))
				}
			}
		}
	}
	return hidden
}
