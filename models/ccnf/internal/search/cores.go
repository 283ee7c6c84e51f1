package search

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/seawhip/seawhip/internal/ranks"
)

// A round of the search has only a few fits, and the next round depends on it. Cores that it leaves free go first to its
// fits as threads, and then to guesses: fits that later rounds may ask for. A fit follows from its key and its
// origin alone, and a guess counts for nothing until it is asked for, so the number of cores changes only the time.

// busy is over all the searches of the process, such as those of a cross-validation.
var busy struct {
	fits  atomic.Int64 // that were asked for, and are running
	cores atomic.Int64 // that those and the guesses could use
}

// A prospect is a fit that the search may ask for.
type prospect struct {
	Key
	origin
}

// A guess is a prospect that has been started. While it runs, fit and cost are its goroutine's.
type guess struct {
	fit  *Fit // nil after an error, which is reported if the fit is asked for and fails again
	cost *compiled

	cancel  context.CancelFunc // nil unless it is running
	stopped chan struct{}
	claimed atomic.Bool
}

// lookahead is one target's guesses.
type lookahead struct {
	mutex     sync.Mutex
	ctx       context.Context // of the target's search; nil if there are to be no guesses
	prospects []prospect      // the likeliest first
	guesses   map[prospect]*guess
	waiting   int // the round's fits that have not started
	running   sync.WaitGroup
}

// usefulThreads balances a thread's share of an evaluation against the cost of having one more.
func (s *Search) usefulThreads(setting Setting) int {
	return min(max(int(math.Round(math.Sqrt(s.budget.evaluation(setting)/threadWork))), 1), s.cores)
}

// allowGuesses returns a function that ends them. Ranks deal out their fits, so none knows which it will get.
// Where a round nearly fills the cores, a guess would have only the moments at its end, and then be in the next one's way.
func (t *targetSearch) allowGuesses(ctx context.Context) (end func()) {
	turns := float64(t.starts*t.budget.judged*t.usefulThreads(t.usualSetting())) / float64(t.cores)
	if t.inParts() || ranks.From(ctx).Size() > 1 || turns > fullRound*math.Ceil(turns) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	t.ahead.ctx, t.ahead.guesses = ctx, map[prospect]*guess{}
	return func() {
		cancel()
		t.ahead.running.Wait()
	}
}

// beginRound drops the guesses that are neither for these fits nor likely any more.
func (t *targetSearch) beginRound(keys []Key) {
	a := &t.ahead
	if a.ctx == nil {
		return
	}
	wanted, prospects := map[prospect]bool{}, []prospect{}
	for _, key := range keys {
		wanted[prospect{key, t.origins[key]}] = true
	}
	for _, p := range t.prospects() {
		if !wanted[p] {
			wanted[p], prospects = true, append(prospects, p)
		}
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.prospects, a.waiting = prospects, len(keys)
	for p, g := range a.guesses {
		if wanted[p] {
			continue
		}
		if delete(a.guesses, p); g.cancel != nil {
			g.cancel()
		}
	}
}

// occupy counts a fit of the round as running, until it calls leave. It returns the guess at that fit, if there is one.
func (t *targetSearch) occupy(key Key) (g *guess, leave func()) {
	a, p, cores := &t.ahead, prospect{key, t.origins[key]}, int64(t.usefulThreads(key.Setting))
	a.mutex.Lock()
	if g = a.guesses[p]; g != nil {
		delete(a.guesses, p)
		g.claimed.Store(true)
	}
	a.mutex.Unlock()
	if g != nil {
		<-g.stopped
	}
	busy.fits.Add(1)
	busy.cores.Add(cores)
	a.mutex.Lock()
	a.waiting--
	a.mutex.Unlock()
	t.startGuesses()
	return g, func() {
		busy.fits.Add(-1)
		busy.cores.Add(-cores)
		t.startGuesses()
	}
}

// threads returns a running fit's share of the cores, which grows as the others end.
func (s *Search) threads(setting Setting) int {
	return min(max(s.cores/int(busy.fits.Load()), 1), s.usefulThreads(setting))
}

// startGuesses gives the free cores to the likeliest prospects that can start.
func (t *targetSearch) startGuesses() {
	a := &t.ahead
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.ctx == nil || a.ctx.Err() != nil || a.waiting > 0 {
		return
	}
	for _, p := range a.prospects {
		g, threads := a.guesses[p], t.usefulThreads(p.Setting)
		if g != nil && (g.cancel != nil || g.fit == nil || g.fit.Finished) || g == nil && !t.canStart(p) {
			continue
		}
		if int(busy.cores.Load())+threads > t.cores {
			return
		}
		if g == nil {
			g = &guess{fit: t.start(p)}
			a.guesses[p] = g
		}
		ctx, cancel := context.WithCancel(a.ctx)
		g.cancel, g.stopped = cancel, make(chan struct{})
		busy.cores.Add(int64(threads))
		a.running.Go(func() {
			t.advance(ctx, p, g, threads)
			cancel()
			busy.cores.Add(-int64(threads))
			a.mutex.Lock()
			g.cancel = nil
			close(g.stopped)
			a.mutex.Unlock()
			t.startGuesses()
		})
	}
}

// canStart reports whether a fit is yet to be made, and the one that it starts from is ready.
func (t *targetSearch) canStart(p prospect) bool {
	source := t.recordOf(p.source)
	return t.recordOf(p.Key) == nil && (p.origin == origin{} || source != nil && source.Finished)
}

// advance carries a guess on until it is finished or asked for, or its cores are needed.
func (t *targetSearch) advance(ctx context.Context, p prospect, g *guess, threads int) {
	var err error
	if g.cost == nil {
		g.cost, err = t.compile(p, g.fit.Weights)
	}
	for wanted := true; wanted && err == nil && !g.fit.Finished; wanted = !g.claimed.Load() && int(busy.cores.Load()) <= t.cores {
		g.cost.useThreads(threads)
		if g.fit, err = t.cycle(ctx, p.Key, g.fit, g.cost, func(float64) {}); err == nil {
			err = ctx.Err()
		}
	}
	if err != nil {
		g.fit = nil
	}
	if err != nil || g.fit.Finished {
		g.cost = nil
	}
}
