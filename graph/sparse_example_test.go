package graph_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
)

// Noisy readings on a ring of four nodes are smoothed by a prior that holds neighbours
// together. The posterior's precision is the identity plus the ring's Laplacian.
func ExamplePattern() {
	ring, err := graph.NewPattern(4, [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}})
	if err != nil {
		log.Fatal(err)
	}
	g := graph.New()
	precision := ring.Matrix(
		g.Const(graph.Vector([]float64{3, 3, 3, 3})),
		g.Const(graph.Vector([]float64{-1, -1, -1, -1})),
	)
	readings := g.Data("readings", graph.Vector([]float64{15, 0, 0, 0}))

	results, err := graph.Eval(nil, precision.Solve(readings), precision.InverseDiagonal(), precision.LogDet())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.2f\nvariance %.2f\nlog-determinant %.2f\n", results[0].Data(), results[1].Data(), results[2].Float())
	// Output:
	// mean [7.00 3.00 2.00 3.00]
	// variance [0.47 0.47 0.47 0.47]
	// log-determinant 3.81
}

// The negative log density of a Gaussian, up to its constant. One factor serves both terms.
func ExampleNode_Solve() {
	g := graph.New()
	covariance := g.Const(mat.NewSymDense(2, []float64{2, 1, 1, 2}))
	y := g.Const(graph.Vector([]float64{3, 0}))

	cost, err := y.MatMul(covariance.Solve(y)).Add(covariance.LogDet()).Scale(0.5).Eval(nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", cost.Float())
	// Output: 3.549
}

func ExampleNode_Cholesky() {
	l, err := graph.New().Const(mat.NewSymDense(2, []float64{4, 2, 2, 10})).Cholesky().Eval(nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(l.Data())
	// Output: [2 0 1 3]
}
