package graph_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/optim"
)

// A line and its noise level are fitted by maximum likelihood, and then predict new rows.
func Example() {
	w := graph.NewParam("w", graph.NewArray(nil, 2))
	sd := graph.NewScalar("sd", 1, graph.Positive)

	g := graph.New()
	x := g.Data("x", mat.NewDense(4, 2, []float64{1, 0, 1, 1, 1, 2, 1, 3}))
	y := g.Data("y", graph.Vector([]float64{1.1, 2.9, 4.9, 7.1}))
	prediction := x.MatMul(g.Param(w))
	objective, err := graph.Compile(dist.Normal(prediction, g.Param(sd)).LogProb(y).Sum().Neg())
	if err != nil {
		log.Fatal(err)
	}
	if _, err := optim.Minimize(context.Background(), objective, &optim.LBFGS{}, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Print(g.Params())

	next, err := prediction.Eval(graph.Feed{x: mat.NewDense(2, 2, []float64{1, 4, 1, 5})})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", next)
	// Output:
	// name  shape  constraint  frozen  value
	// w     (2)    none        no      [1 2]
	// sd    ()     > 0         no      0.1
	// [9.00 11.00]
}

func ExampleNode_Recurrence() {
	g := graph.New()
	deposits := g.Data("deposits", graph.Vector([]float64{100, 0, 50, 10, 10}))
	// The last two rows are another account, so nothing carries over into them.
	growth := g.Data("growth", graph.Vector([]float64{0, 1.1, 1.1, 0, 1.1}))
	fmt.Println(deposits.Recurrence(growth).Eval(nil))
	// Output: [100 110 171 10 21] <nil>
}

func ExampleNode_Map() {
	atan := &graph.Func{
		Name:  "atan",
		Value: math.Atan,
		Slope: func(x, _ *graph.Node) *graph.Node { return x.Square().AddConst(1).Reciprocal() },
	}
	objective, err := graph.Compile(graph.New().Param(graph.NewScalar("p", 0)).Map(atan))
	if err != nil {
		log.Fatal(err)
	}
	slope := make([]float64, 1)
	value, err := objective.Evaluate([]float64{1}, slope)
	fmt.Printf("%.4f %v %v\n", value, slope, err)
	// Output: 0.7854 [0.5] <nil>
}

func ExampleOp() {
	// The Euclidean length of a vector, whose gradient is the vector over its length.
	norm := &graph.Op{
		Name:  "norm",
		Shape: func([][]int) ([]int, error) { return nil, nil },
		Forward: func(out *graph.Array, in []*graph.Array) error {
			out.Data()[0] = mat.Norm(in[0], 2)
			return nil
		},
		Backward: func(grad, out *graph.Node, in []*graph.Node) []*graph.Node {
			return []*graph.Node{in[0].Mul(grad.Div(out))}
		},
	}
	objective, err := graph.Compile(norm.Apply(graph.New().Param(graph.NewParam("p", graph.NewArray(nil, 2)))))
	if err != nil {
		log.Fatal(err)
	}
	gradient := make([]float64, 2)
	value, err := objective.Evaluate([]float64{3, 4}, gradient)
	fmt.Printf("%.1f %.1f %v\n", value, gradient, err)
	// Output: 5.0 [0.6 0.8] <nil>
}
