package fit

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/seawhip/seawhip/internal/ranks"
)

// Cores shares the processor among tasks that run side by side.
type Cores struct {
	cores, slots int
	free         *semaphore.Weighted
}

// NewCores has a slot for each core.
func NewCores() *Cores { return newCores(runtime.GOMAXPROCS(0), runtime.GOMAXPROCS(0)) }

func newCores(cores, slots int) *Cores {
	return &Cores{cores: cores, slots: slots, free: semaphore.NewWeighted(int64(slots))}
}

// AtMost returns the same cores for tasks of which only so many fit in memory. It shares no slots with c.
func (c *Cores) AtMost(tasks int) *Cores { return newCores(c.cores, min(max(tasks, 1), c.slots)) }

// Threads returns the cores for each of so many tasks.
func (c *Cores) Threads(tasks int) int { return c.cores / min(max(tasks, 1), c.slots) }

// Each does n tasks, in order of their start. The tasks of all calls together take no more than the slots,
// so a task must not call Each on the same Cores. It returns the first error, or else the context's.
// Every rank does every task; [Deal] shares them out.
func (c *Cores) Each(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	do := func(ctx context.Context, i int) (struct{}, error) { return struct{}{}, task(ctx, i) }
	return Deal(ranks.With(ctx, nil), c, n, do, func(int, struct{}) {})
}

// Deal is [Cores.Each] on the cores of all the context's ranks, which must all call it alike. A job's only effect
// is its result, which must be plain data. Every rank passes each result to keep, one at a time, and rank 0
// does so as soon as a job ends. A result that came with an error is kept too, as it tells how far the job came.
func Deal[T any](ctx context.Context, c *Cores, n int, job func(ctx context.Context, i int) (T, error), keep func(i int, result T)) error {
	return ranks.Deal(ctx, ranks.Jobs[T]{Count: n, Slots: c.free, Do: job, Keep: keep})
}

// Map is [Deal] with the results in a list.
func Map[T any](ctx context.Context, c *Cores, n int, job func(ctx context.Context, i int) (T, error)) ([]T, error) {
	results := make([]T, n)
	return results, Deal(ctx, c, n, job, func(i int, result T) { results[i] = result })
}

// MapAll is [Map] for jobs that give their best so far when they are stopped. It starts every one, even after ctx has
// ended. The end of any rank's ctx ends the contexts of the jobs on all.
func MapAll[T any](ctx context.Context, c *Cores, n int, job func(ctx context.Context, i int) (T, error)) (results []T, err error) {
	err = ranks.Together(ctx, func(stopped context.Context) (err error) {
		results, err = Map(context.WithoutCancel(ctx), c, n, func(own context.Context, i int) (T, error) {
			own, cancel := context.WithCancel(own)
			defer cancel()
			defer context.AfterFunc(stopped, cancel)()
			return job(own, i)
		})
		return err
	})
	return results, err
}

// Turns is how many of n jobs each slot takes, one after another, if all the context's ranks have as many slots.
func (c *Cores) Turns(ctx context.Context, n int) int {
	slots := c.slots * ranks.From(ctx).Size()
	return (n + slots - 1) / slots
}

// Branch returns the context for a goroutine that deals jobs beside others. Call it before the goroutine starts.
func Branch(ctx context.Context) context.Context { return ranks.With(ctx, ranks.From(ctx).Branch()) }
