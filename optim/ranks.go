package optim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seawhip/seawhip/internal/ranks"
)

// An objective of package cluster is minimised on every rank at once. Costs, inner products and norms come out the same on all,
// and so does whatever follows from them. This file has the rest: the clock, the context, the user's functions and files.

// A plan is what one rank has been asked to do.
type plan struct {
	common     string // what must be the same on all
	rows       int
	checkpoint string
}

// joinRanks checks that the ranks mean the same run.
func (r *run) joinRanks(method Method) error {
	if r.team.Size() == 1 {
		return nil
	}
	s := &r.settings
	own := plan{checkpoint: s.CheckpointFile, common: fmt.Sprintf("%T, limits %d, %d and %d, tolerances %v and %v, batch size %d, early stopping %t",
		method, r.iterationLimit(), s.Evaluations, s.Epochs, s.GradientTolerance, s.CostTolerance, s.BatchSize, s.EarlyStopping != nil)}
	if s.Resume != nil {
		own.common += fmt.Sprint(", resumed at iteration ", s.Resume.Iteration)
	}
	if r.batches != nil {
		own.rows = len(r.batches.order)
	}
	plans, err := ranks.Gather(r.team, own)
	if err != nil {
		return err
	}
	rows := 0
	for rank, p := range plans {
		if p.common != plans[0].common {
			return fmt.Errorf("rank 0 has %s, but rank %d has %s", plans[0].common, rank, p.common)
		}
		if rows += p.rows; rank == 0 || p.checkpoint == "" || p.checkpoint != plans[0].checkpoint {
			continue
		}
		if r.space.split.AnyLocal {
			return errors.New("with local parameters each rank needs a Settings.CheckpointFile of its own")
		}
		if rank == r.team.Rank() {
			s.CheckpointFile = ""
		}
	}
	if r.batches == nil {
		return nil
	}
	r.batches.count = (rows-1)/s.BatchSize + 1
	if rank := slices.IndexFunc(plans, func(p plan) bool { return p.rows < r.batches.count }); rank >= 0 {
		return fmt.Errorf("rank %d has %d rows, too few for a share in each of %d mini-batches", rank, plans[rank].rows, r.batches.count)
	}
	return nil
}

func flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}

// interrupted returns the ending that forbids another evaluation, if any.
func (r *run) interrupted() error {
	var seen [3]float64 // a cancellation; a time that has passed its limit; that limit
	seen[0] = flag(r.ctx.Err() != nil)
	if limit := r.settings.TimeLimit; limit > 0 {
		if elapsed := time.Since(r.began); elapsed >= limit {
			seen[1], seen[2] = elapsed.Seconds(), limit.Seconds()
		}
	}
	switch err := r.team.Combine(nil, seen[:], nil); {
	case err != nil:
		return err
	case seen[0] > 0:
		return &ending{status: Cancelled}
	case seen[1] > 0:
		return &ending{status: TimeLimit, value: seen[1], threshold: seen[2]}
	}
	return reached(EvaluationLimit, r.evaluations+r.trials, r.settings.Evaluations)
}

// report calls the callback, and returns whether a checkpoint is due.
func (r *run) report(progress Progress, saved time.Time) (due bool, err error) {
	if r.settings.Callback != nil {
		r.objective.SetPosition(r.at.x)
		err = r.settings.Callback(progress)
	}
	stop := errors.Is(err, ErrStop)
	if stop {
		err = nil
	}
	seen := [2]float64{flag(stop), flag(time.Since(saved) >= cmp.Or(r.settings.CheckpointInterval, defaultCheckpointInterval))}
	if err = r.team.Combine(nil, seen[:], err); err == nil && seen[0] > 0 {
		err = &ending{status: Stopped}
	}
	return seen[1] > 0, err
}

// cancelledWith reports whether an error is only the end of the context, which
// the objective, the validation or a callback may be first to see.
func (r *run) cancelledWith(err error) bool {
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	done := r.ctx.Err()
	seen := [1]float64{flag(done != nil && errors.Is(err, done))}
	return r.team.Combine(nil, seen[:], nil) == nil && seen[0] > 0
}

// deal gives the objective the mini-batch of an iteration, if there are any.
func (r *run) deal(iteration int) error {
	if r.batches == nil {
		return nil
	}
	return r.team.Agree(r.batches.deal(iteration))
}
