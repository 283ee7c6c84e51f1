package mixture

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
)

// Centres returns those of at most n clusters, by k-means from a random start. Each first centre is the best of a few
// points drawn in proportion to their squared distance from the others (greedy k-means++, Arthur and Vassilvitskii 2007).
func Centres(points dense.Matrix, n int, random *rand.Rand) dense.Matrix {
	const draws = 3
	centres := dense.New(min(n, points.Rows), points.Cols)
	distances, running := slices.Repeat([]float64{1e300 / float64(points.Rows)}, points.Rows), make([]float64, points.Rows)
	for c := range centres.Rows {
		floats.CumSum(running, distances)
		before, least := distances, math.Inf(1)
		for range draws {
			drawn, _ := slices.BinarySearch(running, random.Float64()*running[points.Rows-1])
			after := make([]float64, points.Rows)
			for i := range after {
				square := 0.0
				for k, v := range points.Row(drawn) {
					square += (v - points.At(i, k)) * (v - points.At(i, k))
				}
				after[i] = min(before[i], square)
			}
			if total := floats.Sum(after); total < least {
				distances, least = after, total
				copy(centres.Row(c), points.Row(drawn))
			}
		}
	}
	settle(points, centres)
	return centres
}

// settle moves the centres by Lloyd's algorithm, and returns the points of each.
func settle(points, centres dense.Matrix) [][]int {
	const sweeps = 10
	groups := make([][]int, centres.Rows)
	for range sweeps {
		for c := range groups {
			groups[c] = groups[c][:0]
		}
		for i, c := range Nearest(points, centres) {
			groups[c] = append(groups[c], i)
		}
		for c, group := range groups {
			if len(group) > 0 {
				copy(centres.Row(c), meanOf(points, group))
			}
		}
	}
	return groups
}

// Nearest returns the nearest centre to each point.
func Nearest(points, centres dense.Matrix) []int {
	products, norms := dense.New(points.Rows, centres.Rows), make([]float64, centres.Rows)
	products.MulT(points, centres, 0)
	for c := range norms {
		norms[c] = dense.Dot(centres.Row(c), centres.Row(c)) / 2
	}
	nearest := make([]int, points.Rows)
	for i := range nearest {
		row := products.Row(i)
		for c := range row {
			if norms[c]-row[c] < norms[nearest[i]]-row[nearest[i]] {
				nearest[i] = c
			}
		}
	}
	return nearest
}
