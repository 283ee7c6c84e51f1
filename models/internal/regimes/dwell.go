package regimes

import (
	"math"

	"github.com/seawhip/seawhip/internal/dense"
)

// A Dwell is about how many steps a regime lasts, or 0 if that is not known.
type Dwell int

const (
	// While starts compete, a regime holds for blocks of this share of the dwell. Flicker then has no way to cost least.
	blockShare = 1.0 / 7
	// A change is priced so that the mean stay is at least this share of the dwell, which is only a rough figure.
	leastStayShare = 0.8
	// It is at most this many nats for each output, and never less than twice that. A change with more evidence is kept,
	// however long regimes were said to last.
	mostPrice = 10
	// MaxPrice is the most that any change costs, which keeps its probability far from underflow.
	MaxPrice = 200
)

// Block is the number of steps that share a regime while starts compete. A typical sequence has room for them all.
func (d Dwell) Block(typicalLength, regimes int) int {
	return int(math.Round(blockShare * float64(min(int(d), typicalLength/max(regimes, 1)))))
}

// Price returns the least price of a change, to half a nat, at which the likeliest path stays about as long as was said.
func (d Dwell) Price(m Markov, costs dense.Matrix, lengths []int, outputs int) (price float64, err error) {
	low, high := 0, 2*min(mostPrice*max(outputs, 2), MaxPrice)
	for d > 0 && low < high && err == nil {
		middle := (low + high) / 2
		m.Price = float64(middle) / 2
		var path []int
		if path, err = m.Path(costs, lengths); err == nil && leastStayShare*float64(d)*float64(len(Runs(path, lengths))) > float64(len(path)) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return float64(low) / 2, err
}
