package hmm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/matrix"
	"github.com/seawhip/seawhip/models/hmm/internal/format"
	"github.com/seawhip/seawhip/models/hmm/internal/search"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
)

// Fit learns a model from sequences. Unless told otherwise it chooses the numbers of regimes and of lags by how well
// they predict held-out steps, and then keeps the best of several starts on all the data. A seed gives the same model
// however busy the machine is.
//
// When ctx is cancelled Fit returns the best model so far, with a [Result] that says so, and no error.
func Fit(ctx context.Context, sequences []Sequence, config Config) (*Model, *Result, error) {
	j, highest := &job{config: config}, Unknown
	for i, s := range sequences {
		if steps, _ := matrix.Dims(s.Outputs); s.Labels == nil {
			s.Labels = slices.Repeat([]int{Unknown}, steps)
		} else if len(s.Labels) != steps {
			return nil, nil, fmt.Errorf("sequence %d has %d steps, but %d labels", i+1, steps, len(s.Labels))
		}
		for t, label := range s.Labels {
			if highest = max(highest, label); label < Unknown || label >= regimes.Max {
				return nil, nil, fmt.Errorf("sequence %d, step %d: a label is from 0 to %d, or Unknown, not %d", i+1, t+1, regimes.Max-1, label)
			}
		}
		j.sequences, j.labels = append(j.sequences, s.plain()), append(j.labels, s.Labels)
	}
	j.names = regimes.Names(nil, highest+1)
	return j.fit(ctx)
}

// A job is one call of [Fit].
type job struct {
	config    Config
	sequences []series.Sequence
	labels    [][]int  // for each sequence
	names     []string // of the labels; nil without any

	schema      *seriestable.Schema // nil for matrices
	labelColumn string
	notes       []string // on the table
	tails       series.Series
}

// A model remembers this many observed steps, and of each sequence at least enough to tell its regime.
const rememberedSteps, leastRemembered = 4096, 64

func (j *job) fit(ctx context.Context) (*Model, *Result, error) {
	var outcome *search.Outcome
	notes, err := fit.Train(ctx, j.config.runSettings(), func(ctx context.Context, run *fit.Run) error {
		s, identity, err := j.prepare()
		if err != nil {
			return err
		}
		if err := fit.Resume(run, format.Kind, identity, func(content format.Manifest, file *archive.File) (int, error) {
			return content.Restore(file, s)
		}); err != nil {
			return err
		}
		outcome, err = s.Run(ctx, run, func(path string, state search.State, best *search.Outcome) error {
			content, arrays := j.content(best).Pack()
			content.AddSearch(identity, state)
			return archive.Save(path, format.Kind, content, arrays)
		})
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	m := newModel(j.content(outcome))
	result := m.result()
	result.Curve, result.Gradient, result.Notes = outcome.Curve, outcome.Gradient, append(result.Notes, notes...)
	return m, result, nil
}

// prepare returns the search, and a digest of all that decides its steps.
func (j *job) prepare() (s *search.Search, identity fit.Identity, err error) {
	settings, err := j.config.searchSettings(j.names)
	if err != nil {
		return nil, identity, err
	}
	if len(j.sequences) == 0 {
		return nil, identity, errors.New("there are no sequences to learn from")
	}
	_, outputs := matrix.Dims(j.sequences[0].Outputs)
	_, inputs := matrix.Dims(j.sequences[0].Inputs)
	channels := j.schema.Channels(outputs, inputs)
	raw, err := channels.Join(j.sequences)
	if err != nil {
		return nil, identity, err
	}
	raw = j.withoutWild(raw)
	j.tails = raw.Ends(max(leastRemembered+settings.Lags, rememberedSteps/len(j.sequences)))
	if settings.LeftToRight { // An end alone would seem to start in the first regime.
		j.tails = raw
	}
	order := j.schema.TrainingOrder(len(j.sequences))
	var labels []int
	for i := 0; i < len(order) && j.names != nil; i++ {
		labels = append(labels, j.labels[order[i]]...)
	}
	raw = raw.Reordered(order)

	var dataSum, settingsSum fit.Fingerprint
	if j.config.Checkpoint != "" {
		dataSum.Floats(raw.X.Data)
		dataSum.Floats(raw.U.Data)
		dataSum.Ints(raw.Lengths)
		dataSum.Ints(labels)
	}
	s, err = search.New(raw, labels, channels, settings)
	err = cmp.Or(err, dataSum.JSON(saved.ColumnsOf(j.schema)), settingsSum.JSON(settings))
	return s, fit.Identity{Version: search.Version, Data: dataSum.Sum(), Settings: settingsSum.Sum()}, err
}

// withoutWild sets aside the values that would take over an output's scale, but for those of labelled steps.
func (j *job) withoutWild(raw series.Series) series.Series {
	var places seriestable.WildPlaces
	channels, spans := j.schema.Channels(raw.X.Cols, raw.U.Cols), raw.Spans()
	wild := slices.DeleteFunc(raw.Far(search.LoneWild, search.RepeatedWild), func(c series.Cell) bool {
		i := sort.Search(len(spans), func(i int) bool { return c.Row < spans[i].To })
		labelled := j.names != nil && j.labels[i][c.Row-spans[i].From] != Unknown
		if !labelled {
			places.Add(channels.Output(c.Output), j.schema.Place(i, c.Row-spans[i].From))
		}
		return labelled
	})
	j.notes = slices.Concat(places.Note(), j.notes)
	return raw.Without(wild)
}

func (j *job) content(outcome *search.Outcome) format.Model {
	model := outcome.Model
	model.Report.Notes = slices.Concat(model.Report.Notes, j.notes)
	return format.Model{Model: model, Memory: seriestable.Memory{Schema: j.schema, Tails: j.tails}, Labels: j.labelColumn}
}
