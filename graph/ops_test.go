package graph_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
)

func TestOpValues(t *testing.T) {
	g := graph.New()
	x := g.Data("x", graph.NewArray([]float64{1, 2, 3, 4, 5, 6}, 2, 3))
	v := g.Const(graph.Vector([]float64{1, 0, -1}))
	w := g.Const(graph.NewArray([]float64{1, 2, 0, 1, -1, 0}, 3, 2))
	far := g.Const(graph.Vector([]float64{-800, 0, 800}))
	stack := x.Reshape(2, 1, 3)
	for name, c := range map[string]struct {
		node  *graph.Node
		shape []int
		want  []float64
	}{
		"Sub":               {x.Sub(v), []int{2, 3}, []float64{0, 2, 4, 3, 5, 7}},
		"Div":               {v.Div(x), []int{2, 3}, []float64{1, 0, -1. / 3, .25, 0, -1. / 6}},
		"Where":             {v.Greater(g.Scalar(0)).Where(x, v), []int{2, 3}, []float64{1, 0, -1, 4, 0, -1}},
		"Minimum":           {x.Minimum(g.Scalar(2.5)), []int{2, 3}, []float64{1, 2, 2.5, 2.5, 2.5, 2.5}},
		"ReLU":              {v.ReLU(), []int{3}, []float64{1, 0, 0}},
		"Pow":               {v.AddConst(2).Pow(-2).Add(v.Pow(3)).Add(v.Pow(4)), []int{3}, []float64{2 + 1./9, .25, 1}},
		"Lgamma":            {x.Index(0, 1).Lgamma().Exp(), []int{3}, []float64{6, 24, 120}},
		"Softplus":          {far.Softplus(), []int{3}, []float64{0, math.Ln2, 800}},
		"LogSigmoid":        {far.LogSigmoid(), []int{3}, []float64{-800, -math.Ln2, 0}},
		"LogSumExp":         {far.LogSumExp(), nil, []float64{800}},
		"LogSoftmax":        {far.LogSoftmax(0), []int{3}, []float64{-1600, -800, 0}},
		"Softmax":           {x.Log().Softmax(-1), []int{2, 3}, []float64{1. / 6, 2. / 6, 3. / 6, 4. / 15, 5. / 15, 6. / 15}},
		"LogSumExp of -∞":   {v.Scale(0).Log().LogSumExp().Exp(), nil, []float64{0}},
		"a sharp Softmax":   {x.Div(g.Scalar(7)).Tanh().Scale(1.1e19).Softmax(1), []int{2, 3}, []float64{0, 0, 1, 0, 0, 1}},
		"divided indices":   {v.Gather(g.Indices("k", []int{49, 98}).Div(g.Scalar(49))), []int{2}, []float64{0, -1}},
		"Sum":               {x.Sum(0), []int{3}, []float64{5, 7, 9}},
		"Mean":              {x.Mean(-1), []int{2}, []float64{2, 5}},
		"Max":               {x.Max(1), []int{2}, []float64{3, 6}},
		"Min":               {x.Min(), nil, []float64{1}},
		"matrix × matrix":   {x.MatMul(w), []int{2, 2}, []float64{-2, 4, -2, 13}},
		"matrix × vector":   {x.MatMul(v), []int{2}, []float64{-2, -2}},
		"vector × matrix":   {v.MatMul(w), []int{2}, []float64{2, 2}},
		"vector × vector":   {v.MatMul(v), nil, []float64{2}},
		"xᵀ × rows":         {x.T().MatMul(x.Sum(1)), []int{3}, []float64{66, 87, 108}},
		"rows · rows":       {x.Sum(1).MatMul(x.Max(1)), nil, []float64{108}},
		"stack × stack":     {stack.MatMul(stack.T()), []int{2, 1, 1}, []float64{14, 77}},
		"vector × stack":    {v.MatMul(stack.T()), []int{2, 1}, []float64{-2, -2}},
		"Transpose":         {stack.Transpose(2, 0, 1), []int{3, 2, 1}, []float64{1, 4, 2, 5, 3, 6}},
		"Slice":             {x.Slice(1, -2, graph.End), []int{2, 2}, []float64{2, 3, 5, 6}},
		"Index":             {x.Index(1, -1), []int{2}, []float64{3, 6}},
		"Concat":            {graph.Concat(1, x.Slice(1, 2, 3), x.Slice(1, 0, 1)), []int{2, 2}, []float64{3, 1, 6, 4}},
		"Gather":            {w.Gather(g.Indices("i", []int{2, 2, 0})), []int{3, 2}, []float64{-1, 0, -1, 0, 1, 2}},
		"ScatterAdd":        {w.ScatterAdd(g.Indices("j", []int{1, 1, 0}), 2), []int{2, 2}, []float64{-1, 0, 1, 3}},
		"Lag":               {v.Lag(1), []int{3}, []float64{0, 1, 0}},
		"Lag, ahead":        {v.Lag(-2), []int{3}, []float64{-1, 0, 0}},
		"Recurrence":        {v.Recurrence(g.Scalar(0.5)), []int{3}, []float64{1, .5, -.75}},
		"LogSumExp of +∞":   {far.Exp().LogSumExp().Reciprocal(), nil, []float64{0}},
		"Length":            {x.Length(-1), nil, []float64{3}},
		"OneHot":            {g.Indices("k", []int{2, 0}).OneHot(3), []int{2, 3}, []float64{0, 0, 1, 1, 0, 0}},
		"Diagonal":          {x.MatMul(w).Diagonal(), []int{2}, []float64{-2, 13}},
		"AddDiagonal":       {x.MatMul(w).AddDiagonal(x.Max(1)), []int{2, 2}, []float64{1, 4, -2, 19}},
		"stack's diagonals": {stack.T().MatMul(stack).AddDiagonal(v).Diagonal(), []int{2, 3}, []float64{2, 4, 8, 17, 25, 35}},
		"an empty product":  {x.Slice(1, 0, 0).MatMul(w.Slice(0, 0, 0)), []int{2, 2}, []float64{0, 0, 0, 0}},
	} {
		got, err := c.node.Eval(nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !slices.Equal(got.Shape(), c.shape) || !floats.EqualApprox(got.Data(), c.want, 1e-13) {
			t.Errorf("%s is %v with shape %v, want %v with shape %v", name, got, got.Shape(), c.want, c.shape)
		}
	}
}

// gradientOf returns the cost's gradient at the parameters' current values.
func gradientOf(t *testing.T, cost *graph.Node) []float64 {
	t.Helper()
	objective, err := graph.Compile(cost)
	if err != nil {
		t.Fatal(err)
	}
	grad, err := evaluate(objective)
	if err != nil {
		t.Fatal(err)
	}
	return grad
}

func evaluate(objective *graph.Objective) ([]float64, error) {
	x, grad := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	_, err := objective.Evaluate(x, grad)
	return grad, err
}

func TestGradientsAtTiesAndStops(t *testing.T) {
	g := graph.New()
	p := g.Param(graph.NewParam("p", graph.Vector([]float64{2, 0, 2})))
	for name, c := range map[string]struct {
		cost *graph.Node
		want []float64
	}{
		"Max shares":       {p.Max(), []float64{.5, 0, .5}},
		"ReLU":             {p.ReLU().Sum(), []float64{1, 0, 1}},
		"Abs":              {p.Abs().Sum(), []float64{1, 0, 1}},
		"Maximum":          {p.Maximum(g.Scalar(0)).Sum(), []float64{1, .5, 1}},
		"StopGradient":     {p.Mul(p.StopGradient()).Sum(), []float64{2, 0, 2}},
		"wholly stopped":   {p.StopGradient().Sum(), []float64{0, 0, 0}},
		"a guarded branch": {p.Where(p.Where(p, g.Scalar(1)).Log(), g.Scalar(0)).Sum(), []float64{.5, 0, .5}},
		"Lgamma":           {p.AddConst(1).Lgamma().Sum(), []float64{0.9227843350984671, -0.5772156649015329, 0.9227843350984671}},
	} {
		if got := gradientOf(t, c.cost); !floats.EqualApprox(got, c.want, 1e-13) {
			t.Errorf("%s: the gradient is %v, want %v", name, got, c.want)
		}
	}
}
