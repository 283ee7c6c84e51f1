package edges

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// OnOneMap reports whether there are types, and all are knn or rbf over the same coordinates.
func (t Types) OnOneMap() bool {
	return len(t.All) > 0 && !slices.ContainsFunc(t.All, func(e Type) bool {
		return !e.Rule.Spatial() || !slices.Equal(e.Rule.Columns, t.All[0].Rule.Columns)
	})
}

// Distances returns each node's distance from the nearest label of its sequence, or +Inf without one.
// The types must be [Types.OnOneMap], and have joined these sequences.
func (t Types) Distances(sequences []sequence.Sequence, y []float64) []float64 {
	distances := make([]float64, 0, len(y))
	for _, s := range sequences {
		labels := y[len(distances):][:s.Len()]
		labelled := slices.DeleteFunc(sequence.Indices(len(labels)), func(i int) bool { return math.IsNaN(labels[i]) })
		tree := newTree(s.Points(), t.All[0].Rule.Columns, labelled)
		for node, label := range labels {
			nearest := neighbour{}
			if math.IsNaN(label) {
				nearest.square = math.Inf(1)
				tree.search(node, 0, len(labelled), 0, &nearest, func(found neighbour) { nearest = found })
			}
			distances = append(distances, math.Ldexp(math.Sqrt(nearest.square), tree.exponent))
		}
	}
	return distances
}
