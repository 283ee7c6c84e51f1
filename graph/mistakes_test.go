package graph_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// thisLine returns the caller's place as errors print it.
func thisLine() string {
	_, _, line, _ := runtime.Caller(1)
	return fmt.Sprintf("mistakes_test.go:%d", line)
}

func TestFirstMistakeIsKeptWithItsPlace(t *testing.T) {
	g := graph.New()
	y, column := g.Data("y", mat.NewVecDense(4, nil)), g.Data("x", mat.NewDense(4, 1, nil))
	residual, place := y.Sub(column), thisLine()
	_, err := graph.Compile(residual.MatMul(y).Softmax(7).Reshape(3).Sum())
	wantError(t, err, "Sub at "+place, "(4 rows) and (4 rows, 1)")
}

func TestAMistakeInAHelperShowsItsCallers(t *testing.T) {
	inner, innerPlace := func(x *graph.Node) *graph.Node { return x.Sum(5) }, thisLine()
	outer, outerPlace := func(x *graph.Node) *graph.Node { return inner(x.Exp()) }, thisLine()
	sum, place := outer(graph.New().Scalar(1)), thisLine()
	wantError(t, sum.Graph().Err(), fmt.Sprintf("Sum at %s (called from %s, %s): ", innerPlace, outerPlace, place))
}

// The compiler inlines small methods, and then names their closures after the caller.
func TestInlinedOpsKeepTheirPlace(t *testing.T) {
	x := graph.New().Data("x", graph.Vector([]float64{math.MaxFloat64, math.MaxFloat64}))
	sum, place := x.Sum(), thisLine()
	_, err := sum.Sin().Eval(nil)
	wantError(t, err, "Sum at "+place)
}

func TestMistakes(t *testing.T) {
	type build = func(g *graph.Graph, x *graph.Node) *graph.Node
	zeros := func(shape ...int) *graph.Array { return graph.NewArray(nil, shape...) }
	for want, mistake := range map[string]build{
		"do not broadcast":        func(g *graph.Graph, x *graph.Node) *graph.Node { return x.Add(g.Const(zeros(2))) },
		"AsRows":                  func(g *graph.Graph, x *graph.Node) *graph.Node { return x.Add(g.Const(zeros(4, 3))) },
		"numbers of rows differ":  func(g *graph.Graph, x *graph.Node) *graph.Node { return x.Add(g.Data("z", zeros(1, 3))) },
		"inner lengths 3 and 2":   func(g *graph.Graph, x *graph.Node) *graph.Node { return x.MatMul(g.Const(zeros(2))) },
		"use Mul":                 func(g *graph.Graph, x *graph.Node) *graph.Node { return x.MatMul(g.Scalar(1)) },
		"has no axis 2":           func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Sum(2) },
		"given twice":             func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Sum(1, -1) },
		"new order 1":             func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Transpose(0) },
		"12 elements do not make": func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Reshape(-1, 5) },
		"(-1, -1)":                func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Reshape(-1, -1) },
		"[2, 9)":                  func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Slice(1, 2, 9) },
		"every axis but 0":        func(_ *graph.Graph, x *graph.Node) *graph.Node { return graph.Concat(0, x, x.T()) },
		"no nodes":                func(*graph.Graph, *graph.Node) *graph.Node { return graph.Concat(0) },
		"index 1 is 4":            func(g *graph.Graph, x *graph.Node) *graph.Node { return x.Gather(g.Indices("i", []int{0, 4})) },
		"index 0 is 3":            func(g *graph.Graph, _ *graph.Node) *graph.Node { return g.Indices("i", []int{3}).OneHot(3) },
		"only a square matrix":    func(g *graph.Graph, x *graph.Node) *graph.Node { return x.AddDiagonal(g.Scalar(1)) },
		"no nodes to join":        func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Add(graph.Concat(0)) },
		"node is nil":             func(*graph.Graph, *graph.Node) *graph.Node { return (*graph.Node)(nil).Graph().Scalar(1) },
		"no position -4":          func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Index(1, -4) },
		"negative length":         func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.ScatterAdd(x.Index(1, 0), -1) },
		"is nil":                  func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Add(nil) },
		"a node is nil":           func(*graph.Graph, *graph.Node) *graph.Node { return nil },
		"different graphs":        func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Add(graph.New().Scalar(1)) },
		"the constant is NaN":     func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Scale(math.NaN()) },
		"there are no rows":       func(g *graph.Graph, _ *graph.Node) *graph.Node { return g.Data("z", &mat.Dense{}) },
		"values are nil":          func(g *graph.Graph, _ *graph.Node) *graph.Node { return g.Data("z", nil) },
		"1 values do not make":    func(g *graph.Graph, _ *graph.Node) *graph.Node { return g.Data("z", graph.NewArray([]float64{1}, 2)) },
		"past the limit":          func(g *graph.Graph, _ *graph.Node) *graph.Node { return g.Const(zeros(1<<20, 1<<20)) },
		"index [1] is +Inf": func(g *graph.Graph, _ *graph.Node) *graph.Node {
			return g.Data("z", graph.Vector([]float64{0, math.Inf(1)}))
		},
		`"sd" must be > 0`: func(g *graph.Graph, _ *graph.Node) *graph.Node {
			return g.Param(graph.NewScalar("sd", 0, graph.Positive))
		},
		`"p" must be in (1, 0)`: func(g *graph.Graph, _ *graph.Node) *graph.Node {
			return g.Param(graph.NewScalar("p", .5, graph.Interval(1, 0)))
		},
		"a bound must be finite": func(g *graph.Graph, _ *graph.Node) *graph.Node {
			return g.Param(graph.NewScalar("p", 0, graph.Interval(math.Inf(-1), 1)))
		},
		"only a scalar has a gradient": func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Grad(x) },
		"use Objective.Jacobian":       func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Jacobian(x) },
		"transpose the gradient":       func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.T().MatMul(x).Sum().Grad(x.T()) },
		"not in order":                 func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Clip(1, 0) },
		"the order is -1":              func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Polygamma(-1) },
		"node 1 has shape (4 rows)":    func(_ *graph.Graph, x *graph.Node) *graph.Node { return graph.Stack(0, x, x.Sum(1)) },
		"spans 5 positions":            func(g *graph.Graph, x *graph.Node) *graph.Node { return x.Conv1D(g.Const(zeros(5, 3, 1)), nil) },
		"(taps, inputs, outputs)":      func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Conv1D(x, nil) },
		"Stride:-1":                    func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.Conv1D(x, &graph.ConvOptions{Stride: -1}) },
		"make a square matrix":         func(_ *graph.Graph, x *graph.Node) *graph.Node { return x.SolveLower(x) },
		`parameters are named "w"`:     func(g *graph.Graph, _ *graph.Node) *graph.Node { return g.Param(graph.NewScalar("w", 1)) },
	} {
		g := graph.New()
		g.Param(graph.NewScalar("w", 1))
		_, err := graph.Compile(mistake(g, g.Data("x", zeros(4, 3))).Tanh().Sum())
		wantError(t, err, want)
	}
	_, err := graph.Compile(graph.New().Data("x", zeros(4)))
	wantError(t, err, "must be a scalar")
}

func TestNotFiniteNamesTheFirstOpAtFault(t *testing.T) {
	for _, rows := range []int{5, 500} {
		g := graph.New()
		values := graph.NewArray(nil, rows)
		values.Data()[3] = -2
		x := g.Data("x", values).Add(g.Param(graph.NewScalar("shift", 1)))
		harmless := x.Scale(0).Log().Exp() // an infinity that never reaches the cost

		log, place := x.Log(), thisLine()
		objective, _ := graph.Compile(harmless.Add(log.Tanh()).Sum())
		_, err := evaluate(objective)
		wantError(t, err, "the cost is not finite: Log at "+place+" gave NaN at index [3], from [-1]")
		if !errors.Is(err, optim.ErrNotFinite) {
			t.Errorf("%v is not ErrNotFinite", err)
		}
		_, err = log.Exp().Eval(nil)
		wantError(t, err, "Log at "+place)

		root, place := x.AddConst(1).Sqrt(), thisLine()
		objective, _ = graph.Compile(root.Sum())
		_, err = evaluate(objective)
		wantError(t, err, "the gradient is not finite: the derivative of Sqrt at "+place, "index [3]")

		_, err = objective.Evaluate([]float64{math.NaN()}, nil)
		wantError(t, err, `"shift" is NaN`)
		_, err = objective.Evaluate(nil, nil)
		wantError(t, err, "has 1 values")
	}
}

func TestNotFiniteDoesNotBlameAMask(t *testing.T) {
	g := graph.New()
	masked := g.Param(graph.NewScalar("p", 1)).Add(g.Const(graph.Vector([]float64{0, math.Inf(-1)})))
	product, place := masked.Mul(masked.Exp()), thisLine()
	_, err := product.Eval(nil)
	wantError(t, err, "Mul at "+place)
}
