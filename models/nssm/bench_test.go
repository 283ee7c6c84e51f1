package nssm

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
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

// A problem is the cost of a case, at random data and parameters.
type problem struct {
	posterior *variational.Posterior
	data      series.Series
	states    *layers.MarkovChain
}

// problem loses a share of the cells.
func (c benchmarkCase) problem(b *testing.B, lost float64) problem {
	random := rand.New(rand.NewPCG(1, 1))
	p := problem{data: series.Series{X: dense.New(c.steps, c.outputs), U: dense.New(c.steps, 0), Lengths: []int{c.steps}}}
	for i := range p.data.X.Data {
		if p.data.X.Data[i] = random.NormFloat64(); random.Float64() < lost {
			p.data.X.Data[i] = math.NaN()
		}
	}
	p.posterior = variational.NewPosterior(variational.Architecture{
		Outputs: c.outputs, States: c.states, ObservationHidden: c.hidden, DynamicsHidden: c.hidden, NoiseFloor: 1e-3, ProcessFloor: 1e-6,
	}, 1)
	p.states = expect.Must(variational.NewStates(mat.NewDense(c.steps, c.states, nil), nil))(b)
	p.assign(b, 0.5, -4)
	return p
}

// assign draws the weights with a standard deviation, and sets every log variance.
func (p problem) assign(b *testing.B, weight, logVar float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, param := range append(p.posterior.Params(), p.states.Params()...) {
		values := param.Value()
		for i := range values.Data() {
			switch name := param.Name(); {
			case strings.HasSuffix(name, "weights/mean"):
				values.Data()[i] = weight * random.NormFloat64()
			case strings.HasSuffix(name, "/log_var"):
				values.Data()[i] = logVar
			default:
				values.Data()[i] = 0.3 * random.NormFloat64()
			}
		}
		expect.NoError(b, param.Set(values))
	}
}

func (p problem) compile(b *testing.B) *graph.Objective {
	return expect.Must(p.posterior.Objective(p.data, p.states))(b)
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
		b.Run(c.name, func(b *testing.B) { timeEvaluations(b, c.problem(b, 0).compile(b)) })
	}
}

// BenchmarkMissingCells times the form of the cost that scattered missing values need.
func BenchmarkMissingCells(b *testing.B) {
	for _, c := range benchmarkCases[:2] {
		b.Run(c.name, func(b *testing.B) { timeEvaluations(b, c.problem(b, 0.3).compile(b)) })
	}
}

// BenchmarkExtremes is nssm-lorenz at values whose products are denormal. All should take as long as "ordinary".
func BenchmarkExtremes(b *testing.B) {
	for _, c := range []struct {
		name           string
		weight, logVar float64
	}{{"ordinary", 0.5, -4}, {"saturated", 100, -4}, {"tiny-variances", 0.5, -360}, {"tiny-weights", 1e-80, -4}} {
		b.Run(c.name, func(b *testing.B) {
			problem := benchmarkCases[0].problem(b, 0)
			problem.assign(b, c.weight, c.logVar)
			timeEvaluations(b, problem.compile(b))
		})
	}
}

// BenchmarkCompile times building the graph, differentiating it and planning its execution.
func BenchmarkCompile(b *testing.B) {
	for _, c := range benchmarkCases {
		b.Run(c.name, func(b *testing.B) {
			problem := c.problem(b, 0)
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
			objective := &clockedObjective{Objective: c.problem(b, 0).compile(b)}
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
