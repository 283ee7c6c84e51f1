package layers

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/matrix"
)

// Viterbi returns the likeliest path of a [RegimeChain], given the values of its nodes: the regime of each step,
// counted from 0. lengths divides the rows of costs into sequences; nil means one. Ties go to the lower regime.
func Viterbi(start []float64, moves, costs mat.Matrix, lengths []int) ([]int, error) {
	steps, n := matrix.Dims(costs)
	if from, to := matrix.Dims(moves); n == 0 || len(start) != n || from != n || to != n {
		return nil, fmt.Errorf("layers: the costs have %d regimes, but the start has %d and the moves %d × %d", n, len(start), from, to)
	}
	if lengths == nil {
		lengths = []int{steps}
	}
	total := 0
	for _, length := range lengths {
		total += min(length, steps+1)
	}
	if total != steps || slices.Min(lengths) < 1 {
		return nil, fmt.Errorf("layers: the lengths of the sequences must be positive, and add up to the %d steps", steps)
	}
	into := mat.DenseCopyOf(moves.T())
	path, origins := make([]int, 0, steps), make([]int32, slices.Max(lengths)*n)
	best, ahead, scores := make([]float64, n), make([]float64, n), make([]float64, n)
	for _, length := range lengths {
		first := len(path)
		copy(ahead, start)
		for t := range length {
			for j := range best {
				best[j] = ahead[j] - costs.At(first+t, j)
			}
			top := slices.Max(best)
			if math.IsNaN(top) || math.IsInf(top, 0) {
				return nil, fmt.Errorf("layers: no regime has a finite cost at row %d, or one is NaN", first+t)
			}
			floats.AddConst(-top, best)
			for j := range ahead {
				origin := floats.MaxIdx(floats.AddTo(scores, best, into.RawRowView(j)))
				ahead[j], origins[t*n+j] = scores[origin], int32(origin)
			}
		}
		path = path[:first+length]
		path[first+length-1] = floats.MaxIdx(best)
		for t := length - 2; t >= 0; t-- {
			path[first+t] = int(origins[t*n+path[first+t+1]])
		}
	}
	return path, nil
}
