package optim

import (
	"errors"
	"math"
)

const (
	// A probe has the right length when the cost departs from its tangent by
	// between these multiples of the prober's rise.
	leastDeparture, mostDeparture = 0.25, 16
	// flatDeparture is the multiple of the rise below which the cost is level.
	flatDeparture = 0.01
	// leastSlope is the multiple of the rise that a slope must add up to, to be more than rounding.
	leastSlope = 0.005
	maxProbes  = 100
)

// A prober measures the cost around the current point. It knows no unit of
// length: along any direction it goes as far as it takes for the cost to depart
// from its tangent by about rise. So no scaling of the parameters misleads it.
type prober struct {
	*run
	rise float64

	// fall is the most that any probe lowered the cost. lowest is the best point
	// among those where the gradient bore the fall out, at the cost lowestCost.
	fall       float64
	lowest     []float64
	lowestCost float64
	// rough is whether a probe met what no parabola describes: a kink, noise, or a
	// way downhill that ends at a jump or where the cost is not finite.
	rough bool
}

// A line is a direction to probe, as far as ±limit times it.
type line struct {
	direction    []float64
	slope, limit float64
	// bySlope says that large terms cancel along the line. Rounding then spoils
	// the costs long before the slopes, so only those are believed.
	bySlope bool
}

func (p *prober) line(direction []float64, limit float64, bySlope bool) line {
	return line{direction, p.dot(p.at.grad, direction), limit, bySlope}
}

// longestValley returns how many times further than its walls a valley is probed.
// Past that, the gradient's rounding would pass for a slope or a curvature.
func (p *prober) longestValley() float64 {
	return min(1e10, 1e-3*math.Sqrt(p.rise/math.Abs(p.at.cost))/epsilon)
}

// A reach is where the probes to one side of a line ended.
type reach struct {
	sample
	departed bool // if so, run.trial holds the point
	walled   bool // the cost leaps, or ceases to be finite
	rose     bool
}

// side probes one side of a line, starting from a guess at the signed length.
func (p *prober) side(l line, guess float64) (reach, error) {
	sign, length := math.Copysign(1, guess), min(math.Abs(guess), l.limit)
	short, long, bracketed := sample{0, p.at.cost, l.slope}, math.Inf(1), 0
	for range maxProbes {
		at, err := p.sample(l.direction, sign*length)
		if err != nil {
			return reach{}, err
		}
		departure := p.weigh(l, at) / p.rise
		switch {
		case departure > mostDeparture:
			long = length
		case departure >= leastDeparture:
			p.rough = p.rough || p.kinked(l, at)
			return reach{sample: at, departed: true, rose: p.rose(l, at)}, nil
		case length == l.limit:
			return reach{sample: at, rose: p.rose(l, at)}, nil
		default:
			short = at
		}
		// Aim as if the cost were a parabola. Where it proves not to be, bisect.
		length = min(length*min(max(math.Sqrt(2/departure), 1e-4), 32), l.limit)
		if near := math.Abs(short.length); near > 0 && finite(long) {
			if bracketed++; long < near*(1+4*epsilon) {
				break
			} else if bracketed > 1 || length <= near || length >= long {
				length = near * math.Sqrt(long/near)
			}
		}
	}
	p.rough = p.rough || sign*l.slope < 0 && short.slope*sign < l.slope*sign/2
	return reach{sample: short, walled: true, rose: p.rose(l, short)}, nil
}

// weigh returns how far a sample departs from the tangent, and keeps it if it is the lowest.
func (p *prober) weigh(l line, at sample) float64 {
	if !finite(at.cost) || !finite(at.slope) {
		return math.Inf(1)
	}
	fall, bend := p.at.cost-at.cost, math.Abs(at.length*(at.slope-l.slope))/2
	sloped := max(-at.length*at.slope, -at.length*l.slope)
	if l.bySlope {
		// Far along a level line, even the slopes' rounding adds up to a small fall.
		if fall = min(fall, sloped); fall < leastDeparture*p.rise {
			fall = 0
		}
	} else {
		bend = math.Abs(fall + at.length*l.slope)
	}
	if p.fall = max(p.fall, fall); sloped > 0 && p.at.cost-fall < p.lowestCost {
		p.lowestCost = p.at.cost - fall
		copy(p.lowest, p.trial.x)
	}
	return bend
}

// kinked reports whether the cost departs further than the slopes explain. The two
// agree on a parabola. Across a kink at the start, the cost departs twice as far.
func (p *prober) kinked(l line, at sample) bool {
	byCost, bySlope := at.cost-p.at.cost-at.length*l.slope, at.length*(at.slope-l.slope)/2
	return !l.bySlope && l.slope != 0 && math.Abs(byCost) > 1.5*math.Abs(bySlope)
}

func (p *prober) rose(l line, at sample) bool {
	if l.bySlope {
		return at.length*at.slope/2 > flatDeparture*p.rise
	}
	return at.cost-p.at.cost > flatDeparture*p.rise
}

// A profile is the shape of the cost along a line.
type profile struct {
	// length is the distance to the nearer departure, or zero if the cost is level.
	length float64
	// curvature is zero unless the cost is close to a parabola.
	curvature float64
	// open is the side, 1 or −1, to which the cost never rises while it does to the other.
	open float64
}

// profile probes both sides of a line. It leaves the Hessian times the direction
// in product, or zeros if it met a wall.
func (p *prober) profile(l line, guess float64, product []float64) (profile, error) {
	ahead, err := p.side(l, guess)
	if err != nil {
		return profile{}, err
	}
	if copy(product, p.trial.grad); ahead.departed {
		guess = ahead.length
	}
	behind, err := p.side(l, -guess)
	if err != nil {
		return profile{}, err
	}
	width := ahead.length - behind.length
	if p.space.linear(product, product, p.trial.grad, 1/width, -1/width); ahead.walled || behind.walled {
		p.space.scale(product, p.at.grad, 0)
	}
	p.space.flush()
	near, far := ahead, behind
	if !near.departed || far.departed && math.Abs(far.length) < near.length {
		near, far = far, near
	}
	shape := profile{length: math.Abs(near.length)}
	if !near.departed {
		// A straight line counts as far as it was followed, if it slopes at all.
		if shape.length = max(ahead.length, -behind.length); math.Abs(l.slope)*shape.length < leastSlope*p.rise {
			shape.length = 0
		}
		// From far enough out, the edge of a plateau is too narrow to find.
		if shape.length == 0 && !l.bySlope && ahead.walled != behind.walled {
			if shape.open = 1; ahead.walled {
				shape.open = -1
			}
		}
		return shape, nil
	}
	lopsided := math.Abs(far.length) / shape.length
	curvature := (ahead.slope - behind.slope) / width
	if far.departed && lopsided < 4 && math.Abs(curvature)*width*width > leastDeparture*p.rise {
		shape.curvature = curvature
	}
	// A line that stands for a valley leaves it in the end, and then rises too.
	if near.rose && (!far.rose && !l.bySlope || l.bySlope && lopsided > 100) {
		shape.open = -math.Copysign(1, near.length)
	}
	return shape, nil
}

// sample evaluates the trial point at a length. What is not finite costs +Inf.
func (r *run) sample(direction []float64, length float64) (sample, error) {
	err := r.try(direction, length)
	if errors.Is(err, ErrNotFinite) {
		return sample{length, math.Inf(1), math.NaN()}, nil
	}
	if err != nil {
		return sample{}, err
	}
	return sample{length, r.trial.cost, r.trial.slope}, nil
}

// dot returns a·b, and flushes the queue.
func (r *run) dot(a, b []float64) float64 {
	r.space.dot(&r.product, a, b)
	r.space.flush()
	return r.product
}
