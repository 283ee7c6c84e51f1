package main

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func swings(from, to int) (values []float64) {
	for step := from; step < to; step++ {
		values = append(values, swing(0, step))
	}
	return values
}

func TestNSSM(t *testing.T) {
	const steps, estimates = 120, "year,p_mean,p_sd,p_lo,p_hi,q_mean,q_sd,q_lo,q_hi"
	f := newFolder(t)
	f.waves("waves.csv", steps)
	f.run(trainWaves + " --quick --states 2 --hidden 4 --check-gradient -o model --plot curve.svg")
	f.expectPlot("curve.svg", "iteration")
	// edited writes the data with one row changed.
	edited := func(name, row string) {
		lines := strings.Split(f.read("waves.csv"), "\n")
		lines[1+60] = row
		f.write(name, strings.Join(lines, "\n"))
	}

	t.Run("smooth", func(t *testing.T) {
		edited("gap.csv", "1860,,")
		out := f.parse(f.run("nssm smooth model gap.csv --states --plot smooth.svg").stdout)
		out.expectShape(estimates+",state1_mean,state1_sd,state2_mean,state2_sd", steps)
		if e := rmse(out.numbers("p_mean"), swings(0, steps)); !(e < 0.05) {
			t.Errorf("RMSE %g", e)
		}
		f.expectPlot("smooth.svg", "year", "1860", "filled gap")
	})
	t.Run("forecast", func(t *testing.T) {
		f.expect("nssm forecast model", exitUsage, "--steps")
		text := f.run("nssm forecast model --steps 10 --plot fan.svg --paths paths.csv --samples 3").stdout
		out := f.parse(text)
		out.expectShape(estimates, 10)
		if e := rmse(out.numbers("p_mean"), swings(steps, steps+10)); !(e < 0.2) || out.numbers("year")[0] != 1800+steps {
			t.Errorf("RMSE %g from %v", e, out.cells[1])
		}
		f.parse(f.read("paths.csv")).expectShape("year,path,p,q", 30)
		f.expectPlot("fan.svg", "50% interval", "90% interval", "observed", "draws", "1920")

		f.write("future.csv", f.read("waves.csv")+"1920,,\n1921,,\n")
		f.parse(f.run("nssm forecast model future.csv --steps 1 --paths paths.csv").stdout).expectShape(estimates, 3)
		f.parse(f.read("paths.csv")).expectShape("year,path,p,q", 300)
	})
	t.Run("score", func(t *testing.T) {
		edited("spike.csv", "1860,0.9,5")
		out := f.parse(f.run("nssm score model spike.csv --shares --plot scores.svg").stdout)
		surprise, p, q := out.numbers("surprise"), out.numbers("p_surprise"), out.numbers("q_surprise")
		if floats.MaxIdx(surprise) != 60 || q[60] < p[60] || math.Abs(p[60]+q[60]-surprise[60]) > 1e-4*surprise[60] {
			t.Errorf("the spike has the row %v", out.cells[61])
		}
		f.expectPlot("scores.svg", "surprise", "novelty", "q")
	})
	t.Run("more training", func(t *testing.T) {
		noise := func(model string) []float64 {
			var s struct {
				Result struct{ Outputs []struct{ Noise float64 } }
			}
			if err := json.Unmarshal([]byte(f.run("inspect --json "+model).stdout), &s); err != nil || len(s.Result.Outputs) != 2 {
				t.Fatalf("got %v, %v", s, err)
			}
			return []float64{s.Result.Outputs[0].Noise, s.Result.Outputs[1].Noise}
		}
		f.waves("more.csv", 60)
		f.expect("nssm train more.csv --from model --ignore q -o held", exitUsage, `uses the column "q"`)
		f.run("nssm train more.csv --from model --iterations 150 --hold observation-noise -o held")
		f.run("nssm train more.csv --from model --iterations 150 -o free")
		if old := noise("model"); !slices.Equal(noise("held"), old) || slices.Equal(noise("free"), old) {
			t.Errorf("the noise went from %v to %v when held, and to %v when free", old, noise("held"), noise("free"))
		}
	})
}

func TestEmptyRowsAreCounted(t *testing.T) {
	f := newFolder(t)
	f.waves("waves.csv", 60)
	var lines []string
	for line := range strings.Lines(f.read("waves.csv")) {
		lines = append(lines, strings.Split(line, ",")[1])
	}
	lines[20], lines[21], lines[40] = "", "", ""
	f.write("one.csv", strings.Join(lines, "\n"))
	for _, words := range []string{"nssm train one.csv --quick --iterations 5 -o model", "nssm score model one.csv", "nssm smooth model one.csv -o out.csv"} {
		if said := f.run(words).stderr; strings.Count(said, "missing steps: 3") != 1 {
			t.Errorf("seawhip %s: said %q", words, said)
		}
	}
	f.parse(f.read("out.csv")).expectShape("p_mean,p_sd,p_lo,p_hi", 60)
}

func TestNSSMFlagsThatConflict(t *testing.T) {
	f := newFolder(t)
	for flags, want := range map[string]string{
		"--from n --states 3": "--states", "--plain --linear on": "--plain", "--quick --fits 2": "--quick",
	} {
		f.expect("nssm train d.csv -o m "+flags, exitUsage, want)
	}
	f.expect("nssm forecast m --steps 1 --samples 5", exitUsage, "--paths")
}
