package ranks

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/seawhip/seawhip/internal/wire"
)

// Jobs are independent of each other, and the same on every rank.
type Jobs[T any] struct {
	Count int
	// Slots bounds the jobs that run at once on this rank.
	Slots *semaphore.Weighted
	// Do gets a context with no team. A result that comes with the context's error is as far as the job came.
	Do func(ctx context.Context, i int) (T, error)
	// Keep takes each result, with an error or without. It is not called concurrently.
	// Rank 0 calls it as jobs end, and the others may wait until all have.
	Keep func(i int, result T)
}

// Deal starts jobs in order, each on a rank of the context's team that has a free slot.
// It returns the first error, or else the context's.
func Deal[T any](ctx context.Context, jobs Jobs[T]) error {
	return Together(ctx, func(ctx context.Context) error {
		d := &deal[T]{Jobs: jobs, kept: make([]bool, jobs.Count), gone: map[int]bool{}}
		if t := From(ctx); t.Size() > 1 && t.session.ctx.Err() == nil && jobs.Count > 0 {
			d.node, d.session, d.name = t.node, t.session, t.next()
			if err := d.share(ctx); err != nil {
				return err
			}
		}
		return d.finishAlone(With(ctx, nil))
	})
}

type deal[T any] struct {
	Jobs[T]
	node    *node
	session *session
	name    string
	running sync.WaitGroup
	gone    map[int]bool // on rank 0: the ranks whose last report has come

	mutex   sync.Mutex // guards all that follows
	kept    []bool
	failure error    // the first of a job
	results [][]byte // on rank 0: encoded, for the others
	dealt   int      // on rank 0
}

// A report goes to rank 0. It asks for a job, or brings one's result, or is the last from its rank.
type report struct {
	ask, last bool
	job       int
	result    []byte
	fault     *fault
	stop      *fault // why the sender has stopped, which may have cut the job short
}

// An offer answers a report that asks. When the jobs run out, every rank is told so unasked.
type offer struct {
	job, count int
}

const noJob = -1

// finishAlone does what is left: everything in one process, and after a stop whatever ctx still allows.
func (d *deal[T]) finishAlone(ctx context.Context) error {
	group, inner := errgroup.WithContext(ctx)
	for i, kept := range slices.Clone(d.kept) {
		if kept {
			continue
		}
		if d.Slots.Acquire(inner, 1) != nil {
			break
		}
		group.Go(func() error {
			defer d.Slots.Release(1)
			result, err := d.Do(inner, i)
			d.keep(i, result, nil)
			return err
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (d *deal[T]) keep(i int, result T, encoded []byte) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.results != nil {
		d.results[i] = encoded
	}
	d.kept[i] = true
	d.Keep(i, result)
}

func (d *deal[T]) keepEncoded(i int, encoded []byte) {
	if result, err := wire.Decode[T](encoded); err != nil {
		d.fail(err)
	} else {
		d.keep(i, result, encoded)
	}
}

func (d *deal[T]) fail(err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.failure = cmp.Or(d.failure, err)
	d.session.stop(err)
}

func (d *deal[T]) share(ctx context.Context) error {
	// A context that ends on one rank alone would set that rank on a path of its own.
	defer context.AfterFunc(ctx, func() { d.session.cancel(context.Cause(ctx)) })()
	if ctx = With(ctx, nil); d.node.rank == 0 {
		d.lead(ctx)
	} else {
		d.follow(ctx)
	}
	if ctx.Err() != nil {
		d.session.cancel(context.Cause(ctx))
	}
	return d.failure
}

// do runs a job in a slot that it then frees.
func (d *deal[T]) do(ctx context.Context, i int) {
	defer d.Slots.Release(1)
	result, err := d.Do(ctx, i)
	encoded, unfit := wire.Encode(result)
	if err = cmp.Or(err, unfit); err != nil {
		d.fail(err)
	}
	if d.keep(i, result, encoded); d.node.rank != 0 {
		d.tell(report{job: i, result: encoded, fault: faultOf(d.node.rank, err), stop: faultOf(d.node.rank, context.Cause(d.session.ctx))})
	}
}

func (d *deal[T]) tell(r report) { d.node.send(0, d.name+"/report", plain(r)) }

// draw returns the next job, or noJob.
func (d *deal[T]) draw() int {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.dealt == d.Count || d.session.ctx.Err() != nil {
		return noJob
	}
	d.dealt++
	return d.dealt - 1
}
