package folds

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func gridAdjacency(side int) edges.Adjacency {
	var list []layers.Edge
	for i := range side * side {
		if i%side > 0 {
			list = append(list, layers.Edge{From: i - 1, To: i, Weight: 1})
		}
		if i >= side {
			list = append(list, layers.Edge{From: i - side, To: i, Weight: 1})
		}
	}
	return edges.NewAdjacency([]*layers.Topology{{Nodes: side * side, Similarity: [][]layers.Edge{list}}})
}

func TestAHoleIsCopiedInItsShape(t *testing.T) {
	const side, centre, moved = 30, 5*30 + 5, 12*30 + 9
	adjacent, y := gridAdjacency(side), make([]float64, side*side)
	var want []int32
	for _, offset := range []int{-side - 1, -side, -side + 1, -1, 0, 1, 2, 3, side - 1, side, side + 1} {
		y[centre+offset], want = math.NaN(), append(want, int32(centre+offset+moved))
	}
	depths := adjacent.Depths(y)
	shapes := holeShapes(adjacent, depths, 100)
	if len(shapes) != 1 || depths[centre] != 2 || slices.Max(depths) != 2 {
		t.Fatalf("got %d shapes, and the depth %d", len(shapes), depths[centre])
	}
	if got := slices.Sorted(slices.Values(shapes[0].copyTo(adjacent, centre+moved))); !slices.Equal(got, want) {
		t.Errorf("the copy is %v, want %v", got, want)
	}
}

// Whether labels are missing in one block, here and there or nearly everywhere, the held-out ones lie about as deep.
func TestFoldsAreAsDeepAsTheHoles(t *testing.T) {
	const side = 60
	adjacent, rng := gridAdjacency(side), rand.New(rand.NewPCG(1, 1))
	for name, missing := range map[string]func(int) bool{
		"block":  func(i int) bool { return i/side/15 == 1 && i%side/15 == 1 },
		"some":   func(int) bool { return rng.Float64() < 0.1 },
		"nearly": func(int) bool { return rng.Float64() < 0.9 },
	} {
		y, labelled := make([]float64, side*side), []int{}
		for i := range y {
			if y[i] = math.NaN(); !missing(i) {
				y[i], labelled = 0, append(labelled, i)
			}
		}
		meanDepth := func(y []float64, rows []int) (mean float64) {
			for _, depth := range sequence.Take(adjacent.Depths(y), rows) {
				mean += float64(depth) / float64(len(rows))
			}
			return mean
		}
		want := meanDepth(y, sequence.MissingRows(y))
		for _, rows := range scatter(adjacent, holeShapes(adjacent, adjacent.Depths(y), len(y)/10), labelled, 5, rng) {
			expect.Between(t, name+": the mean depth", meanDepth(hide(y, rows), rows), 0.7*want, 2*want)
			expect.Between(t, name+": the labels hidden", float64(len(rows)), float64(len(labelled)/5), float64(len(labelled)/5))
		}
	}
}
