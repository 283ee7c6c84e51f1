package search

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
)

// lengthened returns weights on the residuals with a smaller Σ α, so that a label's pull reaches further. The mean stays.
func lengthened(w *field.Weights, steps int) *field.Weights {
	longer := *w
	longer.Alpha = floats.ScaleTo(make([]float64, len(w.Alpha)), math.Pow(rangeStep, -float64(steps)), w.Alpha)
	return &longer
}

// chooseRange lengthens the field's range for as long as that fills the held-out holes better. The likelihood is almost
// all about neighbours and says little of the range, and the gates take up the slow part of the residuals, which shortens it.
func (t *targetSearch) chooseRange(ctx context.Context) error {
	for best := t.field; best.Form.Residual && best.Scheme == folds.Holes && best.rangeSteps < mostRangeSteps; best = t.field {
		longer := *best
		longer.rangeSteps++
		if lengthened(t.averageOf(best.members), longer.rangeSteps).ScaledBy(1).LimitEdges(t.Features.Degrees, stiffest) {
			break
		}
		var err error
		if longer.validation, err = t.assess(ctx, best.Setting, longer.rangeSteps); err != nil {
			return err
		}
		if gain := math.Log(best.validation.pair.userSquares/longer.validation.pair.userSquares) / 2; !(gain > t.gainNeeded(best)) {
			break
		}
		t.promote(best, &longer)
	}
	return nil
}
