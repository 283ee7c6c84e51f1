package optim

import (
	"errors"
	"fmt"
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
)

// maxHalvings bounds how often a step to a cost that is not finite is halved.
const maxHalvings = 60

// A rule turns gradients into steps.
type rule interface {
	// absorb takes in the clipped gradient at a new point.
	absorb(grad []float64)
	// direction writes what to subtract from the point, at a rate of 1.
	direction(dst []float64)
	record(l *ledger)
}

// descent is what Adam and SGD share: clipping, a scheduled rate, mini-batches,
// and backing away from costs that are not finite.
type descent struct {
	*run
	rule
	rate                float64
	schedule            Schedule
	clipNorm, clipValue float64
	scratch             []float64
}

// prepare checks the shared settings. If ranked, a lower cost is a better point.
func (d *descent) prepare(ranked bool) (stepper, error) {
	d.decays = !ranked
	if ranked && d.batches == nil {
		d.keepBest()
	}
	d.scratch = d.space.vector()
	return d, checkSpans(d.method,
		nonNegative("Rate", d.rate), nonNegative("ClipNorm", d.clipNorm), nonNegative("ClipValue", d.clipValue))
}

func (d *descent) begin() { d.absorb(d.clipped()) }

func (d *descent) record(book *ledger) { d.rule.record(book) }

func (d *descent) step() error {
	rate := d.rate
	if d.schedule != nil {
		factor := d.schedule(d.iteration)
		if !(factor >= 0 && finite(factor)) {
			return fmt.Errorf("the schedule gives the factor %v", factor)
		}
		rate *= factor
	}
	if err := d.deal(d.iteration + 1); err != nil {
		return err
	}
	d.direction(d.scratch)
	err := d.try(d.scratch, -rate)
	for i := 0; i < maxHalvings && errors.Is(err, ErrNotFinite); i++ {
		rate /= 2
		err = d.try(d.scratch, -rate)
	}
	if errors.Is(err, ErrNotFinite) {
		return fmt.Errorf("no step is short enough: %w", err)
	}
	if err != nil {
		return err
	}
	if rate == 0 {
		// A pause in the schedule is not convergence.
		d.lull.length = 0
	}
	d.advance()
	d.absorb(d.clipped())
	return nil
}

// clipped returns the current gradient within the limits.
func (d *descent) clipped() []float64 {
	grad, largest := d.at.grad, d.at.norm
	if d.clipValue > 0 && largest > d.clipValue {
		for i, g := range grad {
			d.scratch[i] = min(max(g, -d.clipValue), d.clipValue)
		}
		grad, largest = d.scratch, d.clipValue
	}
	if d.clipNorm == 0 || largest*math.Sqrt(float64(d.space.split.Longest*d.team.Size())) <= d.clipNorm {
		return grad
	}
	// Dividing by the largest element first keeps the squares from overflowing.
	kernel.Affine(d.scratch, grad, 1/largest, 0)
	norm := math.Sqrt(d.dot(d.scratch, d.scratch))
	kernel.Affine(d.scratch, d.scratch, min(largest, d.clipNorm/norm), 0)
	return d.scratch
}
