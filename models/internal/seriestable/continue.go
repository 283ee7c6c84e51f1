package seriestable

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/seawhip/seawhip/dataset"
)

// maxBridgedSteps is the longest gap between the training data and a future that continues it.
const maxBridgedSteps = 10_000

const secondsPerDay = 24 * 60 * 60

// followTraining makes f the future of the training sequence of its name, or says why it cannot be.
func (f *Future) followTraining(m Memory, trainingByKey map[string]int) error {
	training, isKnown := trainingByKey[f.end.Key]
	if !isKnown {
		return fmt.Errorf("it had no sequence %q", f.end.Key)
	}
	if f.end.Steps > 0 {
		return errors.New("this sequence has outputs of its own")
	}
	gap := 0
	if m.Schema.Layout.Time != "" {
		var err error
		if gap, err = m.Schema.Ends[training].gapBefore(f.end.Clock, m.Schema.Layout.Snap); err != nil {
			return err
		}
	}
	f.continued = m.Schema.Ends[training]
	f.Training, f.end.Steps, f.span = training, -gap, f.span+gap
	if m.Tails.U.Cols > 0 {
		f.end.FutureInputs = append(m.inputsAfter(training, gap), f.end.FutureInputs...)
	}
	return nil
}

// gapBefore counts the steps between the end and the first step of a later clock, which may be moved to the nearest.
func (e End) gapBefore(later dataset.Clock, snap bool) (int, error) {
	gap, found := e.stepsTo(later, snap, maxBridgedSteps)
	if !found {
		return 0, fmt.Errorf("its next time is %s, and %s is neither that nor up to %d steps later", e.Clock.Text(e.Steps), later.Text(0), maxBridgedSteps)
	}
	return gap, nil
}

func (e End) stepsTo(later dataset.Clock, snap bool, most int) (gap int, found bool) {
	first, slack := instant(later, 0), timeSlack(e.Clock)
	if snap {
		slack = min(instant(e.Clock, e.Steps)-instant(e.Clock, e.Steps-1), instant(e.Clock, e.Steps+1)-instant(e.Clock, e.Steps)) / 2
	}
	gap = sort.Search(most, func(gap int) bool { return instant(e.Clock, e.Steps+gap) >= first-slack })
	return gap, math.Abs(instant(e.Clock, e.Steps+gap)-first) <= slack
}

// instant is the time of a step on a scale that all time zones share.
func instant(clock dataset.Clock, step int) float64 {
	_, offset := clock.Date(step).Zone()
	return clock.Value(step) - float64(offset)
}

// timeSlack is how far a time may stray from a clock. As within a table, it allows for the last working day
// of a month, for jitter, and for times with too few digits to be exact multiples of the step.
func timeSlack(clock dataset.Clock) float64 {
	const week, jitter, leastDigitsInStep = 7 * secondsPerDay, 0.05, 2.5
	if clock.Step.Months != 0 {
		return week
	}
	step, digit := max(clock.Step.Number, clock.Step.Seconds), math.Pow10(-clock.Decimals)
	if digits := clock.Step.Number / digit; digits > leastDigitsInStep && math.Abs(digits-math.Round(digits)) > 1e-6 {
		return max(jitter*step, digit)
	}
	return jitter * step
}

// inputsAfter returns the inputs of the steps that follow a training sequence's last output, row-major:
// those of its trailing rows, and then the last ones held.
func (m Memory) inputsAfter(training, steps int) []float64 {
	known, width := m.Schema.Ends[training].FutureInputs, m.Tails.U.Cols
	last := m.Tails.U.Row(m.Tails.Spans()[training].To - 1)
	if len(known) > 0 {
		last = known[len(known)-width:]
	}
	return slices.Concat(known, slices.Repeat(last, steps))[:steps*width]
}
