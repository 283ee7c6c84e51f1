package main

import (
	"strings"
	"testing"
)

func TestHMMFromTrainingToPlots(t *testing.T) {
	f := newFolder(t)
	f.run("demo data -o samples")
	f.run(strings.TrimPrefix(trainSunspots, "seawhip ") + " --check-gradient --plot curve.svg")
	for command, want := range map[string]string{
		"hmm segment sunspots.npz samples/sunspots.csv --plot a.svg": "year,regime,regime1_probability,regime2_probability\n1700,1,",
		"hmm score sunspots.npz samples/sunspots.csv --plot b.svg":   "year,surprise\n1700,",
		"hmm forecast sunspots.npz --steps 3 --plot c.svg":           "year,sunspots_mean,sunspots_sd,sunspots_lo,sunspots_hi\n2009,",
		"inspect sunspots.npz": "typical length",
	} {
		if got := f.run(command).stdout; !strings.Contains(got, want) {
			t.Errorf("%s printed %.200q, want %q", command, got, want)
		}
	}
	f.expect("hmm forecast sunspots.npz", exitUsage, "--steps")
	f.expect("hmm train samples/sunspots.csv --regimes 101 -o m.npz", exitFailure, "--regimes is 101")
	f.expect("hmm train samples/sunspots.csv --labels sunspots --outputs sunspots -o m.npz", exitFailure, "two roles")
}
