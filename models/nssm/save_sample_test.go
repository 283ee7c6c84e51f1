package nssm

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// The samples were trained on the rooms of roomModel. They stand for users' files: never regenerate them.
func TestVersion1SamplesStillLoad(t *testing.T) {
	for _, path := range []string{"testdata/model_v1.npz", "testdata/checkpoint_v1.npz"} {
		model, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		in := model.Inspect()
		checkStrings(t, "inputs", in.Inputs, "power", "window=open", "window=shut")
		if heat, fixed := in.Outputs[0], in.Outputs[1]; math.Abs(heat.Noise-0.05) > 0.02 || !fixed.Constant {
			t.Errorf("%s: the outputs are %+v", path, in.Outputs)
		}
		continued, _ := mustForecast(t, model, nil, ForecastOptions{})
		checkStrings(t, "keys", keysIn(continued, 2), "01 2005-01", "01 2005-02")

		forecast, _ := mustForecast(t, model, roomTable(roomLines("den", 20, 10)), ForecastOptions{})
		got, truth := numbersIn(forecast, "heat_mean"), numbersIn(roomTable(roomLines("den", 20, 20)), "heat")[10:]
		if floats.Distance(got, truth, math.Inf(1)) > 0.3 {
			t.Errorf("%s forecasts %.2f, but the room had %.2f", path, got, truth)
		}
	}
}
