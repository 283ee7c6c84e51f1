package main

import (
	"encoding/json"
	"image/png"
	"strings"
	"testing"
)

func TestDemoBeatsItsBaselines(t *testing.T) {
	if testing.Short() {
		t.Skip("trains four models")
	}
	f := newFolder(t)
	var summary struct {
		Result outcomes
		Files  []string
	}
	if err := json.Unmarshal([]byte(f.run("demo --json").stdout), &summary); err != nil || len(summary.Result) != 5 || len(summary.Files) != 5 {
		t.Fatalf("got %v, %v", summary, err)
	}
	for _, o := range summary.Result {
		if !(0 < o.RMSE && o.RMSE < 0.9*o.BaselineRMSE) {
			t.Errorf("%s: RMSE %g; %s has %g", o.Task, o.RMSE, o.Baseline, o.BaselineRMSE)
		}
	}
	for _, name := range summary.Files {
		if _, err := png.DecodeConfig(strings.NewReader(f.read(name))); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDemoKeepsUsersFiles(t *testing.T) {
	f := newFolder(t)
	f.run("demo data -o .")
	f.run("demo data -o .")
	f.write("co2.csv", "mine")
	f.expect("demo data -o .", exitFailure, "co2.csv")
	if f.read("co2.csv") != "mine" {
		t.Error("the file was overwritten")
	}
}
