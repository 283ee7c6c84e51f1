package nssm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
)

// For returns the model of a training sequence, counted from 0: its own under [Config.Each], and otherwise m itself.
func (m *Model) For(sequence int) (*Model, error) {
	if sequence < 0 || sequence >= m.Sequences() {
		return nil, fmt.Errorf("there is no training sequence %d: they are numbered 0 to %d", sequence, m.Sequences()-1)
	}
	return m.own(sequence), nil
}

func (m *Model) own(sequence int) *Model {
	if m.parts == nil {
		return m
	}
	return m.parts[sequence]
}

// all returns the models that m consists of.
func (m *Model) all() []*Model {
	if m.parts == nil {
		return []*Model{m}
	}
	return m.parts
}

// named returns the model of a table's sequence.
func (m *Model) named(key string) (*Model, error) {
	if m.parts == nil {
		return m, nil
	}
	if part, ok := m.byKey[key]; ok {
		return part, nil
	}
	return nil, errors.New("there is a model for each training sequence, and none had this name: train on it too, or train one model for all, without Config.Each")
}

// checkSingle refuses to apply a model for each sequence to a sequence without a name.
func (m *Model) checkSingle() error {
	if m.parts != nil {
		return errors.New("there is a model for each training sequence: choose one with Model.For")
	}
	return nil
}

// key is the name of a part's sequence, or "".
func (m *Model) key() string {
	if s := m.memory.Schema; s != nil && s.Ends != nil {
		return s.Ends[0].Key
	}
	return ""
}

// joinParts makes one model of those of single sequences, which have the same columns.
func joinParts(parts []*Model) *Model {
	first := parts[0]
	memory, byKey := seriestable.Memory{Schema: first.memory.Schema.WithoutEnds()}, map[string]*Model{}
	var x, u []float64
	steps := 0
	for _, part := range parts {
		tail := part.memory.Tails
		x, u, steps = append(x, tail.X.Data...), append(u, tail.U.Data...), steps+tail.X.Rows
		memory.Tails.Lengths = append(memory.Tails.Lengths, tail.X.Rows)
		if s := part.memory.Schema; s != nil && s.Ends != nil {
			memory.Schema.Ends, byKey[part.key()] = append(memory.Schema.Ends, s.Ends[0]), part
		}
	}
	memory.Tails.X, memory.Tails.U = dense.View(x, steps, first.Outputs()), dense.View(u, steps, first.Inputs())
	m := newModel(first.trained, memory, nil)
	m.parts, m.byKey = parts, byKey
	return m
}

// fitEach gives each sequence its own model. Those that cannot have one, being too short or constant, get that of all together.
func (j *job) fitEach(ctx context.Context, sequences []series.Sequence) (*Model, *Result, error) {
	if j.config.Checkpoint != "" {
		return nil, nil, errors.New("a model for each sequence, as Config.Each trains, keeps no Config.Checkpoint")
	}
	if j.table != nil && j.schema.Layout.Sequence == "" {
		return nil, nil, errors.New("Config.Each trains a model for each sequence, so name the column that tells them apart with Columns.Sequence")
	}
	if _, err := j.join(sequences); err != nil {
		return nil, nil, err
	}
	starts, kept, err := j.starts()
	if err != nil {
		return nil, nil, err
	}
	spans := j.raw.Spans()
	attempts, err := newFitGroup(j.config, len(spans), "sequences").run(ctx, func(i int, config Config) (*job, []series.Sequence) {
		config.Each, config.From = false, starts[i]
		return j.part(config, []int{i}, spans[i:i+1])
	})
	if err != nil {
		return nil, nil, err
	}
	together := sync.OnceValues(func() (*Model, error) {
		all := &job{config: j.config, schema: j.schema, table: j.table, logs: j.logs}
		all.config.Each, all.config.Progress = false, nil
		m, _, err := all.fit(ctx, sequences)
		return m, err
	})
	parts, results := make([]*Model, len(spans)), make([]*Result, len(spans))
	for i, a := range attempts {
		if a.refused && !j.config.From.isEach() {
			shared, err := together()
			if err != nil {
				return nil, nil, err
			}
			parts[i] = j.standIn(shared, i, spans[i], a.failure)
			a.result = resultOf(parts[i].report)
		} else if parts[i], err = a.model(); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", j.sequenceName(i), err)
		}
		results[i] = a.result
	}
	result := summariseEach(parts, results)
	result.Notes = append(result.Notes, j.notes...)
	return joinParts(append(parts, kept...)), result, nil
}

// standIn makes a model of all the sequences that of one of them.
func (j *job) standIn(shared *Model, sequence int, rows series.Span, reason string) *Model {
	own, _ := j.part(j.config, []int{sequence}, []series.Span{rows})
	report := *shared.report
	report.Notes = []string{"It has the model of all the sequences together, since none of its own can be trained: " + reason + "."}
	m := newModel(shared.trained, seriestable.Memory{Schema: own.schema, Tails: j.raw.Part(rows).Ends(rememberedSteps)}, &report)
	m.alarms = shared.alarms
	return m
}

func (m *Model) isEach() bool { return m != nil && m.parts != nil }

// starts returns the model, if any, from which each sequence's training starts, and those whose sequences are not in the data.
func (j *job) starts() (starts, kept []*Model, err error) {
	from, n := j.config.From, len(j.raw.Lengths)
	switch {
	case !from.isEach():
		return slices.Repeat([]*Model{from}, n), nil, nil
	case j.table == nil && n == len(from.parts):
		return from.parts, nil, nil
	case j.table == nil || len(from.byKey) == 0:
		return nil, nil, fmt.Errorf("Config.From has a model for each of %d sequences, so without their names it takes matrices of as many, in the same order", len(from.parts))
	}
	trained := map[string]bool{}
	for _, end := range j.schema.Ends {
		starts, trained[end.Key] = append(starts, from.byKey[end.Key]), true
	}
	return starts, slices.DeleteFunc(slices.Clone(from.parts), func(part *Model) bool { return trained[part.key()] }), nil
}

func (j *job) sequenceName(i int) string {
	if j.schema == nil || j.schema.Ends == nil {
		return fmt.Sprintf("sequence %d", i+1)
	}
	return fmt.Sprintf("sequence %q", j.schema.Ends[i].Key)
}
