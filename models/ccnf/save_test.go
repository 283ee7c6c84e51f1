package ccnf

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestLoadedModelPredictsTheSameBits(t *testing.T) {
	table, path := csvTable(t, mapLines()...), filepath.Join(t.TempDir(), "model.npz")
	everything, ccrf := mapConfig(t, edgeFile(t, mapEdges...)), mapColumns
	ccrf.Features = []string{"rain", "east"}
	for _, c := range []struct {
		columns Columns
		config  Config
	}{
		{mapColumns, everything},
		{mapColumns, Config{Gates: 2, Iterations: 3}},
		{ccrf, Config{CCRF: true, Sparsity: []Edges{Links("none", nil)}, Mean: EdgeFreeMean, Iterations: 5}},
	} {
		model, _ := fittedTable(t, table, c.columns, c.config)
		expect.NoError(t, model.Save(path))
		loaded := expect.Must(Load(path))(t)
		want, got := expect.Must(model.PredictTable(t.Context(), table, PredictOptions{}))(t), expect.Must(loaded.PredictTable(t.Context(), table, PredictOptions{}))(t)
		if !reflect.DeepEqual(got.Estimates, want.Estimates) || !reflect.DeepEqual(loaded.Inspect(), model.Inspect()) {
			t.Errorf("loaded:\n%v\nsaved:\n%v", loaded.Inspect(), model.Inspect())
		}
		first := expect.Must(os.ReadFile(path))(t)
		expect.NoError(t, loaded.Save(path))
		if !bytes.Equal(first, expect.Must(os.ReadFile(path))(t)) {
			t.Error("saving a loaded model gives another file")
		}
	}
}

// The files in testdata were written by the first release. They are never to be
// made anew: a change that breaks this test breaks users' models.
func TestFirstVersionStillLoads(t *testing.T) {
	table := expect.Must(dataset.ReadFile("testdata/v1_data.csv", nil))(t)
	for _, name := range []string{"v1_model", "v1_checkpoint"} {
		model := expect.Must(Load("testdata/" + name + ".npz"))(t)
		got := expect.Must(model.PredictTable(t.Context(), table, PredictOptions{}))(t).Table
		want := expect.Must(dataset.ReadFile("testdata/"+name+".csv", nil))(t)
		columns := []string{"crop_mean", "crop_sd"}
		expect.Near(t, name, expect.Must(got.Matrix(columns, nil))(t).RawMatrix().Data, expect.Must(want.Matrix(columns, nil))(t).RawMatrix().Data, 1e-10)
	}
}

func TestLoadRefusesAManifestThatDoesNotFit(t *testing.T) {
	original, path := expect.Must(os.ReadFile("testdata/v1_model.npz"))(t), filepath.Join(t.TempDir(), "model.npz")
	for _, change := range []func(*manifest){
		func(m *manifest) { m.Targets = nil },
		func(m *manifest) { m.Targets[0] = nil },
		func(m *manifest) { m.Targets = append(m.Targets, m.Targets[0]) },
		func(m *manifest) { m.Targets[0].Scaling.Width = 0 },
		func(m *manifest) { m.Features.Factor = m.Features.Factor[1:] },
		func(m *manifest) { m.Features.Factor[0] = -1 },
		func(m *manifest) { m.Edges[0].Degree = -1 },
		func(m *manifest) { m.Targets[0].Importance[0] = -1 },
		func(m *manifest) { m.Targets[0].Training.Fits = -1 },
		func(m *manifest) { m.Targets[0].Training.Candidates = []savedCandidate{{RMSE: -1}} },
		func(m *manifest) { m.Edges = m.Edges[:2] },
		func(m *manifest) { m.Edges[0].Kind = "wormhole" },
		func(m *manifest) { m.Edges[0].Sparsity = true },
		func(m *manifest) { m.Edges[2].Texts = nil },
		func(m *manifest) { m.Table.Encoder = nil },
		func(m *manifest) { m.Table.Grid = []string{"a", "b", "c"} },
	} {
		expect.NoError(t, os.WriteFile(path, original, 0o600))
		rewrite(t, path, modelKind, change)
		_, err := Load(path)
		expect.Error(t, err, path)
	}
	expect.NoError(t, os.WriteFile(path, original[:len(original)/2], 0o600))
	_, err := Load(path)
	expect.Error(t, err, path)
}
