package ranks

import (
	"context"
	"sync"

	"github.com/seawhip/seawhip/internal/wire"
)

// lead is rank 0's part in a deal: it works, answers the others, and at last sends them all the results.
func (d *deal[T]) lead(ctx context.Context) {
	d.results = make([][]byte, d.Count)
	open, exhausted := context.WithCancel(d.session.ctx)
	defer exhausted()
	start := func() {
		i := d.draw()
		if i == noJob || i == d.Count-1 {
			exhausted()
		}
		if i == noJob {
			d.Slots.Release(1)
			return
		}
		d.running.Go(func() { d.do(ctx, i) })
	}
	// A lone job stays here, where its progress is shown and saved.
	if d.Slots.TryAcquire(1) {
		start()
	}
	d.running.Go(func() {
		for d.Slots.Acquire(open, 1) == nil {
			start()
		}
	})
	d.serve(open, exhausted)
	d.running.Wait()
	if d.session.ctx.Err() == nil {
		_, _ = d.node.spread(d.name+"/results", plain(d.results), nil) // only receiving can fail
	}
}

// serve hands out jobs until they run out, and then waits for the last report of each rank that has any.
func (d *deal[T]) serve(open context.Context, exhausted func()) {
	working := map[int]bool{}
	for open.Err() == nil {
		r, from, ok := d.hear(open)
		if !ok || !r.ask {
			continue
		}
		i := d.draw()
		if i != noJob {
			working[from] = true
			d.node.send(from, d.name+"/offer", plain(offer{i, d.Count}))
		}
		if i == noJob || i == d.Count-1 {
			exhausted()
		}
	}
	for _, rank := range d.node.contacts() {
		d.node.send(rank, d.name+"/offer", plain(offer{noJob, d.Count}))
	}
	for rank := range working {
		for !d.gone[rank] {
			if _, _, ok := d.hear(context.Background()); !ok {
				return
			}
		}
	}
}

// hear takes in the next report, unless ctx ends or the team breaks up.
func (d *deal[T]) hear(ctx context.Context) (r report, from int, ok bool) {
	m, err := d.node.await(ctx, d.name+"/report", anyRank)
	if err == nil {
		r, err = wire.Decode[report](m.body)
	}
	switch {
	case err != nil && ctx.Err() == nil:
		d.fail(err)
	case err != nil, r.ask:
	case r.last:
		d.gone[m.from] = true
	default:
		if r.stop != nil {
			d.session.cancel(r.stop)
		}
		if r.fault != nil {
			d.fail(r.fault)
		}
		d.keepEncoded(r.job, r.result)
	}
	return r, m.from, err == nil
}

// follow is another rank's part: it asks for a job whenever it has a free slot.
func (d *deal[T]) follow(ctx context.Context) {
	open, exhausted := context.WithCancel(d.session.ctx)
	offers := make(chan int)
	var asker sync.WaitGroup
	asker.Go(func() {
		for d.Slots.Acquire(open, 1) == nil {
			d.tell(report{ask: true})
			i, ok := <-offers
			if !ok {
				d.Slots.Release(1)
				return
			}
			d.running.Go(func() { d.do(ctx, i) })
		}
	})
	for i := d.offered(); i != noJob; i = d.offered() {
		offers <- i
	}
	exhausted()
	close(offers)
	asker.Wait()
	d.running.Wait()
	d.tell(report{last: true})
	d.collect()
}

func (d *deal[T]) offered() int {
	body, err := d.listen(d.name+"/offer", 0)
	if err != nil {
		return noJob
	}
	o, err := wire.Decode[offer](body)
	if err != nil || o.count != d.Count {
		d.fail(errOutOfStep)
		return noJob
	}
	return o.job
}

// collect waits for the results of the other ranks' jobs.
func (d *deal[T]) collect() {
	data, err := d.node.spread(d.name+"/results", nil, d.listen)
	if err != nil {
		return
	}
	results, err := wire.Decode[[][]byte](data)
	if err != nil || len(results) != d.Count {
		d.fail(errOutOfStep)
		return
	}
	for i, encoded := range results {
		if !d.kept[i] {
			d.keepEncoded(i, encoded)
		}
	}
}

// listen waits for a message until the session stops.
func (d *deal[T]) listen(name string, from int) ([]byte, error) {
	m, err := d.node.await(d.session.ctx, name, from)
	if err != nil && d.session.ctx.Err() == nil {
		d.fail(err)
	}
	return m.body, err
}
