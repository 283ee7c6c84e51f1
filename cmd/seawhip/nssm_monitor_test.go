package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

const briefPanel = " panel.csv --sequence shop --time t --iterations 10"

// panel writes two noisy sines of very different sizes. The larger has a spike at one step.
func (f folder) panel(name string, spike int) {
	f.generate(name, "shop,t,y", 200, func(i int, rng *rand.Rand) string {
		y := swing(0, i/2) + 0.05*rng.NormFloat64()
		if i%2 == 0 {
			return fmt.Sprintf("small,%d,%.4f", i/2, y)
		}
		if i/2 == spike {
			y += 30
		}
		return fmt.Sprintf("large,%d,%.1f", i/2, 5000+1000*y)
	})
}

func TestBacktest(t *testing.T) {
	f := newFolder(t)
	f.panel("panel.csv", -1)
	end := f.run("nssm backtest" + briefPanel + " --each --steps 4 --origins 3 --forecasts all.csv --plot plot.svg")
	out := f.parse(end.stdout)
	out.expectShape("output,lead,values,mase,rmse,coverage,naive_mase,naive_rmse,seasonal_naive_mase,seasonal_naive_rmse", 4)
	if mase, naive := out.numbers("mase")[3], out.numbers("naive_mase")[3]; !(mase < naive/2) || !strings.Contains(end.stderr, "3 origin(s) 4 steps apart") {
		t.Errorf("the MASE is %g, the naive one %g, and it said %q", mase, naive, end.stderr)
	}
	f.parse(f.read("all.csv")).expectShape("shop,t,origin,lead,y,y_mean,y_sd,y_lo,y_hi", 2*3*4)
	f.expectPlot("plot.svg", "small", "large", "5000", "MASE", "coverage", "naive")
	f.expect("nssm backtest"+briefPanel, exitUsage, "--steps")
	f.expect("nssm backtest"+briefPanel+" --steps 50 --origins 60", exitFailure, "lower --steps, --origins or --spacing")
}

func TestMonitoring(t *testing.T) {
	f := newFolder(t)
	f.panel("panel.csv", -1)
	f.panel("spike.csv", 70)
	f.expect("nssm train panel.csv --outputs y --each -o model", exitFailure, "--sequence")
	f.run("nssm train" + briefPanel + " --each -o model --plot curves.svg")
	f.expectPlot("curves.svg", "small", "large")
	end := f.run("nssm score model spike.csv --alarms 0.001 --plot plot.svg")
	out := f.parse(end.stdout)
	out.expectShape("shop,t,surprise,novelty,alarm", 200)
	if out.numbers("alarm")[141] != 1 || !strings.Contains(end.stderr, `"large", 70: 1 alarm`) || !strings.Contains(end.stderr, "extrapolated") {
		t.Errorf("the spike has the row %v, and it said %q", out.cells[142], end.stderr)
	}
	f.expectPlot("plot.svg", "threshold", "alarm", "off the scale", "small", "large", "5000")
	f.expect("nssm score model spike.csv --alarms 5", exitUsage, "below 0.5")
	f.expect("nssm score model --follow --plot plot.svg", exitUsage, "--plot")

	// Each row is sent only once the one before it has been answered.
	cmd := f.command("nssm score model - --follow --alarms 0.001")
	in, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	lines, want := strings.SplitAfter(f.read("spike.csv"), "\n"), strings.SplitAfter(end.stdout, "\n")
	reader := bufio.NewReader(answers)
	for i, line := range lines[:201] {
		if _, err := io.WriteString(in, line); err != nil {
			t.Fatal(err)
		}
		got := ""
		for n := 0; i > 0 && n <= 1/i; n++ { // The first answer comes with the header.
			got, _ = reader.ReadString('\n')
		}
		if i > 0 && got != want[i] {
			t.Errorf("got %q, want %q", got, want[i])
		}
	}
	if err := errors.Join(in.Close(), cmd.Wait()); err != nil {
		t.Error(err)
	}
}
