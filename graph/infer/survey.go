package infer

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A survey splits the space around a point into directions in which the cost is a parabola, and faults.
//
// A Hessian alone cannot do that. At a bound, on the way to infinity or in a curved valley it is
// small but positive, and its inverse looks like any other covariance. So each curvature counts
// only if the cost is seen to follow it, on both sides.
type survey struct {
	// roots are conjugate directions, each one standard error long. Σ root rootᵀ is the covariance.
	roots  [][]float64
	faults []fault
	scale  []float64 // each axis's error with the others held; 0 for an axis that is a fault
}

// A fault is a direction with no standard error.
type fault struct {
	kind      faultKind
	direction []float64 // an axis, or else of length 1 in units of the scale
	axis      int       // or −1
	side      float64   // to which a runaway goes
}

type faultKind int

const (
	flat     faultKind = iota
	runaway            // the cost levels out on one side
	rough              // it rises on both sides, but not as a parabola
	falling            // it goes on down
	negative           // it curves down
)

func (p *point) survey() (*survey, error) {
	n := len(p.x)
	s := &survey{scale: make([]float64, n)}
	var axes []int
	var columns [][]float64
	for i := range n {
		axis, column := make([]float64, n), make([]float64, n)
		axis[i] = 1
		if err := errors.Join(p.err, p.times(column, axis)); err != nil {
			return nil, err
		}
		if follows := p.follows(axis, column[i], math.Abs(p.x[i])); follows && column[i] > 0 {
			s.scale[i], axes, columns = 1/math.Sqrt(column[i]), append(axes, i), append(columns, column)
		} else {
			s.faults = append(s.faults, p.classify(fault{direction: axis, axis: i}, follows))
		}
	}
	if len(axes) == 0 {
		return s, p.err
	}
	scaled := mat.NewSymDense(len(axes), nil)
	for a, i := range axes {
		for b, j := range axes[:a+1] {
			scaled.SetSym(a, b, (columns[a][j]/2+columns[b][i]/2)*s.scale[i]*s.scale[j])
		}
	}
	values, vectors := eigen(scaled)
	if vectors == nil {
		return nil, errors.New("the Hessian has no eigenvalues that can be computed")
	}
	var images [][]float64
	for k, value := range slices.Backward(values) {
		direction := make([]float64, n)
		for a, i := range axes {
			direction[i] = vectors.At(a, k) * s.scale[i] / math.Sqrt(max(math.Abs(value), 1e-8))
		}
		image, err := s.add(p, direction, images)
		if err != nil {
			return nil, err
		}
		if image != nil {
			images = append(images, image)
		}
	}
	return s, p.err
}

// add takes in a direction as a root or a fault, given the Hessian's products with the roots so
// far, and returns that product for a new root. Measured afresh along the direction, a small
// curvature has about twice the digits that it has as an eigenvalue.
func (s *survey) add(p *point, direction []float64, images [][]float64) ([]float64, error) {
	for j, image := range images {
		floats.AddScaled(direction, -floats.Dot(direction, image), s.roots[j])
	}
	image := make([]float64, len(direction))
	if err := errors.Join(p.err, p.times(image, direction)); err != nil {
		return nil, err
	}
	curvature, length := floats.Dot(direction, image), s.length(direction)
	follows := math.Abs(curvature) > p.flat*length*length && p.follows(direction, curvature, s.length(p.x)/length)
	if !follows || curvature < 0 {
		floats.Scale(1/length, direction)
		s.faults = append(s.faults, p.classify(fault{direction: direction, axis: -1}, follows))
		return nil, nil
	}
	floats.Scale(1/math.Sqrt(curvature), direction)
	floats.Scale(1/math.Sqrt(curvature), image)
	s.roots = append(s.roots, direction)
	return image, nil
}

// length measures a step in units of the scale.
func (s *survey) length(step []float64) (length float64) {
	for i, scale := range s.scale {
		if scale > 0 {
			length = math.Hypot(length, step[i]/scale)
		}
	}
	return length
}

// newton returns the step to the minimum along the roots, and its length in standard errors.
func (s *survey) newton(gradient []float64) (step []float64, distance float64) {
	step = make([]float64, len(gradient))
	for _, root := range s.roots {
		slope := floats.Dot(root, gradient)
		floats.AddScaled(step, -slope, root)
		distance = math.Hypot(distance, slope)
	}
	return step, distance
}

// follows reports whether the cost has about the given curvature on both sides. It looks a small
// part of a standard error away, but past the rounding of a point of the given size, and well past
// the promised minimum: a value that runs off is always one Newton step from where it seems to stop.
func (p *point) follows(direction []float64, curvature, size float64) bool {
	length := max(1e-4/math.Sqrt(math.Abs(curvature)), 10*math.Abs(floats.Dot(direction, p.gradient)/curvature), 1e-13*size)
	if !finite(length) || length*p.reach(direction) > 1 {
		return false
	}
	for _, side := range []float64{length, -length} {
		step := floats.ScaleTo(slices.Clone(direction), side, direction)
		if ratio := p.bend(step) / (curvature * length * length); !(ratio > 0.7 && ratio < 1.4) {
			return false
		}
	}
	return true
}

// noticeable is a change in the cost that is no rounding error.
const noticeable = 1e-3

// classify finds what kind of fault a direction is.
func (p *point) classify(f fault, curvesDown bool) fault {
	const farthest = 30
	if curvesDown {
		f.kind = negative
		return f
	}
	// Go as far as the slope says it takes for the cost to fall noticeably, if rounding allows.
	length := -noticeable / floats.Dot(f.direction, p.gradient)
	if finite(length) && math.Abs(length)*p.reach(f.direction) < farthest && (f.axis >= 0 || math.Abs(length) < 1e11) {
		if fall := p.cost - p.at(length, f.direction, nil); fall > noticeable/2 && (f.axis >= 0 || fall < 2*noticeable) {
			f.kind = falling
			return f
		}
	}
	if f.axis < 0 {
		return f
	}
	rises := 0
	for _, side := range []float64{-1, 1} {
		switch change := p.firstChange(f, side); {
		case change < 0:
			f.kind = falling
			return f
		case change > 0:
			rises, f.side = rises+1, -side
		}
	}
	f.kind = []faultKind{flat, runaway, rough}[rises]
	return f
}

// firstChange returns the first noticeable change in the cost on one side of an axis, or 0.
func (p *point) firstChange(f fault, side float64) float64 {
	const doublings, halvings = 8, 6
	level, length, edge := 0.0, max(math.Abs(p.x[f.axis]), 1), math.Inf(1)
	least := noticeable
	if p.bounded(f.axis) {
		length = max(length/10, 1)
	}
	if p.nearsBound(f.axis, side) { // where a cost may lose its digits
		least = 0.5
	}
	for i := 0; i < doublings || finite(edge) && i < doublings+halvings; i++ {
		switch change := p.at(side*length, f.direction, nil) - p.cost; {
		case math.Abs(change) > least:
			return change
		case math.IsNaN(change):
			edge = length
		default:
			level = length
		}
		length = min(2*length, (level+edge)/2)
	}
	return 0
}
