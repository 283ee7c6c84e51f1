package ccnf

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/ccnf/internal/search"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/fit"
)

// Fit trains a CCNF on the labels of some sequences. Missing labels are
// integrated out. The same data, settings and seed give the same model, on any
// number of cores. If ctx ends first, Fit returns the best model so far, with
// a nil error and a [Result.Status] that says so.
func Fit(ctx context.Context, sequences []Sequence, config Config) (*Model, *Result, error) {
	job, err := sequenceJob(sequences, config)
	if err != nil {
		return nil, nil, err
	}
	return job.fit(ctx)
}

// job is a request to fit, in checked form.
type job struct {
	config    Config
	types     edges.Types
	sequences []sequence.Sequence
	names     []string      // of the targets
	labels    [][]float64   // by target, stacked
	logs      []bool        // by target: whether it is on the log scale; nil: chosen
	table     bool          // the sequences are a table's, so features may be missing
	schema    *frame.Schema // nil without a table
	notes     []string
	parts     *ranks.Team // nil unless other ranks have other sequences
}

func sequenceJob(given []Sequence, config Config) (*job, error) {
	sequences, types := internalSequences(given), config.edgeTypes()
	if err := errors.Join(config.check(), types.Check()); err != nil {
		return nil, err
	}
	if _, err := sequence.CheckShapes(sequences, 0); err != nil {
		return nil, err
	}
	var notes []string
	for _, e := range types.All {
		if e.Links != nil {
			if err := e.Links.CheckNodes(sequences, edges.LinkNumber); err != nil {
				return nil, fmt.Errorf("edges %q: %w", e, err)
			}
			notes = append(notes, e.Links.NoteIdle(sequences, e.LinkPlace)...)
		}
	}
	y, err := sequence.Labels(sequences)
	return &job{config: config, types: types, sequences: sequences, names: []string{"y"}, labels: [][]float64{y}, logs: []bool{false}, notes: notes}, err
}

// training is a job whose search has begun.
type training struct {
	*job
	search   *search.Search
	identity fit.Identity
}

func (j *job) fit(ctx context.Context) (model *Model, result *Result, err error) {
	notes, err := fit.Train(ctx, j.config.harness(), func(ctx context.Context, run *fit.Run) (err error) {
		defer func() { err = j.parts.Fail(err) }() // the others may be waiting for a sum
		t, err := j.prepare(run)
		if err != nil {
			return err
		}
		if err := fit.Resume(run, checkpointKind, t.identity, t.restore); err != nil {
			return err
		}
		status, err := run.Outcome(t.search.Run(ctx, func() { run.SaveIfDue(t.writeCheckpoint) }))
		if err != nil {
			return err
		}
		run.Save(t.writeCheckpoint)
		outcomes := t.search.Outcomes()
		model, result = t.model(outcomes), &Result{Status: Status(status), Notes: t.search.Notes()}
		for i, o := range outcomes {
			result.Targets = append(result.Targets, model.targets[i].Training.clone())
			result.Targets[i].Gradient = o.Gradient
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	result.Notes = slices.Concat(j.notes, notes, result.Notes)
	return model, result, nil
}

func (j *job) prepare(run *fit.Run) (*training, error) {
	b, err := field.NewBatch(j.sequences, 0, j.types, j.table)
	if err != nil {
		return nil, err
	}
	b.Team = j.parts
	t := &training{job: j, identity: fit.Identity{Version: search.Version}}
	if run.Checkpointing() {
		if t.identity.Data, err = j.fingerprint(b); err != nil {
			return nil, err
		}
		t.identity.Data = field.Pool(b, t.identity.Data, func(a, b string) string { return a + b })
	}
	data := search.Data{Batch: b, Names: j.names, Labels: j.labels, Logs: j.logs, Table: j.table}
	t.search, err = search.New(run, data, j.config.searchOptions())
	return t, err
}

func (t *training) model(outcomes []search.Outcome) *Model {
	m := &Model{types: t.search.Types, features: t.search.Features, schema: t.schema}
	for _, o := range outcomes {
		m.targets = append(m.targets, &target{Target: o.Target, NonNegative: o.NonNegative, Importance: o.Importance, Training: targetResult(o)})
	}
	return m
}
