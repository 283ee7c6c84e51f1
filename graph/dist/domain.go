package dist

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/internal/bridge"
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A domain is a set of numbers, named by what its members must be.
type domain string

const (
	anyNumber   domain = ""
	positive    domain = "positive"
	notNegative domain = "0 or more"
	openUnit    domain = "above 0 and below 1"
	closedUnit  domain = "from 0 to 1"
	count       domain = "a whole number, 0 or more"
	binary      domain = "0 or 1"
	zero        domain = "0"
	one         domain = "1"
)

// test returns the function that tells the members.
func (d domain) test() func(float64) bool {
	const unitTolerance = 1e-5 // for a sum that was written to six decimals
	switch d {
	case positive:
		return func(v float64) bool { return v > 0 }
	case notNegative:
		return func(v float64) bool { return v >= 0 }
	case openUnit:
		return func(v float64) bool { return v > 0 && v < 1 }
	case closedUnit:
		return func(v float64) bool { return v >= 0 && v <= 1 }
	case count:
		return func(v float64) bool { return v >= 0 && v == math.Floor(v) }
	case binary:
		return func(v float64) bool { return v == 0 || v == 1 }
	case zero:
		return func(v float64) bool { return v == 0 }
	}
	return func(v float64) bool { return math.Abs(v-1) <= unitTolerance }
}

// require returns result, or NaN for the elements at which tested is outside the domain.
func (d Distribution) require(what string, in domain, tested, result *graph.Node) *graph.Node {
	n, p := bridge.Inner(tested), requirement{d.name + ": " + what, in}
	switch {
	case n == nil:
		return tested
	case in == anyNumber, in == positive && isNeverNegative(n.Prim):
		return result
	case n.Source != nil && n.Source.Kind != op.Parameter:
		holds := in.test()
		if i := slices.IndexFunc(n.Source.Values, func(v float64) bool { return !holds(v) }); i >= 0 {
			return tested.Graph().Fail(fmt.Errorf("%s%s", p.Explain([]float64{0, n.Source.Values[i]}), place(n, i)))
		}
		if n.Source.Kind == op.Constant && len(n.Source.Values) > 0 {
			return result
		}
	}
	return bridge.Apply(p, result, tested).(*graph.Node)
}

// isNeverNegative spares a check. Should such a result be 0, the density is not finite anyway.
func isNeverNegative(p op.Primitive) bool {
	u, ok := p.(op.Unary)
	return ok && (u == op.Exp || u == op.Sqrt || u == op.Softplus)
}

func place(leaf *op.Node, offset int) string {
	switch at := leaf.Shape.Position(offset); {
	case len(at) == 0:
		return ""
	case !leaf.Shape.Rows:
		return fmt.Sprintf(", at index %v", at)
	case len(at) == 1:
		return fmt.Sprintf(", in row %d of %q", at[0], leaf.Source.Name)
	default:
		return fmt.Sprintf(", in row %d of %q, at index %v", at[0], leaf.Source.Name, at[1:])
	}
}

// A requirement is the primitive that passes on its first operand where its second is in a
// domain. Elsewhere it gives NaN, which the engine traces back to it.
type requirement struct {
	what   string
	domain domain
}

func (requirement) String() string { return "Require" }

// Explain says why the result is NaN for these operands.
func (p requirement) Explain(from []float64) string {
	return fmt.Sprintf("%s must be %s, but is %v", p.what, p.domain, from[1])
}

func (requirement) Shape(in []op.Shape) (op.Shape, error) { return op.Joint(in...) }

func (p requirement) Map(dst []float64, in [][]float64) {
	holds := p.domain.test()
	for i, tested := range in[1][:len(dst)] {
		if dst[i] = in[0][i]; !holds(tested) {
			dst[i] = math.NaN()
		}
	}
}

func (p requirement) Prepare(in []op.Shape, out op.Shape, pool *parallel.Pool) op.Kernel {
	return op.PrepareMap(p, in, out, pool)
}

func (requirement) Differentiable(i int) bool { return i == 0 }

func (requirement) Grad(_ int, out, grad *op.Node) *op.Node { return grad.SumTo(out.In[0].Shape) }
