package field

import (
	"testing"

	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestCalibrationFollowsTheErrors(t *testing.T) {
	var errs Calibrator
	for range 100_000 {
		errs.Add(1, 1, 2, 1)
		errs.Add(4, -3, 1, 4)
	}
	errs.Add(16, 6, 1, 16) // one label says little
	c := errs.Calibration(10)
	expect.Near(t, "factors", []float64{c.At(1), c.At(4), c.At(16), c.At(1000), float64(c.Reach)}, []float64{0.5, 3, 3, 3, 16}, 0.01)
}
