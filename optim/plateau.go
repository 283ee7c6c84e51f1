package optim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// mostNamed bounds the parameters that a result names.
	mostNamed = 8
	// An element further than shallow from zero may have reached a bound. One that is
	// moved by deep has, to all the digits of a float64.
	shallow, deep = 3, 40
)

// A runaway is an element that can go on to one side, 1 or −1, at no cost.
type runaway struct {
	element int
	side    float64
}

// bound returns what element i's parameter tends to on one side, infinite if nothing holds it.
func (r *run) bound(i int, side float64) float64 {
	c, ok := r.objective.(Constrained)
	if !ok {
		return math.Inf(int(side))
	}
	low, high := c.Bounds(i)
	if side < 0 {
		return low
	}
	return high
}

func (r *run) bounded(i int) bool { return finite(r.bound(i, -1)) || finite(r.bound(i, 1)) }

// depth returns how far element i has gone from zero towards a bound.
func (r *run) depth(i int) float64 {
	if x := r.at.x[i]; finite(r.bound(i, math.Copysign(1, x))) {
		return math.Abs(x)
	}
	return 0
}

// outwards asks whether all the parameters can grow together for ever, as those of a
// classifier do on classes that it separates, or those of a ratio of polynomials.
func (s *survey) outwards() error {
	if len(s.runaway) > 0 {
		return nil
	}
	l := s.line(s.at.x, nearAxis, false)
	at, err := s.sample(l.direction, 9)
	if err != nil || at.cost > s.at.cost+s.rise {
		return err
	}
	// Ten times as far out is no worse. Further in, something must be different.
	for share := 0.1; share > epsilon; share /= 10 {
		if at, err = s.sample(l.direction, share-1); err != nil || !finite(at.cost) {
			return err
		}
		if math.Abs(at.cost-s.at.cost) > s.rise {
			s.weigh(l, at)
			for i, x := range s.at.x {
				if x != 0 {
					s.runaway = append(s.runaway, runaway{i, math.Copysign(1, x)})
				}
			}
			break
		}
	}
	return nil
}

// unlessAtBound returns a convergence that no survey has confirmed, unless some
// parameter can be pushed onto its bound at no cost.
func (r *run) unlessAtBound(converged error) error {
	var suspects []int
	for i := range r.at.x {
		if r.depth(i) > shallow {
			suspects = append(suspects, i)
		}
	}
	slices.SortStableFunc(suspects, func(i, j int) int { return cmp.Compare(r.depth(j), r.depth(i)) })
	var found []runaway
	direction := r.space.vector()
	for _, i := range suspects[:min(len(suspects), mostAxes)] {
		clear(direction)
		direction[i] = math.Copysign(1, r.at.x[i])
		at, err := r.sample(direction, deep)
		if err != nil {
			return err
		}
		if at.cost <= r.at.cost+defaultCostTolerance*math.Abs(r.at.cost) {
			found = append(found, runaway{i, direction[i]})
		}
	}
	if len(found) > 0 {
		return r.onPlateau(found)
	}
	return converged
}

// onPlateau returns the ending that names the runaways.
func (r *run) onPlateau(found []runaway) error {
	var names []string
	for _, f := range found[:min(len(found), mostNamed)] {
		name, index := "x", []int{f.element}
		if locator, ok := r.objective.(Locator); ok {
			name, index = locator.Locate(f.element)
		}
		if len(index) > 0 {
			name += fmt.Sprint(index)
		}
		names = append(names, fmt.Sprintf("%s → %g", name, r.bound(f.element, f.side)))
	}
	if more := len(found) - mostNamed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return &ending{status: OnPlateau, plateau: strings.Join(names, ", ")}
}
