package layers_test

import (
	"context"
	"fmt"
	"log"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

// Regimes over emissions of one's own: Poisson counts, at a calm and a busy rate.
func ExampleRegimeChain() {
	counts := []float64{1, 0, 2, 1, 1, 0, 9, 12, 8, 11, 1, 2, 0, 1}
	rates := graph.NewParam("rates", graph.Vector([]float64{2, 5}), graph.Positive)
	moves, err := layers.NewDirichlet("moves", graph.NewArray([]float64{1, 1, 1, 1}, 2, 2))
	if err != nil {
		log.Fatal(err)
	}

	g := graph.New()
	y, rate := g.Data("counts", graph.Vector(counts)).ExpandDims(1), g.Param(rates)
	costs := rate.Sub(y.Mul(rate.Log()))
	chain := layers.RegimeChain{Start: g.Const(graph.Vector([]float64{0, 0})), Moves: moves.ExpectedLog(g)}
	objective, err := graph.Compile(moves.Divergence(g).Sub(chain.Filter(costs, nil).LogDensity.Sum()))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := optim.Minimize(context.Background(), objective, nil, nil); err != nil {
		log.Fatal(err)
	}

	v, err := graph.Eval(nil, chain.Start, chain.Moves, costs)
	if err != nil {
		log.Fatal(err)
	}
	path, err := layers.Viterbi(v[0].Data(), v[1], v[2], nil)
	fmt.Printf("%.1f %.1f %v %v\n", rates.Value().Data(), moves.Counts(), path, err)
	// Output: [0.9 10.0] [9.0 2.0 2.0 4.0] [0 0 0 0 0 0 1 1 1 1 0 0 0 0] <nil>
}
