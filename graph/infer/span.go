package infer

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// A span holds the limits that a quantity cannot pass. Either may be infinite.
type span struct {
	low, high float64
	constant  bool
}

// move shifts a value on the scale where it has no limits: its logarithm if it has one, and its
// log odds if it has two. The change is in the value's own units, and holds in the first order.
func (s span) move(value, change float64) float64 {
	const distant = 1e6 // a limit that far off would only cost digits
	below, above := value-s.low, s.high-value
	if below > distant*math.Abs(change) {
		below = math.Inf(1)
	}
	if above > distant*math.Abs(change) {
		above = math.Inf(1)
	}
	switch {
	case change == 0 || !(below > 0 && above > 0):
		return min(max(value+change, s.low), s.high)
	case finite(below) && finite(above):
		odds := math.Log(below/above) + change/below + change/above
		return min(s.low+(s.high-s.low)/(1+math.Exp(-odds)), s.high)
	case finite(below):
		return s.low + below*math.Exp(change/below)
	case finite(above):
		return s.high - above*math.Exp(-change/above)
	}
	return value + change
}

// spans finds the limits of a node's elements, by evaluating it from ten to 10⁸ standard errors
// away. A limit is −1, 0, 1 or a parameter's bound that no such point passes. One that is taken
// wrongly is so far off that it hardly changes an interval.
func (r *Result) spans(n *graph.Node, values []float64) []span {
	const pairs, deepest = 4, 30 // the raw value at which a bound is as good as reached
	scales, reaches, candidates := r.wholeScales(), make([]float64, len(r.whole)), []float64{-1, 0, 1, math.Inf(-1), math.Inf(1)}
	centre := slices.Clone(r.whole)
	for _, f := range r.survey.faults {
		if f.axis >= 0 && r.point.bounded(f.axis) { // it may be so far out that nothing near it differs
			centre[r.wholeIndex(f.axis)], scales[r.wholeIndex(f.axis)] = 0, 1
		}
	}
	for i, x := range centre {
		reaches[i] = math.Inf(1)
		if low, high := r.joint.Bounds(i); finite(low) || finite(high) {
			reaches[i], candidates = math.Abs(x)+deepest, append(candidates, low, high)
		}
	}
	least, most, seen := slices.Clone(values), slices.Clone(values), 0
	random, x, draws := rand.New(rand.NewPCG(1, 2)), make([]float64, len(r.whole)), make([]float64, len(r.whole))
	for probe := range 2 * pairs * 8 {
		for i := range x {
			if draws[i] = -draws[i]; probe%2 == 0 {
				draws[i] = random.NormFloat64() * math.Pow10(1+probe/(2*pairs))
			}
			x[i] = min(max(centre[i]+scales[i]*draws[i], -reaches[i]), reaches[i])
		}
		if at, err := r.joint.EvalAt(n, x); err == nil {
			seen++
			for j, v := range at.Data() {
				least[j], most[j] = min(least[j], v), max(most[j], v)
			}
		}
	}
	slices.Sort(candidates)
	candidates = slices.Compact(candidates)
	spans := make([]span, len(values))
	for j, v := range values {
		s := span{low: math.Inf(-1), high: math.Inf(1), constant: least[j] == most[j] && seen > 0}
		for _, c := range candidates {
			rounding := 1e-14 * math.Abs(c)
			switch {
			case seen < pairs || s.constant || !finite(c):
			case c-rounding <= least[j] && c < most[j]:
				s.low = min(c, v)
			case c+rounding >= most[j] && !finite(s.high):
				s.high = max(c, v)
			}
		}
		spans[j] = s
	}
	return spans
}

// wholeScales returns about a standard error for each raw value of the joint objective.
func (r *Result) wholeScales() []float64 {
	scales := make([]float64, len(r.whole))
	for i, x := range r.point.x {
		if scales[r.wholeIndex(i)] = max(r.spread(i), r.survey.scale[i]); r.survey.scale[i] == 0 {
			scales[r.wholeIndex(i)] = max(math.Abs(x), 1)
		}
	}
	if r.marginal != nil {
		for k, i := range r.marginal.hessian.places {
			scales[i] = math.Sqrt(r.marginal.hessian.inverse.Diagonal[k])
		}
	}
	return scales
}
