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
	// number can select scratch memory. It is below the number of tasks.
	Do(task, worker int)
}

// A Pool runs one job at a time. It holds no goroutine while idle, and needs no
// closing. A nil Pool runs jobs on the calling goroutine.
//
// It gives way: it starts no helper that would have no core, and it works alone
// for a while once helpers have cost more time than they saved.
type Pool struct {
	helpers []helper
	cores   int32 // that the process may use: under a container's limit, fewer than the machine has
	job     Job
	keep    bool // denormal numbers
	shared  int
	solo    backoff

	unclaimed  atomic.Int64 // a [claims]
	unfinished atomic.Int64
}

// claims holds the numbers of a job's tasks and of those unclaimed in one word, so that a helper reads both of one job.
type claims int64

func (c claims) tasks() int { return int(c >> 32) }
func (c claims) left() int  { return int(int32(c)) }

type helper struct {
	alive atomic.Bool
	serve func() // made once, so that starting it allocates nothing
}

// atWork counts the goroutines of all pools that are sharing a job or waiting for one.
var atWork atomic.Int32

// NewPool returns a pool with the given number of workers; 0 means as many as can run at once.
func NewPool(workers int) *Pool {
	cores := min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	if workers <= 0 {
		workers = cores
	}
	p := &Pool{helpers: make([]helper, workers-1), cores: int32(cores)}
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

// Shared returns how many jobs have had tasks for more than one worker.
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
	if p.Workers() > 1 && tasks > 1 {
		p.shared++
		if s := simulated.Load(); s != nil {
			s.run(job, tasks, p.Workers())
			return
		}
		if start := time.Now(); start.After(p.solo.until) {
			p.share(job, tasks, start)
			return
		}
	}
	for task := range tasks {
		job.Do(task, 0)
	}
}

func (p *Pool) share(job Job, tasks int, start time.Time) {
	atWork.Add(1)
	defer atWork.Add(-1)
	p.job = job
	p.unfinished.Store(int64(tasks))
	p.unclaimed.Store(int64(tasks)<<32 | int64(tasks))
	for i := range min(len(p.helpers), tasks-1) {
		if h := &p.helpers[i]; atWork.Load() < p.cores && h.alive.CompareAndSwap(false, true) {
			atWork.Add(1)
			go h.serve()
		}
	}
	own, accompanied := p.work(0)
	worked := time.Since(start)
	for p.unfinished.Load() > 0 {
		// On a busy machine the helper may need this core to finish.
		if time.Since(start) > worked+max(linger, min(worked, 8*linger)) {
			time.Sleep(linger / 3)
		}
	}
	p.solo.note(start, outcome{tasks, own, accompanied, p.Workers(), worked, time.Since(start) - worked})
}

// work claims tasks until none is left. It returns how many it has done, and during how many others made progress.
func (p *Pool) work(worker int) (done, accompanied int) {
	for {
		word := p.unclaimed.Load()
		c := claims(word)
		if c.left() == 0 || worker >= c.tasks() {
			return done, accompanied
		}
		if p.unclaimed.CompareAndSwap(word, word-1) {
			unfinished := p.unfinished.Load()
			p.do(c.tasks()-c.left(), worker)
			if done++; p.unfinished.Add(-1) != unfinished-1 || p.unclaimed.Load() != word-1 {
				accompanied++
			}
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
	defer atWork.Add(-1)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for idle := time.Now(); time.Since(idle) < linger && atWork.Load() <= p.cores; {
		if done, _ := p.work(worker); done > 0 {
			idle = time.Now()
		}
	}
}
