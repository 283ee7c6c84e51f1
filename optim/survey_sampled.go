package optim

import (
	"cmp"
	"math"
	"slices"
)

const (
	// The scales are found in sweeps of a few random probes, and a longer last one.
	sweeps, sweepProbes, lastSweepProbes = 8, 3, 8
	// A solve by conjugate gradients may take as many steps as the run has, within these limits.
	leastProducts, mostProducts = 50, 300
	// solvedResidual is the fall in the squared residual that ends a solve. Much less, and
	// it would follow the errors of the probes along any level valley.
	solvedResidual = 1e-6
	// mostAxes bounds the parameters that a large problem probes one at a time.
	mostAxes = 32
	// longestRawProbe keeps a probe where a constraint is nearly linear.
	longestRawProbe = 0.05
)

// sampleDirections surveys in a few vectors of memory. It finds each parameter's
// scale, and then Newton's step by conjugate gradients. It reports whether it is
// sure to have missed no direction.
func (s *survey) sampleDirections() (sure bool, err error) {
	odd, err := s.equilibrate()
	dense := s.space.dim <= mostDense
	if err != nil || dense && len(odd) > 0 {
		return false, err
	}
	side, product := s.space.vector(), s.space.vector()
	for _, i := range odd[:min(len(odd), mostAxes)] {
		if _, err := s.axis(i, side, product); err != nil {
			return false, err
		}
	}
	most := min(max(s.iteration, leastProducts), mostProducts)
	if dense {
		// A random vector has a part along every eigenvector. If it can be solved
		// for, no valley hides from the solver.
		most = s.space.dim / 2
		for i, scale := range s.metric.scales {
			side[i] = s.rng.NormFloat64() / scale
		}
		if _, sure, err = s.solve(side, product, solvedResidual/float64(s.space.dim), most); err != nil || !sure {
			return false, err
		}
	}
	s.space.scale(side, s.at.grad, -1)
	s.promise, sure, err = s.solve(side, s.newton, solvedResidual, most)
	return sure, err
}

// equilibrate finds the scales at which the Hessian's rows have one norm, from its
// products with random signs (after Bradley and Murray). It returns the odd parameters,
// whose slopes do not answer as a parabola's would, those nearest to a bound first.
func (s *survey) equilibrate() (odd []int, err error) {
	steps, direction, answer := s.space.vector(), s.space.vector(), s.space.vector()
	first := func(i int) float64 { return 1e-6 * max(math.Abs(s.at.x[i]), 1e-3) }
	for i := range steps {
		steps[i] = first(i)
	}
	for sweep := range sweeps + 1 {
		probes := sweepProbes
		if sweep == sweeps {
			probes = lastSweepProbes
		}
		clear(answer)
		for range probes {
			if err := s.shake(steps, direction); err != nil {
				return nil, err
			}
			for i, step := range steps {
				departure := step * (s.trial.grad[i] - s.at.grad[i]) / (2 * s.rise)
				answer[i] += departure * departure / float64(probes)
			}
		}
		for i, squared := range answer {
			steps[i] *= min(max(1/math.Sqrt(math.Sqrt(squared)), 1e-4), 100)
			if s.bounded(i) {
				steps[i] = min(steps[i], longestRawProbe)
			}
		}
	}
	for i, squared := range answer {
		if squared < 1e-4 || squared > 1e4 {
			odd = append(odd, i)
			steps[i] = min(steps[i], 1e3*first(i))
		}
	}
	slices.SortStableFunc(odd, func(i, j int) int { return cmp.Compare(s.depth(j), s.depth(i)) })
	s.space.scale(steps, steps, 1/math.Sqrt(2*s.rise))
	s.space.flush()
	s.metric.scales = steps
	return odd, nil
}

// shake evaluates the trial point at steps of random signs, which it shortens until
// the cost is finite. If it never is, the gradient counts as unchanged.
func (s *survey) shake(steps, direction []float64) error {
	for range 4 {
		for i, step := range steps {
			direction[i] = step * randomSign(s.rng)
		}
		if at, err := s.sample(direction, 1); err != nil || finite(at.cost) {
			return err
		}
		s.space.scale(steps, steps, 0.1)
		s.space.flush()
	}
	copy(s.trial.grad, s.at.grad)
	return nil
}

// solve runs conjugate gradients on Hx = residual, preconditioned by the scales. It
// returns xᵀHx / 2, and whether the residual's squared norm fell by the factor tolerance.
func (s *survey) solve(residual, x []float64, tolerance float64, most int) (energy float64, solved bool, err error) {
	direction, scaled := s.space.vector(), s.space.vector()
	clear(x)
	var first, last float64
	stiffness := 1.0 // the latest curvature, for each unit of the residual's squared norm
	for k := range most {
		s.space.flush()
		copy(scaled, residual)
		s.metric.Apply(scaled)
		norm := s.dot(scaled, residual)
		if k == 0 {
			first, last = norm, norm
		}
		if norm <= tolerance*first {
			return energy, true, nil
		}
		s.space.linear(direction, scaled, direction, 1, norm/last)
		unit := math.Sqrt(4 * s.rise / norm)
		l := s.line(direction, s.longestValley()*unit, true)
		at, err := s.side(l, unit/math.Sqrt(stiffness))
		curvature := (at.slope - l.slope) / at.length
		if err != nil || !at.departed || curvature <= 0 {
			return energy, false, err
		}
		length := norm / curvature
		s.space.linear(x, x, direction, 1, length)
		s.space.linear(scaled, s.trial.grad, s.at.grad, 1, -1)
		s.space.linear(residual, residual, scaled, 1, -length/at.length)
		energy, last, stiffness = energy+length*norm/2, norm, 1/length
	}
	s.space.flush()
	return energy, false, nil
}
