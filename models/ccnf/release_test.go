package ccnf

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/internal/expect"
)

const released = "../../testdata/released/b4ab2f6/"

func TestReleasedModelOfMatricesPredictsTheSame(t *testing.T) {
	var want struct{ X, Y, Mean, SD, LogLikelihood []float64 }
	expect.NoError(t, json.Unmarshal(expect.Must(os.ReadFile(released+"results/matrix_ccnf.json"))(t), &want))
	model := expect.Must(Load(released + "matrix_ccnf.npz"))(t)
	s := Sequence{X: mat.NewDense(len(want.Y), 2, want.X), Y: want.Y, Edges: [][]Edge{{{From: 0, To: 9, Weight: 2}, {From: 3, To: 4, Weight: 1}}}}
	got := expect.Must(model.Predict(s))(t)
	expect.Near(t, "mean", got.Mean, want.Mean, 1e-8)
	expect.Near(t, "sd", got.SD, want.SD, 1e-8)
	expect.Near(t, "log-likelihood", []float64{expect.Must(model.LogLikelihood(s))(t)}, want.LogLikelihood, 1e-8)
}

// Nothing of a released model is lost in loading it, and an older release can read it again.
func TestReleasedModelsAreSavedAsTheyWere(t *testing.T) {
	for _, name := range []string{"shops.npz", "fields.npz", "ccrf.npz", "matrix_ccnf.npz"} {
		path := filepath.Join(t.TempDir(), name)
		expect.NoError(t, expect.Must(Load(released+name))(t).Save(path))
		if !bytes.Equal(expect.Must(os.ReadFile(path))(t), expect.Must(os.ReadFile(released+name))(t)) {
			t.Errorf("%s has changed", name)
		}
	}
}
