package graph_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

func TestGradIsANode(t *testing.T) {
	g := graph.New()
	x, w := g.Data("x", ramp(2)), g.Param(graph.NewScalar("w", 3, graph.Positive))
	slopes := x.Pow(3).Mul(w).Mean().Grad(x)
	checkElements(t, "by data", slopes, 4.5, 18)
	if got, err := slopes.Eval(graph.Feed{x: ramp(3)}); err != nil || !floats.EqualApprox(got.Data(), []float64{3, 12, 27}, 1e-14) {
		t.Errorf("other data give %v and error %v", got, err)
	}
	checkElements(t, "by a constrained value", slopes.Sum().Grad(w), 7.5)
	checkElements(t, "by what it does not use", w.Grad(x), 0, 0)
	checkElements(t, "by itself", w.Grad(w), 1)
	checkSlopes(t, "in a cost", slopes.Square().Scale(0.1))

	one := g.Scalar(1)
	checkElements(t, "by one of two equal constants", one.Square().Mul(g.Scalar(1)).Grad(one).Grad(one), 2)
	square := w.Square()
	grads := square.Mul(w).Grads(w, square)
	checkElements(t, "by a node and by its operand", graph.Stack(0, grads...), 27, 3)
	first, second := w.Add(one).Grad(w), w.Add(one).Grad(one)
	checkElements(t, "by one of two equal gradients", first.Add(second.Scale(5)).Grad(first), 1)

	p := g.Param(graph.NewParam("p", ramp(2)))
	rows := p.AsRows()
	checkElements(t, "by a view", rows.Max().Mul(rows.Pow(3).Sum()).Grad(rows).Index(0, 0).Grad(rows), 12, 3)
	checkElements(t, "Jacobian", graph.Stack(0, p.Sum(), p.Index(0, 0).Mul(p.Index(0, 1)), w).Jacobian(p), 1, 1, 2, 1, 0, 0)
	checkElements(t, "Hessian", p.Pow(3).Sum().Grad(p).Jacobian(p), 6, 0, 0, 12)

	expr := slopes.Sum().Grad(w).Gorgonia()
	machine := gorgonia.NewTapeMachine(expr.Graph().SubgraphRoots(expr))
	if err := errors.Join(machine.RunAll(), machine.Close()); err != nil || math.Abs(expr.Value().Data().(float64)-7.5) > 1e-14 {
		t.Errorf("Gorgonia's machine gives %v and error %v", expr.Value(), err)
	}
}

func TestAGradientPenaltyTakesShuffledBatches(t *testing.T) {
	g := graph.New()
	x, w := g.Data("x", ramp(5)), g.Param(graph.NewScalar("w", 2))
	objective, err := graph.Compile(x.Square().Mul(w).Sum().Grad(x).Square().Sum())
	if err == nil {
		err = objective.SetBatch([]int{2, 0})
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := evaluate(objective); err != nil || got[0] != 8*2*(9+1) {
		t.Errorf("the gradient is %v, with error %v", got, err)
	}
}

// A logistic regression has the Hessian Xᵀ D X, and its probabilities the Jacobian D X, with D = p (1 − p).
func TestHessianAndJacobianOfALogisticRegression(t *testing.T) {
	const features = 4
	rng, g := rand.New(rand.NewPCG(1, 1)), graph.New()
	x := g.Data("x", uniformArray(rng, 7, features))
	logit := x.MatMul(graph.Concat(0, g.Param(graph.NewParam("u", graph.Vector([]float64{1}))), g.Param(graph.NewParam("w", ramp(features-1)))))
	objective, err := graph.Compile(logit.Softplus().Sum())
	if err != nil {
		t.Fatal(err)
	}
	for _, rows := range []int{2, 90, 90, 2} {
		xs, point := uniformArray(rng, rows, features), uniformArray(rng, features).Data()
		slopes, chances := mat.DenseCopyOf(xs), make([]float64, rows)
		for i := range rows {
			chances[i] = 1 / (1 + math.Exp(-floats.Dot(slopes.RawRowView(i), point)))
			floats.Scale(chances[i]*(1-chances[i]), slopes.RawRowView(i))
		}
		var want mat.Dense
		want.Mul(xs.T(), slopes)
		if err := objective.SetData(graph.Feed{x: xs}); err != nil {
			t.Fatal(err)
		}
		if got, err := objective.Hessian(point); err != nil || !mat.EqualApprox(got, &want, 1e-13) {
			t.Errorf("%d rows: the Hessian is %v with error %v, want %v", rows, got, err, want)
		}
		if got, err := objective.Jacobian(logit.Sigmoid(), point); err != nil || !mat.EqualApprox(got, slopes, 1e-13) {
			t.Errorf("%d rows: the Jacobian is %v with error %v, want %v", rows, got, err, slopes)
		}
		if got, err := objective.EvalAt(logit.Sigmoid(), point); err != nil || !floats.EqualApprox(got.Data(), chances, 1e-13) {
			t.Errorf("%d rows: the values are %v with error %v, want %v", rows, got, err, chances)
		}
		product, v := make([]float64, features), []float64{0, 1, 0, 0}
		allocations := testing.AllocsPerRun(2, func() { err = objective.HessianVector(product, point, v) })
		if err != nil || allocations > 0 || !floats.EqualApprox(product, want.RawRowView(1), 1e-13) {
			t.Errorf("%d rows: the product is %v with error %v and %v allocations", rows, product, err, allocations)
		}
	}
}

func TestAnOpWithNoSecondDerivativeIsNamed(t *testing.T) {
	cosine := &graph.Func{Name: "cosine", Value: math.Cos}
	sine := &graph.Func{Name: "sine", Value: math.Sin, Slope: func(x, _ *graph.Node) *graph.Node { return x.Map(cosine) }}
	double := &graph.Op{Name: "double", Forward: func(out *graph.Array, in []*graph.Array) error {
		floats.ScaleTo(out.Data(), 2, in[0].Data())
		return nil
	}}
	twice := &graph.Op{Name: "twice", Forward: double.Forward, Backward: func(grad, _ *graph.Node, _ []*graph.Node) []*graph.Node {
		return []*graph.Node{double.Apply(grad)}
	}}
	g := graph.New()
	w := g.Param(graph.NewScalar("w", 0))
	objective, err := graph.Compile(w.Map(sine))
	if err != nil {
		t.Fatal(err)
	}
	_, err = objective.Hessian([]float64{0})
	wantError(t, err, `"cosine" has no Slope`, "Map at hessian_test.go")
	_, err = w.Map(sine).Grad(w).Grad(w).Eval(nil)
	wantError(t, err, `"cosine" has no Slope`)
	if got, err := objective.Jacobian(twice.Apply(g.Const(ramp(3)).Mul(w)), []float64{0}); err != nil || !mat.Equal(got, mat.NewDense(3, 1, []float64{2, 4, 6})) {
		t.Errorf("with first derivatives alone, the Jacobian is %v with error %v", got, err)
	}
}

func TestHessianMistakes(t *testing.T) {
	g := graph.New()
	w := g.Param(graph.NewScalar("w", 0))
	objective, _ := graph.Compile(w.Pow(1.5))
	x := []float64{0}
	_, err := objective.Hessian(x)
	wantError(t, err, "the Hessian is not finite: the derivative of Pow at hessian_test.go")
	if !errors.Is(err, optim.ErrNotFinite) {
		t.Errorf("%v is not ErrNotFinite", err)
	}
	_, err = objective.Hessian(nil)
	wantError(t, err, "has 1 values")
	wantError(t, objective.HessianVector(x, x, []float64{1}), "shares its memory")
	_, err = objective.Jacobian(nil, x)
	wantError(t, err, "is nil")
	_, err = objective.EvalAt(graph.New().Scalar(1), x)
	wantError(t, err, "different graphs")

	objective, _ = graph.Compile(g.Param(graph.NewParam("many", ramp(20000))).Sum())
	_, err = objective.Hessian(ramp(20000).Data())
	wantError(t, err, "400000000 entries")
	objective, _ = graph.Compile(g.Scalar(1))
	_, err = objective.Hessian(nil)
	wantError(t, err, "0 free values")
}
