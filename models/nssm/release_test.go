package nssm

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/internal/expect"
)

const released = "../../testdata/released/b4ab2f6/"

func TestReleasedModelOfMatricesPredictsTheSame(t *testing.T) {
	var want struct{ Outputs, Inputs, Smoothed, Surprise, Hi []float64 }
	expect.NoError(t, json.Unmarshal(must(os.ReadFile(released+"results/matrix_nssm.json")), &want))
	m, steps := must(Load(released+"matrix_nssm.npz")), len(want.Inputs)
	s := Sequence{Outputs: mat.NewDense(steps, 2, want.Outputs), Inputs: mat.NewDense(steps, 1, want.Inputs)}
	for name, pair := range map[string][2][]float64{
		"the smoothed mean":    {must(m.Smooth(t.Context(), s, 0)).Mean.RawMatrix().Data, want.Smoothed},
		"the surprise":         {must(m.Score(t.Context(), s)).Surprise, want.Surprise},
		"the forecast's bound": {must(m.Continue(t.Context(), 0, Horizon{Steps: 5, Inputs: s.Inputs})).Hi.RawMatrix().Data, want.Hi},
	} {
		if !floats.EqualApprox(pair[0], pair[1], 1e-8) {
			t.Errorf("%s is\n%v, and was\n%v", name, pair[0], pair[1])
		}
	}
}

// Nothing of a released model is lost in loading it, and an older release can read it again.
func TestReleasedModelsAreSavedAsTheyWere(t *testing.T) {
	for _, name := range []string{"rooms.npz", "gas.npz", "swing.npz", "matrix_nssm.npz"} {
		if _, saved := savedAndLoaded(t, must(Load(released+name))); !bytes.Equal(saved, must(os.ReadFile(released+name))) {
			t.Errorf("%s has changed", name)
		}
	}
}

func TestAReleasedModelMustBeTrainedAgainForAlarms(t *testing.T) {
	_, err := must(Load(released + "gas.npz")).NewAlarmFilter(0.01)
	expect.Error(t, err, "train it again")
}
