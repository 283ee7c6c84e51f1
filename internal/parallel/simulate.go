package parallel

import (
	"slices"
	"sync/atomic"
	"time"
)

// handover is the time that sharing a job is taken to add.
const handover = 2 * time.Microsecond

// A simulation runs jobs on one core, and counts what their pool's workers would have saved.
type simulation struct{ saved time.Duration }

var simulated atomic.Pointer[simulation]

// Simulate runs work on one core, and returns that time, and the time if every pool had a core for
// each worker. Each task goes to the worker that is free first, and all else counts whole.
// It leaves out the limits of memory. It is for benchmarks: no other goroutine may use a pool meanwhile.
func Simulate(work func()) (serial, shared time.Duration) {
	s := &simulation{}
	simulated.Store(s)
	defer simulated.Store(nil)
	start := time.Now()
	work()
	serial = time.Since(start)
	return serial, serial - s.saved
}

func (s *simulation) run(job Job, tasks, workers int) {
	busy, begun := make([]time.Duration, workers), time.Now()
	for task, start := 0, begun; task < tasks; task++ {
		job.Do(task, 0)
		end := time.Now()
		busy[slices.Index(busy, slices.Min(busy))] += end.Sub(start)
		start = end
	}
	s.saved += time.Since(begun) - slices.Max(busy) - handover
}
