package expect

import (
	"testing"
	"time"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/optim"
)

// SimulateCores reports how many times as fast an evaluation would be on 16 cores, from the
// times of its tasks on one. The metric, unless nil, is updated and applied once too.
func SimulateCores(b *testing.B, objective *graph.Objective, metric optim.Metric) {
	const cores = 16
	objective.SetThreads(cores)
	x, gradient := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	evaluate := func() {
		if _, err := objective.Evaluate(x, gradient); err != nil {
			b.Fatal(err)
		}
		if metric != nil {
			metric.Update(x)
			metric.Apply(gradient)
		}
	}
	parallel.Simulate(evaluate)
	b.ResetTimer()
	var serial, shared time.Duration
	for range b.N {
		one, many := parallel.Simulate(evaluate)
		serial, shared = serial+one, shared+many
	}
	b.ReportMetric(serial.Seconds()/shared.Seconds(), "speed-up")
}
