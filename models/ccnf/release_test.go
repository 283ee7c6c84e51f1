package ccnf

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"
)

const released = "../../testdata/released/b4ab2f6/"

func TestReleasedModelOfMatricesPredictsTheSame(t *testing.T) {
	var want struct{ X, Y, Mean, SD, LogLikelihood []float64 }
	check(t, json.Unmarshal(must(os.ReadFile(released+"results/matrix_ccnf.json"))(t), &want))
	model := must(Load(released + "matrix_ccnf.npz"))(t)
	s := Sequence{X: mat.NewDense(len(want.Y), 2, want.X), Y: want.Y, Edges: [][]Edge{{{From: 0, To: 9, Weight: 2}, {From: 3, To: 4, Weight: 1}}}}
	got := must(model.Predict(s))(t)
	near(t, "mean", got.Mean, want.Mean, 1e-8)
	near(t, "sd", got.SD, want.SD, 1e-8)
	near(t, "log-likelihood", []float64{must(model.LogLikelihood(s))(t)}, want.LogLikelihood, 1e-8)
}

// Nothing of a released model is lost in loading it, and an older release can read it again.
func TestReleasedModelsAreSavedAsTheyWere(t *testing.T) {
	for _, name := range []string{"shops.npz", "fields.npz", "ccrf.npz", "matrix_ccnf.npz"} {
		path := filepath.Join(t.TempDir(), name)
		check(t, must(Load(released+name))(t).Save(path))
		if !bytes.Equal(must(os.ReadFile(path))(t), must(os.ReadFile(released+name))(t)) {
			t.Errorf("%s has changed", name)
		}
	}
}
