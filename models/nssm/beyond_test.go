package nssm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/nssm"
)

func TestAForecastNamesInputsThatLeaveTheirRange(t *testing.T) {
	text := "u,y\n"
	for i := range 60 {
		text += fmt.Sprintf("%d,%d\n", 10+i*7%11, 3*(i*7%11)+i%3)
	}
	model, _, err := nssm.FitTable(t.Context(), tableOf(t, text), nssm.Columns{Inputs: []string{"u"}}, brief)
	expect.NoError(t, err)
	for future, want := range map[string]bool{"20.5,\n9.5,\n": false, "12,\n25,\n8,\n": true} {
		forecast, _, err := model.ForecastTable(t.Context(), tableOf(t, text+future), nssm.ForecastOptions{})
		expect.NoError(t, err)
		if notes := strings.Join(forecast.Notes(), " "); strings.Contains(notes, "beyond the range") != want || want && !strings.Contains(notes, `"u" by 50%`) {
			t.Errorf("for %q the notes are %q", future, notes)
		}
	}
}
