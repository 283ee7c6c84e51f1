//go:build mpi

package mpi

/*
#cgo LDFLAGS: -lmpi
#cgo linux LDFLAGS: -ldl
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// Handles are integers in MPICH and pointers in Open MPI, and constants are macros, so all stay on this side.
// MPI's default on an error is to end the job with a message.

void seawhip_run_mpi_exit_handlers(void);

typedef struct { MPI_Request request; void *data; } transfer;

// start keeps Go's signal handlers, which some transports replace with ones that cannot run on a goroutine's stack.
static int start(int *rank, int *size, int *cores) {
	int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGHUP}, provided, neighbours;
	struct sigaction handlers[5];
	for (int i = 0; i < 5; i++) sigaction(signals[i], NULL, &handlers[i]);
	MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
	for (int i = 0; i < 5; i++) sigaction(signals[i], &handlers[i], NULL);

	MPI_Comm machine;
	MPI_Comm_rank(MPI_COMM_WORLD, rank);
	MPI_Comm_size(MPI_COMM_WORLD, size);
	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
	MPI_Comm_size(machine, &neighbours);
	MPI_Comm_free(&machine);
	*cores = sysconf(_SC_NPROCESSORS_ONLN) / neighbours;
	return provided >= MPI_THREAD_SERIALIZED;
}

// post takes over data. The transfer is complete only when the message has been received.
static transfer *post(void *data, int length, int to) {
	transfer *t = malloc(sizeof *t);
	t->data = data;
	MPI_Issend(data, length, MPI_BYTE, to, 0, MPI_COMM_WORLD, &t->request);
	return t;
}

static transfer *barrier(void) {
	transfer *t = calloc(1, sizeof *t);
	MPI_Ibarrier(MPI_COMM_WORLD, &t->request);
	return t;
}

// complete frees a transfer that is over.
static int complete(transfer *t) {
	int done;
	MPI_Test(&t->request, &done, MPI_STATUS_IGNORE);
	if (done) { free(t->data); free(t); }
	return done;
}

// probe returns the length of a message that has arrived, or 0. A first call may only fetch it from the network.
static int probe(int *from) {
	int found = 0, length = 0;
	MPI_Status status;
	for (int i = 0; i < 2 && !found; i++) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
	if (found) { *from = status.MPI_SOURCE; MPI_Get_count(&status, MPI_BYTE, &length); }
	return length;
}

static void receive(void *data, int length, int from) {
	MPI_Recv(data, length, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"
)

// Linked reports whether the program was built with MPI.
const Linked = true

var started atomic.Bool

// Run calls work between the start of MPI and its end, which a process has once. With no launcher the link is nil.
// Ranks on one machine share out its cores, unless GOMAXPROCS is set.
func Run(work func(Link) error) error {
	if Launched() == 1 && (os.Getenv("PMIX_RANK") == "" || switchedOff()) {
		return work(nil)
	}
	if started.Swap(true) {
		return errors.New("MPI starts only once in a process")
	}
	runtime.LockOSThread() // MPI must end on the thread that started it
	defer runtime.UnlockOSThread()
	var rank, size, cores C.int
	serialized := C.start(&rank, &size, &cores) != 0
	l := &link{rank: int(rank), size: int(size)}
	var err error
	switch {
	case !serialized:
		err = errors.New("this MPI library lacks MPI_THREAD_SERIALIZED")
	case l.size == 1 && Launched() > 1:
		err = fmt.Errorf("started as one of %d ranks, but MPI finds no others: use the mpiexec of the MPI that this was built with, or the srun plugin that suits it", Launched())
	default:
		if os.Getenv("GOMAXPROCS") == "" {
			runtime.GOMAXPROCS(min(max(int(cores), 1), runtime.GOMAXPROCS(0)))
		}
		err = work(l)
	}
	l.close() // not deferred: after a panic the process must die, so that the launcher ends the job
	return err
}

type link struct {
	rank, size int
	sending    []*C.transfer
}

func (l *link) Rank() int { return l.rank }
func (l *link) Size() int { return l.size }

func (l *link) Send(to int, message []byte) {
	l.sending = append(l.sending, C.post(C.CBytes(message), C.int(len(message)), C.int(to)))
}

func (l *link) Poll() (int, []byte) {
	l.sending = slices.DeleteFunc(l.sending, func(t *C.transfer) bool { return C.complete(t) != 0 })
	var from C.int
	length := C.probe(&from)
	if length == 0 {
		return 0, nil
	}
	message := make([]byte, length)
	C.receive(unsafe.Pointer(&message[0]), length, from)
	return int(from), message
}

// close drops messages until none is under way anywhere, by the non-blocking consensus of Hoefler, Siebert and Lumsdaine.
func (l *link) close() {
	drain := func() {
		for len(l.sending) > 0 {
			if _, message := l.Poll(); message == nil {
				Pause(100 * time.Microsecond)
			}
		}
	}
	drain()
	l.sending = append(l.sending, C.barrier())
	drain()
	C.MPI_Finalize()
	C.seawhip_run_mpi_exit_handlers()
}

// Pause waits a moment. Go's own timers round it up to a millisecond.
func Pause(d time.Duration) {
	if d < 20*time.Microsecond {
		C.sched_yield()
	} else {
		C.usleep(C.useconds_t(d.Microseconds()))
	}
}
