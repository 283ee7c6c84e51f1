package format

import (
	"math"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/internal/expect"
)

const released = "../../../../testdata/released/b4ab2f6/"

func TestUnpackRefusesInconsistentFiles(t *testing.T) {
	for name, damage := range map[string]func(m *Manifest, array func(string) []float64){
		"no such status":  func(m *Manifest, _ func(string) []float64) { m.Summary.Report.Status = "bored" },
		"no fit":          func(m *Manifest, _ func(string) []float64) { m.Fits = nil },
		"a fit too many":  func(m *Manifest, _ func(string) []float64) { m.Fits = append(m.Fits, m.Fits[0]) },
		"huge sizes":      func(m *Manifest, _ func(string) []float64) { m.Fits[0].Architecture.States = math.MaxInt },
		"negative sizes":  func(m *Manifest, _ func(string) []float64) { m.Fits[0].Architecture.DynamicsHidden = -1 },
		"known noise":     func(m *Manifest, _ func(string) []float64) { m.Fits[0].Architecture.KnownNoise = []float64{1, 1, 1} },
		"no tuning":       func(m *Manifest, _ func(string) []float64) { m.Fits[0].Tuning = tuning{} },
		"no summary":      func(m *Manifest, _ func(string) []float64) { m.Summary = summary{} },
		"an output less":  func(m *Manifest, _ func(string) []float64) { m.Columns.Outputs = m.Columns.Outputs[1:] },
		"no inputs":       func(m *Manifest, _ func(string) []float64) { m.Columns.Inputs.Features = nil },
		"an end less":     func(m *Manifest, _ func(string) []float64) { m.Columns.Ends = m.Columns.Ends[1:] },
		"future backward": func(m *Manifest, _ func(string) []float64) { m.Columns.Ends[0].Future[0] = 3 },
		"future inputs":   func(m *Manifest, _ func(string) []float64) { m.Columns.Ends[0].FutureInputs = nil },
		"NaN weight":      func(_ *Manifest, array func(string) []float64) { array("fits/0/dynamics/bias/mean")[0] = math.NaN() },
		"huge noise":      func(_ *Manifest, array func(string) []float64) { array("fits/0/dynamics/noise/mean")[0] = 1e6 },
		"infinite output": func(_ *Manifest, array func(string) []float64) { array("tails/outputs")[0] = math.Inf(1) },
		"NaN input":       func(_ *Manifest, array func(string) []float64) { array("tails/inputs")[0] = math.NaN() },
	} {
		content, file, err := archive.Load[Manifest](released+"den.npz", Kind)
		expect.NoError(t, err)
		damage(&content, func(name string) []float64 { return expect.Must(file.Floats(name))(t) })
		if _, err := content.Unpack(file); err == nil || !strings.Contains(err.Error(), "den.npz is damaged") {
			t.Errorf("%s: got %v, want the file called damaged", name, err)
		}
	}
}
