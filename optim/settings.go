package optim

import (
	"errors"
	"fmt"
	"math"
	"time"
)

const (
	defaultIterations         = 10_000
	defaultGradientTolerance  = 1e-8
	defaultCostTolerance      = 1e-10
	defaultCheckpointInterval = 30 * time.Second
)

// ErrStop is what a callback returns to end the run with the status [Stopped].
var ErrStop = errors.New("stop")

// Settings says when a run ends and who hears of its progress. The zero value,
// like a nil pointer, runs to convergence or for 10,000 iterations.
type Settings struct {
	// Iterations, Evaluations and Epochs limit the run, counting what was done
	// before it was resumed. An epoch is one pass over the rows, which without
	// mini-batches is one iteration. TimeLimit limits this call. Zero means no
	// limit, but if all four are zero the limit is 10,000 iterations.
	Iterations, Evaluations, Epochs int
	TimeLimit                       time.Duration

	// GradientTolerance ends the run when no element of the gradient is larger.
	// Zero means 1e-8, times the largest element at the start if that is below 1.
	// A negative value turns the test off, as mini-batches do. A value above 1e-8
	// is taken at its word, with no look at the curvature.
	GradientTolerance float64
	// CostTolerance ends the run when the cost stays within this fraction of one
	// value for ten iterations, and the curvature promises no more. Zero means 1e-10.
	// A negative value turns the test off, as mini-batches do. Then, and from 0.01
	// up, there is no look at the curvature.
	CostTolerance float64
	// SkipCurvature ends the run as soon as a tolerance is met, without the look
	// at the curvature that confirms a minimum. It suits a caller that runs short
	// legs, and judges their progress itself.
	SkipCurvature bool

	// BatchSize, if not zero, splits the rows of a [Batched] objective into
	// equal mini-batches of at most this size, shuffled by Seed in each epoch.
	// It needs [Adam] or [SGD].
	BatchSize int
	Seed      uint64

	// Threads limits the goroutines that share the method's own arithmetic. Zero
	// means GOMAXPROCS. It changes no result.
	Threads int

	// EarlyStopping, if not nil, judges the parameters by a validation function.
	EarlyStopping *EarlyStopping

	// Callback is called after each iteration, with the objective's position set.
	// An error ends the run, and is returned unless it is [ErrStop].
	Callback func(Progress) error

	// Checkpoint is given a copy of the state every CheckpointInterval (zero means
	// 30 s) and when the run ends, unless it ends in an error.
	Checkpoint func(*State) error
	// CheckpointFile, if not empty, is replaced atomically at those times, and at
	// the start, so that a bad path fails at once. [LoadState] reads it.
	CheckpointFile     string
	CheckpointInterval time.Duration
	// Resume, if not nil, carries on from a state, which is left unchanged. Given
	// the same objective and settings, the result has the bits of an unbroken run.
	Resume *State
}

// Progress describes a run after an iteration.
type Progress struct {
	// Iteration, Evaluations and Epoch count what is complete.
	Iteration, Evaluations, Epoch int
	// Cost and GradientNorm, the gradient's largest magnitude, are at the current
	// parameters, on the next mini-batch if there are mini-batches.
	Cost, GradientNorm float64
	// Validation is the validation score, if this iteration was Validated.
	Validation float64
	Validated  bool
	// Elapsed is the time since Minimize was called.
	Elapsed time.Duration

	run *run
}

// State returns a copy of all that is needed to resume the run from here. It
// returns nil once the run has moved on, so call it during the callback.
func (p Progress) State() *State {
	if p.run == nil || p.run.ended || p.run.iteration != p.Iteration {
		return nil
	}
	return p.run.state().clone()
}

// A span is the range [0, below) that a named setting must lie in.
type span struct {
	name         string
	value, below float64
}

func nonNegative[T ~int | ~int64 | ~float64](name string, value T) span {
	return span{name, float64(value), math.Inf(1)}
}

func checkSpans(owner string, spans ...span) error {
	for _, s := range spans {
		if !(s.value >= 0 && s.value < s.below) {
			return fmt.Errorf("%s.%s is %v, outside [0, %v)", owner, s.name, s.value, s.below)
		}
	}
	return nil
}

func (s *Settings) check() error {
	if math.IsNaN(s.GradientTolerance) || math.IsNaN(s.CostTolerance) {
		return fmt.Errorf("a tolerance is NaN: Settings.GradientTolerance is %v and CostTolerance is %v",
			s.GradientTolerance, s.CostTolerance)
	}
	return errors.Join(s.EarlyStopping.check(), checkSpans("Settings",
		nonNegative("Iterations", s.Iterations),
		nonNegative("Evaluations", s.Evaluations),
		nonNegative("Epochs", s.Epochs),
		nonNegative("TimeLimit", s.TimeLimit),
		nonNegative("Threads", s.Threads),
		nonNegative("BatchSize", s.BatchSize),
		nonNegative("CheckpointInterval", s.CheckpointInterval),
	))
}
