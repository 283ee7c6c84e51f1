// Seawhip trains three probabilistic models on tables, and applies them: the
// continuous conditional neural field (CCNF), for regression on chains, grids
// and graphs; the nonlinear state-space model (NSSM), for time series; and the
// hidden Markov model (HMM), for their regimes.
//
// Usage:
//
//	seawhip demo
//	seawhip ccnf train|predict|sample|score|cv ...
//	seawhip nssm train|smooth|forecast|score|backtest|segment ...
//	seawhip hmm train|segment|score|forecast ...
//	seawhip inspect MODEL
//
// Each command's --help has its flags and an example. The exit status is 0 for
// success, 1 for a failure and 2 for wrong usage.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/alecthomas/kong"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

type commandLine struct {
	Quiet   bool             `short:"q" help:"Print no progress and no summary."`
	JSON    bool             `help:"Print the summary as JSON: on standard output, unless rows of results go there."`
	Version kong.VersionFlag `help:"Print the version."`

	Demo demo `cmd:"" help:"Train each model on sample data, and plot what they predict."`
	CCNF struct {
		Train   ccnfTrain   `cmd:"" help:"Fit a model to a table, and save it."`
		Predict ccnfPredict `cmd:"" help:"Predict each row's targets, with intervals."`
		Sample  ccnfSample  `cmd:"" help:"Draw the targets of all rows jointly."`
		Score   ccnfScore   `cmd:"" help:"Measure error and log-likelihood on labelled rows."`
		CV      ccnfCV      `cmd:"" help:"Cross-validate, beside ridge regression and the model without edges."`
	} `cmd:"" help:"Regression on chains, grids and graphs: the continuous conditional neural field."`
	NSSM struct {
		Train    nssmTrain    `cmd:"" help:"Fit a model to time series, and save it."`
		Smooth   nssmSmooth   `cmd:"" help:"Remove noise and fill gaps."`
		Forecast nssmForecast `cmd:"" help:"Predict the steps to come, with intervals."`
		Score    nssmScore    `cmd:"" help:"Say how surprising and how novel each row is, and raise alarms."`
		Backtest nssmBacktest `cmd:"" help:"Forecast the end of the data from rolling origins, beside the naive forecasts."`
		Segment  nssmSegment  `cmd:"" help:"Give each row its regime."`
	} `cmd:"" help:"Forecasts, gaps and faults in time series: the nonlinear state-space model."`
	HMM struct {
		Train    hmmTrain    `cmd:"" help:"Fit a model to time series, and save it."`
		Segment  hmmSegment  `cmd:"" help:"Give each row its regime."`
		Score    hmmScore    `cmd:"" help:"Say how surprising each row is."`
		Forecast hmmForecast `cmd:"" help:"Predict the steps to come, with intervals."`
	} `cmd:"" help:"Which mode a system is in, and when it changed: the hidden Markov model."`
	Inspect inspect `cmd:"" help:"Say what a saved model has learned."`
}

// A usageError is a mistake in the command's words, not in its files.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	os.Exit(withBallast(func() int { return runAsRank(os.Args[1:], os.Stdout, os.Stderr) }))
}

// run carries out a command, and returns its exit status.
func run(args []string, stdout, stderr io.Writer) (status int) {
	defer func() {
		if fault := recover(); fault != nil {
			fmt.Fprintln(stderr, "seawhip:", internalError(fault))
			status = exitFailure
		}
	}()
	if len(args) > 0 && args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	var words commandLine
	parser := kong.Must(&words,
		kong.Name("seawhip"),
		kong.Description("Seawhip fits probabilistic models to tables and time series. Start with \"seawhip demo\"."),
		kong.Vars{"version": version()},
		csvPaths,
		kong.ExplicitGroups(flagGroups),
		kong.HelpOptions{Compact: true, FlagsLast: true, WrapUpperBound: 110},
		kong.Writers(stdout, stderr),
		kong.BindFor(context.Background()),
	)
	parsed, err := parser.Parse(args)
	if mistake, ok := errors.AsType[*kong.ParseError](err); ok {
		parsed, err = mistake.Context, usageError{err}
	}
	if err == nil {
		err = carryOut(parsed, newConsole(stdout, stderr, words.Quiet, words.JSON))
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "seawhip:", withFlagNames(err.Error()))
	if _, ok := errors.AsType[usageError](err); !ok {
		return exitFailure
	}
	command := parser.Model.Node
	if parsed != nil && parsed.Selected() != nil {
		command = parsed.Selected()
	}
	if len(command.Children) > 0 {
		listCommands(stderr, command)
	}
	fmt.Fprintf(stderr, "Run \"%s --help\" for usage.\n", command.FullPath())
	return exitUsage
}

func version() string {
	number := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		number = info.Main.Version
	}
	return fmt.Sprintf("seawhip %s (%s %s/%s)", number, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
