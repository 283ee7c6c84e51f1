package search

import (
	"math"
	"sync"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
)

// budget sizes a search from counts alone, never from the clock.
type budget struct {
	rows     float64
	features *field.Features
	solving  float64        // the work of the sparse algebra in one evaluation
	curved   func() float64 // the same with curvature; +Inf if its factor would be too large

	total      float64
	iterations int  // of one fit, at most
	judged     int  // the folds on which a setting is judged
	scarce     bool // few fits can be afforded
}

func newBudget(batch *field.Batch, features *field.Features, options *Options) (budget, error) {
	whole := batch.Whole()
	layout, err := whole.Layout(field.Form{}, true)
	if err == nil {
		_, err = whole.Layout(options.On, true)
	}
	if err != nil {
		return budget{}, err
	}
	b := budget{rows: batch.Total(float64(layout.Rows())), features: features, solving: batch.Total(solvingWork(layout)), iterations: options.Iterations}
	b.curved = sync.OnceValue(func() float64 {
		curved, err := whole.Layout(field.Form{Curvature: true}, true)
		if err != nil {
			return batch.Total(math.Inf(1))
		}
		return batch.Total(solvingWork(curved))
	})
	usual := b.evaluation(Setting{Mean: FieldMean, Gates: usualGates})
	gates := usual - b.solving
	b.total = baseWork * math.Pow((gates+min(b.solving*solvingShare, mostSolving*gates))/baseEvaluation, workPower)
	b.total = max(b.total, min(leastWork, enoughEvaluations*usual))
	evaluations := b.total / usual
	if b.iterations == 0 {
		b.iterations = min(max(int(evaluations/fitsInBudget), lowestIterationLimit), highestIterationLimit)
	}
	if !options.Quick {
		b.judged = min(max(int(evaluations/usualIterations/fitsForEachFold), 1), foldCount)
	}
	b.scarce = evaluations/usualIterations < scarceFits
	return b, nil
}

func solvingWork(layout *layers.FieldLayout) float64 {
	stored, applied := layout.FactorSize()
	column := float64(applied) / float64(layout.Rows())
	return float64(stored)*min(bandWork*column, supernodeWork+column*supernodeColumnWork) + solveWork*float64(applied)
}

// evaluation returns the work of one cost and gradient on all the rows.
func (b *budget) evaluation(s Setting) float64 {
	inputs := float64(b.features.Width(s.Form))
	work := b.rows * (rowWork + featureWork*inputs + float64(s.Gates)*(gateWork+weightWork*inputs))
	solving := b.solving
	if s.Form.Curvature {
		solving = b.curved()
	}
	if s.Form.LabelNoise {
		solving *= 2
	}
	if s.Mean != EdgeFreeMean {
		work += solving
	}
	return work + callWork
}

// fit returns the work to expect of one fit from nothing.
func (b *budget) fit(s Setting) float64 {
	return b.evaluation(s) * float64(min(b.iterations, usualIterations))
}
