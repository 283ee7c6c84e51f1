package fit

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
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
func (c *Cores) Each(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	group, inner := errgroup.WithContext(ctx)
	for i := range n {
		if c.free.Acquire(inner, 1) != nil {
			break
		}
		group.Go(func() error {
			defer c.free.Release(1)
			return task(inner, i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
