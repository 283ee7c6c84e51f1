package graph_test

// Each test here is a case in which Gorgonia alone gives a wrong answer with no error.

import (
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph"
)

func wantValues(t *testing.T, n *graph.Node, want ...float64) {
	t.Helper()
	if got, err := n.Eval(nil); err != nil || !floats.EqualApprox(got.Data(), want, 1e-14) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}

func TestTrapReshapeIsNotOverwritten(t *testing.T) {
	exprs := gorgonia.NewGraph()
	values := []float64{1, 2, 3, 4}
	x, b := stockInput(exprs, "x", values, 4), stockInput(exprs, "b", []float64{10, 10, 10, 10}, 2, 2)
	sum := graph.New().FromGorgonia(must(gorgonia.Add(must(gorgonia.Reshape(x, tensor.Shape{2, 2})), b)), x)
	wantValues(t, sum, 11, 12, 13, 14)
	wantValues(t, sum, 11, 12, 13, 14)
	if !slices.Equal(values, []float64{1, 2, 3, 4}) {
		t.Errorf("the input became %v", values)
	}
}

func TestTrapEarlierGradIsNotReused(t *testing.T) {
	x := stockInput(gorgonia.NewGraph(), "x", []float64{.5, .5}, 2)
	shared := must(gorgonia.Tanh(x))
	grads, err := gorgonia.Grad(must(gorgonia.Sum(shared)), x)
	if err != nil {
		t.Fatal(err)
	}
	g, h := graph.New(), math.Tanh(.5)
	second := g.FromGorgonia(must(gorgonia.Sum(must(gorgonia.Square(shared)))), x)
	if got := gradientOf(t, second)[0]; math.Abs(got-2*h*(1-h*h)) > 1e-14 {
		t.Errorf("the second cost has gradient %v", got)
	}
	_, err = graph.Compile(g.FromGorgonia(grads[0]).Sum())
	wantError(t, err, "gradient by Gorgonia's stock rules")
}

func TestTrapLookalikeLeavesStayApart(t *testing.T) {
	g := graph.New()
	wantValues(t, g.Data("", graph.Vector([]float64{1})).Add(g.Data("", graph.Vector([]float64{2}))), 3)
	changed := ramp(100)
	changed.Data()[50] += 7
	difference := g.Const(changed).Sub(g.Const(ramp(100))).Sum()
	wantValues(t, difference, 7)
	wantValues(t, g.FromGorgonia(must(gorgonia.Neg(difference.Gorgonia()))), -7)
}

func TestTrapWrongDerivativeRules(t *testing.T) {
	x := stockInput(gorgonia.NewGraph(), "x", []float64{1, 4}, 2)
	if got := gradientOf(t, graph.New().FromGorgonia(must(gorgonia.Log2(x)), x).Sum())[0]; math.Abs(got-math.Log2E) > 1e-14 {
		t.Errorf("Log2 has slope %v at 1", got)
	}
	if got := gradientOf(t, graph.New().FromGorgonia(must(gorgonia.InverseSqrt(x)), x).Sum())[1]; got != -0.0625 {
		t.Errorf("InverseSqrt has slope %v at 4", got)
	}
}

func TestTrapSumOfFourAxes(t *testing.T) {
	x := stockInput(gorgonia.NewGraph(), "x", ramp(24).Data(), 2, 2, 3, 2)
	wantValues(t, graph.New().FromGorgonia(must(gorgonia.Sum(x, 2))), 9, 12, 27, 30, 45, 48, 63, 66)
}

func TestTrapManyNodesAreNotMerged(t *testing.T) {
	const terms = 1000
	g := graph.New()
	w := g.Param(graph.NewScalar("w", 0))
	cost := w
	for i := range terms {
		cost = cost.Add(w.Scale(float64(i)).Sin())
	}
	if got := gradientOf(t, cost)[0]; got != 1+terms*(terms-1)/2 {
		t.Errorf("the gradient is %v", got)
	}
}

func TestTrapLogRewritesSoftmax(t *testing.T) {
	shares := must(gorgonia.SoftMax(stockInput(gorgonia.NewGraph(), "x", []float64{1, 2}, 2)))
	must(gorgonia.Log(shares))
	_, err := graph.New().FromGorgonia(shares).Eval(nil)
	wantError(t, err, "Node.LogSoftmax")

	ours := graph.New().Const(graph.Vector([]float64{3, 3})).Softmax(0)
	wantValues(t, ours.Graph().FromGorgonia(must(gorgonia.Log(ours.Gorgonia()))), -math.Ln2, -math.Ln2)
	wantValues(t, ours, .5, .5)
}

func TestTrapIntermediatesAndRepeatedRuns(t *testing.T) {
	x := stockInput(gorgonia.NewGraph(), "x", []float64{1, 2}, 2)
	g, square := graph.New(), must(gorgonia.Square(x))
	cost := g.FromGorgonia(must(gorgonia.Sum(must(gorgonia.Neg(square)))), x)
	if got, err := graph.Eval(nil, g.FromGorgonia(square), cost); err != nil || got[0].String() != "[1 4]" {
		t.Errorf("the intermediate is %v (%v)", got, err)
	}
	objective, _ := graph.Compile(cost)
	grad := make([]float64, 2)
	for _, at := range []float64{1, 3} {
		if _, err := objective.Evaluate([]float64{at, at}, grad); err != nil || grad[0] != -2*at {
			t.Errorf("at %v the gradient is %v (%v)", at, grad, err)
		}
	}
}

func TestTrapDivisionByZero(t *testing.T) {
	exprs := gorgonia.NewGraph()
	zero := stockInput(exprs, "zero", []float64{0, 0}, 2)
	signs := stockInput(exprs, "signs", []float64{-1, 1}, 2)
	wantValues(t, graph.New().FromGorgonia(must(gorgonia.HadamardDiv(signs, zero))), math.Inf(-1), math.Inf(1))
	_, err := graph.New().FromGorgonia(must(gorgonia.HadamardDiv(zero, zero))).Eval(nil)
	wantError(t, err, "NaN")
}

func TestTrapTailsAreNotCutOff(t *testing.T) {
	x := stockInput(gorgonia.NewGraph(), "x", []float64{16.5, 19.5}, 2)
	wantValues(t, graph.New().FromGorgonia(must(gorgonia.Softplus(x))), math.Log1p(math.Exp(16.5)), math.Log1p(math.Exp(19.5)))
	wantValues(t, graph.New().FromGorgonia(must(gorgonia.Sigmoid(x))), 1/(1+math.Exp(-16.5)), 1/(1+math.Exp(-19.5)))
}

func TestTrapSharedOperandsAreOnlyRead(t *testing.T) {
	exprs := gorgonia.NewGraph()
	a, v := stockInput(exprs, "a", ramp(6).Data(), 2, 3), stockInput(exprs, "v", []float64{1, 1}, 2)
	product := graph.New().FromGorgonia(must(gorgonia.Mul(v, a)), a)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { wantValues(t, product, 5, 7, 9) })
	}
	group.Wait()
}

func TestTrapSteppedSlices(t *testing.T) {
	x := stockInput(gorgonia.NewGraph(), "x", ramp(12).Data(), 2, 6)
	wantValues(t, graph.New().FromGorgonia(must(gorgonia.Slice(x, nil, gorgonia.S(0, 6, 2)))), 1, 3, 5, 7, 9, 11)
	_, err := graph.New().FromGorgonia(must(gorgonia.Slice(must(gorgonia.Transpose(x)), gorgonia.S(1, 6, 2)))).Eval(nil)
	wantError(t, err, "Gorgonia claims (2, 2)")
}
