// Lynx fits the Lotka-Volterra equations to the Hudson's Bay Company's counts of hare and lynx pelts.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

// Thousands of pelts in 21 successive years, from posteriordb's hudson_lynx_hare: see LICENSE.posteriordb.
var (
	years = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20}
	hares = []float64{30, 47.2, 70.2, 77.4, 36.3, 20.6, 18.1, 21.4, 22, 25.4, 27.1, 40.3, 57, 76.6, 52.3, 19.5, 11.2, 7.6, 14.6, 16.2, 24.7}
	lynx  = []float64{4, 6.1, 9.8, 35.2, 59.4, 41.7, 19, 13, 8.3, 9.1, 7.4, 8, 12.3, 19.5, 45.7, 51.1, 29.7, 15.8, 9.7, 10.1, 8.6}
)

// model returns the negative log-likelihood of counts that are log-normal about the path, and the path of their logarithms.
func model() (*graph.Node, layers.ODEPath) {
	g := graph.New()
	positive := func(name string, start ...float64) *graph.Node {
		return g.Param(graph.NewParam(name, graph.Vector(start), graph.Positive))
	}
	// Each pair is for the hares and then the lynx. Far from this start there is a second, poor minimum.
	alone, meeting := positive("rate alone", 0.5, 0.8), positive("rate of meeting", 0.025, 0.025)
	start, sd := positive("start", 30, 4), positive("sd", 1, 1)
	sign := g.Const(graph.Vector([]float64{1, -1}))
	ode := layers.ODE{Flow: func(_, logCount *graph.Node, _ []*graph.Node) *graph.Node {
		other := graph.Stack(0, logCount.Index(0, 1), logCount.Index(0, 0)).Exp()
		return alone.Sub(meeting.Mul(other)).Mul(sign)
	}}
	path := ode.Solve(start.Log(), g.Scalar(0), g.Data("years", graph.Ints(years)), nil)
	counts := graph.Stack(1, g.Data("hares", graph.Vector(hares)), g.Data("lynx", graph.Vector(lynx)))
	z := counts.Log().Sub(path.States).Div(sd)
	return z.Square().Scale(0.5).Add(sd.Log()).Sum(), path
}

func main() {
	cost, path := model()
	objective, err := graph.Compile(cost)
	if err != nil {
		log.Fatal(err)
	}
	result, err := optim.Minimize(context.Background(), objective, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	worst, err := path.Error.Max().Eval(nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v\n%v\nthe solver's relative error is about %.1g\n", result, objective.Params(), worst.Float())
}
