package infer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/graph/infer"
)

// A dose-response curve, and the dose at which half respond.
func ExampleFit() {
	g := graph.New()
	dose := g.Data("dose", graph.Vector([]float64{1, 2, 3, 4, 5}))
	responded := g.Data("responded", graph.Ints([]int{1, 4, 9, 15, 19}))
	a, b := g.Param(graph.NewScalar("a", 0)), g.Param(graph.NewScalar("b", 1, graph.Positive))
	cost := dist.Binomial(20, dose.Mul(b).Add(a)).LogProb(responded).Sum().Neg()

	fit, err := infer.Fit(context.Background(), cost, nil)
	if err != nil {
		log.Fatal(err)
	}
	half, err := fit.Of("half", a.Div(b).Neg())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v%v", fit, half)
	// Output:
	// name  estimate  std err  low      high
	// a     -4.2636   0.8284   -5.8873  -2.6399
	// b     1.3726    0.254    0.95503  1.9727
	// cost 6.9296324; 95% intervals
	// name  estimate  std err  low     high
	// half  3.1062    0.1968   2.7205  3.4919
}
