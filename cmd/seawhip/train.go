package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/report"
)

// seriesFlags name the columns that both models know.
type seriesFlags struct {
	Sequence string   `group:"columns" placeholder:"COL" help:"The column that tells sequences apart. Without it, the file is one sequence."`
	Time     string   `group:"columns" placeholder:"COL" help:"The column of times or step numbers, or several, as in Date,Time. Without it, rows are in order."`
	Ignore   []string `group:"columns" placeholder:"COL" help:"Columns to leave out."`

	TimeFormat string   `group:"columns" placeholder:"FORMAT" help:"How times are written, as strftime: %Y.%m, %H%M, %d-%b. %q is the quarter."`
	TimeZone   string   `group:"columns" placeholder:"NAME" help:"The zone of local times, such as Europe/Berlin."`
	Step       timeStep `group:"columns" placeholder:"STEP" help:"Move rows to the nearest step, and average repeats: 10s, 1w, 1mo or workday."`
}

// fitFlags steer any fit.
type fitFlags struct {
	Seed       uint64    `group:"training" placeholder:"N" help:"Seed of the random numbers. One seed gives one model."`
	Quick      bool      `group:"training" help:"Make one fit, with no search for settings."`
	Iterations count     `group:"training" placeholder:"N" help:"The most iterations of each fit."`
	TimeLimit  timeLimit `group:"training" placeholder:"TIME" help:"Stop after this long, such as 90s or 5m, with the best model so far."`
}

// trainFlags are those of a fit whose model is saved.
type trainFlags struct {
	fitFlags
	Output        string   `short:"o" required:"" placeholder:"MODEL" help:"Save the model in this file."`
	Plot          plotPath `placeholder:"FILE" help:"Plot the training curve in this .png or .svg file."`
	Checkpoint    string   `group:"training" placeholder:"FILE" help:"Keep the state of the run in this file as it goes."`
	Resume        bool     `group:"training" help:"Carry on from --checkpoint, to the result of an unbroken run."`
	CheckGradient bool     `group:"training" help:"First compare the gradient with finite differences on this data."`
}

func (f trainFlags) check(inputs ...string) error {
	switch {
	case f.Resume && f.Checkpoint == "":
		return usagef("--resume needs --checkpoint FILE")
	case f.Output == "" || f.Output == standardStream || f.Checkpoint == standardStream:
		return usagef("a model or a checkpoint needs the name of a file")
	}
	return checkOutputs([]string{f.Output, f.Checkpoint, string(f.Plot)}, inputs)
}

// trained is what a fit of either model leaves.
type trained struct {
	save        func(path string) error
	summary     fmt.Stringer
	curve       *report.Figure
	interrupted bool
	// gradients has the reports of --check-gradient; nil where none was made.
	gradients []*gradcheck.Report
}

// train runs a fit that Ctrl-C can end early, and saves what it leaves.
func (f trainFlags) train(ctx context.Context, c *console, fit func(context.Context, *meter) (trained, error)) error {
	if _, err := os.Stat(f.Checkpoint); f.Resume && errors.Is(err, fs.ErrNotExist) {
		c.note("there is no " + f.Checkpoint + " to resume from, so the run starts afresh")
	}
	ctx, stop := interruptible(ctx)
	if c.writes() { // A signal must not kill another rank, and so the job, while rank 0 is saving.
		defer stop()
	}
	m := c.newMeter()
	result, err := fit(ctx, m)
	m.clear()
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted before there was a model to save")
	}
	if err != nil || !c.writes() {
		return err
	}
	if err := c.wrote(f.Output, result.save(f.Output)); err != nil {
		return rescue(result.save, err)
	}
	if result.interrupted {
		fmt.Fprintln(c.stderr, "interrupted: saved the best model so far in", f.Output)
		if f.Checkpoint != "" {
			c.say("to carry on, run the same command with --resume")
		}
	}
	for _, check := range result.gradients {
		if check != nil {
			c.say("gradient check: %v", check)
		}
	}
	plotErr := c.writePlot(f.Plot, drawn(result.curve))
	return errors.Join(c.finish(result.summary), plotErr)
}

// interruptible returns a context that ends at the first request to stop. Only a second Ctrl-C ends the program
// at once: a closing terminal and a batch system repeat their signals unasked.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	requests := []os.Signal{syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		requests = append(requests, syscall.SIGHUP)
	}
	// Ctrl-C also ends a program that reads our progress, and a write to it must not end us.
	signal.Ignore(syscall.SIGPIPE)
	typed, stopTyped := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(typed, stopTyped)
	ctx, stop := signal.NotifyContext(typed, requests...)
	return ctx, func() { stop(); stopTyped() }
}

// rescue saves a model in the temporary folder after its own path has failed, and returns the error to report.
func rescue(save func(path string) error, failure error) error {
	folder, err := os.MkdirTemp("", "seawhip-")
	if err != nil {
		return failure
	}
	path := filepath.Join(folder, "model.npz")
	if save(path) != nil {
		return errors.Join(failure, os.Remove(folder))
	}
	return fmt.Errorf("%w\nThe model was saved in %s instead", failure, path)
}
