//go:build !mpi

package mpi

import (
	"fmt"
	"time"
)

// Linked reports whether the program was built with MPI.
const Linked = false

// Run calls work with no link, unless a launcher has started several processes.
func Run(work func(Link) error) error {
	if n := Launched(); n > 1 {
		return fmt.Errorf("started as one of %d ranks, but built without MPI, so each would do the same work: "+
			"build with \"CC=mpicc go build -tags mpi\", or %s", n, HowToWorkAlone)
	}
	return work(nil)
}

// Pause waits a moment.
func Pause(d time.Duration) { time.Sleep(d) }
