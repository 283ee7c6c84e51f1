package ccnf

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/ccnf/internal/score"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// CrossValidateOptions holds the settings of a cross-validation. The zero value works.
type CrossValidateOptions struct {
	// Folds is the number of folds; 0 means five, or one for each sequence if there are fewer.
	Folds int
	// FoldColumn, in place of Folds, names the column of a table that holds each row's fold.
	FoldColumn string
	// Level is the probability of the intervals whose coverage is reported; 0 means 0.9.
	Level float64
}

// CrossValidate fits a model to all folds but one, in turn, and scores it on
// that one, beside the model without edges and ridge regression. Each fit
// makes its own choices, from its own training data. A sequence is never
// split, unless it is the only one. Config.TimeLimit is for the whole.
func CrossValidate(ctx context.Context, sequences []Sequence, config Config, options CrossValidateOptions) (*Evaluation, error) {
	if options.FoldColumn != "" {
		return nil, errors.New("sequences have no column of folds: use CrossValidateTable")
	}
	job, err := sequenceJob(sequences, config)
	if err != nil {
		return nil, err
	}
	v, err := newCrossValidation(job, options, nil)
	if err != nil {
		return nil, err
	}
	return v.run(ctx)
}

// CrossValidateTable is [CrossValidate] for a table. The evaluation holds each row's out-of-fold prediction.
func CrossValidateTable(ctx context.Context, table *dataset.Table, columns Columns, config Config, options CrossValidateOptions) (*Evaluation, error) {
	if options.FoldColumn != "" && table != nil && len(columns.Features) == 0 {
		// The folds are no feature, but they may be a key too.
		rest, err := table.Rest(slices.Concat(columns.Targets, columns.Ignore, columns.Grid, []string{columns.Sequence, columns.Time, columns.Node})...)
		column, missing := table.Column(options.FoldColumn)
		if err = errors.Join(err, missing); err != nil {
			return nil, err
		}
		if slices.Contains(rest, column.Name()) {
			columns.Ignore = append(slices.Clone(columns.Ignore), options.FoldColumn)
		}
	}
	job, f, err := tableJob(table, columns, config)
	if err != nil {
		return nil, err
	}
	v, err := newCrossValidation(job, options, f)
	if err != nil {
		return nil, err
	}
	e, err := v.run(ctx)
	if err != nil {
		return nil, err
	}
	var estimates []dataset.Estimate
	for _, methods := range v.results {
		estimates = append(estimates, methods[0].Estimate)
	}
	e.Prediction, err = answer(f, estimates, job.types)
	return e, err
}

type crossValidation struct {
	*job
	batch   *field.Batch // with no edges, and not scaled
	level   tabular.Level
	plan    *folds.Plan
	results [][3]*score.HeldOut // by target: the model, the edge-free model and ridge regression

	progress   sync.Mutex // guards the next two, and the calls of Config.Progress
	iterations int
	done       []float64 // by fit

	unfinished int // the fits that the time limit ended
	fitNotes   []string
}

func newCrossValidation(j *job, options CrossValidateOptions, f *frame.Frame) (v *crossValidation, err error) {
	level, err := tabular.NewLevel(options.Level)
	switch {
	case err != nil:
		return nil, err
	case j.config.Checkpoint != "":
		return nil, errors.New("a cross-validation keeps no model, so it has no checkpoint")
	case options.Folds != 0 && options.FoldColumn != "":
		return nil, errors.New("give the number of folds or their column, not both")
	}
	for i, name := range j.names {
		if _, _, err := field.LabelRange(name, j.labels[i]); err != nil {
			return nil, err
		}
	}
	v = &crossValidation{job: j, level: level, results: make([][3]*score.HeldOut, len(j.names))}
	if v.batch, err = field.NewBatch(j.sequences, 0, edges.Types{}, j.table); err != nil {
		return nil, err
	}
	// A fold would find a fault in a graph late, and would number the sequences in its own way.
	if _, err := j.types.Topologies(j.sequences); err != nil {
		return nil, err
	}
	for target := range v.results {
		for method := range v.results[target] {
			v.results[target][method] = score.NewHeldOut(j.names[target], v.batch.Rows())
		}
	}
	if v.plan = folds.NewPlan(v.batch.Starts); options.FoldColumn != "" {
		err = v.plan.Read(f, options.FoldColumn, j.names)
	} else {
		err = v.plan.Deal(options.Folds, j.labels, j.config.Seed)
	}
	for i := 0; err == nil && i < len(j.names); i++ {
		err = v.plan.Check(j.names[i], j.labels[i])
	}
	return v, err
}

func (v *crossValidation) run(ctx context.Context) (*Evaluation, error) {
	methods := []string{methodName(v.config.CCRF), "edge-free", "ridge"}
	if err := v.runFolds(ctx); err != nil {
		return nil, err
	}
	e := &Evaluation{Folds: v.plan.Count, ByNode: v.plan.ByNode, Notes: v.fitNotes}
	if v.schema == nil { // a table's notes go with its prediction
		e.Notes = slices.Concat(v.notes, e.Notes)
	}
	if v.unfinished > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("The time limit ended %d of the %d fits early, so these are the scores of unfinished models.",
			v.unfinished, v.plan.Count*len(v.jobs(0))))
	}
	for target, name := range v.names {
		for method, held := range v.results[target] {
			if method != 1 || v.hasEdges() {
				e.Scores = append(e.Scores, newScore(name, methods[method], score.Of(held, v.labels[target], v.batch.Starts)))
			}
		}
	}
	return e, nil
}

func (v *crossValidation) hasEdges() bool { return len(v.types.All) > 0 }

// part is the sequences on one side of a fold.
type part struct {
	sequences []sequence.Sequence
	x         *graph.Array
	labels    [][]float64
	rows      []int // in the whole
}

func (v *crossValidation) part(fold int, inside bool) part {
	var p part
	chosen := slices.DeleteFunc(sequence.Indices(len(v.sequences)), func(i int) bool { return !v.plan.ByNode && (v.plan.FoldOf[i] == fold) != inside })
	for _, i := range chosen {
		for row := v.batch.Starts[i]; row < v.batch.Starts[i+1]; row++ {
			p.rows = append(p.rows, row)
		}
	}
	width := v.batch.Features()
	p.sequences, p.x = sequence.Take(v.sequences, chosen), graph.NewArray(v.batch.Pick(v.batch.X.Data(), width, chosen), len(p.rows), width)
	for _, y := range v.labels {
		if y = sequence.Take(y, p.rows); v.plan.ByNode && !inside {
			y = folds.Without(y, v.plan.FoldOf, fold)
		}
		p.labels = append(p.labels, y)
	}
	return p
}

// foldResult is how one fit did on its fold. That of the whole model has ridge regression's beside it.
type foldResult struct {
	model, ridge []*score.HeldOut // by target
	rows         []int
	status       Status
	notes        []string
}

// sideBySideCells bounds rows × features over the fits that run at once, each of which has its own
// copies. However few its features, a row's edges and factors take as much as leastCellsInRow.
const sideBySideCells, leastCellsInRow = 1 << 24, 128

// sideBySide returns how many fits a rank makes at once. A large one can keep the cores busy alone.
func (v *crossValidation) sideBySide() int {
	cells := v.batch.Rows() * max(v.batch.Features(), leastCellsInRow)
	return max(min(sideBySideCells/cells, runtime.GOMAXPROCS(0), runtime.NumCPU()), 1)
}

func (v *crossValidation) runFolds(ctx context.Context) error {
	methods := len(v.jobs(0))
	v.done = make([]float64, v.plan.Count*methods)
	all, err := fit.Map(ctx, fit.NewCores().AtMost(v.sideBySide()), v.plan.Count*methods, func(ctx context.Context, i int) (foldResult, error) {
		r, err := v.runFold(ctx, i/methods, i%methods)
		v.progress.Lock()
		defer v.progress.Unlock()
		if v.done[i] = 1; err != nil {
			err = fmt.Errorf("%s: %w", v.plan.Describe(i/methods), err)
		}
		return r, err
	})
	if err != nil {
		return err
	}
	for i, r := range all {
		v.note(r)
		for target, held := range r.model {
			v.results[target][i%methods].Merge(held, r.rows)
		}
		for target, held := range r.ridge {
			v.results[target][2].Merge(held, r.rows)
		}
	}
	return nil
}

func (v *crossValidation) runFold(ctx context.Context, fold, method int) (r foldResult, err error) {
	train, test := v.part(fold, false), v.part(fold, true)
	given := make([][]float64, len(v.names))
	if r.rows = test.rows; v.plan.ByNode {
		given, r.rows = train.labels, folds.Only(r.rows, v.plan.FoldOf, fold)
	}
	j := v.jobs(fold)[method]
	j.sequences, j.labels = train.sequences, train.labels
	model, result, err := j.fit(ctx)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return r, err
	}
	r.status, r.notes = result.Status, result.Notes
	q, err := model.query(test.sequences)
	if err != nil {
		return r, err
	}
	for i, target := range model.targets {
		held, err := score.HoldOut(q.Whole(), &target.Target, test.labels[i], given[i], v.level)
		if err != nil {
			return r, err
		}
		r.model = append(r.model, held)
	}
	for i := 0; method == 0 && i < len(v.names); i++ {
		baseline, err := score.FitRidge(train.x, train.labels[i])
		if err != nil {
			return r, err
		}
		r.ridge = append(r.ridge, baseline.HoldOut(test.x, test.labels[i], given[i], v.level))
	}
	return r, nil
}

// note keeps what a fold's fit has to say, once for all folds.
func (v *crossValidation) note(result foldResult) {
	if result.status == TimeLimit {
		v.unfinished++
	}
	for _, note := range result.notes {
		if note = "In at least one fold: " + note; !slices.Contains(v.fitNotes, note) {
			v.fitNotes = append(v.fitNotes, note)
		}
	}
}

// jobs returns, with no data yet, the job of a fold's model and, if that has edges, of the one without.
func (v *crossValidation) jobs(fold int) []job {
	jobs := []job{{config: v.config, types: v.types, names: v.names, logs: v.logs, table: v.table}}
	if v.hasEdges() {
		bare := jobs[0]
		bare.types, bare.config.Residual, bare.config.Curvature, bare.config.LabelNoise = edges.Types{}, Off, Off, Off
		bare.config.DistanceWeights, bare.config.Neighbourhood = Off, Off
		jobs = append(jobs, bare)
	}
	fits := len(jobs) * v.plan.Count
	turns := (fits + v.sideBySide() - 1) / v.sideBySide()
	for i := range jobs {
		c := &jobs[i].config
		c.CheckGradient = c.CheckGradient && fold == 0
		c.TimeLimit = time.Duration(math.Ceil(float64(c.TimeLimit) / float64(turns)))
		if v.config.Progress != nil {
			c.Progress = func(p Progress) {
				v.progress.Lock()
				defer v.progress.Unlock()
				v.iterations++
				p.Stage, p.Iteration = fmt.Sprintf("fold %d of %d, %s", fold+1, v.plan.Count, p.Stage), v.iterations
				v.done[fold*len(jobs)+i] = p.Done
				p.Done = floats.Sum(v.done) / float64(fits)
				v.config.Progress(p)
			}
		}
	}
	return jobs
}
