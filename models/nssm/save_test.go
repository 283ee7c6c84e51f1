package nssm

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/archive"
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
	_, sequences, err := waveModel().columns.read(csvTable(waveLines(30)...))
	if err != nil {
		t.Fatal(err)
	}
	more, _, err := Fit(t.Context(), []Sequence{sequences[0].first(30)}, Config{From: waveModel(), Quick: true, Iterations: 5})
	if err != nil {
		t.Fatal(err)
	}
	loaded, _ := savedAndLoaded(t, more)
	_, _, err = loaded.ForecastTable(t.Context(), nil, ForecastOptions{Steps: 1})
	checkErrorNames(t, err, "last trained on matrices")
	if forecast, _ := mustForecast(t, loaded, csvTable(waveLines(4)...), ForecastOptions{Steps: 1}); forecast.Len() != 2 {
		t.Errorf("got %d rows for two sequences", forecast.Len())
	}
}

func TestLoadRefusesInconsistentFiles(t *testing.T) {
	_, saved := savedAndLoaded(t, roomModel())
	for name, damage := range map[string]func(m *manifest, array func(string) []float64){
		"no fit":          func(m *manifest, _ func(string) []float64) { m.Fits = nil },
		"a fit too many":  func(m *manifest, _ func(string) []float64) { m.Fits = append(m.Fits, m.Fits[0]) },
		"huge sizes":      func(m *manifest, _ func(string) []float64) { m.Fits[0].Architecture.States = math.MaxInt },
		"negative sizes":  func(m *manifest, _ func(string) []float64) { m.Fits[0].Architecture.DynamicsHidden = -1 },
		"known noise":     func(m *manifest, _ func(string) []float64) { m.Fits[0].Architecture.KnownNoise = []float64{1, 1, 1} },
		"no tuning":       func(m *manifest, _ func(string) []float64) { m.Fits[0].Tuning = tuning{} },
		"no summary":      func(m *manifest, _ func(string) []float64) { m.Summary = summary{} },
		"an output less":  func(m *manifest, _ func(string) []float64) { m.Columns.Outputs = m.Columns.Outputs[1:] },
		"no inputs":       func(m *manifest, _ func(string) []float64) { m.Columns.Inputs.Features = nil },
		"an end less":     func(m *manifest, _ func(string) []float64) { m.Columns.Ends = m.Columns.Ends[1:] },
		"future backward": func(m *manifest, _ func(string) []float64) { m.Columns.Ends[0].Future[0] = 3 },
		"future inputs":   func(m *manifest, _ func(string) []float64) { m.Columns.Ends[0].FutureInputs = nil },
		"NaN weight":      func(_ *manifest, array func(string) []float64) { array("fits/0/dynamics/bias/mean")[0] = math.NaN() },
		"huge noise":      func(_ *manifest, array func(string) []float64) { array("fits/0/dynamics/noise/mean")[0] = 1e6 },
		"infinite output": func(_ *manifest, array func(string) []float64) { array("tails/outputs")[0] = math.Inf(1) },
		"NaN input":       func(_ *manifest, array func(string) []float64) { array("tails/inputs")[0] = math.NaN() },
	} {
		content, file, err := archive.Read[manifest](saved, "rooms.npz", modelKind)
		if err != nil {
			t.Fatal(err)
		}
		damage(&content, func(name string) []float64 { return must(file.Floats(name)) })
		if _, err := unpack(content, file); err == nil || !strings.HasPrefix(err.Error(), "rooms.npz is damaged") {
			t.Errorf("%s: got %v, want the file called damaged", name, err)
		}
	}
}
