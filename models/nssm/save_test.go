package nssm

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// everyResult returns, as text, all that a model says about a table of rooms.
func everyResult(t *testing.T, model *Model) string {
	t.Helper()
	table := roomTable(roomLines("den", 12, 9))
	forecast, paths := mustForecast(t, model, table, ForecastOptions{Paths: 2})
	continued, _ := mustForecast(t, model, nil, ForecastOptions{})
	var text strings.Builder
	for _, result := range []*dataset.Table{
		forecast, paths, continued,
		must(model.SmoothTable(t.Context(), table, SmoothOptions{States: true})),
		must(model.ScoreTable(t.Context(), table, ScoreOptions{Shares: true})),
	} {
		for _, column := range result.Columns()[2:] {
			text.Write(must(json.Marshal(must(column.Floats()))))
		}
		text.WriteString(strings.Join(keysIn(result, 2), "\n"))
	}
	return text.String() + string(must(json.Marshal(model.Inspect())))
}

func savedAndLoaded(t *testing.T, model *Model) (*Model, []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.npz")
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return loaded, must(os.ReadFile(path))
}

func TestLoadedModelGivesTheSameBits(t *testing.T) {
	loaded, first := savedAndLoaded(t, roomModel())
	if got, want := everyResult(t, loaded), everyResult(t, roomModel()); got != want {
		t.Errorf("the loaded model gives\n%s\nand the original\n%s", got, want)
	}
	if _, second := savedAndLoaded(t, loaded); !bytes.Equal(first, second) {
		t.Error("saving the loaded model gives another file")
	}
}

func TestModelTrainedFurtherOnMatricesLoads(t *testing.T) {
	x := must(csvTable(waveLines(30)...).Matrix([]string{"path"}, nil))
	more, _, err := Fit(t.Context(), []Sequence{{Outputs: x}}, Config{From: waveModel(), Quick: true, Iterations: 5})
	if err != nil {
		t.Fatal(err)
	}
	loaded, _ := savedAndLoaded(t, more)
	_, _, err = loaded.ForecastTable(t.Context(), nil, ForecastOptions{Steps: 1})
	expect.Error(t, err, "last trained on matrices")
	if forecast, _ := mustForecast(t, loaded, csvTable(waveLines(4)...), ForecastOptions{Steps: 1}); forecast.Len() != 2 {
		t.Errorf("got %d rows for two sequences", forecast.Len())
	}
}
