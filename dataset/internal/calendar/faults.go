package calendar

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// repeated explains a time that stands twice by its likeliest cause first.
func (a *axis) repeated(sequences []Sequence, key string, before, row int) error {
	fault := fmt.Sprintf("the time %s is repeated: it is also on %s", a.quote(row), a.column.Position(before))
	if key != "" {
		fault += ", in the same sequence " + cell.Quote(key)
	}
	repeats, pairs := 0, 0
	for i, j := range neighbours(sequences) {
		if pairs++; a.values[i] == a.values[j] {
			repeats++
		}
	}
	average := "to average the rows of one time, " + a.stepAdvice(sequences)
	if !a.clocksMayChange(row) && a.isLocalNight(row) {
		average += "; if the clocks went back then, " + a.inTraining(zoneAdvice)
	}
	switch {
	case 3*repeats < pairs && a.clocksMayChange(row):
		return a.column.Errorf(row, "%s; if the clocks went back then, %s; %s", fault, a.inTraining(zoneAdvice), average)
	case key == "":
		return a.column.Errorf(row, "%s; if the file holds several sequences, name their column with Columns.Sequence; if the time goes on in other columns, list them all in Columns.Time; %s", fault, average)
	}
	return a.column.Errorf(row, "%s; %s", fault, average)
}

func (a *axis) irregular(sequences []Sequence, before, row int) error {
	whose := map[bool]string{true: "the model's", false: "the usual"}[a.given]
	fault := fmt.Sprintf("the time %s is irregular: it is not a whole number of steps after %s on %s, and %s step is %v",
		a.quote(row), a.quote(before), a.column.Position(before), whose, a.step)
	if off := math.Abs(a.values[row] - a.values[before] - a.step.Seconds); off == secondsPerHour && a.dates != nil && a.zone == nil && !a.hasOffsets {
		fault += "; if the clocks changed then, " + a.inTraining(zoneAdvice)
	}
	return a.column.Errorf(row, "%s; to move rows to the nearest step, %s", fault, a.stepAdvice(sequences))
}

// inTraining says where a setting goes that a model remembers.
func (a *axis) inTraining(advice string) string {
	if a.given {
		return advice + " in training"
	}
	return advice
}

var roundSteps = strings.Fields("1ms 10ms 20ms 50ms 100ms 200ms 500ms 1s 2s 5s 10s 15s 20s 30s 1min 2min 5min 10min 15min 20min 30min 1h 2h 3h 4h 6h 8h 12h 1d 1w 2w 1mo 1q 6mo 1y")

// stepAdvice suggests the round step that is near the rows' median distance, or else the step that was found.
func (a *axis) stepAdvice(sequences []Sequence) string {
	const secondsPerMonth, near = 30.4 * secondsPerDay, 0.2
	text := a.step.String()
	var distances []float64
	for before, row := range neighbours(sequences) {
		if d := a.values[row] - a.values[before]; d > 0 {
			distances = append(distances, d)
		}
	}
	if slices.Sort(distances); a.dates != nil && distances != nil {
		median, nearest := distances[len(distances)/2], near
		if a.given {
			median = a.step.Seconds + secondsPerMonth*float64(a.step.Months)
		}
		for _, round := range roundSteps {
			step, _ := ParseStep(round)
			if off := math.Abs(math.Log(median / (step.Seconds + secondsPerMonth*float64(step.Months)))); off < nearest {
				text, nearest = round, off
			}
		}
	}
	return a.inTraining(fmt.Sprintf("set Columns.Step = %q", text))
}
