package parallel

import (
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seawhip/seawhip/internal/kernel"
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

// A yielding job lets any helper run, and counts the tasks that helpers do.
type yielding struct{ helped atomic.Int64 }

func (y *yielding) Do(_, worker int) {
	if runtime.Gosched(); worker > 0 {
		y.helped.Add(1)
	}
}

func TestWorkersAreBelowTheNumberOfTasks(t *testing.T) {
	p := NewPool(5)
	p.job = &tally{}
	p.unclaimed.Store(2<<32 | 2)
	if done, _ := p.work(2); done > 0 {
		t.Errorf("worker 2 did %d tasks of a job of two", done)
	}
}

func TestPoolStartsNoHelperPastGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	job := &yielding{}
	if NewPool(4).Run(job, 1000); job.helped.Load() > 0 {
		t.Errorf("helpers did %d tasks, with one core for the process", job.helped.Load())
	}
}

func TestPoolWorksAloneOnlyAfterHelpersHaveLostTime(t *testing.T) {
	const job = 100 * time.Microsecond
	var b backoff
	start := time.Now()
	for range 1000 {
		b.note(start, outcome{16, 8, 8, 2, job, job / 2})
	}
	if b.note(start, outcome{16, 8, 8, 2, job, 3 * time.Millisecond}); b.until.After(start) {
		t.Error("one stall among many good jobs stops the sharing")
	}
	if b.note(start, outcome{16, 8, 8, 2, job, 4 * time.Millisecond}); b.until.Sub(start) < 20*time.Millisecond || b.until.Sub(start) > time.Second {
		t.Errorf("after two stalls it works alone for %v", b.until.Sub(start))
	}
}

func TestPoolKeepsSharingJobsOfTwoTasks(t *testing.T) {
	var b backoff
	start := time.Now()
	for range 1000 {
		b.note(start, outcome{2, 1, 0, 2, time.Millisecond, 100 * time.Microsecond})
	}
	if b.until.After(start) {
		t.Error("it stops because the helper's task began before the caller's, and ended after it")
	}
}

// None of these jobs makes the caller wait.
func TestPoolWorksAloneIfHelpersGainNothing(t *testing.T) {
	for name, own := range map[string]int{"take the caller's core": 1, "take turns with it": 8, "never run": 16} {
		var b backoff
		start := time.Now()
		for range 300 {
			b.note(start, outcome{16, own, min(16-own, 1), 2, 100 * time.Microsecond, 0})
		}
		if !b.until.After(start) {
			t.Errorf("it goes on with helpers that %s", name)
		}
	}
}

// BenchmarkCrowded times short jobs in as many pools at once as there are cores. Sharing should cost nothing then.
func BenchmarkCrowded(b *testing.B) {
	for _, workers := range []int{1, 2, 16} {
		b.Run(strconv.Itoa(workers), func(b *testing.B) {
			b.RunParallel(func(pb *testing.PB) {
				for pool := NewPool(workers); pb.Next(); {
					pool.Run(spin{}, 16)
				}
			})
		})
	}
}

type spin struct{}

func (spin) Do(_, _ int) {
	var x [512]float64
	for range 40 {
		kernel.Exp(x[:], x[:])
	}
}
