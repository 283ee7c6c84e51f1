package edges

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/layers"
)

// Spacings holds, for each edge type alone, the usual number of edges from one label to the next. A sparsity type has 1.
type Spacings []int

// NewSpacings measures the labels y, which are stacked, along so many types.
func NewSpacings(topologies []*layers.Topology, types int, y []float64) Spacings {
	spacings, alone := slices.Repeat([]int{1}, types), make([]*layers.Topology, len(topologies))
	if !slices.ContainsFunc(y, math.IsNaN) {
		return spacings
	}
	for k := range topologies[0].Similarity {
		for i, t := range topologies {
			alone[i] = &layers.Topology{Nodes: t.Nodes, Similarity: t.Similarity[k : k+1]}
		}
		spacings[k] = NewAdjacency(alone).spacing(y)
	}
	return spacings
}

// Closer returns the lesser spacing of each type, since close labels in one part of the data teach all of it.
func (s Spacings) Closer(other Spacings) Spacings {
	s = slices.Clone(s)
	for k := range s {
		s[k] = min(s[k], other[k])
	}
	return s
}

// Widest returns the greatest spacing, or 1 if there are no edges.
func (s Spacings) Widest() int {
	if len(s) == 0 {
		return 1
	}
	return slices.Max(s)
}

// spacing returns the median number of edges from a label in y to the nearest other one, or 1 if no two are joined.
func (a Adjacency) spacing(y []float64) int {
	depths, nearest := a.nearestLabels(y)
	// The shortest path from a label to another crosses the border of the nodes that are nearest to it.
	gaps := make([]int, len(a))
	for node, neighbours := range a {
		for _, next := range neighbours {
			if label, gap := nearest[node], depths[node]+1+depths[next]; nearest[next] != label && (gaps[label] == 0 || gap < gaps[label]) {
				gaps[label] = gap
			}
		}
	}
	if gaps = slices.DeleteFunc(gaps, func(gap int) bool { return gap == 0 }); len(gaps) == 0 {
		return 1
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}
