package gradcheck_test

import (
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/optim"
)

func ExampleCheck() {
	objective := optim.Func([]float64{1, 2}, func(x, grad []float64) float64 {
		grad[0] = math.Cos(x[1])
		grad[1] = x[0] * math.Sin(x[1]) // the sign is wrong
		return x[0] * math.Cos(x[1])
	})
	report, err := gradcheck.Check(objective, nil)
	if !errors.Is(err, gradcheck.ErrMismatch) {
		log.Fatal(err)
	}
	worst := report.Rows[0]
	fmt.Printf("%s%v is %.6f and should be %.6f\n", worst.Parameter, worst.Index, worst.Got, worst.Want)
	// Output: x[1] is 0.909297 and should be -0.909297
}

func ExampleCompare() {
	g := graph.New()
	w := g.Param(graph.NewParam("w", graph.Vector([]float64{1, -3})))
	variance := g.Param(graph.NewScalar("variance", 2, graph.Positive))
	objective, err := graph.Compile(w.Square().Sum().Div(variance))
	if err != nil {
		log.Fatal(err)
	}
	report, err := gradcheck.Compare(objective, gradcheck.Gradient{
		"w":        {1, -3}, // 2w / variance
		"variance": {-2.5},  // −Σw² / variance²
	}, nil)
	fmt.Println(report.Checked, report.OK(), err)
	// Output: 3 true <nil>
}
