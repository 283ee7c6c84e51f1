package optim

import (
	"math"
)

const (
	// longestValley is how many times further a conjugate direction is probed than
	// its axis. Past that, the gradient's rounding would pass for curvature.
	longestValley = 1e10
	// leastPivot is the share of a curvature that must survive conjugation to be believed.
	leastPivot = 0.05
	// conjugations bounds how often one direction is corrected and probed again.
	conjugations = 4
)

// everyDirection makes the axes conjugate, one after another: Gram-Schmidt in the
// Hessian's inner product. Where that cancels most of a curvature, the new direction
// is probed itself. So a valley is measured along its floor, however narrow it is,
// which the entries of a Hessian are too coarse for.
func (s *survey) everyDirection() error {
	var signs []float64 // of each curvature in the basis, or zero where there is no parabola
	var level []int
	product := s.space.vector()
	for i := range s.space.dim {
		direction := s.space.vector()
		shape, err := s.axis(i, direction, product)
		if err != nil {
			return err
		}
		if shape.length == 0 {
			level = append(level, i)
		}
		shape, conjugate, err := s.conjugate(i, shape, direction, product, signs)
		if err != nil {
			return err
		}
		scale, sign := shape.length/math.Sqrt(2*s.rise), 0.0
		if shape.curvature != 0 {
			scale, sign = 1/math.Sqrt(math.Abs(shape.curvature)), math.Copysign(1, shape.curvature)
		}
		s.space.scale(direction, direction, scale)
		slope := s.dot(direction, s.at.grad)
		if s.promise += slope * slope / 2; conjugate && scale > 0 {
			s.metric.basis, signs = append(s.metric.basis, direction), append(signs, sign)
		}
	}
	s.space.scale(s.newton, s.at.grad, -1)
	s.metric.Apply(s.newton)
	return s.together(level, product)
}

// conjugate takes out of axis i's direction what the basis covers, and returns the
// profile of the rest. It reports false if nothing but error is ever left.
func (s *survey) conjugate(i int, shape profile, direction, product, signs []float64) (profile, bool, error) {
	limit := longestValley * shape.length
	for range conjugations {
		if shape.curvature == 0 {
			return shape, true, nil
		}
		weights, pivot, covered := s.metric.coordinates(product), shape.curvature, 0.0
		for j, w := range weights {
			weights[j] = -signs[j] * w
			pivot, covered = pivot+weights[j]*w, covered+weights[j]*weights[j]
		}
		s.space.combine(direction, direction, 1, s.metric.basis, weights)
		share := math.Abs(pivot) / max(covered, math.Abs(shape.curvature))
		if share >= leastPivot {
			shape.curvature = pivot
			return shape, true, nil
		}
		var err error
		shape, err = s.profile(s.line(direction, limit, true), shape.length/math.Sqrt(max(share, 1e-12)), product)
		if err != nil {
			return shape, false, err
		}
		if shape.open != 0 {
			s.runaway = append(s.runaway, runaway{i, shape.open})
		}
	}
	return shape, false, nil
}

// together probes mixtures of the axes along which the cost is level, since they may
// form a saddle, as the factors of a product do at zero.
func (s *survey) together(level []int, direction []float64) error {
	if len(level) < 2 {
		return nil
	}
	for try := range 6 {
		clear(direction)
		for _, i := range level {
			direction[i] = max(1, math.Abs(s.at.x[i])) * randomSign(s.rng)
		}
		if try < 2 {
			direction[level[0]], direction[level[1]] = 1, float64(1-2*try)
		}
		if _, err := s.side(s.line(direction, nearAxis, false), 1e-3); err != nil {
			return err
		}
	}
	return nil
}
