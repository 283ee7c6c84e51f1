package calendar

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

func (a *axis) readNumbers() (err error) {
	if a.values, a.mark, err = a.column.Numbers(); err != nil {
		return err
	}
	a.unit = math.Pow10(-a.decimals())
	if math.Abs(a.values[0]) >= 1<<53 {
		a.countFromFirst()
	}
	return nil
}

// countFromFirst keeps the last digits of whole numbers, such as nanoseconds since 1970, that a float64 rounds.
func (a *axis) countFromFirst() {
	first, _ := strconv.ParseInt(a.column.Text(0), 10, 64)
	values, rounded := make([]float64, len(a.values)), false
	for row := range values {
		n, err := strconv.ParseInt(a.column.Text(row), 10, 64)
		if err != nil || n < 0 != (first < 0) {
			return
		}
		values[row], rounded = float64(n-first), rounded || n != int64(a.values[row])
	}
	if rounded {
		a.values, a.origin = values, first
	}
}

// countSeconds takes plain numbers for seconds, where a step of seconds is asked for and they could be that.
func (a *axis) countSeconds() error {
	const earliestUnix, latestUnix, likeness = 1e8, 1e10, 10
	low, high := slices.Min(a.values), slices.Max(a.values)
	distance := (high - low) / float64(len(a.values))
	if size := a.step.Seconds; size > 0 && (earliestUnix < low && high < latestUnix || size/likeness < distance && distance < size*likeness) {
		a.step, a.notes = Step{Number: size}, append(a.notes, "the times are plain numbers, and are taken as seconds")
		return nil
	}
	return a.column.Errorf(0, "the times are plain numbers, such as %s: give Columns.Step as a plain number too, or say how they stand for dates with Columns.TimeFormat", a.quote(0))
}

// decimals returns the most digits after the decimal mark in the last rows.
func (a *axis) decimals() (places int) {
	const sampled = 100
	for row := max(0, len(a.values)-sampled); row < len(a.values); row++ {
		places = max(places, decimals(a.values[row], a.column.Text(row), a.mark))
	}
	return places
}

// places returns the digits after the decimal mark that later times are written with.
func (a *axis) places() int {
	// Times that are all whole may yet count in a model's step of 0.5.
	if units := a.step.Number / a.unit; units <= minUnitsPerStep && (units < 0.5 || !isWhole(units)) {
		return decimals(a.step.Number, "", a.mark)
	}
	return a.decimals()
}

const yearDigits = `^(?:1[7-9]|2[01])\d\d`

// disguises are the times that pass for plain numbers.
var disguises = []struct {
	digits       *regexp.Regexp
	format, what string
	hasYear      bool
}{
	{regexp.MustCompile(yearDigits + `\.[1-4]$`), "%Y.%q", "years and quarters", false},
	{regexp.MustCompile(yearDigits + `[1-4]$`), "%Y%q", "years and quarters", false},
	{regexp.MustCompile(yearDigits + `\.\d\d?$`), "%Y.%m", "years and months", true},
	{regexp.MustCompile(yearDigits + `,\d\d?$`), "%Y,%m", "years and months", true},
	{regexp.MustCompile(yearDigits + `\d\d$`), "%G%V", "years and weeks", true},
	{regexp.MustCompile(yearDigits + `\d\d$`), "%Y%W", "years and weeks", true},
	{regexp.MustCompile(yearDigits + `\.\d\d?$`), "%G.%V", "years and weeks", true},
	{regexp.MustCompile(yearDigits + `\d{3}$`), "%Y%j", "years and days", true},
	{regexp.MustCompile(yearDigits + `\.\d{1,3}$`), "%Y.%j", "years and days", true},
	{regexp.MustCompile(yearDigits + `\.\d{4}$`), "%Y.%m%d", "dates", true},
	{regexp.MustCompile(yearDigits + `\d{5}$`), "%Y%j%H", "years, days and hours", false},
	{regexp.MustCompile(`^\d{3,4}$`), "%y%m", "years and months", false},
	{regexp.MustCompile(`^\d{1,4}$`), "%H%M", "hours and minutes", false},
	{regexp.MustCompile(`^\d\d?(\.\d\d?)?$`), "%H.%M", "hours and minutes", false},
	{regexp.MustCompile(`^\d{3,4}$`), "%m%d", "months and days", false},
	{regexp.MustCompile(`^\d{3,6}$`), "%y%m%d", "dates", false},
	{regexp.MustCompile(`^\d{1,6}$`), "%H%M%S", "times of day", false},
	{regexp.MustCompile(`^\d{4,5}$`), "%y%j", "years and days", false},
	{regexp.MustCompile(`^\d{7,8}$`), "%y%m%d%H", "dates and hours", false},
	{regexp.MustCompile(`^\d{7,8}$`), "%d%m%Y", "dates", false},
	{regexp.MustCompile(`^\d{7,8}$`), "%m%d%Y", "dates", false},
	{regexp.MustCompile(`^\d{9,10}$`), "%y%m%d%H%M", "dates and times", false},
}

// arrangeNumbers refuses numbers whose jumps are those of a calendar or a clock, as from 2019.12 to 2020.01.
func (a *axis) arrangeNumbers(sequences []Sequence) (*Arrangement, error) {
	result, err := a.arrange(sequences)
	if a.Snap || a.given && (err != nil || result.Skipped > 0) {
		return result, err
	}
	refusal, fewest := err, math.MaxInt // of the disguise that leaves the fewest gaps
	for _, d := range disguises {
		if err == nil && result.Skipped == 0 && !d.hasYear || !a.allMatch(d.digits) {
			continue
		}
		settings := a.Settings
		settings.Format, settings.Step = d.format, Step{}
		fresh := cloneAll(sequences)
		for _, s := range fresh {
			slices.Sort(s.Rows)
		}
		dated, datedErr := Arrange(a.columns, settings, fresh)
		switch advice := fmt.Sprintf("if they are, set Columns.TimeFormat = %q", d.format); {
		case datedErr != nil || dated.Skipped >= fewest:
		case err == nil && result.Skipped == 0:
			if dated.Skipped == 0 && a.step.Number == a.unit {
				result.Notes = append(result.Notes, fmt.Sprintf("times such as %s are counted as plain numbers, but could be %s; %s", a.quote(0), d.what, advice))
				return result, nil
			}
		case err != nil || 2*dated.Skipped < result.Skipped:
			if before, row, found := a.falseJump(dated.Sequences, d.hasYear); found {
				fewest = dated.Skipped
				refusal = a.column.Errorf(row, "the times jump from %s to %s, as if they were %s; %s, and if they are plain numbers, Columns.Step = %q",
					a.quote(before), a.quote(row), d.what, advice, a.step.String())
			}
		}
	}
	if refusal != nil {
		return nil, refusal
	}
	return result, nil
}

func (a *axis) allMatch(digits *regexp.Regexp) bool {
	for row := range slices.Backward(a.values) {
		if !digits.MatchString(a.column.Text(row)) {
			return false
		}
	}
	return true
}

// falseJump finds rows that are neighbours as dates, and are not as numbers. With a year, which few
// numbers look like, it is enough that they are much nearer as dates.
func (a *axis) falseJump(dated []Sequence, hasYear bool) (before, row int, found bool) {
	for _, s := range dated {
		for k, row := range s.Rows[1:] {
			steps, _ := a.stepsBetween(s.Rows[k], row)
			if apart := float64(s.Steps[k+1] - s.Steps[k]); apart == 1 && steps != 1 || hasYear && steps > 2*apart {
				return s.Rows[k], row, true
			}
		}
	}
	return 0, 0, false
}
