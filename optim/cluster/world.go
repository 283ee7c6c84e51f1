// Package cluster trains on several machines, with MPI.
//
// Build with "CC=mpicc go build -tags mpi", and start the program with mpiexec or srun. Each process, or rank, runs
// the function given to [Run]. Without the tag or a launcher the same program runs as one process.
//
// For more rows than one machine holds, each rank compiles the cost of its own, and [Sum] makes one objective of them.
// For many independent jobs there is [Deal], and [World.Share] deals out the fits of a model's search.
//
// Every rank must make the same calls on its [World], in the same order, from one goroutine at a time.
// If one does not, or returns early, the others get an error and do not wait.
package cluster

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/seawhip/seawhip/internal/ranks"
)

// A World is all the ranks. Nil is one process alone.
type World ranks.Team

func (w *World) team() *ranks.Team { return (*ranks.Team)(w) }

// Run calls work on this rank, and returns when it has returned on all. An error on any rank is returned on every rank.
// Call it once in a process. In a build without MPI it refuses to be one of several ranks.
func Run(work func(*World) error) error {
	return ranks.Run(func(t *ranks.Team) error { return work((*World)(t)) })
}

// Rank returns this process's number, from 0. By custom rank 0 alone prints and writes.
func (w *World) Rank() int { return w.team().Rank() }

// Size returns the number of ranks.
func (w *World) Size() int { return w.team().Size() }

// Part cuts n items into a range for each rank, as evenly as may be, and returns this rank's.
func (w *World) Part(n int) (from, to int) {
	return w.Rank() * n / w.Size(), (w.Rank() + 1) * n / w.Size()
}

// Add replaces each value by its sum over the ranks. All get the same bits.
func (w *World) Add(values []float64) error { return w.team().Combine(values, nil, nil) }

// Agree returns nil if every rank passes nil, and else the error of the lowest rank that has one.
// Another rank's error keeps its text, and errors.Is still knows a sentinel in it.
func (w *World) Agree(err error) error { return w.team().Agree(err) }

// Share returns a context under which the models' Fit, cross-validation and backtest deal their fits to the ranks. All
// ranks must pass the same data and settings, and all get the model that one process would. Only rank 0 writes
// checkpoints, and after an interruption or a time limit only rank 0 is sure to have the best model so far.
func (w *World) Share(ctx context.Context) context.Context { return ranks.With(ctx, w.team()) }

// Gather returns every rank's value, by rank. It is copied as a result of [Deal] is.
func Gather[T any](w *World, value T) ([]T, error) { return ranks.Gather(w.team(), value) }

// Deal does the jobs 0 to n−1, each on the next rank to fall free, and returns all their results on every rank.
// A rank does one for each of its cores at a time. A job must not use the World.
//
// A result is copied whole, with its unexported fields and all that it points to, so it must
// hold no function, channel or interface value: return a chain's draws, say, and not a graph or a model.
// The first error, or the end of any rank's context, ends the contexts of all jobs, and is returned on every rank.
func Deal[T any](ctx context.Context, w *World, n int, job func(ctx context.Context, i int) (T, error)) ([]T, error) {
	results := make([]T, max(n, 0))
	err := ranks.Deal(w.Share(ctx), ranks.Jobs[T]{
		Count: len(results), Slots: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		Do: job, Keep: func(i int, result T) { results[i] = result },
	})
	if err = w.Agree(err); err != nil {
		return nil, err
	}
	return results, nil
}
