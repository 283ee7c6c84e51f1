package graph_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/seawhip/seawhip/graph"
)

// unrolledKalman is the cost of a local level model, at about a dozen ops a step.
func unrolledKalman(steps int) *graph.Node {
	g := graph.New()
	drift, noise := g.Param(graph.NewScalar("drift", 0.5, graph.Positive)), g.Param(graph.NewScalar("noise", 2, graph.Positive))
	mean, variance, cost := g.Scalar(0), g.Scalar(10), g.Scalar(0)
	for t := range steps {
		surprise, spread := g.Scalar(math.Sin(float64(t))).Sub(mean), variance.Add(noise)
		gain := variance.Div(spread)
		cost = cost.Add(surprise.Square().Div(spread).Add(spread.Log()))
		mean, variance = mean.Add(gain.Mul(surprise)), gain.Mul(noise).Add(drift)
	}
	return cost
}

func TestGradientOfALongGraph(t *testing.T) { checkSlopes(t, "the filter", unrolledKalman(300)) }

func TestConcatOfManyNodes(t *testing.T) {
	g := graph.New()
	p := g.Param(graph.NewParam("p", graph.Vector([]float64{1})))
	parts, want := make([]*graph.Node, 300), make([]float64, 300)
	for i := range parts {
		parts[i], want[i] = p.Scale(float64(i)), float64(i)
	}
	checkElements(t, "Concat", graph.Concat(0, parts...), want...)
	checkSlopes(t, "Concat", graph.Concat(0, parts...))
}

// BenchmarkUnrolled times building a graph and deriving its gradient, but not the plan that runs it.
func BenchmarkUnrolled(b *testing.B) {
	for _, steps := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			for b.Loop() {
				if _, err := graph.Compile(unrolledKalman(steps)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
