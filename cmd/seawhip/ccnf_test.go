package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func rmse(a, b []float64) float64 { return floats.Distance(a, b, 2) / math.Sqrt(float64(len(a))) }

func TestCCNF(t *testing.T) {
	f := newFolder(t)
	f.chains(6, 30)
	y := f.parse(f.read("chains.csv")).numbers("y")
	if end := f.run(trainChains + " --quick --check-gradient -o model --plot curve.svg"); end.stdout != "" || !strings.Contains(end.stderr, "derivatives agree") || !strings.Contains(end.stderr, "features: a, b\n") {
		t.Errorf("training printed %q and %q", end.stdout, end.stderr)
	}
	f.expectPlot("curve.svg", "iteration", "cost per label")

	plain := f.run("ccnf predict model chains.csv --plot curves.svg").stdout
	predicted := f.parse(plain)
	predicted.expectShape("run,step,y_mean,y_sd,y_lo,y_hi", len(y))
	if e := rmse(predicted.numbers("y_mean"), y); !(e < 0.25) {
		t.Errorf("RMSE %g", e)
	}
	f.expectPlot("curves.svg", "sequence, each in order of step", "90% interval", "observed")

	t.Run("level", func(t *testing.T) {
		wide := f.parse(f.run("ccnf predict model chains.csv --level 0.95").stdout)
		if z := (wide.numbers("y_hi")[0] - wide.numbers("y_mean")[0]) / wide.numbers("y_sd")[0]; math.Abs(z-1.96) > 0.01 {
			t.Errorf("a 95%% interval reaches %g sd", z)
		}
	})
	t.Run("given", func(t *testing.T) {
		lines := strings.Split(f.read("chains.csv"), "\n")
		lines[10] = lines[10][:strings.LastIndex(lines[10], ",")+1]
		f.write("hole.csv", strings.Join(lines, "\n"))
		given := f.parse(f.run("ccnf predict model hole.csv --given").stdout)
		if sd := given.numbers("y_sd"); given.numbers("y_mean")[0] != y[0] || sd[0] != 0 || !(0 < sd[9] && sd[9] < predicted.numbers("y_sd")[9]) {
			t.Errorf("got %v and %v", given.cells[1], given.cells[10])
		}
	})
	t.Run("standard input", func(t *testing.T) {
		cmd := f.command("ccnf predict model - --quiet --separator semicolon --decimal comma")
		cmd.Stdin = strings.NewReader(strings.NewReplacer(",", ";", ".", ",").Replace(f.read("chains.csv")))
		if end := f.finish(cmd); end != (ending{0, plain, ""}) {
			t.Errorf("got status %d, %.100q and %q", end.status, end.stdout, end.stderr)
		}
	})
	t.Run("sample", func(t *testing.T) {
		draws := f.run("ccnf sample model chains.csv --samples 2 --seed 1 --plot draws.svg").stdout
		f.parse(draws).expectShape("run,step,y_1,y_2", len(y))
		f.expectPlot("draws.svg", "draws")
		if f.run("ccnf sample model chains.csv --samples 2 --seed 1").stdout != draws || f.run("ccnf sample model chains.csv --samples 2").stdout == draws {
			t.Error("the draws do not follow the seed")
		}
	})
	t.Run("score", func(t *testing.T) {
		got, want := f.parse(f.run("ccnf score model chains.csv").stdout).numbers("rmse")[0], rmse(predicted.numbers("y_mean"), y)
		if math.Abs(got-want) > 1e-5 {
			t.Errorf("RMSE %g, but the predictions have %g", got, want)
		}
	})
	t.Run("cv", func(t *testing.T) {
		scores := f.parse(f.run(strings.Replace(trainChains, "train", "cv", 1) + " --quick --folds 2 --plot cv.svg").stdout)
		if errs := scores.numbers("rmse"); len(errs) != 3 || !(errs[0] < 0.3) {
			t.Errorf("got %v", scores.cells)
		}
		f.expectPlot("cv.svg", "ridge", "RMSE of y")
	})
	t.Run("inspect", func(t *testing.T) {
		if text := f.run("inspect model").stdout; !strings.Contains(text, "lag:1") {
			t.Errorf("got %q", text)
		}
	})
}

func TestGridWithTwoTargets(t *testing.T) {
	f := newFolder(t)
	f.generate("grid.csv", "row,col,x,up,down", 64, func(i int, rng *rand.Rand) string {
		x := math.Sin(float64(i/8+i%8) / 3)
		return fmt.Sprintf("%d,%d,%.3f,%.3f,%.3f", i/8, i%8, x, x+0.1*rng.NormFloat64(), 0.1*rng.NormFloat64()-x)
	})
	f.run("ccnf train grid.csv --target up,down --grid row,col --similarity grid:axes --similarity knn:2:row,col --gates 2 --quick -o model")
	out := f.run("ccnf predict model grid.csv --plot maps.svg").stdout
	f.parse(out).expectShape("row,col,up_mean,up_sd,up_lo,up_hi,down_mean,down_sd,down_lo,down_hi", 64)
	f.expectPlot("maps.svg", "up, observed", "down, predicted mean", "row", "col")
}

func TestEdgeFiles(t *testing.T) {
	const nodes = 60
	f := newFolder(t)
	f.generate("nodes.csv", "id,Lon,Lat,y", nodes, func(i int, rng *rand.Rand) string {
		return fmt.Sprintf("%03d,%.3f,%.3f,%.3f", i, rng.Float64(), rng.Float64(), math.Sin(float64(i)/4)+0.1*rng.NormFloat64())
	})
	for name, reach := range map[string]int{"near.csv": 1, "far.csv": 12} {
		f.generate(name, "from,to", nodes-reach, func(i int, _ *rand.Rand) string { return fmt.Sprintf("%03d,%03d", i, i+reach) })
	}
	f.run("ccnf train nodes.csv --target y --node id --similarity file:near.csv --quick -o model")
	remembered := f.run("ccnf predict model nodes.csv --plot map.svg").stdout
	f.expectPlot("map.svg", "y, predicted mean", "lon")
	if id := f.parse(remembered).cells[2][0]; id != "001" {
		t.Errorf("the second node is %q", id)
	}
	if f.run("ccnf predict model nodes.csv --edges near.csv").stdout != remembered || f.run("ccnf predict model nodes.csv --edges far.csv").stdout == remembered {
		t.Error("the predictions do not follow --edges")
	}
	f.run("ccnf score model nodes.csv --plot map.svg --map Lat,y")
	f.expectPlot("map.svg", "Lat", "y")
	f.expect("ccnf predict model nodes.csv --map Lon,Late", exitFailure, `"Lat"`)
}

func TestTextNeverBecomesAFormula(t *testing.T) {
	f := newFolder(t)
	names := []string{"=1+1", "+cmd", "-x", "@SUM(A1)"}
	f.generate("data.csv", "name,step,x,=y", 40, func(i int, rng *rand.Rand) string {
		x := rng.NormFloat64()
		return fmt.Sprintf("%s,%d,%.3f,%.3f", names[i/10], i%10-20, x, x-50+0.1*rng.NormFloat64())
	})
	f.run("ccnf train data.csv --target==y --sequence name --time step --quick --iterations 5 -o model")
	for _, verb := range []string{"predict", "sample", "score"} {
		out := f.parse(f.run("ccnf " + verb + " model data.csv").stdout)
		for _, cell := range slices.Concat(out.cells...) {
			var number float64
			if cell != "" && strings.ContainsAny(cell[:1], "=+-@") && json.Unmarshal([]byte(cell), &number) != nil {
				t.Errorf("%s wrote the cell %q", verb, cell)
			}
		}
		if verb != "score" && out.numbers("step")[0] != -20 {
			t.Errorf("%s wrote the row %q", verb, out.cells[1])
		}
	}
}

func TestJSONAndQuiet(t *testing.T) {
	f := newFolder(t)
	f.chains(4, 20)
	f.write("chains.csv", "A title\n\n"+f.read("chains.csv"))
	type summary struct {
		Result       map[string]json.RawMessage
		Notes, Files []string
	}
	decode := func(text string) (s summary) {
		t.Helper()
		if err := json.Unmarshal([]byte(text), &s); err != nil || len(s.Result) == 0 {
			t.Fatalf("%v in %q", err, text)
		}
		return s
	}
	if end := f.run(trainChains + " --quick -o model --quiet"); end != (ending{}) {
		t.Errorf("a quiet run printed %v", end)
	}
	if s := decode(f.run(trainChains + " --quick -o model --json").stdout); !slices.Equal(s.Files, []string{"model"}) || len(s.Notes) != 1 {
		t.Errorf("got files %q and notes %q", s.Files, s.Notes)
	}
	end := f.run("ccnf predict model chains.csv --json")
	f.parse(end.stdout).expectShape("run,step,y_mean,y_sd,y_lo,y_hi", 80)
	if rows := string(decode(end.stderr).Result["rows"]); rows != "80" {
		t.Errorf("got %s rows", rows)
	}
	decode(f.run("ccnf score model chains.csv --json").stdout)
	decode(f.run("--json inspect model").stdout)
}
