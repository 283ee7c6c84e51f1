package graph_test

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"

	"github.com/seawhip/seawhip/graph"
)

func floatOf(t *testing.T, n *graph.Node) float64 {
	t.Helper()
	value, err := n.Eval(nil)
	if err != nil {
		t.Fatal(err)
	}
	return value.Float()
}

func TestSpecialFunctionsAndTheirDerivatives(t *testing.T) {
	functions := map[string]func(*graph.Node) *graph.Node{
		"Atan": (*graph.Node).Atan, "Sinh": (*graph.Node).Sinh, "Cosh": (*graph.Node).Cosh, "Erfc": (*graph.Node).Erfc,
		"NormalLogCDF": (*graph.Node).NormalLogCDF, "Digamma": (*graph.Node).Digamma,
		"Polygamma(9)": func(x *graph.Node) *graph.Node { return x.Polygamma(9) },
	}
	file, err := os.Open("testdata/special.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		numbers := make([]float64, len(record)-1)
		for i := range numbers {
			if numbers[i], err = strconv.ParseFloat(record[1+i], 64); err != nil {
				t.Fatal(err)
			}
		}
		x := graph.New().Scalar(numbers[0])
		y := functions[record[0]](x)
		for order, want := range numbers[1:] {
			tolerance := 1e-12
			if order == 3 && record[0] == "NormalLogCDF" { // it is a difference of terms z² times as large
				tolerance *= max(10, numbers[0]*numbers[0]/1000)
			}
			if got := floatOf(t, y); !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
				t.Errorf("derivative %d of %s at %v is %v, want %v", order, record[0], numbers[0], got, want)
			}
			y = y.Grad(x)
		}
	}
}

func TestFunctionsAtEdges(t *testing.T) {
	g, inf := graph.New(), math.Inf(1)
	at := func(v ...float64) *graph.Node { return g.Const(graph.Vector(v)) }
	origin, far, huge, tiny, ramp := at(0, 0), at(inf), at(3e200, -4e200), at(3e-200, 4e-200), at(-2, -1, 0, 1, 2)
	slopes := func(y, x *graph.Node) *graph.Node { return y.Sum().Grad(x) }
	base, exponent := at(0, 0, 0, 2), at(1, 2, 3, 0)
	byBase := slopes(base.PowNode(exponent), base)
	for name, c := range map[string]struct {
		node *graph.Node
		want []float64
	}{
		"Norm at 0":          {graph.Concat(0, origin.Norm().ExpandDims(0), origin.Norm().Grad(origin)), []float64{0, 0, 0}},
		"Norm, far out":      {graph.Stack(0, huge.Norm().Scale(1e-200), tiny.Norm().Scale(1e200)), []float64{5, 5}},
		"its slopes":         {graph.Concat(0, huge.Norm().Grad(huge), tiny.Norm().Grad(tiny)), []float64{.6, -.8, .6, .8}},
		"its curvature at 0": {origin.Norm().Grad(origin).Jacobian(origin), []float64{0, 0, 0, 0}},
		"Norm of rows":       {g.Data("x", graph.NewArray([]float64{0, 0, 5, 12}, 2, 2)).Norm(1), []float64{0, 13}},
		"Norm of nothing":    {origin.Slice(0, 0, 0).Norm(), []float64{0}},
		"log Φ(∞)":           {graph.Concat(0, far.NormalLogCDF(), slopes(slopes(far.NormalLogCDF(), far), far)), []float64{0, 0}},
		"log Φ(−∞)":          {far.Neg().NormalLogCDF().Exp(), []float64{0}},
		"Atan2":              {at(0, 1, -1).Atan2(at(-1, 0, -1)), []float64{math.Pi, math.Pi / 2, -3 * math.Pi / 4}},
		"Atan2, far out":     {huge.Index(0, 0).Atan2(huge.Index(0, 1)).Grad(huge).Scale(25e200), []float64{-4, -3}},
		"Atan2, close in":    {tiny.Index(0, 0).Atan2(tiny.Index(0, 1)).Grad(tiny).Scale(25e-200), []float64{4, -3}},
		"Clip":               {ramp.Clip(-1, 1), []float64{-1, -1, 0, 1, 1}},
		"its slopes, too":    {slopes(ramp.Clip(-1, 1), ramp), []float64{0, .5, 1, .5, 0}},
		"Clip on one side":   {slopes(ramp.Clip(0, inf), ramp), []float64{0, 0, .5, 1, 1}},
		"xʸ twice by x":      {slopes(byBase, base), []float64{0, 2, 0, 0}},
		"xʸ by x, then y":    {slopes(byBase, exponent).Slice(0, 1, 4), []float64{0, 0, .5}},
		"a pole of ψ′":       {at(0, -3).Polygamma(1).Reciprocal(), []float64{0, 0}},
		"Lgamma's Hessian":   {slopes(slopes(ramp.AddConst(3).Lgamma(), ramp), ramp).Index(0, 0), []float64{math.Pi * math.Pi / 6}},
		"CumSum of nothing":  {origin.Slice(0, 0, 0).CumSum(0).Sum(), []float64{0}},
	} {
		checkElements(t, name, c.node, c.want...)
	}
	for want, n := range map[string]*graph.Node{"Digamma at": at(-2).Digamma(), "derivative of Atan2": origin.Atan2(origin).Sum().Grad(origin)} {
		_, err := n.Eval(nil)
		wantError(t, err, want)
	}
}
