package optim

import "fmt"

// Func returns the objective of a plain function f, which returns the cost at x
// and writes the gradient into grad. That slice is never nil, and starts at zero.
// The objective's position is the given x, which is updated in place.
func Func(x []float64, f func(x, grad []float64) float64) Objective {
	return &function{x: x, f: f}
}

type function struct {
	x, unwanted []float64
	f           func(x, grad []float64) float64
}

func (o *function) Dim() int                { return len(o.x) }
func (o *function) Position(x []float64)    { copy(x, o.x) }
func (o *function) SetPosition(x []float64) { copy(o.x, x) }

func (o *function) Evaluate(x, grad []float64) (float64, error) {
	if len(x) != len(o.x) || grad != nil && len(grad) != len(o.x) {
		return 0, fmt.Errorf("optim: a point of length %d and a gradient of length %d, for %d parameters",
			len(x), len(grad), len(o.x))
	}
	out := grad
	if grad == nil {
		if o.unwanted == nil {
			o.unwanted = make([]float64, len(x))
		}
		out = o.unwanted
	}
	clear(out)
	cost := o.f(x, out)
	if err := checkCost(cost); err != nil {
		return cost, err
	}
	return cost, checkGradient(grad)
}
