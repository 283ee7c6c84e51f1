package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/models/ccnf"
)

const trainSites = "ccnf train sites.csv --target y --features x,soil --similarity knn:4:east,north --quick -o model"

// sites writes a table in which only the place tells of y, which is positive. Its first x is missing.
func (f folder) sites(name string, rows int) {
	f.generate(name, "east,north,x,soil,y", rows, func(i int, rng *rand.Rand) string {
		east, north, x := rng.Float64(), rng.Float64(), fmt.Sprint(rng.NormFloat64())
		if i == 0 {
			x = ""
		}
		return fmt.Sprintf("%.4f,%.4f,%s,%s,%.4f", east, north, x, []string{"clay", "sand"}[i%2], math.Exp(math.Sin(5*east)+math.Cos(4*north)))
	})
}

func TestEachFlagGivesItsPartOfTheForm(t *testing.T) {
	f := newFolder(t)
	f.sites("sites.csv", 60)
	form := func(words string) ccnf.Form {
		var summary struct{ Result ccnf.Result }
		if err := json.Unmarshal([]byte(f.run(words+" --iterations 3 --gates 2 --penalty-theta 1 --json").stdout), &summary); err != nil {
			t.Fatal(err)
		}
		return summary.Result.Targets[0].Form
	}
	for flag, want := range map[string]ccnf.Form{
		"--residual on": {Residual: true}, "--curvature on": {Curvature: true}, "--label-noise on": {LabelNoise: true},
		"--distance-weights on": {DistanceWeights: true}, "--neighbourhood on": {Neighbourhood: true},
		"--indicators on": {Indicators: true}, "--log y": {Log: true}, "--log none": {},
	} {
		if got := form(trainSites + " " + flag); got != want {
			t.Errorf("%s gives the form %v", flag, got)
		}
	}
	searching := strings.Replace(trainSites, " --quick", "", 1)
	if free, plain, off := form(searching), form(searching+" --plain"), form(searching+" --curvature off"); !free.Curvature || plain != (ccnf.Form{}) || off.Curvature {
		t.Errorf("the search gives %v; with --plain %v; with --curvature off %v", free, plain, off)
	}
	f.expect(trainSites+" --curvature maybe", exitUsage, "--curvature")
	f.expect(trainSites+" --log x", exitFailure, "--log")
}

func TestKnownSites(t *testing.T) {
	f := newFolder(t)
	f.sites("all.csv", 200)
	lines := strings.SplitAfter(f.read("all.csv"), "\n")
	f.write("sites.csv", strings.Join(lines[:171], ""))
	f.write("new.csv", lines[0]+strings.Replace(strings.Join(lines[171:], ""), "clay", "claj", 1))
	f.run(trainSites + " --residual on --log y")
	y := f.parse(f.read("new.csv")).numbers("y")

	alone, known := f.run("ccnf predict model new.csv"), f.run("ccnf predict model new.csv --known sites.csv --plot map.svg")
	if !strings.Contains(alone.stderr, "--known") || !strings.Contains(alone.stderr, `"clay"`) || strings.Contains(known.stderr, "--known") {
		t.Errorf("the notes are %q, and with known sites %q", alone.stderr, known.stderr)
	}
	f.expectPlot("map.svg", "east")
	predicted := f.parse(known.stdout)
	predicted.expectShape("y_mean,y_sd,y_lo,y_hi", len(y))
	with, without := rmse(predicted.numbers("y_mean"), y), rmse(f.parse(alone.stdout).numbers("y_mean"), y)
	if !(with < without/2) || slices.Min(predicted.numbers("y_lo")) < 0 {
		t.Errorf("RMSE %g, and %g without the known sites; the least bound is %g", with, without, slices.Min(predicted.numbers("y_lo")))
	}
	if scored := f.parse(f.run("ccnf score model new.csv --known sites.csv").stdout).numbers("rmse")[0]; math.Abs(scored-with) > 1e-9 {
		t.Errorf("the score is %g, but the predictions have %g", scored, with)
	}
	if scored := f.parse(f.run("ccnf score model all.csv --given").stdout).numbers("rmse")[0]; !(0 < scored && scored < without/2) {
		t.Errorf("given each other the labels have the RMSE %g", scored)
	}
	if drawn := rmse(f.parse(f.run("ccnf sample model new.csv --known sites.csv").stdout).numbers("y_1"), y); !(with < drawn && drawn < without) {
		t.Errorf("a draw has the RMSE %g", drawn)
	}
	f.expect("ccnf predict model - --known -", exitUsage, "standard input")
	f.expect("ccnf predict model new.csv --known sites.csv -o sites.csv", exitFailure, "also an input")
}
