package graph_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
)

var must = gorgonia.Must

func stockInput(exprs *gorgonia.ExprGraph, name string, values []float64, shape ...int) *gorgonia.Node {
	value := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))
	return gorgonia.NewTensor(exprs, tensor.Float64, len(shape), gorgonia.WithName(name), gorgonia.WithShape(shape...), gorgonia.WithValue(value))
}

// A stockGraph has inputs of several shapes, with values between 0.5 and 1.5.
type stockGraph struct {
	m, n, w, v, u, stack, image, filter *gorgonia.Node
}

func newStockGraph() stockGraph {
	exprs, rng := gorgonia.NewGraph(), rand.New(rand.NewPCG(5, 6))
	input := func(name string, shape ...int) *gorgonia.Node {
		values := make([]float64, tensor.Shape(shape).TotalSize())
		for i := range values {
			values[i] = 0.5 + rng.Float64()
		}
		return stockInput(exprs, name, values, shape...)
	}
	return stockGraph{
		input("m", 50, 3), input("n", 50, 3), input("w", 3, 4), input("v", 3), input("u", 50),
		input("stack", 50, 3, 3), input("image", 2, 1, 5, 5), input("filter", 2, 1, 3, 3),
	}
}

type stockCase = func(s stockGraph) (*gorgonia.Node, error)

var stockCases = map[string]stockCase{
	"Add":          func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Add(s.m, s.n) },
	"Sub":          func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Sub(gorgonia.NewConstant(2.0), s.m) },
	"HadamardProd": func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.HadamardProd(s.m, s.n) },
	"HadamardDiv":  func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.HadamardDiv(s.n, s.m) },
	"Pow":          func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Pow(s.n, s.m) },
	"Pow constant": func(s stockGraph) (*gorgonia.Node, error) {
		return gorgonia.Pow(must(gorgonia.Neg(s.m)), gorgonia.NewConstant(3.0))
	},
	"Lte":        func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Lte(s.m, s.n, true) },
	"Eq":         func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Eq(s.m, s.n, true) },
	"MaxBetween": func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.MaxBetween(s.m, s.n) },
	"Rectify":    func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Rectify(must(gorgonia.Sub(s.m, s.n))) },
	"matrix":     func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Mul(s.m, s.w) },
	"vector":     func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Mul(s.m, s.v) },
	"from left":  func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Mul(s.u, s.m) },
	"dot":        func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Mul(s.v, s.v) },
	"outer":      func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.OuterProd(s.u, s.v) },
	"batched":    func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.BatchedMatMul(s.stack, s.stack) },
	"Tensordot": func(s stockGraph) (*gorgonia.Node, error) {
		return gorgonia.Tensordot([]int{1}, []int{0}, s.stack, s.w)
	},
	"Mean":    func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Mean(s.m, 0) },
	"Max":     func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Max(s.m, 1) },
	"SoftMax": func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.SoftMax(s.m) },
	"bias":    func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.BroadcastAdd(s.n, s.v, nil, []byte{0}) },
	"weights": func(s stockGraph) (*gorgonia.Node, error) {
		return gorgonia.BroadcastHadamardProd(s.m, s.u, nil, []byte{1})
	},
	"Transpose": func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Transpose(s.stack, 2, 0, 1) },
	"Reshape":   func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Reshape(s.m, tensor.Shape{10, 15}) },
	"Concat":    func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Concat(1, s.m, s.n) },
	"Slice": func(s stockGraph) (*gorgonia.Node, error) {
		return gorgonia.Slice(s.m, gorgonia.S(2, 9), gorgonia.S(1))
	},
	"stepped": func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Slice(s.m, gorgonia.S(0, 10, 2)) },
	"ByIndices": func(s stockGraph) (*gorgonia.Node, error) {
		return gorgonia.ByIndices(s.m, gorgonia.NodeFromAny(s.m.Graph(), tensor.New(tensor.WithBacking([]int{4, 0, 4}))), 0)
	},
	"Conv2d": func(s stockGraph) (*gorgonia.Node, error) {
		return gorgonia.Conv2d(s.image, s.filter, tensor.Shape{3, 3}, []int{1, 1}, []int{1, 1}, []int{1, 1})
	},
}

// tapeValue runs a node's graph on Gorgonia's own machine.
func tapeValue(t *testing.T, expr *gorgonia.Node) []float64 {
	t.Helper()
	var value gorgonia.Value
	gorgonia.Read(expr, &value)
	if err := gorgonia.NewTapeMachine(expr.Graph()).RunAll(); err != nil {
		t.Fatal(err)
	}
	if dense, ok := value.(*tensor.Dense); ok {
		return graph.FromTensor(dense).Data()
	}
	return []float64{value.Data().(float64)}
}

func checkStockCase(t *testing.T, build stockCase) {
	t.Helper()
	s, g := newStockGraph(), graph.New()
	expr := must(build(s))
	node := g.FromGorgonia(expr, s.m, s.w, s.v, s.stack, s.image)
	got, err := node.Eval(nil)
	if err != nil {
		t.Fatal(err)
	}
	objective, err := graph.Compile(node.Sin().Sum())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := gradcheck.Check(objective, nil); err != nil {
		t.Error(err)
	}
	if want := tapeValue(t, must(build(newStockGraph()))); !floats.EqualApprox(got.Data(), want, 1e-12) {
		t.Errorf("got %v, and Gorgonia %v", got, want)
	}
}

func TestStockOpsKeepTheirValuesAndGetRightGradients(t *testing.T) {
	for name, build := range stockCases {
		t.Run(name, func(t *testing.T) { checkStockCase(t, build) })
	}
	for _, f := range []func(*gorgonia.Node) (*gorgonia.Node, error){
		gorgonia.Abs, gorgonia.Sign, gorgonia.Ceil, gorgonia.Floor, gorgonia.Sin, gorgonia.Cos, gorgonia.Exp,
		gorgonia.Log, gorgonia.Log2, gorgonia.Neg, gorgonia.Square, gorgonia.Sqrt, gorgonia.Inverse,
		gorgonia.InverseSqrt, gorgonia.Cube, gorgonia.Tanh, gorgonia.Sigmoid, gorgonia.Log1p, gorgonia.Expm1, gorgonia.Softplus,
	} {
		checkStockCase(t, func(s stockGraph) (*gorgonia.Node, error) { return f(s.v) })
	}
}

func TestStockNodesMixIn(t *testing.T) {
	g := graph.New()
	x := g.Data("x", ramp(3))
	scaled := x.Mul(g.Param(graph.NewScalar("w", 2, graph.Positive)))
	mean := g.FromGorgonia(must(gorgonia.Mean(must(gorgonia.Square(scaled.Gorgonia())))))
	if got := gradientOf(t, mean)[0]; math.Abs(got-2*4*14./3) > 1e-12 {
		t.Errorf("the gradient is %v", got)
	}
	if got, err := mean.Eval(graph.Feed{x: ramp(2)}); err != nil || math.Abs(got.Float()-10) > 1e-12 {
		t.Errorf("on two rows the mean is %v (%v), want 10", got, err)
	}
	_, err := graph.New().FromGorgonia(scaled.Gorgonia()).Eval(nil)
	wantError(t, err, "another Graph")
}

func TestGorgoniaRunsAndDifferentiatesOurOps(t *testing.T) {
	g := graph.New()
	w := g.Param(graph.NewParam("w", graph.Vector([]float64{.1, -.2, .3})))
	cost := w.Tanh().Recurrence(w).LogSumExp()
	want := gradientOf(t, cost)
	grads, err := gorgonia.Grad(cost.Gorgonia(), w.Gorgonia())
	if err != nil {
		t.Fatal(err)
	}
	if got := tapeValue(t, grads[0]); !floats.EqualApprox(got, want, 1e-14) {
		t.Errorf("the tape machine gives %v, and the executor %v", got, want)
	}
}

func TestTrainedInputsShareTheirMemory(t *testing.T) {
	exprs := gorgonia.NewGraph()
	v := stockInput(exprs, "v", []float64{1, 2}, 2)
	s := gorgonia.NewScalar(exprs, tensor.Float64, gorgonia.WithName("s"), gorgonia.WithValue(3.0))
	objective, err := graph.Compile(graph.New().FromGorgonia(must(gorgonia.Mul(v, s)), v, s).Sum())
	if err != nil {
		t.Fatal(err)
	}
	objective.SetPosition([]float64{4, 5, 6})
	if !slices.Equal(v.Value().Data().([]float64), []float64{4, 5}) || s.Value().Data() != 6.0 {
		t.Errorf("Gorgonia sees %v and %v", v.Value(), s.Value())
	}
}

func TestStockRefusals(t *testing.T) {
	for want, build := range map[string]stockCase{
		"clock seeds":   func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Dropout(s.m, 0.5) },
		"not supported": func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Sparsemax(s.m) },
		"has no value": func(s stockGraph) (*gorgonia.Node, error) {
			return gorgonia.NewVector(s.m.Graph(), tensor.Float64, gorgonia.WithShape(2), gorgonia.WithName("empty")), nil
		},
		"not float64": func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.NodeFromAny(s.m.Graph(), float32(1)), nil },
	} {
		_, err := graph.New().FromGorgonia(must(build(newStockGraph()))).Eval(nil)
		wantError(t, err, "FromGorgonia at stock_test.go", want)
	}
}
