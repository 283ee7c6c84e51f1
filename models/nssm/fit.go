package nssm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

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
	j := &job{config: config}
	if config.From != nil {
		j.schema = config.From.memory.Schema.WithoutEnds()
	}
	return j.fit(ctx, plainSequences(sequences))
}

func plainSequences(sequences []Sequence) []series.Sequence {
	return saved.Each(sequences, func(s Sequence) series.Sequence { return series.Sequence(s) })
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

func seasonalMemory(seasons []float64) int {
	return int(rememberedSeasons * slices.Max(append([]float64{0}, seasons...)))
}

func remembered(seasons []float64, sequences int) int {
	return max(leastRemembered, rememberedSteps/sequences, seasonalMemory(seasons))
}

func (j *job) fit(ctx context.Context, sequences []series.Sequence) (*Model, *Result, error) {
	if j.config.Each || j.config.From.isEach() {
		return j.fitEach(ctx, sequences)
	}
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

// join checks the settings and the sequences, and sets j.raw.
func (j *job) join(sequences []series.Sequence) (channels series.Channels, err error) {
	if err := cmp.Or(j.config.check(), j.config.runSettings().Check()); err != nil {
		return channels, err
	}
	if len(sequences) == 0 {
		return channels, errors.New("there are no sequences to learn from")
	}
	_, outputs := matrix.Dims(sequences[0].Outputs)
	_, inputs := matrix.Dims(sequences[0].Inputs)
	if from := j.config.From; from != nil {
		outputs, inputs, j.config.Plain = from.Outputs(), from.Inputs(), from.trained.Plain
	}
	channels = j.schema.Channels(outputs, inputs)
	if j.raw, err = channels.Join(sequences); err != nil {
		return channels, err
	}
	if i := slices.IndexFunc(sequences, lacksInputs); i >= 0 {
		j.notes = append(j.notes, fmt.Sprintf("Some inputs are missing, first in sequence %d. Each keeps its value of the step before.", i+1))
	}
	return channels, nil
}

func lacksInputs(s series.Sequence) bool {
	rows, _ := matrix.Dims(s.Inputs)
	return rows > 0 && math.IsNaN(mat.Sum(s.Inputs))
}

func (j *job) prepare(sequences []series.Sequence) error {
	channels, err := j.join(sequences)
	if err != nil {
		return err
	}
	settings := j.config.searchSettings()
	if settings.Log = j.logs; j.logs == nil && j.config.Log != Auto {
		settings.Log = slices.Repeat([]bool{j.config.Log == On}, channels.Outputs)
	}
	if j.table != nil {
		settings.Calendar, settings.Dated = j.table.Calendar(), j.table.Dated()
	}
	j.order = j.schema.TrainingOrder(len(sequences))
	j.search, err = search.New(j.raw.Reordered(j.order), channels, settings)
	return err
}

func (j *job) memory(outcome *search.Outcome) seriestable.Memory {
	return seriestable.Memory{Schema: j.schema, Tails: j.raw.Ends(remembered(outcome.Model.Seasons, len(j.order)))}
}

func (j *job) model(outcome *search.Outcome) *Model {
	report := outcome.Report
	m := newModel(outcome.Model, j.memory(outcome), &report)
	m.alarms = j.calibrateAlarms(outcome)
	var wild seriestable.WildPlaces
	for _, c := range outcome.Wild {
		wild.Add(m.channels.Output(c.Output), j.place(c.Row))
	}
	report.Notes = slices.Concat(report.Notes, wild.Note(), j.notes)
	return m
}

// place names a row of the data as the search saw them.
func (j *job) place(row int) string {
	step, i := row, 0
	for ; step >= j.raw.Lengths[j.order[i]]; i++ {
		step -= j.raw.Lengths[j.order[i]]
	}
	return j.schema.Place(j.order[i], step)
}
