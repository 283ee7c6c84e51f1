package nssm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/nssm/internal/format"
)

// A fitGroup makes independent fits side by side, under one time limit and one report of progress.
type fitGroup struct {
	config Config
	what   string // the fits, in the plural

	mutex    sync.Mutex // guards all that follows
	last     []Progress // of each fit
	total    Progress
	finished int
}

func newFitGroup(config Config, fits int, what string) *fitGroup {
	return &fitGroup{config: config, what: what, last: make([]Progress, fits)}
}

// An attempt is one fit of a group. It holds its model as a file, so that it can pass between processes.
type attempt struct {
	file   []byte
	result *Result
	// failure is the error's text, if there was one. If refused, it came before any training.
	failure string
	refused bool
}

// run makes the fits that plan describes. It starts every one even if ctx has ended, since each then still gives its best model so far.
func (g *fitGroup) run(ctx context.Context, plan func(i int, config Config) (*job, []series.Sequence)) ([]attempt, error) {
	cores, fits := fit.NewCores(), len(g.last)
	turns := cores.Turns(ctx, fits)
	return fit.MapAll(ctx, cores, fits, func(ctx context.Context, i int) (attempt, error) {
		config := g.config
		if config.CheckGradient = config.CheckGradient && i == 0; config.TimeLimit > 0 {
			config.TimeLimit = max(config.TimeLimit/time.Duration(turns), 1)
		}
		if config.Progress != nil && fits > 1 {
			config.Progress = func(p Progress) { g.report(i, p) }
		}
		j, sequences := plan(i, config)
		m, result, err := j.fit(ctx, sequences)
		if err != nil {
			return attempt{failure: err.Error(), refused: j.search == nil}, nil //nolint:nilerr // the other fits go on
		}
		var file bytes.Buffer
		content, arrays := m.pack()
		err = archive.Write(&file, content.Kind(), content, arrays)
		return attempt{file: file.Bytes(), result: result}, err
	})
}

func (a attempt) model() (*Model, error) {
	if a.failure != "" {
		return nil, errors.New(a.failure)
	}
	return unpack(archive.Read[format.Manifest](a.file, "the trained model", format.Kind))
}

func (g *fitGroup) report(i int, p Progress) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	before := g.last[i]
	if g.last[i] = p; p.Stage == "done" && before.Stage != p.Stage {
		g.finished++
	}
	g.total.Iteration += p.Iteration - before.Iteration
	g.total.Done = min(g.total.Done+(p.Done-before.Done)/float64(len(g.last)), 1)
	if g.total.Cost, g.total.Stage = p.Cost, fmt.Sprintf("%d of %d %s done", g.finished, len(g.last), g.what); g.finished == len(g.last) {
		g.total.Stage, g.total.Done = p.Stage, 1
	}
	g.config.Progress(g.total)
}

// part returns the job of fitting some of the sequences, or their first rows, and those rows.
func (j *job) part(config Config, sequences []int, rows []series.Span) (*job, []series.Sequence) {
	part := &job{config: config, schema: j.schema.WithoutEnds(), table: j.table, logs: j.logs}
	var data []series.Sequence
	for i, sequence := range sequences {
		own := j.raw.Part(rows[i])
		data = append(data, series.Sequence{Outputs: own.X.Gonum(), Inputs: own.U.Gonum()})
		if j.schema == nil || j.schema.Ends == nil {
			continue
		}
		end := j.schema.Ends[sequence]
		if end.Steps != rows[i].Len() {
			end.Steps, end.Future, end.FutureInputs = rows[i].Len(), nil, nil
		}
		part.schema.Ends = append(part.schema.Ends, end)
	}
	return part, data
}
