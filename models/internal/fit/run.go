// Package fit is what the training of every model shares: its status, its progress, its time limit,
// its checkpoints, and the sharing out of cores and ranks. It knows nothing of any model.
//
// A search must be a function of its data and its seed alone. The clock decides only when
// it is saved or stopped, and the number of cores or ranks only how long it takes.
package fit

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/atomicfile"
	"github.com/seawhip/seawhip/internal/enum"
	"github.com/seawhip/seawhip/internal/ranks"
)

// Status tells why training ended. Each model's own Status has the same values.
type Status int

// The statuses.
const (
	Finished Status = iota
	Cancelled
	TimeLimit
)

// StatusNames spells a model's Status.
func StatusNames[T ~int]() enum.Names[T] { return enum.Names[T]{"finished", "cancelled", "time limit"} }

// Progress converts to each model's own Progress.
type Progress struct {
	Stage     string
	Iteration int
	Cost      float64
	Done      float64
}

// progress is a model's own Progress.
type progress interface {
	~struct {
		Stage     string
		Iteration int
		Cost      float64
		Done      float64
	}
}

// Listener adapts a model's Config.Progress, which may be nil.
func Listener[P progress](listen func(P)) func(Progress) {
	if listen == nil {
		return nil
	}
	return func(p Progress) { listen(P(p)) }
}

// Settings holds the fields that every model's Config has.
type Settings struct {
	Seed          uint64
	TimeLimit     time.Duration
	Checkpoint    string
	Resume        bool
	CheckGradient bool
	Progress      func(Progress)
}

// Check refuses settings that make no sense.
func (s Settings) Check() error {
	switch {
	case s.TimeLimit < 0:
		return fmt.Errorf("the time limit is negative: %v", s.TimeLimit)
	case s.Resume && s.Checkpoint == "":
		return errors.New("Config.Resume needs the checkpoint's file in Config.Checkpoint")
	}
	return nil
}

// A Run is one training. Its methods are safe for concurrent use.
type Run struct {
	Cores *Cores

	settings Settings
	team     *ranks.Team
	cause    func() error // of the context's end, or nil

	mutex    sync.Mutex // guards progress and notes
	progress Progress
	notes    []string

	checkpoint checkpoint
}

var errTimeLimit = errors.New("the time limit has passed")

// Train calls a search with a context that ends at the time limit too, and returns the notes of the run.
// A checkpoint that cannot be written is refused beforehand. If the context has ranks, all run the search, and rank 0 saves it.
func Train(ctx context.Context, settings Settings, search func(context.Context, *Run) error) (notes []string, err error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	team := ranks.From(ctx)
	if settings.Checkpoint != "" && team.Rank() == 0 {
		err = atomicfile.Check(settings.Checkpoint)
	}
	if err := team.Agree(err); err != nil {
		return nil, err
	}
	if settings.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, settings.TimeLimit, errTimeLimit)
		defer cancel()
	}
	r := &Run{Cores: NewCores(), settings: settings, team: team.Branch()}
	err = ranks.Together(ctx, func(ctx context.Context) error {
		r.cause = func() error { return context.Cause(ctx) }
		return search(ctx, r)
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(r.notes, r.checkpoint.notes()), nil
}

// Outcome interprets the error with which a search's work ended. The end of the run's context
// is a status, and no error.
func (r *Run) Outcome(err error) (Status, error) {
	switch cause := r.cause(); {
	case cause == nil || !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded):
		return Finished, err
	case errors.Is(cause, errTimeLimit):
		return TimeLimit, nil
	}
	return Cancelled, nil
}

// Iterated counts one iteration of any fit, and reports it once describe has set the other fields.
// Neither describe nor the user's function is called concurrently.
func (r *Run) Iterated(describe func(*Progress)) {
	// With a fit on every core, another rank that asks for a job would wait some 10 ms for the scheduler to step in.
	runtime.Gosched()
	r.Report(func(p *Progress) {
		p.Iteration++
		describe(p)
	})
}

// Report tells the user of a change in the progress.
func (r *Run) Report(change func(*Progress)) {
	if r.settings.Progress == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change(&r.progress)
	r.settings.Progress(r.progress)
}

// CheckGradient compares an objective's gradient with finite differences if the settings ask for that,
// and else returns nil.
func (r *Run) CheckGradient(ctx context.Context, compile func() (*graph.Objective, error)) (*gradcheck.Report, error) {
	if !r.settings.CheckGradient {
		return nil, nil
	}
	objective, err := compile()
	if err != nil {
		return nil, err
	}
	report, err := gradcheck.CheckContext(ctx, objective, &gradcheck.Settings{Seed: r.settings.Seed})
	if err != nil {
		err = fmt.Errorf("checking the gradient: %w", err)
	}
	return report, err
}

func (r *Run) note(text string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.notes = append(r.notes, text)
}
