package ccnf

import (
	"math"

	"github.com/seawhip/seawhip/layers"
)

const (
	usualGates      = 12
	usualIterations = 120
	mostAveraged    = 2 * validationFolds
)

// budget sizes a search from counts alone, never from the clock. Its unit of
// work is about a nanosecond of one core.
type budget struct {
	rows, features float64
	solving        float64 // the work of the sparse algebra in one evaluation
	total          float64
	iterations     int // of one fit, at most
	probed         int // the folds on which a setting is judged
}

func newBudget(layout *layers.FieldLayout, features int, config *Config) budget {
	b := budget{rows: float64(layout.Rows()), features: float64(features), iterations: config.Iterations}
	// An entry of the factor costs little in a narrow band, and more the longer its column is.
	stored, applied := layout.FactorSize()
	column := float64(applied) / b.rows
	b.solving = float64(stored)*min(3*column, 40+column/4) + 1.5*float64(applied)

	// The total grows more slowly than the data, so that small problems get a wide search and large ones few
	// fits. Sparse algebra counts only in part: it makes a fit dearer without giving it more to learn.
	usual := b.evaluation(setting{Mean: FieldMean, Gates: usualGates})
	gates := usual - b.solving
	b.total = max(8.5e9*math.Pow((gates+min(b.solving/2, 3*gates))/1e6, 2.0/3), 5e9)
	evaluations := b.total / usual
	if b.iterations == 0 {
		b.iterations = min(max(int(evaluations/25), 100), 500)
	}
	if !config.Quick {
		b.probed = min(max(int(evaluations/usualIterations/24), 1), validationFolds)
	}
	return b
}

// evaluation returns the work of one cost and gradient on all the rows.
func (b *budget) evaluation(s setting) float64 {
	work := b.rows * (10 + 2*b.features + float64(s.Gates)*(2.5+0.13*b.features))
	if s.Mean != EdgeFreeMean {
		work += b.solving
	}
	return work + 30e3
}

// fit returns the work to expect of one fit.
func (b *budget) fit(s setting) float64 {
	return b.evaluation(s) * float64(min(b.iterations, usualIterations))
}
