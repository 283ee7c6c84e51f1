package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/ccnf"
	"github.com/seawhip/seawhip/optim/cluster"
)

// ccnfFlags describe a CCNF and its data.
type ccnfFlags struct {
	Data     string   `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
	Target   []string `group:"columns" required:"" placeholder:"COL" help:"What to predict. An empty cell is a missing label."`
	Features []string `group:"columns" placeholder:"COL" help:"What to predict it from. By default, every column with no other role."`
	seriesFlags
	Node string     `group:"columns" placeholder:"COL" help:"The column of the names that edge files use."`
	Grid columnPair `group:"columns" placeholder:"ROW,COL" help:"The two columns that place each row in a grid."`
	Log  []string   `group:"columns" placeholder:"COL" help:"Model these targets on a log scale; zeros are allowed. \"none\" rules it out. By default, validation chooses."`

	Similarity   []ccnf.Edges `group:"model" sep:"none" placeholder:"EDGES" help:"Edges whose ends tend to be alike. May be repeated."`
	Sparsity     []ccnf.Edges `group:"model" sep:"none" placeholder:"EDGES" help:"Edges whose ends are seldom both large. May be repeated."`
	Gates        count        `group:"model" xor:"gates" placeholder:"N" help:"The number of gates (hidden units)."`
	CCRF         bool         `group:"model" xor:"gates" help:"Use no gates: each feature is itself a prediction of the target."`
	PenaltyAlpha *float64     `group:"model" placeholder:"X" help:"The penalty on the gates' weights."`
	PenaltyBeta  *float64     `group:"model" placeholder:"X" help:"The penalty on the edge types' weights."`
	PenaltyTheta *float64     `group:"model" placeholder:"X" help:"The penalty on the features' weights."`
	Restarts     count        `group:"model" placeholder:"N" help:"The number of fits from different starts, which are averaged."`
	Mean         ccnf.Mean    `group:"model" placeholder:"KIND" help:"The mean to predict with when no label is given: auto, field, edge-free or smoothed."`

	Plain           bool        `group:"model" help:"Fit the paper's CCNF: leave out each of the next six parts, and the log scale, unless it is asked for."`
	Residual        ccnf.Choice `group:"model" placeholder:"on|off" help:"Edges act on what the gates leave, as in kriging."`
	Curvature       ccnf.Choice `group:"model" placeholder:"on|off" help:"Similarity edges also resist bending."`
	LabelNoise      ccnf.Choice `group:"model" placeholder:"on|off" help:"Labels are noisy readings of the field."`
	DistanceWeights ccnf.Choice `group:"model" placeholder:"on|off" help:"knn edges weigh by the inverse square of their length."`
	Neighbourhood   ccnf.Choice `group:"model" placeholder:"on|off" help:"The neighbours' mean features, and a node's degree, are inputs too."`
	Indicators      ccnf.Choice `group:"model" placeholder:"on|off" help:"Whether a feature was missing is an input too."`
}

func (f ccnfFlags) Validate() error {
	amount := func(flag string, v *float64) error {
		if v == nil {
			return nil
		}
		return checkAmount(flag, *v)
	}
	return errors.Join(
		amount("--penalty-alpha", f.PenaltyAlpha),
		amount("--penalty-beta", f.PenaltyBeta),
		amount("--penalty-theta", f.PenaltyTheta),
	)
}

// edgeFiles has a path for each edge type, which is empty unless its edges are listed in a file.
func (f ccnfFlags) edgeFiles() (paths []string) {
	for _, edges := range slices.Concat(f.Similarity, f.Sparsity) {
		paths = append(paths, edges.File())
	}
	return paths
}

func (f ccnfFlags) columns() ccnf.Columns {
	return ccnf.Columns{
		Targets: f.Target, Features: f.Features, Ignore: f.Ignore, Log: f.Log,
		Sequence: f.Sequence, Time: f.Time, Node: f.Node, Grid: f.Grid.names,
		TimeFormat: f.TimeFormat, TimeZone: f.TimeZone, Step: dataset.Step(f.Step),
	}
}

func (f ccnfFlags) config(fit fitFlags, m *meter) ccnf.Config {
	return ccnf.Config{
		Similarity: f.Similarity,
		Sparsity:   f.Sparsity,
		Gates:      int(f.Gates),
		CCRF:       f.CCRF,
		Penalty:    ccnf.Penalty{Alpha: f.PenaltyAlpha, Beta: f.PenaltyBeta, Theta: f.PenaltyTheta},
		Restarts:   int(f.Restarts),
		Mean:       f.Mean,
		Plain:      f.Plain, Residual: f.Residual, Curvature: f.Curvature, LabelNoise: f.LabelNoise,
		DistanceWeights: f.DistanceWeights, Neighbourhood: f.Neighbourhood, Indicators: f.Indicators,
		Seed:       fit.Seed,
		Quick:      fit.Quick,
		Iterations: int(fit.Iterations),
		TimeLimit:  time.Duration(fit.TimeLimit),
		Progress:   func(p ccnf.Progress) { m.show(progress(p)) },
	}
}

type ccnfTrain struct {
	ccnfFlags
	trainFlags
	readFlags
}

func (ccnfTrain) Help() string {
	return explain("Each row is a node. Ctrl-C saves the best model so far. "+
		"Under mpiexec, {rank} in DATA gives each rank a file of its own.\n\n"+edgesHelp, writeSamples, trainCounty)
}

func (cmd ccnfTrain) Run(ctx context.Context, c *console) error {
	parts, err := c.partsOf(cmd.Data)
	if err != nil {
		return err
	}
	if err := cmp.Or(cmd.check(slices.Concat(parts, cmd.edgeFiles())...), c.checkSameFiles(cmd.edgeFiles()...)); err != nil {
		return err
	}
	read, own, holders := cmd.read, parts[0], (*cluster.World)(nil)
	if len(parts) > 1 {
		read, own, holders = cmd.readOwn, parts[c.world.Rank()], c.world
	}
	table, err := read(c, own)
	if err != nil {
		return err
	}
	return cmd.train(ctx, c, func(ctx context.Context, m *meter) (trained, error) {
		config := cmd.config(cmd.fitFlags, m)
		config.Checkpoint, config.Resume, config.CheckGradient = cmd.Checkpoint, cmd.Resume, cmd.CheckGradient
		model, result, err := ccnf.FitParts(ctx, holders, table, cmd.columns(), config)
		if err != nil {
			return trained{}, err
		}
		m.clear()
		c.sayColumns("features", model.Columns().Features)
		var curves []report.Curve
		var gradients []*gradcheck.Report
		for _, target := range result.Targets {
			curves, gradients = append(curves, report.Curve{Name: target.Name, Values: target.Curve}), append(gradients, target.Gradient)
		}
		return trained{
			save: model.Save, summary: result, interrupted: result.Status == ccnf.Cancelled, gradients: gradients,
			curve: report.Training("CCNF training on "+filepath.Base(table.Source()), "cost per label", curves),
		}, nil
	})
}

type ccnfCV struct {
	ccnfFlags
	Folds      count  `xor:"folds" placeholder:"N" help:"The number of folds (default 5)."`
	FoldColumn string `xor:"folds" placeholder:"COL" help:"The column that gives each row's fold."`
	levelFlag
	resultFlags
	mapFlag
	fitFlags
	readFlags
}

func (ccnfCV) Help() string {
	return explain("A sequence is never split. With only one, folds of nodes are predicted given the other labels. "+
		"The result has a row for each target and method.\n\n"+edgesHelp,
		writeSamples, "seawhip ccnf cv "+countyGraph+" --quick --folds 3")
}

func (cmd ccnfCV) Run(ctx context.Context, c *console) error {
	if cmd.Folds == 1 {
		return usagef("--folds: cross-validation needs at least 2")
	}
	if err := cmp.Or(cmd.check(append(cmd.edgeFiles(), cmd.Data)...), c.checkSameFiles(cmd.edgeFiles()...)); err != nil {
		return err
	}
	table, err := cmd.read(c, cmd.Data)
	if err != nil {
		return err
	}
	if err := cmd.checkMap(table); err != nil {
		return err
	}
	m := c.newMeter()
	options := ccnf.CrossValidateOptions{Folds: int(cmd.Folds), FoldColumn: cmd.FoldColumn, Level: float64(cmd.Level)}
	evaluation, err := ccnf.CrossValidateTable(ctx, table, cmd.columns(), cmd.config(cmd.fitFlags, m), options)
	m.clear()
	if err != nil {
		return err
	}
	view := ccnfView{
		title: "Out-of-fold predictions for " + filepath.Base(table.Source()),
		table: table, columns: cmd.columns(), coordinates: cmd.Map.names, level: cmd.Level,
	}
	return cmd.deliverScores(c, evaluation, view)
}
