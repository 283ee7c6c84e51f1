package layers_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

func TestMLPMatchesDenseAlgebra(t *testing.T) {
	x := layers.NewDense("data", 70, 3, 1).Weights.Value().Dense()
	for _, c := range []struct {
		activation layers.Activation
		f          func(float64) float64
	}{{nil, math.Tanh}, {(*graph.Node).ReLU, func(v float64) float64 { return max(v, 0) }}} {
		mlp := layers.NewMLP("net", []int{3, 5, 4, 2}, c.activation, 1)
		want := x
		for i, layer := range mlp.Layers {
			weights := layer.Weights.Value().Dense()
			bias := weights.RowView(0)
			if err := layer.Bias.Set(bias); err != nil {
				t.Fatal(err)
			}
			var next mat.Dense
			next.Mul(want, weights)
			next.Apply(func(_, j int, v float64) float64 {
				if i == len(mlp.Layers)-1 {
					return v + bias.AtVec(j)
				}
				return c.f(v + bias.AtVec(j))
			}, &next)
			want = &next
		}

		out := mlp.Apply(graph.New().Data("x", x))
		if got, err := out.Eval(nil); err != nil || !mat.EqualApprox(got, want, 1e-13) {
			t.Fatalf("the output differs from the dense computation (%v)", err)
		}
		objective, err := graph.Compile(out.Square().Sum())
		if err != nil {
			t.Fatal(err)
		}
		if report, err := gradcheck.Check(objective, nil); err != nil || report.Checked != 20+24+10 {
			t.Errorf("%v, %v", report, err)
		}
	}
}

func TestDenseStart(t *testing.T) {
	weights := func(name string, seed uint64) []float64 {
		return layers.NewDense(name, 150, 50, seed).Weights.Value().Data()
	}
	w := weights("a", 1)
	if !slices.Equal(w, weights("a", 1)) || slices.Equal(w, weights("a", 2)) || slices.Equal(w, weights("b", 1)) {
		t.Error("the weights are not a function of both the name and the seed")
	}
	if mean, sd := stat.MeanStdDev(w, nil); math.Abs(mean) > 0.005 || math.Abs(sd-0.1) > 0.003 {
		t.Errorf("mean %v and sd %v, want 0 and 0.1", mean, sd)
	}
}

func TestMLPRefusesBadSizes(t *testing.T) {
	for want, sizes := range map[string][]int{
		"at least an input and an output": {3},
		`"net/1" has 4 inputs and 0`:      {3, 4, 0},
		"from 1 to 268435456 weights":     {3, math.MaxInt},
		"(5, 2)":                          {5, 2},
	} {
		mlp := layers.NewMLP("net", sizes, nil, 1)
		_, err := mlp.Apply(graph.New().Data("x", mat.NewDense(7, 3, nil))).Eval(nil)
		if err == nil || !strings.Contains(err.Error(), want) || slices.Contains(mlp.Params(), nil) {
			t.Errorf("sizes %v gave %v, want %q", sizes, err, want)
		}
	}
}

// A network learns exclusive or.
func ExampleMLP() {
	mlp := layers.NewMLP("xor", []int{2, 4, 1}, nil, 1)

	g := graph.New()
	x := g.Data("x", mat.NewDense(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1}))
	y := g.Data("y", mat.NewDense(4, 1, []float64{1, 2, 2, 1}))
	prediction := mlp.Apply(x)
	objective, err := graph.Compile(prediction.Sub(y).Square().Mean())
	if err != nil {
		log.Fatal(err)
	}
	if _, err := optim.Minimize(context.Background(), objective, &optim.LBFGS{}, nil); err != nil {
		log.Fatal(err)
	}

	fitted, err := prediction.Eval(nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", fitted.Data())
	// Output: [1.000 2.000 2.000 1.000]
}

func ExampleDense() {
	for _, p := range layers.NewDense("head", 3, 2, 1).Params() {
		fmt.Println(p.Name(), p.Shape())
	}
	// Output:
	// head/weights [3 2]
	// head/bias [2]
}
