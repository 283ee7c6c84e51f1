package nssm_test

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/nssm"
)

func TestEach(t *testing.T) {
	ctx, names := t.Context(), []string{"waves", "line", "short", "flat"}
	data := [][]float64{seasonal(72, 1), seasonal(60, 2), seasonal(5, 3), slices.Repeat([]float64{7}, 30)}
	for i := range data[1] {
		data[1][i] = 1000*float64(i) + 100*math.Mod(data[1][i], 1)
	}
	table, config := tableOf(t, monthly(names, data...)), brief
	config.Each = true
	trained, result, err := nssm.FitTable(ctx, table, shops, config)
	expect.NoError(t, err)
	expect.Notes(t, result.Each[2].Result.Notes, "too few steps")
	expect.Notes(t, result.Each[3].Result.Notes, "constant")

	path := filepath.Join(t.TempDir(), "each.npz")
	expect.NoError(t, trained.Save(path))
	if kind := expect.Must(archive.KindOf(path))(t); kind.Version < 2 {
		t.Errorf("the first release would try to read %v", kind)
	}
	model := expect.Must(nssm.Load(path))(t)
	if in := model.Inspect(); len(in.Each) != 4 || !slices.Equal(in.Each[0].Seasons, []float64{12}) || !strings.Contains(in.String(), "flat") {
		t.Errorf("the inspection is %v", in)
	}

	results := func(m *nssm.Model, table *dataset.Table) string {
		forecast, _, err := m.ForecastTable(ctx, nil, nssm.ForecastOptions{Steps: 2})
		expect.NoError(t, err)
		return csvOf(t, forecast) + csvOf(t, expect.Must(m.SmoothTable(ctx, table, nssm.SmoothOptions{}))(t)) +
			csvOf(t, expect.Must(m.ScoreTable(ctx, table, nssm.ScoreOptions{Alarms: 0.01, Strength: true}))(t))
	}
	all := results(model, table)
	if all != results(trained, table) {
		t.Error("the loaded model differs")
	}
	for i, name := range names[:2] {
		own := tableOf(t, monthly(names[i:], data[i]))
		alone, _, err := nssm.FitTable(ctx, own, shops, brief)
		expect.NoError(t, err)
		for line := range strings.Lines(results(alone, own)) {
			if !strings.Contains(all, line) {
				t.Fatalf("trained alone, %s has %s", name, line)
			}
		}
	}
	expect.Must(model.SmoothTable(ctx, table, nssm.SmoothOptions{States: true}))(t)
	expect.Between(t, "the line's next value", expect.Must(model.Continue(ctx, 1, nssm.Horizon{Steps: 1}))(t).Mean.At(0, 0), 59_900, 60_200)

	_, err = model.ScoreTable(ctx, tableOf(t, monthly([]string{"other"}, data[0])), nssm.ScoreOptions{})
	expect.Error(t, err, `"other"`, "none had this name")
	_, err = model.Smooth(ctx, single(data[0]), 0)
	expect.Error(t, err, "Model.For")

	more, _, err := model.RefitTable(ctx, tableOf(t, monthly([]string{"waves", "new"}, seasonal(84, 1), data[0])), nssm.Config{Iterations: 10})
	expect.NoError(t, err)
	forecast, _, err := more.ForecastTable(ctx, nil, nssm.ForecastOptions{Steps: 2})
	expect.NoError(t, err)
	if text := csvOf(t, forecast); !strings.Contains(text, "\nwaves,1957-01-01") || !strings.Contains(text, "\nnew,") || !strings.Contains(text, strings.Split(all, "\n")[3]) {
		t.Errorf("after more training the forecast is\n%s", text)
	}
}
