package infer

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

// moves reports whether a fault takes away the standard error of a quantity with the given
// slopes. What hardly feels a value that has run off keeps its error, as if that were held.
func (r *Result) moves(f fault, slopes []float64, stdErr float64) bool {
	change := math.Abs(floats.Dot(slopes, f.direction))
	if f.axis < 0 {
		size := 0.0
		for i, scale := range r.survey.scale {
			size = math.Hypot(size, slopes[i]*scale)
		}
		return change > r.point.blur*size && change > 1e-9*stdErr
	}
	share := 1e-9
	if f.kind == runaway || r.point.bounded(f.axis) {
		share = 1e-3
	}
	return change*max(math.Abs(r.point.x[f.axis]), 1) > share*stdErr
}

// limit returns what a runaway tends to.
func (r *Result) limit(f fault) float64 {
	low, high := r.objective.Bounds(f.axis)
	if f.side < 0 {
		return low
	}
	return high
}

func (r *Result) note(f fault) string {
	switch {
	case f.kind == runaway && finite(r.limit(f)):
		return "on a bound"
	case f.kind == runaway:
		return "runs off"
	case f.kind == rough:
		return "no curvature"
	}
	return "not identified"
}

// describeFaults warns of each fault, by the elements of the parameters that make it up.
func (r *Result) describeFaults() error {
	names, err := r.namesInFaults()
	if err != nil {
		return err
	}
	for k, f := range r.survey.faults {
		switch list := some(names[k]); {
		case f.kind == falling:
			r.warn("no minimum was reached: the cost still falls along %s; it may have no floor, or need a better start", list)
		case f.kind == negative:
			r.warn("this is a saddle, and no minimum: the cost curves downwards along %s; try another start", list)
		case !r.Converged:
		case f.kind == runaway && finite(r.limit(f)):
			r.warn("%s ended on a bound, and the other errors take that as known; Profile gives an interval", list)
		case f.kind == runaway:
			r.warn("%s runs off to %v with the cost level, and the other errors are those of that limit; Profile gives an interval", list, r.limit(f))
		case f.kind == rough:
			r.warn("the cost has a kink, or no curvature, at the estimate of %s, and the other errors take that as known", list)
		case f.axis >= 0:
			r.warn("the cost does not depend on %s here", list)
		default:
			r.warn("the cost is flat along a combination of %s: the data cannot tell them apart, or they run off together", list)
		}
	}
	var doubtful []string
	for _, e := range r.Estimates {
		if e.Note == nearLimit {
			doubtful = append(doubtful, e.Name)
		}
	}
	if doubtful != nil {
		r.warn("the error of %s is larger than the distance to a limit, so the interval is rough; Profile gives a better one", some(doubtful))
	}
	return nil
}

// spread returns the standard error of a raw value, leaving the faults aside.
func (r *Result) spread(i int) (sd float64) {
	for _, root := range r.survey.roots {
		sd = math.Hypot(sd, root[i])
	}
	return sd * math.Sqrt(r.variance)
}

func (r *Result) wholeIndex(i int) int {
	if r.marginal != nil {
		return r.marginal.places[i]
	}
	return i
}

// namesInFaults lists, for each fault, the elements of the parameters that move along it.
func (r *Result) namesInFaults() ([][]string, error) {
	names := make([][]string, len(r.survey.faults))
	for _, p := range r.listed() {
		if len(names) == 0 || r.marginal != nil && !slices.Contains(r.marginal.params, p) {
			continue
		}
		d, err := r.linearise(r.graph.Param(p))
		if errors.Is(err, optim.ErrNotFinite) {
			continue
		} else if err != nil {
			return nil, err
		}
		for k, f := range r.survey.faults {
			for j, slopes := range d.slopes {
				if isListed(p, j) && r.moves(f, slopes, d.stdErr(j)) {
					names[k] = append(names[k], elementName(p.Name(), p.Shape(), j))
				}
			}
		}
	}
	for k, f := range r.survey.faults {
		if names[k] == nil { // such as a gap between ordered values, or a slope that has underflowed
			name, index := r.joint.Locate(r.wholeIndex(floats.MaxIdx(floats.MulTo(slices.Clone(f.direction), f.direction, f.direction))))
			names[k] = []string{indexed(name, index)}
		}
	}
	return names, nil
}
