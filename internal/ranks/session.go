package ranks

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/seawhip/seawhip/internal/wire"
)

// A session is work that stops everywhere if it stops anywhere.
//
// Until it stops, all ranks take the same steps. They hear of a stop at different moments, so from then on each works alone.
type session struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	mutex   sync.Mutex
	failure error // with which this rank stopped it
}

// stop takes an error for a failure only if it cannot be the effect of an earlier stop.
func (s *session) stop(err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ctx.Err() == nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		s.failure = err
	}
	s.cancel(err)
}

// Together calls work, which may [Deal], on all ranks of the context's team. The context that work gets ends, with the same
// cause, if any rank's does or if any fails. A failure is returned on all. After a stop only rank 0 has all that was done.
func Together(ctx context.Context, work func(context.Context) error) error {
	t := From(ctx)
	if t.Size() == 1 || t.session != nil {
		return work(ctx)
	}
	inner, s := t.Branch(), &session{}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	defer s.cancel(nil)
	inner.session = s
	over, end := context.WithCancel(context.Background())
	var relay sync.WaitGroup
	relay.Go(func() { s.relay(over, t.node, inner.path+"/stop") })
	defer relay.Wait()
	defer end()

	err := work(With(s.ctx, inner))
	if err != nil {
		s.stop(err)
	}
	return cmp.Or(t.Agree(s.failure), err)
}

// relay passes on the first news of a stop, from here or from elsewhere, by way of rank 0.
func (s *session) relay(over context.Context, n *node, name string) {
	waiting, cancel := context.WithCancel(over)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	m, err := n.await(waiting, name, anyRank)
	if err == nil {
		var f *fault
		if f, err = wire.Decode[*fault](m.body); err == nil {
			err = f
		}
	}
	if over.Err() != nil {
		return
	}
	s.cancel(err)
	for _, rank := range n.contacts() {
		n.send(rank, name, plain(faultOf(n.rank, context.Cause(s.ctx))))
	}
}
