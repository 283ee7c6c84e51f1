package infer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

// An Estimate is one number with its uncertainty, in the user's units.
type Estimate struct {
	Name          string
	Value, StdErr float64
	// Lo and Hi bound the confidence interval, which stays within the number's own limits.
	Lo, Hi float64
	// Note says why StdErr, Lo and Hi are NaN, or else why they are rough. It is usually empty.
	Note string
}

// Estimates print as a table.
type Estimates []Estimate

func (rows Estimates) String() string {
	cells := [][]string{{"name", "estimate", "std err", "low", "high"}}
	for _, r := range rows {
		digits := digitsFor(r.Value, r.StdErr)
		cells = append(cells, []string{r.Name, number(r.Value, digits), number(r.StdErr, 4), number(r.Lo, digits), number(r.Hi, digits), r.Note})
	}
	return tabulate(cells)
}

// A Result describes a fit. Its methods answer for the estimates, even if the free parameters
// have moved since. Frozen ones must stay as they were.
type Result struct {
	// Estimates has a row for each element of each free parameter, but for random effects of
	// more than 16 elements, and what the rest of a Cholesky factor decides. [Result.Of] gives those.
	Estimates Estimates
	// Cost is the minimum: the marginal one given random effects, and for [LeastSquares] the
	// sum of squares, or what a robust loss puts in its place.
	Cost float64
	// Converged says that the estimates are at a minimum, though perhaps on a bound or in a flat valley.
	Converged bool
	// Warnings name what is not identified, is on a bound, or is otherwise in doubt.
	Warnings []string

	graph     *graph.Graph
	joint     *graph.Objective // of all the free parameters
	marginal  *Marginal        // nil without random effects
	objective objective        // one of those two
	whole     []float64        // the joint objective's position
	point     *point
	survey    *survey

	level, quantile float64
	variance        float64 // a factor on the survey's covariance
	method          string  // of the errors, if not the Hessian's
}

// String returns the table of the estimates, and any warnings.
func (r *Result) String() string {
	return fmt.Sprintf("%vcost %.8g; %.4g%% intervals%s\n%s", r.Estimates, r.Cost, 100*r.level, r.method, warningLines(r.Warnings))
}

const mostEffectsListed = 16

// complete fills in a result from where its search ended.
func (r *Result) complete(e *ending) error {
	const nearEnough = 1e-3 // standard errors
	r.point, r.survey, r.whole = e.point, e.survey, position(r.joint)
	switch _, distance := e.survey.newton(e.point.gradient); {
	case e.failure != nil:
		r.warn("no minimum was reached, and the cost may have no floor, as when its sign is wrong, or a scale shrinks to 0 "+
			"along with effects that belong in FitSettings.Random: %v", e.failure)
	case slices.ContainsFunc(e.survey.faults, func(f fault) bool { return f.kind >= falling }):
	case distance > nearEnough:
		r.warn("no minimum was reached: the search ended %.2g standard errors short of one", distance)
	default:
		r.Converged = true
	}
	if err := r.tabulate(); err != nil {
		return err
	}
	return r.describeFaults()
}

// listed returns the parameters of the table.
func (r *Result) listed() graph.Params {
	return slices.DeleteFunc(r.joint.Params(), func(p *graph.Param) bool {
		return r.marginal != nil && p.Len() > mostEffectsListed && !slices.Contains(r.marginal.params, p)
	})
}

func (r *Result) tabulate() error {
	r.Estimates = nil
	for _, p := range r.listed() {
		rows, err := r.Of(p.Name(), r.graph.Param(p))
		if errors.Is(err, optim.ErrNotFinite) { // it has overflowed
			rows, err = unknown(p.Name(), p.Value(), "runs off"), nil
		}
		if err != nil {
			return err
		}
		r.Estimates = appendListed(r.Estimates, p, rows)
	}
	return nil
}

func unknown(name string, value *graph.Array, note string) Estimates {
	rows, nan := make(Estimates, len(value.Data())), math.NaN()
	for i, v := range value.Data() {
		rows[i] = Estimate{elementName(name, value.Shape(), i), v, nan, nan, nan, note}
	}
	return rows
}

func (r *Result) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}
