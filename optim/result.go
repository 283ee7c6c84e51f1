package optim

import (
	"fmt"
	"time"
)

// A Status says why a run ended.
type Status string

// The reasons why a run ends.
const (
	GradientConverged Status = "gradient converged"
	CostConverged     Status = "cost converged"
	// Stalled means that the line search found no lower cost where the gradient
	// promised one: the cost is noisy or has a kink or an edge there, or the
	// gradient is wrong.
	Stalled         Status = "stalled"
	EarlyStopped    Status = "stopped early"
	IterationLimit  Status = "iteration limit"
	EvaluationLimit Status = "evaluation limit"
	EpochLimit      Status = "epoch limit"
	TimeLimit       Status = "time limit"
	// Cancelled means that the context was cancelled or passed its deadline.
	Cancelled Status = "cancelled"
	// Stopped means that a callback returned [ErrStop].
	Stopped Status = "stopped by the callback"
	// Failed means that Minimize also returned an error.
	Failed Status = "failed"
)

// Converged reports whether the gradient or the cost met its tolerance.
func (s Status) Converged() bool { return s == GradientConverged || s == CostConverged }

// A Result describes a finished run. The parameters themselves are in the objective.
type Result struct {
	// Status is why the run ended: a measured Value had reached a Threshold.
	// Both are zero where nothing was measured, and in seconds for a time limit.
	Status    Status  `json:"status"`
	Value     float64 `json:"value"`
	Threshold float64 `json:"threshold"`

	// BestIteration is the iteration whose parameters were kept. Cost is their
	// cost on all the rows, and Validation their score under early stopping.
	BestIteration int     `json:"best_iteration"`
	Cost          float64 `json:"cost"`
	Validation    float64 `json:"validation,omitempty"`

	// Iterations and Evaluations include those before a resumption, but not the
	// evaluation on all the rows that follows mini-batches.
	Iterations  int           `json:"iterations"`
	Evaluations int           `json:"evaluations"`
	Elapsed     time.Duration `json:"elapsed_ns"`
}

// String returns one line that says why the run ended, and where.
func (r *Result) String() string {
	reason := string(r.Status)
	if format := reasonFormat(r.Status); format != "" {
		reason += " (" + fmt.Sprintf(format, r.Value, r.Threshold) + ")"
	}
	line := fmt.Sprintf("%s: cost %.8g after %d iterations and %d evaluations", reason, r.Cost, r.Iterations, r.Evaluations)
	if r.BestIteration != r.Iterations {
		line += fmt.Sprintf("; kept iteration %d", r.BestIteration)
	}
	return line
}

// reasonFormat returns the wording of a value and its threshold.
func reasonFormat(s Status) string {
	switch s {
	case GradientConverged:
		return "largest element %.3g ≤ %.3g"
	case CostConverged:
		return "relative change %.3g ≤ %.3g"
	case Stalled:
		return "no lower cost found, though the gradient's largest element is %.3g > %.3g"
	case EarlyStopped:
		return "%.0f validations without improvement ≥ %.0f"
	case IterationLimit, EvaluationLimit, EpochLimit:
		return "%.0f ≥ %.0f"
	case TimeLimit:
		return "%.3g s ≥ %.3g s"
	default:
		return ""
	}
}

// An ending is a regular reason to stop. It travels as an error, so that it can
// leave a line search the way a failure does.
type ending struct {
	status           Status
	value, threshold float64
}

func (e *ending) Error() string { return string(e.status) }
