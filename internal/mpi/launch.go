// Package mpi carries messages between the processes of an MPI job. Only the build tag mpi links a library.
package mpi

import (
	"cmp"
	"os"
	"strconv"
)

// HowToWorkAlone ends a message to a user who may not have meant the ranks to work together.
const HowToWorkAlone = "set SEAWHIP_MPI=off if each rank is meant to work alone"

// switchedOff lets the processes of one launcher do different things, each alone.
func switchedOff() bool { return os.Getenv("SEAWHIP_MPI") == "off" }

// Launched returns the number of processes that a launcher has started with this one: 1 without a launcher.
func Launched() int {
	// Open MPI's mpiexec, MPICH's and its relatives', and srun. SLURM_NTASKS is set in a batch script too, so it tells nothing.
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if n, err := strconv.Atoi(os.Getenv(name)); err == nil && n > 0 && !switchedOff() {
			return n
		}
	}
	return 1
}

// Follows reports, without starting MPI, whether this process is a rank other than 0 of a program that has it.
func Follows() bool {
	rank := cmp.Or(os.Getenv("OMPI_COMM_WORLD_RANK"), os.Getenv("PMI_RANK"), os.Getenv("PMIX_RANK"), os.Getenv("SLURM_PROCID"), "0")
	return Linked && Launched() > 1 && rank != "0"
}

// A Link joins one rank to the others. Messages from one rank to another keep their order. It is not safe for concurrent use.
type Link interface {
	Rank() int
	Size() int
	// Send does not wait for the message to arrive.
	Send(to int, message []byte)
	// Poll returns a message that has arrived, or nil.
	Poll() (from int, message []byte)
}

// MaxMessage is the length of the longest message, which MPI counts in a C int.
const MaxMessage = 1<<31 - 1
