package ranks

import (
	"errors"
	"fmt"
	"slices"
)

var (
	errLeft      = errors.New("its program returned while the others were waiting for it")
	errOutOfStep = errors.New("the ranks are out of step: all must make the same calls in the same order")
)

// A fault is an error that one rank has told the others of.
type fault struct {
	rank  int
	texts []string // of the error, and of all that it wraps
}

// faultOf returns nil for nil.
func faultOf(rank int, err error) *fault {
	if err == nil {
		return nil
	}
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	return &fault{rank, texts(err)}
}

func texts(err error) []string {
	all := []string{err.Error()}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			all = append(all, texts(inner)...)
		}
	} else if inner := errors.Unwrap(err); inner != nil {
		all = append(all, texts(inner)...)
	}
	return all
}

// Error leaves rank 0 unnamed, as it speaks for all.
func (f *fault) Error() string {
	if f.rank == 0 {
		return f.texts[0]
	}
	return fmt.Sprintf("rank %d: %s", f.rank, f.texts[0])
}

// Is knows a sentinel by its text, which is all of it that can cross between processes.
func (f *fault) Is(target error) bool { return slices.Contains(f.texts, target.Error()) }

// or returns the error that a rank reports: its own, if that is the fault.
func (f *fault) or(rank int, own error) error {
	switch {
	case f == nil:
		return nil
	case f.rank == rank && own != nil:
		return own
	}
	return f
}
