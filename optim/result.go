package optim

import (
	"fmt"
	"time"
	"unsafe"
)

// A Status says why a run ended.
type Status string

// The reasons why a run ends.
const (
	GradientConverged Status = "gradient converged"
	CostConverged     Status = "cost converged"
	// Stalled means that the method found no lower cost where the gradient and the
	// curvature promised one: the cost is noisy or has a kink or an edge there, the
	// gradient is wrong, or a learning rate has run out.
	Stalled Status = "stalled"
	// OnPlateau means that the cost is level because parameters have run off towards
	// a bound or to infinity. [Result.Plateau] names them.
	OnPlateau       Status = "on a plateau"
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
	// Plateau, under the status [OnPlateau], lists the parameters that have run off
	// and where to, as in "sd → 0, w[2] → +Inf".
	Plateau string `json:"plateau,omitempty"`

	// BestIteration is the iteration whose parameters were kept. Cost is their
	// cost on all the rows, and Validation their score under early stopping.
	BestIteration int     `json:"best_iteration"`
	Cost          float64 `json:"cost"`
	Validation    float64 `json:"validation,omitempty"`
	// GradientNorm is the largest magnitude in [Result.Gradient].
	GradientNorm float64 `json:"gradient_norm"`

	// Iterations and Evaluations include those before a resumption, but not the
	// last evaluation, which follows mini-batches or a return to an earlier point.
	Iterations  int           `json:"iterations"`
	Evaluations int           `json:"evaluations"`
	Elapsed     time.Duration `json:"elapsed_ns"`

	gradient string // its bytes, since a slice would keep results from being compared
}

// Gradient returns a copy of the gradient at the parameters that were kept, on all
// the rows, with respect to the flat vector. It is nil if it could not be evaluated.
func (r *Result) Gradient() []float64 {
	if r.gradient == "" {
		return nil
	}
	grad := make([]float64, len(r.gradient)/8)
	copy(bytesOf(grad), r.gradient)
	return grad
}

// setGradient takes over the point's gradient, which must never change again.
func (r *Result) setGradient(p *point) {
	bytes := bytesOf(p.grad)
	r.gradient, r.GradientNorm = unsafe.String(&bytes[0], len(bytes)), p.norm
}

func bytesOf(v []float64) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&v[0])), 8*len(v)) }

// String returns one line that says why the run ended, and where.
func (r *Result) String() string {
	reason := string(r.Status)
	if format := reasonFormat(r.Status); format != "" {
		reason += " (" + fmt.Sprintf(format, r.Value, r.Threshold) + ")"
	} else if r.Plateau != "" {
		reason += " (" + r.Plateau + ")"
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
		return "no lower cost found, nor a minimum; the gradient's largest element is %.3g, against %.3g"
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
	plateau          string
}

func (e *ending) Error() string { return string(e.status) }
