package nssm

import (
	"context"
	"errors"
	"slices"

	"github.com/seawhip/seawhip/internal/matrix"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/nssm/internal/search"
)

// Fit learns a model from sequences. Unless told otherwise it tries several sizes and starts, keeps training those
// that forecast best within the training data, and averages them. The work is a function of the size of the
// data, so a seed gives the same model however busy the machine is.
//
// When ctx is cancelled Fit returns the best model so far, with a [Result] that says so, and no error.
func Fit(ctx context.Context, sequences []Sequence, config Config) (*Model, *Result, error) {
	var schema *seriestable.Schema
	if config.From != nil {
		schema = config.From.memory.Schema.WithoutEnds()
	}
	plain := saved.Each(sequences, func(s Sequence) series.Sequence { return series.Sequence(s) })
	return (&job{config: config, schema: schema}).fit(ctx, plain)
}

// A job is one call of [Fit].
type job struct {
	config Config
	schema *seriestable.Schema // nil for matrices
	notes  []string            // on the table

	tails  series.Series
	search *search.Search
}

// A model remembers this many observed steps, and of each sequence at least enough for a filter to forget where it began.
const rememberedSteps, leastRemembered = 4096, 64

func (j *job) fit(ctx context.Context, sequences []series.Sequence) (*Model, *Result, error) {
	var outcome *search.Outcome
	notes, err := fit.Train(ctx, j.config.runSettings(), func(ctx context.Context, run *fit.Run) (err error) {
		if err := j.prepare(sequences); err != nil {
			return err
		}
		save, err := j.openCheckpoint(run)
		if err == nil {
			outcome, err = j.search.Run(ctx, run, save)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	m := j.model(outcome)
	result := resultOf(m.report)
	result.Curve, result.Gradient, result.Notes = outcome.Curve, outcome.Gradient, append(result.Notes, notes...)
	return m, result, nil
}

func (j *job) prepare(sequences []series.Sequence) error {
	if err := j.config.check(); err != nil {
		return err
	}
	if len(sequences) == 0 {
		return errors.New("there are no sequences to learn from")
	}
	_, outputs := matrix.Dims(sequences[0].Outputs)
	_, inputs := matrix.Dims(sequences[0].Inputs)
	if from := j.config.From; from != nil {
		outputs, inputs, j.config.Plain = from.Outputs(), from.Inputs(), from.trained.Plain
	}
	channels := j.schema.Channels(outputs, inputs)
	raw, err := channels.Join(sequences)
	if err != nil {
		return err
	}
	j.tails = raw.Ends(max(leastRemembered, rememberedSteps/len(sequences)))
	j.search, err = search.New(raw.Reordered(j.schema.TrainingOrder(len(sequences))), channels, j.config.searchSettings())
	return err
}

func (j *job) model(outcome *search.Outcome) *Model {
	report := outcome.Report
	report.Notes = slices.Concat(report.Notes, j.notes)
	return newModel(outcome.Model, seriestable.Memory{Schema: j.schema, Tails: j.tails}, &report)
}
