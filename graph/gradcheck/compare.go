package gradcheck

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

// A Gradient holds derivatives of a cost by the name of the parameter, each in
// row-major order. An objective that is no [optim.Locator] has one parameter, "x".
type Gradient map[string][]float64

// Compare compares the objective's gradient at its current position with one
// derived by hand. Parameters that want leaves out are not checked.
//
// For a compiled graph, want and the report hold derivatives with respect to the
// constrained values, those that [graph.Param.Value] returns, unless
// [Settings.Unconstrained] is set.
//
// A disagreement returns the report together with an error that wraps
// [ErrMismatch] and holds the table.
func Compare(objective optim.Objective, want Gradient, settings *Settings) (*Report, error) {
	s, err := newSubject(objective, settings, 1e-9)
	if err == nil {
		err = s.checkShapes(want)
	}
	var noise []float64
	if err == nil {
		noise, err = s.gradientNoise()
	}
	if err != nil {
		return nil, fmt.Errorf("gradcheck: %w", err)
	}

	report := &Report{Reference: "the given gradient", Tolerance: s.Tolerance}
	constraints := s.constraints()
	for _, p := range s.params {
		// An element that ought to cancel to zero is as uncertain as its neighbours.
		var floor float64
		for _, i := range p.places {
			floor = max(floor, epsilon*math.Abs(s.grad[i]))
		}
		for k, value := range want[p.name] {
			i := p.places[k]
			slope := constraints[p.name].Slope(s.x[i])
			if math.IsNaN(slope) {
				return nil, fmt.Errorf("gradcheck: the elements of %q cannot vary one at a time (%v): set Settings.Unconstrained", p.name, constraints[p.name])
			}
			got := s.grad[i] / slope
			if !finite(got) {
				return nil, fmt.Errorf("gradcheck: element %d of %q is at its bound, where the derivative is %w", k, p.name, optim.ErrNotFinite)
			}
			row := newRow(got, estimate{value: value, uncertainty: safety * (noise[i] + floor) / slope}, s.Tolerance*math.Abs(got))
			row.Parameter, row.Index = s.locate(i)
			report.add(row)
		}
	}
	return report.close()
}

func (s *subject) checkShapes(want Gradient) error {
	if len(want) == 0 {
		return errors.New("the given gradient is empty")
	}
	lengths := map[string]int{}
	for _, p := range s.params {
		lengths[p.name] = len(p.places)
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		length, ok := lengths[name]
		if !ok {
			return fmt.Errorf("%q is none of the free parameters %q", name, slices.Sorted(maps.Keys(lengths)))
		}
		if len(want[name]) != length {
			return fmt.Errorf("%d derivatives are given for the %d elements of %q", len(want[name]), length, name)
		}
		if k := slices.IndexFunc(want[name], notFinite); k >= 0 {
			return fmt.Errorf("element %d of the given gradient of %q is %v", k, name, want[name][k])
		}
	}
	return nil
}

// constraints returns, by name, those whose chain rule is to be applied.
func (s *subject) constraints() map[string]graph.Constraint {
	constraints := map[string]graph.Constraint{}
	if compiled, ok := s.objective.(interface{ Params() graph.Params }); ok && !s.Unconstrained {
		for _, p := range compiled.Params() {
			constraints[p.Name()] = p.Constraint()
		}
	}
	return constraints
}

// gradientNoise returns how far each element of the gradient moves when the
// position changes in its last digits. No two derivations can agree better.
func (s *subject) gradientNoise() ([]float64, error) {
	const samples = 4
	noise, x, grad := make([]float64, len(s.x)), make([]float64, len(s.x)), make([]float64, len(s.x))
	for range samples {
		for i := range x {
			x[i] = s.x[i] + 16*epsilon*s.randomStep(i)
		}
		if _, err := s.objective.Evaluate(x, grad); errors.Is(err, optim.ErrNotFinite) {
			continue
		} else if err != nil {
			return nil, err
		}
		for i, g := range grad {
			if finite(g) {
				noise[i] = max(noise[i], math.Abs(g-s.grad[i]))
			}
		}
	}
	return noise, nil
}
