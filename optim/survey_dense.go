package optim

import (
	"math"
)

const (
	// leastPivot is the share of a curvature that must survive conjugation to be believed.
	leastPivot = 0.05
	// conjugations bounds how often one direction is corrected and probed again.
	conjugations = 3
	// A valley that is longValley times as long as it is wide counts only if it slopes.
	longValley = 1e5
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
	if shape.curvature == 0 {
		return shape, true, nil
	}
	wall := shape.length
	var settled bool
	for round := 1; ; round++ {
		weights, pivot, covered := s.metric.coordinates(product), shape.curvature, 0.0
		for j, w := range weights {
			weights[j] = -signs[j] * w
			pivot, covered = pivot+weights[j]*w, covered+weights[j]*weights[j]
		}
		s.space.combine(direction, direction, 1, s.metric.basis, weights)
		share := math.Abs(pivot) / max(covered, math.Abs(shape.curvature))
		if settled = shape.curvature == 0 || share >= leastPivot; settled || round > conjugations {
			if settled && shape.curvature != 0 {
				shape.curvature = pivot
			}
			break
		}
		var err error
		l := s.line(direction, s.longestValley()*wall, true)
		if shape, err = s.profile(l, shape.length/math.Sqrt(max(share, 1e-12)), product); err != nil {
			return shape, false, err
		}
		if shape.open != 0 {
			s.runaway = append(s.runaway, runaway{i, shape.open})
		}
	}
	// Redundant parameters make a level valley, where only rounding curves the cost. To
	// follow it would carry them off until they drown the cost's digits.
	if shape.length > longValley*wall && math.Abs(s.dot(direction, s.at.grad))*shape.length < leastSlope*s.rise {
		return profile{}, false, nil
	}
	s.rough = s.rough || !settled
	return shape, settled, nil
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
