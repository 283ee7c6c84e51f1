package nssm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/matrix"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/nssm/internal/search"
)

// Fit learns a model from sequences. Unless told otherwise it holds out their end, fits structural models (level, slope
// and seasons), an autoregression and several networks to the rest, weighs them by their held-out forecasts, and then lets
// them learn from all the data. The work is a function of the size of the data, so a seed gives the same model however
// busy the machine is.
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
	table  *seriestable.Table  // likewise
	logs   []bool              // of each output, if the columns say
	notes  []string            // on the table

	raw    series.Series // in the order given
	order  []int         // in which the search sees the sequences
	search *search.Search
}

// A model remembers this many observed steps. Of each sequence it keeps at least enough for a filter to forget
// where it began, and to learn the longest season.
const rememberedSteps, leastRemembered, rememberedSeasons = 4096, 128, 6

func (j *job) fit(ctx context.Context, sequences []series.Sequence) (*Model, *Result, error) {
	var outcome *search.Outcome
	notes, err := fit.Train(ctx, j.config.runSettings(), func(ctx context.Context, run *fit.Run) (err error) {
		if err := j.prepare(sequences); err != nil {
			return err
		}
		save, restore, err := j.openCheckpoint(run)
		if err == nil {
			outcome, err = j.search.Run(ctx, run, save, restore)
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
	var err error
	if j.raw, err = channels.Join(sequences); err != nil {
		return err
	}
	if i := slices.IndexFunc(sequences, func(s series.Sequence) bool { return slices.ContainsFunc(series.Copy(s.Inputs, 0).Data, math.IsNaN) }); i >= 0 {
		j.notes = append(j.notes, fmt.Sprintf("Some inputs are missing, first in sequence %d. Each keeps its value of the step before.", i+1))
	}
	settings := j.config.searchSettings()
	if settings.Log = j.logs; j.logs == nil && j.config.Log != Auto {
		settings.Log = slices.Repeat([]bool{j.config.Log == On}, outputs)
	}
	if j.table != nil {
		settings.Calendar, settings.Dated = j.table.Calendar(), j.table.Dated()
	}
	j.order = j.schema.TrainingOrder(len(sequences))
	j.search, err = search.New(j.raw.Reordered(j.order), channels, settings)
	return err
}

func (j *job) model(outcome *search.Outcome) *Model {
	longest := slices.Max(append([]float64{0}, outcome.Model.Seasons...))
	tails := j.raw.Ends(max(leastRemembered, rememberedSteps/len(j.order), int(rememberedSeasons*longest)))
	report := outcome.Report
	m := newModel(outcome.Model, seriestable.Memory{Schema: j.schema, Tails: tails}, &report)
	var wild places
	for _, c := range outcome.Wild {
		wild.add(m.channels.Output(c.Output), j.place(c.Row))
	}
	report.Notes = slices.Concat(report.Notes, wild.note(), j.notes)
	return m
}

// place names a row of the data as the search saw them.
func (j *job) place(row int) string {
	step, i := row, 0
	for ; step >= j.raw.Lengths[j.order[i]]; i++ {
		step -= j.raw.Lengths[j.order[i]]
	}
	if j.schema == nil || j.schema.Ends == nil {
		return fmt.Sprintf("step %d of sequence %d", step+1, j.order[i]+1)
	}
	return j.schema.Ends[j.order[i]].Place(step)
}
