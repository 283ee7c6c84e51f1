package layers_test

import (
	"fmt"
	"log"
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// A field on a chain of three nodes smooths their predictions, and lets a known label pull its neighbours.
func ExampleField() {
	layout, err := layers.NewFieldLayout(&layers.Topology{
		Nodes:      3,
		Similarity: [][]layers.Edge{{{From: 0, To: 1, Weight: 10}, {From: 1, To: 2, Weight: 10}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	field := layers.NewField("field", 1, 1, 0)
	h := graph.New().Data("h", graph.NewArray([]float64{0, 4, 0}, 3, 1))
	density := field.Density(h, layout)

	means, err := graph.Eval(nil, density.Mean(), density.Given([]float64{6, math.NaN(), math.NaN()}).Mean())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n%.1f\n", means[0].Data(), means[1].Data())
	// Output:
	// [1.0 2.0 1.0]
	// [4.0 2.0]
}
