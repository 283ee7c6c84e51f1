package edges_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A label's distance to the next is its depth once it is hidden.
func TestSpacingIsTheMedianDepthOfAHiddenLabel(t *testing.T) {
	const nodes = 200
	rng := rand.New(rand.NewPCG(1, 1))
	for _, labels := range []int{0, 1, 2, 5, 12, 40, 200} {
		var list []layers.Edge
		for range nodes {
			list = append(list, layers.Edge{From: rng.IntN(nodes), To: rng.IntN(nodes), Weight: 1})
		}
		graph := []*layers.Topology{{Nodes: nodes, Similarity: [][]layers.Edge{list}}}
		adjacent, y := edges.NewAdjacency(graph), tabular.Missing(nodes)
		clear(y[:labels])
		var depths []int
		for i := range labels {
			y[i] = math.NaN()
			if depth := adjacent.Depths(y)[i]; depth != edges.Unreached {
				depths = append(depths, depth)
			}
			y[i] = 0
		}
		want := 1
		if slices.Sort(depths); depths != nil {
			want = depths[len(depths)/2]
		}
		if got := edges.NewSpacings(graph, 1, y).Widest(); got != want {
			t.Errorf("%d labels have the spacing %d, want %d", labels, got, want)
		}
	}
}
