// Ownmodel fits a decay curve, and the noise around it, by maximum likelihood.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/optim"
)

// Made-up readings of 10·exp(−0.5·hours), with errors of about 0.1.
var hours = []float64{0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8}
var levels = []float64{10.08, 7.67, 6.15, 4.61, 3.80, 2.14, 1.44, 0.71, 0.60, 0.09}

// model compiles the negative log-likelihood of level ~ N(start·exp(−rate·hours), sd²).
func model() (*graph.Objective, error) {
	g := graph.New()
	t, y := g.Data("hours", graph.Vector(hours)), g.Data("levels", graph.Vector(levels))
	start := g.Param(graph.NewScalar("start", 5))
	rate := g.Param(graph.NewScalar("rate", 1, graph.Positive))
	sd := g.Param(graph.NewScalar("sd", 1, graph.Positive))
	mean := t.Mul(rate).Neg().Exp().Mul(start)
	return graph.Compile(dist.Normal(mean, sd).LogProb(y).Sum().Neg())
}

func main() {
	objective, err := model()
	if err != nil {
		log.Fatal(err)
	}
	result, err := optim.Minimize(context.Background(), objective, &optim.LBFGS{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v\n%v\n", result, objective.Params())
}
