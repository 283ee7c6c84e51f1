package ccnf

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/ccnf/internal/search"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/fit"
)

// benchCase is a problem of which only the shapes matter.
type benchCase struct {
	name     string
	lengths  []int
	side     int // of the grid, if it is one
	features int
	config   Config
}

func raggedLengths() (lengths []int) {
	for q := range 200 {
		lengths = append(lengths, 100+9*(q%100))
	}
	return lengths
}

var benchCases = []benchCase{
	{"ccnf-bike", slices.Repeat([]int{24}, 528), 0, 16, Config{Gates: 10, Similarity: []Edges{Lag(1)}}},
	{"ccnf-patch", slices.Repeat([]int{81}, 2000), 9, 121,
		Config{Gates: 7, Similarity: []Edges{GridAxes(), GridDiagonals()}, Sparsity: []Edges{GridRays(5, 6)}}},
	{"ccnf-ragged", raggedLengths(), 0, 32, Config{Gates: 10, Similarity: []Edges{Lag(1), Lag(2)}}},
	{"ccnf-grid", []int{256 * 256}, 256, 8, Config{Gates: 10, Similarity: []Edges{GridAxes()}}},
}

// search prepares the case as Fit does.
func (c benchCase) search(b testing.TB) *search.Search {
	rng := rand.New(rand.NewPCG(1, 1))
	var sequences []Sequence
	for _, n := range c.lengths {
		s := Sequence{X: fieldtest.RandomMatrix(rng, n, c.features), Y: make([]float64, n)}
		for i := range s.Y {
			if s.Y[i] = rng.Float64(); c.side > 0 {
				s.Cells = append(s.Cells, [2]int{i / c.side, i % c.side})
			}
		}
		sequences = append(sequences, s)
	}
	c.config.Quick = true
	return expect.Must(expect.Must(sequenceJob(sequences, c.config))(b).prepare(&fit.Run{}))(b).search
}

func compileUsual(b testing.TB, s *search.Search) *graph.Objective {
	return expect.Must(s.UsualObjective())(b)
}

// timeEvaluations times cost and gradient, with every parameter changing between calls.
func timeEvaluations(b *testing.B, objective *graph.Objective, scale float64) {
	x, grad := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	for i := range x {
		if name, _ := objective.Locate(i); name == "theta" {
			x[i] *= scale
		}
	}
	expect.Must(objective.Evaluate(x, grad))(b)
	b.ReportAllocs()
	// Not b.Loop: it times a benchmark's first run, which comes before -cpu has set the number of cores.
	b.ResetTimer()
	for call := range b.N {
		step := []float64{1, 2, -1.5, -1.5}[call%4] * 1e-3
		for i := range x {
			x[i] += step
		}
		if _, err := objective.Evaluate(x, grad); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkObjective(b *testing.B) {
	for _, c := range benchCases {
		b.Run(c.name, func(b *testing.B) { timeEvaluations(b, compileUsual(b, c.search(b)), 1) })
	}
}

// BenchmarkUnshared is ccnf-ragged with no two lengths alike, so that no factor is shared.
func BenchmarkUnshared(b *testing.B) {
	c := benchCases[2]
	c.lengths = slices.Clone(c.lengths)
	for q := range 100 {
		c.lengths[q]++
	}
	timeEvaluations(b, compileUsual(b, c.search(b)), 1)
}

// BenchmarkSaturated is ccnf-bike with gates so steep that their slopes underflow.
func BenchmarkSaturated(b *testing.B) {
	timeEvaluations(b, compileUsual(b, benchCases[0].search(b)), 700)
}

// BenchmarkCompile times building a cost, deriving its gradient and planning its evaluation.
func BenchmarkCompile(b *testing.B) {
	for _, c := range benchCases {
		b.Run(c.name, func(b *testing.B) {
			s := c.search(b)
			for b.Loop() {
				compileUsual(b, s)
			}
		})
	}
}

// BenchmarkMemory reports all that the process has taken from the system, data
// and set-up included. That never shrinks, so run one case at a time.
func BenchmarkMemory(b *testing.B) {
	for _, c := range []benchCase{
		{"chain", []int{1_000_000}, 0, 16, Config{Gates: 10, Similarity: []Edges{Lag(1)}}},
		{"grid", []int{512 * 512}, 512, 8, Config{Gates: 10, Similarity: []Edges{GridAxes()}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			timeEvaluations(b, compileUsual(b, c.search(b)), 1)
			reportMemory(b)
		})
	}
}

func reportMemory(b *testing.B) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys)/1e6, "peak-MB")
}

// BenchmarkScaling times a quick fit of one chain, from reading the file to saving the model.
func BenchmarkScaling(b *testing.B) {
	for _, rows := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			rng, folder := rand.New(rand.NewPCG(1, 1)), b.TempDir()
			values, drift := fieldtest.RandomMatrix(rng, rows, 5), 0.0
			for i := range rows {
				row := values.RawRowView(i)
				drift = 0.8*drift + 0.2*row[4]
				row[4] = math.Sin(row[0]) + row[1]*row[2]/2 + drift
			}
			expect.NoError(b, expect.Must(dataset.FromMatrix([]string{"a", "b", "c", "d", "y"}, values))(b).WriteFile(filepath.Join(folder, "chain.csv")))
			for b.Loop() {
				table := expect.Must(dataset.ReadFile(filepath.Join(folder, "chain.csv"), nil))(b)
				model, result, err := FitTable(b.Context(), table, Columns{Targets: []string{"y"}}, Config{Similarity: []Edges{Lag(1)}, Quick: true})
				expect.NoError(b, err)
				expect.NoError(b, model.Save(filepath.Join(folder, "model.npz")))
				b.ReportMetric(float64(result.Targets[0].Iterations), "iterations")
			}
			reportMemory(b)
		})
	}
}

func TestEvaluationAllocatesNothing(t *testing.T) {
	objective := compileUsual(t, benchCases[0].search(t))
	x, grad := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	objective.SetThreads(1)
	if allocations := testing.AllocsPerRun(3, func() { _, _ = objective.Evaluate(x, grad) }); allocations > 0 {
		t.Errorf("an evaluation allocates %v times", allocations)
	}
}
