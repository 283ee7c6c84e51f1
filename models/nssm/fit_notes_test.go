package nssm

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/seawhip/seawhip/models/internal/expect"
)

func notesOn(t *testing.T, roles Columns, lines []string) string {
	t.Helper()
	_, result, err := FitTable(t.Context(), csvTable(lines...), roles, Config{Quick: true, States: 1, Hidden: 1, Iterations: 1})
	expect.NoError(t, err)
	return strings.Join(result.Notes, "\n")
}

func TestSkippedWeekendsAreNoted(t *testing.T) {
	for skipped, want := range map[[2]time.Weekday]bool{{time.Saturday, time.Sunday}: true, {time.Sunday, time.Monday}: false} {
		lines := []string{"date,y"}
		for i := range 21 {
			if day := time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC); day.Weekday() != skipped[0] && day.Weekday() != skipped[1] {
				lines = append(lines, fmt.Sprintf("%s,%d", day.Format(time.DateOnly), i%4))
			}
		}
		if notes := notesOn(t, Columns{Time: "date"}, lines); strings.Contains(notes, "Weekends") != want {
			t.Errorf("without %v the notes are %q", skipped, notes)
		}
	}
}

func TestUninformativeChannelsAreNoted(t *testing.T) {
	lines := []string{"valve,pump,y,fixed,lab", "1,0,0,7,3.3"}
	for i := range 20 {
		lines = append(lines, fmt.Sprintf("1,%d,%.3f,7,", i%3, math.Sin(float64(i))))
	}
	notes := notesOn(t, Columns{Inputs: []string{"valve", "pump"}}, lines)
	for _, want := range []string{`as such: output "fixed".`, `sd of 0: output "lab".`, `unknown: input "valve".`} {
		if !strings.Contains(notes, want) {
			t.Errorf("%q is missing from %q", want, notes)
		}
	}
}
