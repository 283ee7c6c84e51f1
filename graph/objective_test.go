package graph_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph"
)

func ramp(n int) *graph.Array { return graph.Vector(floats.Span(make([]float64, n), 1, float64(n))) }

func TestConstraintsAndFreezing(t *testing.T) {
	low := graph.NewScalar("low", 3, graph.LowerBound(1))
	share := graph.NewScalar("share", 3, graph.Interval(2, 6))
	held := graph.NewScalar("held", 10, graph.Positive)
	held.Freeze()
	g := graph.New()
	g.Param(graph.NewScalar("unused", 0))
	objective, err := graph.Compile(g.Param(low).Add(g.Param(share)).Mul(g.Param(held)))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(objective.Params(), graph.Params{low, share}) {
		t.Fatalf("the free parameters are\n%v", objective.Params())
	}
	if err := held.Set(graph.Scalar(2)); err != nil {
		t.Fatal(err)
	}
	if grad, _ := evaluate(objective); !floats.EqualApprox(grad, []float64{2 * 2, 2 * 4 * .25 * .75}, 1e-14) {
		t.Errorf("the gradient is %v", grad)
	}
	objective.SetPosition([]float64{0, 0})
	if low.Value().Float() != 2 || share.Value().Float() != 4 || share.Constraint().Slope(0) != 1 {
		t.Errorf("at raw values of 0:\n%v", objective.Params())
	}
	wantError(t, share.Set(graph.Scalar(6)), "in (2, 6)")
	wantError(t, share.Set(ramp(2)), "shape ()", "(2)")
}

func TestNewDataAndBatches(t *testing.T) {
	g := graph.New()
	x := g.Data("x", ramp(100))
	scaled := x.Mul(g.Param(graph.NewScalar("w", 2)))
	objective, err := graph.Compile(scaled.Mean())
	if err != nil {
		t.Fatal(err)
	}
	wantMean := func(err error, want float64) {
		t.Helper()
		if grad, _ := evaluate(objective); err != nil || math.Abs(grad[0]-want) > 1e-12 {
			t.Errorf("the mean of the data is %v (%v), want %v", grad[0], err, want)
		}
	}
	for n := 2; n < 300; n += 37 { // more shapes than are kept
		wantMean(objective.SetData(graph.Feed{x: ramp(n)}), float64(n+1)/2)
		wantMean(objective.SetBatch(slices.Repeat([]int{n - 1}, 70)), float64(n))
		wantMean(objective.SetBatch([]int{0, 1}), 1.5)
		wantMean(objective.SetBatch(nil), float64(n+1)/2)
	}
	wantError(t, objective.SetBatch([]int{999}), "row 999")
	wantError(t, objective.SetData(graph.Feed{x: mat.NewDense(3, 2, nil)}), `"x"`, "(3, 2)")
	wantError(t, objective.SetData(graph.Feed{scaled: ramp(3)}), "not a data node")

	if got, err := scaled.Reshape(100, 1).Eval(graph.Feed{x: ramp(3)}); err != nil || got.String() != "[[2] [4] [6]]" {
		t.Errorf("on new data: %v, %v", got, err)
	}
	_, err = scaled.Sub(g.Data("y", ramp(100))).Eval(graph.Feed{x: ramp(3)})
	wantError(t, err, "with the new data, Sub at objective_test.go", "rows differ")
}

func TestSeveralCostsAtOnce(t *testing.T) {
	g := graph.New()
	shared := g.Data("x", ramp(200)).Mul(g.Param(graph.NewScalar("w", 1)))
	costs, wants := []*graph.Node{shared.Sum(), shared.Square().Sum()}, []float64{20100, 2 * 2686700}
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			objective, err := graph.Compile(costs[i%2])
			if err != nil {
				t.Error(err)
			} else if grad, _ := evaluate(objective); grad[0] != wants[i%2] {
				t.Errorf("cost %d has gradient %v, want %v", i%2, grad[0], wants[i%2])
			}
		})
	}
	group.Wait()
}

// A squares block multiplies its first parameter's gradient by the square of its second.
type squares struct {
	params graph.Params
	factor float64
}

func (s *squares) Params() graph.Params   { return s.params }
func (s *squares) Update(raw [][]float64) { s.factor = raw[1][0] * raw[1][0] }
func (s *squares) Apply(v [][]float64)    { floats.Scale(s.factor, v[0]) }

func TestMetricAssemblesFromBlocks(t *testing.T) {
	plain, mean, spread := graph.NewScalar("plain", 0), graph.NewParam("mean", ramp(2)), graph.NewScalar("spread", 3)
	spread.Freeze()
	g := graph.New()
	cost := g.Param(plain).Add(g.Param(mean).Sum()).Add(g.Param(spread))
	if objective, _ := graph.Compile(cost); objective.Metric() != nil {
		t.Error("there is a metric with no block")
	}
	g.AddMetric(&squares{params: graph.Params{mean, spread}})
	g.AddMetric(&squares{params: graph.Params{mean, spread}})
	objective, _ := graph.Compile(cost)
	v := []float64{1, 1, 2}
	objective.Metric().Update(make([]float64, 3))
	if objective.Metric().Apply(v); !slices.Equal(v, []float64{1, 9, 18}) {
		t.Errorf("the metric gave %v", v)
	}
	if name, index := objective.Locate(2); name != "mean" || !slices.Equal(index, []int{1}) {
		t.Errorf("element 2 is %s%v", name, index)
	}
}

func TestArraysKeepTheirOrder(t *testing.T) {
	dense := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	transposed := tensor.New(tensor.WithShape(2, 3), tensor.WithBacking([]float64{1, 2, 3, 4, 5, 6}))
	column, err := transposed.Slice(nil, tensor.S(1))
	if err != nil {
		t.Fatal(err)
	}
	fromColumn := graph.FromTensor(column)
	if err := transposed.T(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		values mat.Matrix
		want   string
	}{
		{dense.T(), "[[1 4] [2 5] [3 6]]"},
		{dense.Slice(0, 2, 1, 3), "[[2 3] [5 6]]"},
		{dense.ColView(1), "[2 5]"},
		{graph.FromTensor(transposed), "[[1 4] [2 5] [3 6]]"},
		{fromColumn, "[2 5]"},
		{graph.FromTensor(graph.Scalar(7).Tensor()), "7"},
		{graph.FromTensor(ramp(2).Tensor()).Dense(), "[[1] [2]]"},
	} {
		if got := graph.NewParam("p", c.values).Value().String(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestDOTKeepsNamesAsText(t *testing.T) {
	g := graph.New()
	var text bytes.Buffer
	if err := graph.WriteDOT(&text, g.Data("a\"]; evil [x=\"\n&lt;\\", ramp(2)).Tanh()); err != nil {
		t.Fatal(err)
	}
	file, err := dot.ParseBytes(text.Bytes())
	if err != nil {
		t.Fatalf("%v in\n%s", err, &text)
	}
	if statements := len(file.Graphs[0].Stmts); statements != 4 || !strings.Contains(text.String(), "&amp;lt;") {
		t.Errorf("want the defaults, two nodes and an edge in\n%s", &text)
	}
}
