// Package ranks lets the processes of an MPI job work as a team: it sums, agrees, and deals out jobs.
//
// Every rank runs the same program, so the nth operation of a [Team] has one name everywhere, and messages
// carry that name. All are from one rank to another. MPI's own collectives could not be abandoned when
// a rank fails, nor run side by side, and do not promise every rank the same bits.
package ranks

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/seawhip/seawhip/internal/mpi"
	"github.com/seawhip/seawhip/internal/wire"
)

const (
	// pollInterval is how often a rank that is busy, or has waited long, looks for messages.
	pollInterval = time.Millisecond
	// A rank that waits for a sum looks again after this share of its wait so far. That wastes little time, and no core.
	pauseShare = 32
	anyRank    = -1
)

// The names of the messages that belong to no operation.
const (
	leftName   = "left"   // the sender's program has returned
	brokenName = "broken" // it has failed, so no wait can be trusted to end
	endName    = "end"    // every rank has left
)

type message struct {
	from int
	body []byte
}

// A node is one rank's end of the link. It sorts what arrives by name.
type node struct {
	rank, size int

	mutex   sync.Mutex // guards all that follows
	link    mpi.Link
	boxes   map[string][]message
	arrived chan struct{} // is closed, and replaced, when the boxes or what follows change
	left    map[int]bool
	broken  error
}

// Run calls work as one rank of the job that a launcher has started, or alone. It returns when all ranks
// have, and an error on any of them is returned on all.
func Run(work func(*Team) error) error {
	return mpi.Run(func(link mpi.Link) error { return over(link, work) })
}

func over(link mpi.Link, work func(*Team) error) error {
	if link == nil || link.Size() == 1 {
		return work(&Team{})
	}
	n := &node{rank: link.Rank(), size: link.Size(), link: link, boxes: map[string][]message{}, arrived: make(chan struct{}), left: map[int]bool{}}
	ctx, stop := context.WithCancel(context.Background())
	var poller sync.WaitGroup
	poller.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(pollInterval) {
			n.poll()
		}
	})
	defer poller.Wait()
	defer stop()
	return n.leave(work(&Team{node: n}))
}

// leave tells those who might wait for this rank that it has gone, and waits for all to go.
func (n *node) leave(err error) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if err != nil {
		n.breakOff(faultOf(n.rank, err))
	}
	for rank := range n.size {
		// After a failure the neighbours hear of that, which says more.
		neighbour := n.broken == nil && (parent(rank) == n.rank || parent(n.rank) == rank)
		if rank != n.rank && (rank == 0 || n.rank == 0 || neighbour) {
			n.post(rank, leftName, nil)
		}
	}
	for n.rank == 0 && len(n.left) < n.size-1 || n.rank != 0 && n.boxes[endName] == nil {
		arrived := n.arrived
		n.mutex.Unlock()
		<-arrived
		n.mutex.Lock()
	}
	for rank := 1; n.rank == 0 && rank < n.size; rank++ {
		n.post(rank, endName, nil)
	}
	return cmp.Or(err, n.broken)
}

// fail ends every wait on every rank.
func (n *node) fail(err error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.breakOff(faultOf(n.rank, err))
}

// breakOff needs the mutex. The news goes by way of rank 0.
func (n *node) breakOff(f *fault) {
	if n.broken != nil {
		return
	}
	n.broken = f
	for _, rank := range n.contacts() {
		n.post(rank, brokenName, plain(f))
	}
	n.announce()
}

// contacts returns all the others for rank 0, and rank 0 for them.
func (n *node) contacts() (ranks []int) {
	if n.rank != 0 {
		return []int{0}
	}
	for rank := 1; rank < n.size; rank++ {
		ranks = append(ranks, rank)
	}
	return ranks
}

func (n *node) announce() {
	close(n.arrived)
	n.arrived = make(chan struct{})
}

func (n *node) send(to int, name string, body []byte) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.post(to, name, body)
}

// post needs the mutex.
func (n *node) post(to int, name string, body []byte) {
	if len(name)+len(body) >= mpi.MaxMessage {
		n.breakOff(faultOf(n.rank, fmt.Errorf("a message of %d bytes passes MPI's limit of 2 GiB", len(body))))
		return
	}
	n.link.Send(to, slices.Concat([]byte(name), []byte{0}, body))
}

func (n *node) poll() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for from, data := n.link.Poll(); data != nil; from, data = n.link.Poll() {
		switch name, body, _ := bytes.Cut(data, []byte{0}); string(name) {
		case leftName:
			n.left[from] = true
		case brokenName:
			f, err := wire.Decode[*fault](body)
			n.breakOff(cmp.Or(faultOf(n.rank, err), f))
		default:
			n.boxes[string(name)] = append(n.boxes[string(name)], message{from, body})
		}
		n.announce()
	}
}

// take returns a message that has arrived, or why none will, or else a channel to wait on.
func (n *node) take(name string, from int) (m message, later <-chan struct{}, err error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	box := n.boxes[name]
	if i := slices.IndexFunc(box, func(m message) bool { return from == anyRank || m.from == from }); i >= 0 {
		m = box[i]
		if n.boxes[name] = slices.Delete(box, i, i+1); len(box) == 1 {
			delete(n.boxes, name)
		}
		return m, nil, nil
	}
	if n.left[from] {
		n.breakOff(faultOf(from, errLeft))
	}
	if n.broken != nil {
		return m, nil, n.broken
	}
	return m, n.arrived, nil
}

// await waits for a message that may be long in coming.
func (n *node) await(ctx context.Context, name string, from int) (message, error) {
	for {
		m, later, err := n.take(name, from)
		if later == nil {
			return m, err
		}
		select {
		case <-later:
		case <-ctx.Done():
			return m, ctx.Err()
		}
	}
}

// expect waits for a message that is due at any moment.
func (n *node) expect(name string, from int) ([]byte, error) {
	for began := time.Now(); ; {
		n.poll()
		m, later, err := n.take(name, from)
		if later == nil {
			return m.body, err
		}
		pause := time.Since(began) / pauseShare
		if pause >= pollInterval {
			m, err = n.await(context.Background(), name, from)
			return m.body, err
		}
		runtime.Gosched()
		mpi.Pause(pause)
	}
}

// plain encodes one of this package's own types, which cannot fail.
func plain[T any](value T) []byte {
	data, _ := wire.Encode(value)
	return data
}
