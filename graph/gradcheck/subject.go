package gradcheck

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/optim"
)

const epsilon = 0x1p-52

// Settings adjusts a check. The zero value, like a nil pointer, gives the defaults.
type Settings struct {
	// Tolerance is the relative error allowed beyond the uncertainty. Zero means
	// 1e-6 for [Check] and 1e-9 for [Compare].
	Tolerance float64
	// Elements is the largest number of unknowns for which Check takes each element
	// in turn. Zero means 200.
	Elements int
	// Directions is the number of random directions that Check takes within each
	// parameter of a larger objective. Zero means 2.
	Directions int
	// Seed fixes those directions.
	Seed uint64
	// Unconstrained says that the gradient given to Compare is with respect to the
	// values that the optimiser moves, such as the logarithm of a positive one.
	Unconstrained bool
}

// A subject is an objective at the point where it is checked.
type subject struct {
	Settings
	objective optim.Objective
	x, grad   []float64
	cost      float64
	params    []param
	rng       *rand.Rand
}

// A param is a name and its places in the flat vector.
type param struct {
	name   string
	places []int
}

func newSubject(objective optim.Objective, settings *Settings, tolerance float64) (*subject, error) {
	if objective == nil || objective.Dim() <= 0 {
		return nil, errors.New("the objective is nil or has no free parameters")
	}
	s := &subject{objective: objective, x: make([]float64, objective.Dim()), grad: make([]float64, objective.Dim())}
	if settings != nil {
		s.Settings = *settings
	}
	if !(s.Tolerance >= 0 && s.Tolerance < 1) || s.Elements < 0 || s.Directions < 0 {
		return nil, fmt.Errorf("the tolerance must be in [0, 1) and no count negative, but the settings are %+v", s.Settings)
	}
	s.Tolerance, s.Elements, s.Directions = cmp.Or(s.Tolerance, tolerance), cmp.Or(s.Elements, 200), cmp.Or(s.Directions, 2)
	s.rng = rand.New(rand.NewPCG(s.Seed, 0))

	objective.Position(s.x)
	s.findParams()
	return s, s.evaluate()
}

// evaluate finds the cost and the gradient at x.
func (s *subject) evaluate() (err error) {
	if s.cost, err = s.objective.Evaluate(s.x, s.grad); err != nil {
		return err
	}
	if !finite(s.cost) {
		return fmt.Errorf("the cost is %v, which is %w", s.cost, optim.ErrNotFinite)
	}
	if i := slices.IndexFunc(s.grad, notFinite); i >= 0 {
		name, index := s.locate(i)
		return fmt.Errorf("the gradient of %s%v is %v, which is %w", name, index, s.grad[i], optim.ErrNotFinite)
	}
	return nil
}

func (s *subject) findParams() {
	numbers := map[string]int{}
	for i := range s.x {
		name, _ := s.locate(i)
		k, ok := numbers[name]
		if !ok {
			k = len(s.params)
			numbers[name] = k
			s.params = append(s.params, param{name: name})
		}
		s.params[k].places = append(s.params[k].places, i)
	}
}

func (s *subject) locate(i int) (name string, index []int) { return locate(s.objective, i) }

func locate(objective optim.Objective, i int) (name string, index []int) {
	if locator, ok := objective.(optim.Locator); ok {
		return locator.Locate(i)
	}
	return "x", []int{i}
}

// randomStep returns a step for element i, of either sign, between a half of
// its magnitude and all of it. Magnitudes below 1 count as 1.
func (s *subject) randomStep(i int) float64 {
	u := s.rng.Float64() - 0.5
	return (u + math.Copysign(0.5, u)) * s.magnitude(i)
}

func (s *subject) magnitude(i int) float64 { return max(1, math.Abs(s.x[i])) }

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func notFinite(v float64) bool { return !finite(v) }
