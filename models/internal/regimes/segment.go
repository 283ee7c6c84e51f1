package regimes

import (
	"cmp"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
)

// A Segmentation gives each step of some sequences a regime.
type Segmentation struct {
	Path          []int        // the likeliest
	Probabilities dense.Matrix // steps × regimes
}

// hopeless caps how much more a step costs in one regime than in another, which keeps a forbidden move dearer still.
const hopeless = 1e9

// Segment takes the cost of each step in each regime, which it may change.
func (m Markov) Segment(costs dense.Matrix, lengths []int) (s Segmentation, err error) {
	if !kernel.AllFinite(costs.Data) {
		return s, errors.New("the model's arithmetic overflowed: the data are too far from those that it was trained on")
	}
	for t := range costs.Rows {
		row := costs.Row(t)
		least := slices.Min(row)
		for i, cost := range row {
			row[i] = min(cost-least, hopeless)
		}
	}
	if s.Path, err = m.Path(costs, lengths); err != nil {
		return s, err
	}
	g := graph.New()
	first, next := m.Logs()
	chain := layers.RegimeChain{Start: g.Const(graph.Vector(first)), Moves: g.Const(next.Gonum()), Connected: m.connected()}
	smoothed, err := chain.Filter(g.Data("costs", costs.Gonum()), g.Indices("lengths", lengths)).Smoothed.Eval(nil)
	if err != nil {
		return s, err
	}
	s.Probabilities = dense.View(notNegative(smoothed.Data()), costs.Rows, costs.Cols)
	for t := range costs.Rows {
		row := s.Probabilities.Row(t)
		total := floats.Sum(row)
		for i := range row {
			row[i] /= total
		}
	}
	return s, nil
}

// Path returns the likeliest regimes alone.
func (m Markov) Path(costs dense.Matrix, lengths []int) ([]int, error) {
	first, next := m.Logs()
	return layers.Viterbi(first, next.Gonum(), costs.Gonum(), lengths)
}

// A Run is a stay in one regime.
type Run struct{ Regime, Steps int }

// Runs cuts a path into its stays.
func Runs(path, lengths []int) (runs []Run) {
	for _, length := range lengths {
		for t, regime := range path[:length] {
			if t == 0 || regime != path[t-1] {
				runs = append(runs, Run{Regime: regime})
			}
			runs[len(runs)-1].Steps++
		}
		path = path[length:]
	}
	return runs
}

// ByAppearance orders the n regimes by where a path first enters them. Those that it never does come last.
func ByAppearance(path []int, n int) []int {
	order, entered := make([]int, n), make([]uint, n)
	for i := range order {
		order[i], entered[i] = i, uint(slices.Index(path, i))
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(entered[i], entered[j]) })
	return order
}
