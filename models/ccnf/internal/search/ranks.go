package search

import (
	"context"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/optim"
	"github.com/seawhip/seawhip/optim/cluster"
)

// Ranks with the same data take a fit each. Ranks with parts of the data all work on every fit, one after another.

// FewestInPart is the number of labels that a rank needs for folds of its own.
const FewestInPart = fewestValidated

func (s *Search) inParts() bool { return s.batch.Team.Size() > 1 }

// deal finishes some fits, wherever there is a free core.
func (t *targetSearch) deal(ctx context.Context, keys []Key) error {
	for i := 0; t.inParts() && i < len(keys); i++ {
		t.samples[keys[i].Form.Inputs()]() // all ranks pool it, so rank 0 must not be first to want it, for a checkpoint
	}
	threads := t.run.Cores.Threads(len(keys) * len(t.targets))
	keys = slices.DeleteFunc(slices.Clone(keys), func(key Key) bool { f := t.recordOf(key); return f != nil && f.Finished })
	t.beginRound(keys)
	return fit.Deal(ctx, t.run.Cores, len(keys), func(ctx context.Context, i int) (*Fit, error) {
		err := t.train(ctx, keys[i], threads)
		return t.recordOf(keys[i]), err
	}, func(i int, f *Fit) { t.adopt(keys[i], f) })
}

// recordOf returns nil for a fit that has not come through its first cycle.
func (t *targetSearch) recordOf(key Key) (f *Fit) {
	t.locked(func() { f = t.fits[key] })
	return f
}

// adopt takes in a fit, if another rank has brought it further.
func (t *targetSearch) adopt(key Key, f *Fit) {
	known := t.recordOf(key)
	if f == nil || f == known {
		return
	}
	iterations := len(f.Curve)
	if known != nil {
		iterations -= len(known.Curve)
	}
	t.locked(func() { t.worked += float64(iterations) * t.budget.evaluation(key.Setting) })
	t.keep(key, f)
}

// inStep readies a search on parts. The context that it returns ends at the same iteration on every rank.
func (s *Search) inStep(outer context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ranks.With(context.WithoutCancel(outer), nil))
	s.run.Cores = s.run.Cores.AtMost(1)
	s.iterated = func(Setting) {
		if s.batch.Anywhere(outer.Err() != nil) {
			<-outer.Done() // the harness passes the cause on to all
			cancel()
		}
	}
	return ctx, cancel
}

// summed is a cost over all parts. Its metric has been measured on all, so it needs no summing.
type summed struct {
	*cluster.Objective
	metric optim.Metric
}

func (s summed) Metric() optim.Metric { return s.metric }

// overParts returns the sum of every rank's cost.
func (s *Search) overParts(own *graph.Objective) (optim.Objective, error) {
	if !s.inParts() {
		return own, nil
	}
	sum, err := cluster.Sum((*cluster.World)(s.batch.Team), own, nil)
	return summed{sum, own.Metric()}, err
}
