package ranks

import "sync"

// Simulate is [Run] with goroutines for ranks, so that tests need no MPI. It returns each rank's error.
func Simulate(size int, work func(*Team) error) []error {
	errs, queues := make([]error, size), make([]queue, size)
	var group sync.WaitGroup
	for rank := range size {
		group.Go(func() { errs[rank] = over(simulated{rank, queues}, work) })
	}
	group.Wait()
	return errs
}

type queue struct {
	sync.Mutex
	messages []message
}

type simulated struct {
	rank   int
	queues []queue
}

func (s simulated) Rank() int { return s.rank }
func (s simulated) Size() int { return len(s.queues) }

func (s simulated) Send(to int, data []byte) {
	q := &s.queues[to]
	q.Lock()
	defer q.Unlock()
	q.messages = append(q.messages, message{s.rank, data})
}

func (s simulated) Poll() (int, []byte) {
	q := &s.queues[s.rank]
	q.Lock()
	defer q.Unlock()
	if len(q.messages) == 0 {
		return 0, nil
	}
	m := q.messages[0]
	q.messages = q.messages[1:]
	return m.from, m.body
}
