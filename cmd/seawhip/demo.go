package main

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/seawhip/seawhip/internal/atomicfile"
	"github.com/seawhip/seawhip/internal/report"
)

//go:embed data/*.csv
var samples embed.FS

type demo struct {
	Part   string `arg:"" optional:"" enum:"all,ccnf,nssm,hmm,data" default:"all" help:"What to run: ccnf, nssm, hmm or all. With data, only the sample files are written."`
	Output string `short:"o" default:"seawhip-demo" placeholder:"DIR" help:"The folder for the sample files and the plots (default ${default})."`
	Seed   uint64 `placeholder:"N" help:"Seed of the random numbers."`
}

func (demo) Help() string {
	return explain("A CCNF predicts election turnout in US counties. An NSSM forecasts CO2 at Mauna Loa, and another denoises and "+
		"forecasts a simulated Lorenz system. An HMM finds the modes of a simulated vibration. "+
		"Every error is measured on data that the model was not trained on.",
		"seawhip demo ccnf -o plots")
}

// An outcome is a model's error on held-out data, beside a baseline's.
type outcome struct {
	Task         string  `json:"task"`
	Model        string  `json:"model"`
	RMSE         float64 `json:"rmse"`
	Baseline     string  `json:"baseline"`
	BaselineRMSE float64 `json:"baseline_rmse"`

	plot   string
	figure *report.Figure
}

type outcomes []outcome

func (list outcomes) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "\nheld-out task\tmodel\tRMSE\tbaseline\tRMSE")
	for _, o := range list {
		fmt.Fprintf(w, "%s\t%s\t%#.3g\t%s\t%#.3g\n", o.Task, o.Model, o.RMSE, o.Baseline, o.BaselineRMSE)
	}
	_ = w.Flush() // A string builder takes every write.
	return text.String()
}

func (cmd demo) Run(ctx context.Context, c *console) error {
	if err := cmd.writeSamples(c); err != nil {
		return err
	}
	if cmd.Part == "data" {
		return c.finish(rowCount{})
	}
	c.files = c.files[:0] // The plots are what to look at.
	var all outcomes
	for _, trial := range []struct {
		part, title string
		run         func(context.Context, *meter) (outcomes, error)
	}{
		{"ccnf", "CCNF: turnout in 3,107 US counties, from their census figures and their neighbours", cmd.turnout},
		{"nssm", "NSSM: weekly CO2 at Mauna Loa since 1958, with gaps", cmd.carbon},
		{"nssm", "NSSM: a chaotic Lorenz system, seen through noise", cmd.lorenz},
		{"hmm", "HMM: a machine that vibrates in three modes, with no labels", cmd.vibration},
	} {
		if cmd.Part != "all" && cmd.Part != trial.part {
			continue
		}
		c.say("%s", trial.title)
		m := c.newMeter()
		found, err := trial.run(ctx, m)
		m.clear()
		if err != nil {
			return err
		}
		all = append(all, found...)
	}
	for _, o := range all {
		o.figure.Note("RMSE %#.3g; %s %#.3g", o.RMSE, o.Baseline, o.BaselineRMSE)
		if err := c.writePlot(plotPath(cmd.path(o.plot)), drawn(o.figure)); err != nil {
			return err
		}
	}
	return c.answer(all)
}

func (cmd demo) path(name string) string { return filepath.Join(cmd.Output, name) }

// writeSamples copies the embedded files to the folder, where the demo and the examples of --help read them.
func (cmd demo) writeSamples(c *console) error {
	if err := os.MkdirAll(cmd.Output, 0o777); err != nil {
		return err
	}
	entries, err := fs.ReadDir(samples, "data")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		content, err := samples.ReadFile("data/" + entry.Name())
		if err != nil {
			return err
		}
		path := cmd.path(entry.Name())
		if old, err := os.ReadFile(path); err == nil && !bytes.Equal(old, content) {
			return fmt.Errorf("%s is in the way of the sample file of that name: choose another folder with -o", path)
		}
		if err := c.wrote(path, atomicfile.Write(path, func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		})); err != nil {
			return err
		}
	}
	return nil
}
