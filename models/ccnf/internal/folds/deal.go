// Package folds divides labels for validation.
package folds

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// None is the fold of what is never held out.
const None = -1

// Deal gives each item, in a seeded order, to the fold that has least so
// far. Large items go first, so that the folds come out even. An item of size 0 has [None].
func Deal(sizes []int, folds int, rng *rand.Rand) []int {
	order := rng.Perm(len(sizes))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	fold, loads := slices.Repeat([]int{None}, len(sizes)), make([]int, folds)
	for _, item := range order {
		if sizes[item] > 0 {
			fold[item] = slices.Index(loads, slices.Min(loads))
			loads[fold[item]] += sizes[item]
		}
	}
	return fold
}

// dealPatches is [Deal] for a batch's nodes, in patches of neighbours with so many labels each.
func dealPatches(b *field.Batch, y []float64, size, folds int, rng *rand.Rand) []int {
	patchOf, sizes := slices.Repeat([]int{None}, len(y)), []int{0}
	for i, t := range b.Topologies {
		patch, labels, adjacent := patchOf[b.Starts[i]:b.Starts[i+1]], y[b.Starts[i]:], neighbourLists(t)
		for seed := range t.Nodes {
			// A patch grows breadth first, and goes on from the next free node if it is hemmed in.
			for queue := []int32{int32(seed)}; len(queue) > 0; queue = queue[1:] {
				node, last := queue[0], len(sizes)-1
				if patch[node] != None {
					continue
				}
				patch[node], queue = last, append(queue, adjacent[node]...)
				if sizes[last] += tabular.CountPresent(labels[node : node+1]); sizes[last] == size {
					sizes = append(sizes, 0)
					break
				}
			}
		}
	}
	return sequence.Take(Deal(sizes, folds, rng), patchOf)
}

func neighbourLists(t *layers.Topology) [][]int32 {
	adjacent := make([][]int32, t.Nodes)
	for _, edges := range slices.Concat(t.Similarity, t.Sparsity) {
		for _, e := range edges {
			adjacent[e.From], adjacent[e.To] = append(adjacent[e.From], int32(e.To)), append(adjacent[e.To], int32(e.From))
		}
	}
	return adjacent
}

// Without returns y with the labels of one fold missing.
func Without(y []float64, foldOf []int, fold int) []float64 {
	y = slices.Clone(y)
	for i, f := range foldOf {
		if f == fold {
			y[i] = math.NaN()
		}
	}
	return y
}

// Only returns some rows, with −1 for those that are not in a fold. What is in none counts as in the first.
func Only(rows, foldOf []int, fold int) []int {
	rows = slices.Clone(rows)
	for i, row := range rows {
		if max(foldOf[row], 0) != fold {
			rows[i] = -1
		}
	}
	return rows
}
