package gradcheck

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

// A Curved objective has second derivatives, as a compiled graph has.
type Curved interface {
	optim.Objective
	// HessianVector writes the product of the Hessian at x with v.
	HessianVector(dst, x, v []float64) error
}

// CheckHessian compares the objective's second derivatives with finite differences of its gradient,
// which it takes on trust: call [Check] too. It picks a random vector v from [Settings.Seed], and
// checks the product H v as Check would the gradient of the slope along v. So a failed row names
// an element whose row of the Hessian is wrong.
func CheckHessian(objective Curved, settings *Settings) (*Report, error) {
	return CheckHessianContext(context.Background(), objective, settings)
}

// CheckHessianContext is [CheckHessian] with a context, whose error it returns if cancelled.
func CheckHessianContext(ctx context.Context, objective Curved, settings *Settings) (*Report, error) {
	s, err := newSubject(objective, settings, 1e-6)
	if err != nil {
		return nil, fmt.Errorf("gradcheck: %w", err)
	}
	along := &slope{Curved: objective, v: make([]float64, len(s.x)), grad: make([]float64, len(s.x))}
	for i := range along.v {
		along.v[i] = s.randomStep(i)
	}
	s.objective = along
	if err := s.evaluate(); err != nil {
		return nil, fmt.Errorf("gradcheck: second derivatives: %w", err)
	}
	report, err := checkNearby(ctx, s, "finite differences of the gradient")
	if errors.Is(err, ErrMismatch) {
		err = fmt.Errorf("gradcheck: %w: %v", hessianMismatch{}, report)
	}
	return report, err
}

type hessianMismatch struct{}

func (hessianMismatch) Error() string { return "the Hessian is wrong" }
func (hessianMismatch) Unwrap() error { return ErrMismatch }

// A slope is the objective whose cost is another's slope along v, and whose gradient is therefore H v.
type slope struct {
	Curved
	v, grad []float64
}

func (s *slope) Evaluate(x, product []float64) (float64, error) {
	_, err := s.Curved.Evaluate(x, s.grad)
	if err == nil && product != nil {
		err = s.HessianVector(product, x, s.v)
	}
	return floats.Dot(s.grad, s.v), err
}

func (s *slope) Locate(i int) (name string, index []int) { return locate(s.Curved, i) }
