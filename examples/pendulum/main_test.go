package main

import (
	"math"
	"testing"
)

func TestRecoversTheConstants(t *testing.T) {
	for seed, want := range []pendulum{truth, {stiffness: 3, damping: 0.15, sensorSD: 0.1}} {
		readings, states := simulate(want, uint64(seed))
		found, estimates, err := fit(t.Context(), readings)
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(found.stiffness/want.stiffness-1) > 0.02 || math.Abs(found.damping/want.damping-1) > 0.1 || math.Abs(found.sensorSD/want.sensorSD-1) > 0.1 {
			t.Errorf("found %+v, want %+v", found, want)
		}
		if got := rmse(estimates, states, 0); got > want.sensorSD/2 {
			t.Errorf("the angle's RMSE is %.3f, want under half the sensor's %.3f", got, want.sensorSD)
		}
		// Differences of the readings would be wrong by √2 · sd / dt.
		if got, naive := rmse(estimates, states, 1), math.Sqrt2*want.sensorSD/dt; got > naive/10 {
			t.Errorf("the velocity's RMSE is %.3f, want under a tenth of differencing's %.3f", got, naive)
		}
	}
}
