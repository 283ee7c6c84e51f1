// Package dist gives log densities as nodes of a graph.
//
// A function such as [Normal] takes nodes or plain numbers, and returns a [Distribution]:
//
//	cost := dist.Normal(mean, sd).LogProb(y).Sum().Neg()
//	cost = cost.Sub(dist.Exponential(0.5).LogProb(sd))
//
// Arguments and observations broadcast, as in any op. Every constant of a density is included,
// and derivatives of any order pass to the arguments and to continuous observations.
//
// An observation outside the support, or an argument outside its range, is an error that names
// the row and the caller's line. Compile reports it for data and constants. Where the value is
// computed or fed, the evaluation does, and its error wraps optim.ErrNotFinite.
package dist

import (
	"errors"
	"fmt"

	"github.com/seawhip/seawhip/graph"
)

// Value is what an argument of a distribution may be.
type Value interface {
	*graph.Node | float64 | int
}

// A Distribution builds the log probabilities of observations.
type Distribution struct {
	name    string
	args    []argument
	support domain // of the observations
	density func(x *graph.Node, args []*graph.Node) *graph.Node
	// tail is the log probability above x if upper is set, and otherwise below it. It may be nil.
	tail func(x *graph.Node, args []*graph.Node, upper bool) *graph.Node
}

// LogProb returns the log density at each element of x, or its log probability if the
// distribution is discrete. A distribution of vectors or matrices drops the last axis or two.
func (d Distribution) LogProb(x *graph.Node) *graph.Node {
	args, ok := d.bind(x)
	if !ok {
		return args[0]
	}
	return d.density(d.require("the observation", d.support, x, x), args)
}

// LogCDF returns log P(X ≤ x), the log likelihood of an observation that is censored on the left.
// The continuous distributions of one variable have it.
func (d Distribution) LogCDF(x *graph.Node) *graph.Node { return d.logTail(x, false) }

// LogSurvival returns log P(X > x), for an observation that is censored on the right.
// Like [Distribution.LogCDF], it is accurate in both tails.
func (d Distribution) LogSurvival(x *graph.Node) *graph.Node { return d.logTail(x, true) }

func (d Distribution) logTail(x *graph.Node, upper bool) *graph.Node {
	args, ok := d.bind(x)
	switch {
	case !ok:
		return args[0]
	case d.tail == nil:
		return x.Graph().Fail(fmt.Errorf("%s has no LogCDF or LogSurvival", d.name))
	case d.support == anyNumber:
		return d.tail(x, args, upper)
	}
	// The ends of the support have a tail, but the formulas have no slope there.
	g, closed := x.Graph(), notNegative
	if d.support == openUnit {
		closed = closedUnit
	}
	started := x.Greater(g.Scalar(0))
	inside := started
	if d.support == openUnit {
		inside = inside.Mul(x.Less(g.Scalar(1)))
	}
	atEnd := started
	if upper {
		atEnd = complement(started)
	}
	tail := inside.Where(d.tail(inside.Where(x, g.Scalar(0.5)), args, upper), atEnd.Log())
	return d.require("the observation", closed, x, tail)
}

// An argument is a node, or a number that waits for the observations' graph.
type argument struct {
	name   string
	domain domain
	node   func(*graph.Graph) *graph.Node
}

func arg[V Value](name string, in domain, value V) argument {
	return argument{name, in, func(g *graph.Graph) *graph.Node {
		switch v := any(value).(type) {
		case float64:
			return g.Scalar(v)
		case int:
			return g.Scalar(float64(v))
		}
		return any(value).(*graph.Node)
	}}
}

// bind returns the checked arguments in x's graph, or else one node that holds a mistake.
func (d Distribution) bind(x *graph.Node) (args []*graph.Node, ok bool) {
	g := x.Graph()
	if d.density == nil {
		g.Fail(errors.New("the Distribution does not come from a function such as Normal"))
	}
	for _, a := range d.args {
		switch n := a.node(g); {
		case n == nil:
			g.Fail(fmt.Errorf("%s: %s is nil", d.name, a.name))
		case n.Graph() != g:
			g.Fail(fmt.Errorf("%s: %s and the observations belong to different graphs", d.name, a.name))
		default:
			args = append(args, d.require(a.name, a.domain, n, n))
		}
	}
	if err := g.Err(); err != nil {
		return []*graph.Node{g.Fail(err)}, false
	}
	return args, true
}
