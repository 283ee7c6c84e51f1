package parallel

import (
	"sync/atomic"
	"testing"
)

type tally struct {
	runs    []int
	inUse   []atomic.Bool
	clashes atomic.Int64
}

func (c *tally) Do(task, worker int) {
	if c.inUse[worker].Swap(true) {
		c.clashes.Add(1)
	}
	c.runs[task]++
	c.inUse[worker].Store(false)
}

func TestEveryTaskRunsOnce(t *testing.T) {
	for _, pool := range []*Pool{nil, NewPool(1), NewPool(2), NewPool(5)} {
		for tasks := range 300 {
			job := &tally{runs: make([]int, tasks), inUse: make([]atomic.Bool, pool.Workers())}
			pool.Run(job, tasks)
			for task, runs := range job.runs {
				if runs != 1 {
					t.Fatalf("%d workers: task %d of %d ran %d times", pool.Workers(), task, tasks, runs)
				}
			}
			if job.clashes.Load() > 0 {
				t.Fatalf("%d workers: two tasks shared a worker number", pool.Workers())
			}
		}
	}
}
