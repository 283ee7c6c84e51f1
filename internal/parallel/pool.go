// Package parallel shares short, numbered tasks among goroutines without allocating.
package parallel

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/seawhip/seawhip/internal/kernel"
)

// linger is how long a helper waits for the next job before it exits. Waking a
// thread takes about as long as a small job, and jobs come in bursts.
const linger = 150 * time.Microsecond

// A Job is a set of independent tasks.
type Job interface {
	// Do runs one task. No two concurrent calls have the same worker, so that
	// number can select scratch memory.
	Do(task, worker int)
}

// A Pool runs one job at a time. It holds no goroutine while idle, and needs no
// closing. A nil Pool runs jobs on the calling goroutine.
type Pool struct {
	helpers []helper
	job     Job
	tasks   int
	keep    bool // denormal numbers
	shared  int

	unclaimed  atomic.Int64
	unfinished atomic.Int64
}

type helper struct {
	alive atomic.Bool
	serve func() // made once, so that starting it allocates nothing
}

// NewPool returns a pool with the given number of workers; 0 means GOMAXPROCS.
func NewPool(workers int) *Pool {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	p := &Pool{helpers: make([]helper, workers-1)}
	for i := range p.helpers {
		p.helpers[i].serve = func() { p.serve(i + 1) }
	}
	return p
}

// Workers returns the bound on the worker numbers that a job sees.
func (p *Pool) Workers() int {
	if p == nil {
		return 1
	}
	return len(p.helpers) + 1
}

// Shared returns how many jobs have been offered to more than one worker.
func (p *Pool) Shared() int { return p.shared }

// KeepDenormals says whether later jobs compute with denormal numbers. By default they
// count as zero on every worker: some processors take a hundred times as long over them.
// A nil Pool leaves the caller's mode as it is.
func (p *Pool) KeepDenormals(keep bool) {
	if p != nil {
		p.keep = keep
	}
}

// Run does tasks 0 to tasks−1 and returns when all are done. The caller works too,
// as worker 0, so a job never waits for a helper to start.
func (p *Pool) Run(job Job, tasks int) {
	if p != nil && !p.keep {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer kernel.FlushDenormals().Restore()
	}
	if p.Workers() == 1 || tasks <= 1 {
		for task := range tasks {
			job.Do(task, 0)
		}
		return
	}
	p.job, p.tasks = job, tasks
	p.shared++
	p.unfinished.Store(int64(tasks))
	p.unclaimed.Store(int64(tasks))
	for i := range min(len(p.helpers), tasks-1) {
		if h := &p.helpers[i]; h.alive.CompareAndSwap(false, true) {
			go h.serve()
		}
	}
	p.work(0)
	for start := time.Now(); p.unfinished.Load() > 0; {
		// On a busy machine the helper may need this core to finish.
		if time.Since(start) > 8*linger {
			time.Sleep(linger)
		}
	}
}

// work claims tasks until none is left.
func (p *Pool) work(worker int) {
	for {
		left := p.unclaimed.Load()
		if left == 0 {
			return
		}
		if p.unclaimed.CompareAndSwap(left, left-1) {
			p.do(p.tasks-int(left), worker)
			p.unfinished.Add(-1)
		}
	}
}

func (p *Pool) do(task, worker int) {
	if worker > 0 && !p.keep { // the caller has set its own mode
		defer kernel.FlushDenormals().Restore()
	}
	p.job.Do(task, worker)
}

func (p *Pool) serve(worker int) {
	defer p.helpers[worker-1].alive.Store(false)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for idle := time.Now(); time.Since(idle) < linger; {
		if p.unclaimed.Load() > 0 {
			p.work(worker)
			idle = time.Now()
		}
	}
}
