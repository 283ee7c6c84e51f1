package search

import (
	"math"

	"github.com/seawhip/seawhip/layers"
)

// budget sizes a search from counts alone, never from the clock.
type budget struct {
	rows, features float64
	solving        float64 // the work of the sparse algebra in one evaluation
	total          float64
	iterations     int // of one fit, at most
	judged         int // the folds on which a setting is judged
}

func newBudget(layout *layers.FieldLayout, features int, options *Options) budget {
	b := budget{rows: float64(layout.Rows()), features: float64(features), solving: solvingWork(layout), iterations: options.Iterations}
	usual := b.evaluation(Setting{Mean: FieldMean, Gates: usualGates})
	gates := usual - b.solving
	b.total = max(baseWork*math.Pow((gates+min(b.solving*solvingShare, mostSolving*gates))/baseEvaluation, workPower), leastWork)
	evaluations := b.total / usual
	if b.iterations == 0 {
		b.iterations = min(max(int(evaluations/fitsInBudget), lowestIterationLimit), highestIterationLimit)
	}
	if !options.Quick {
		b.judged = min(max(int(evaluations/usualIterations/fitsForEachFold), 1), foldCount)
	}
	return b
}

func solvingWork(layout *layers.FieldLayout) float64 {
	stored, applied := layout.FactorSize()
	column := float64(applied) / float64(layout.Rows())
	return float64(stored)*min(bandWork*column, supernodeWork+column*supernodeColumnWork) + solveWork*float64(applied)
}

// evaluation returns the work of one cost and gradient on all the rows.
func (b *budget) evaluation(s Setting) float64 {
	work := b.rows * (rowWork + featureWork*b.features + float64(s.Gates)*(gateWork+weightWork*b.features))
	if s.Mean != EdgeFreeMean {
		work += b.solving
	}
	return work + callWork
}

// fit returns the work to expect of one fit.
func (b *budget) fit(s Setting) float64 {
	return b.evaluation(s) * float64(min(b.iterations, usualIterations))
}
