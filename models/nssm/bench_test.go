package nssm

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

type benchmarkCase struct {
	name                           string
	steps, outputs, states, hidden int
}

var benchmarkCases = []benchmarkCase{
	{"nssm-lorenz", 1000, 10, 9, 30},
	{"nssm-mocap", 4800, 50, 10, 30},
	{"nssm-long", 100_000, 10, 9, 30},
}

func (c benchmarkCase) problem(b *testing.B, gaps gapPattern) costProblem {
	a := architecture{Outputs: c.outputs, States: c.states, ObservationHidden: c.hidden, DynamicsHidden: c.hidden, NoiseFloor: 1e-3, ProcessFloor: 1e-6}
	return newCostProblem(b, a, []int{c.steps}, gaps, 1)
}

// timeEvaluations times the cost and its gradient, at two points in turn that differ in every parameter.
func timeEvaluations(b *testing.B, objective *graph.Objective) {
	x, other, gradient := make([]float64, objective.Dim()), make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	for i := range x {
		other[i] = x[i] + 1e-3
	}
	evaluate := func() {
		if _, err := objective.Evaluate(x, gradient); err != nil {
			b.Fatal(err)
		}
		x, other = other, x
	}
	evaluate()
	b.ReportAllocs()
	// Not b.Loop: with -cpu 1,2 it would time the first row on two cores.
	b.ResetTimer()
	for range b.N {
		evaluate()
	}
}

func BenchmarkObjective(b *testing.B) {
	for _, c := range benchmarkCases {
		b.Run(c.name, func(b *testing.B) { timeEvaluations(b, c.problem(b, noGaps).compile(b)) })
	}
}

// BenchmarkMissingCells times the form of the cost that scattered missing values need.
func BenchmarkMissingCells(b *testing.B) {
	for _, c := range benchmarkCases[:2] {
		b.Run(c.name, func(b *testing.B) { timeEvaluations(b, c.problem(b, missingCells).compile(b)) })
	}
}

// BenchmarkExtremes is nssm-lorenz at values whose products are denormal. All should take as long as "ordinary".
func BenchmarkExtremes(b *testing.B) {
	for _, c := range []struct {
		name           string
		weight, logVar float64
	}{{"ordinary", 0.5, -4}, {"saturated", 100, -4}, {"tiny-variances", 0.5, -360}, {"tiny-weights", 1e-80, -4}} {
		b.Run(c.name, func(b *testing.B) {
			problem, random := benchmarkCases[0].problem(b, noGaps), rand.New(rand.NewPCG(1, 2))
			problem.assign(b, func(name string) float64 {
				switch {
				case strings.HasSuffix(name, "weights/mean"):
					return c.weight * random.NormFloat64()
				case strings.HasSuffix(name, "/log_var"):
					return c.logVar
				}
				return 0.3 * random.NormFloat64()
			})
			timeEvaluations(b, problem.compile(b))
		})
	}
}

// BenchmarkCompile times building the graph, differentiating it and planning its execution.
func BenchmarkCompile(b *testing.B) {
	for _, c := range benchmarkCases {
		b.Run(c.name, func(b *testing.B) {
			problem := c.problem(b, noGaps)
			b.ResetTimer()
			for range b.N {
				problem.compile(b)
			}
		})
	}
}

// clockedObjective adds up the time spent in evaluations.
type clockedObjective struct {
	*graph.Objective
	evaluating time.Duration
}

func (o *clockedObjective) Evaluate(x, gradient []float64) (float64, error) {
	start := time.Now()
	cost, err := o.Objective.Evaluate(x, gradient)
	o.evaluating += time.Since(start)
	return cost, err
}

// BenchmarkIteration runs L-BFGS with the metric, and reports the share of the time that is not evaluation.
func BenchmarkIteration(b *testing.B) {
	const iterations = 60
	for _, c := range benchmarkCases {
		b.Run(c.name, func(b *testing.B) {
			objective := &clockedObjective{Objective: c.problem(b, noGaps).compile(b)}
			start := make([]float64, objective.Dim())
			objective.Position(start)
			b.ResetTimer()
			for range b.N {
				objective.SetPosition(start)
				result, err := optim.Minimize(context.Background(), objective, &optim.LBFGS{MaxStep: 2}, &optim.Settings{Iterations: iterations, SkipCurvature: true})
				if err != nil || result.Iterations != iterations {
					b.Fatal(result, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*iterations), "ns/iteration")
			b.ReportMetric(100*(1-objective.evaluating.Seconds()/b.Elapsed().Seconds()), "%optimiser")
		})
	}
}
