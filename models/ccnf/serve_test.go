package ccnf

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// anyGraph returns a sequence that suits every edge type. Its graphs follow from its length and the variant.
func anyGraph(rng *rand.Rand, n, features, variant int) Sequence {
	s := Sequence{X: fieldtest.RandomMatrix(rng, n, features), Y: make([]float64, n), Edges: [][]Edge{{{From: 0, To: n - 1, Weight: float64(variant)}}}}
	// Another variant stretches the sites, which changes their distances but not their neighbours.
	sites := fieldtest.RandomMatrix(rand.New(rand.NewPCG(1, 1)), n, 2)
	sites.Scale(float64(1+variant), sites)
	s.Coordinates = sites
	for i := range n {
		s.Y[i], s.Steps, s.Cells = rng.Float64(), append(s.Steps, i+i/3*variant), append(s.Cells, [2]int{i / (4 + variant), i % (4 + variant)})
	}
	return s
}

func servedModel(t testing.TB, features int, config Config) *Model {
	rng := rand.New(rand.NewPCG(1, 2))
	config.Quick, config.Iterations = true, 3
	model, _, err := Fit(t.Context(), []Sequence{anyGraph(rng, 24, features, 0), anyGraph(rng, 24, features, 1)}, config)
	expect.NoError(t, err)
	return model
}

func TestRepeatedPredictionsFromManyGoroutinesAreThoseOfAFreshStart(t *testing.T) {
	for name, config := range map[string]Config{
		"chain":    {Similarity: []Edges{Lag(1)}, Mean: SmoothedMean},
		"grid":     {Similarity: []Edges{GridAxes()}, Sparsity: []Edges{GridRays(2, 2)}, Neighbourhood: On, Curvature: On},
		"sites":    {Similarity: []Edges{KNN(3, 0, 1)}, DistanceWeights: On, Mean: EdgeFreeMean, LabelNoise: On},
		"own":      {Similarity: []Edges{Own(0)}, CCRF: true},
		"no edges": {},
	} {
		model := servedModel(t, 2, config)
		var group sync.WaitGroup
		for worker := range uint64(4) {
			group.Go(func() {
				rng := rand.New(rand.NewPCG(worker, 3))
				for range 12 {
					s := anyGraph(rng, 9+rng.IntN(2), 2, rng.IntN(2))
					b, _, err := model.single(s)
					if err != nil {
						t.Error(err)
						return
					}
					want, failure := b.Whole().Predict(&model.targets[0].Target)
					got, err := model.Predict(s)
					if err != nil || failure != nil || !slices.Equal(got.Mean, want.Mean) || !slices.Equal(got.SD, want.SD) {
						t.Errorf("%s: got %v (%v), want %v (%v)", name, got, err, want, failure)
						return
					}
					// What the caller holds is the caller's to change.
					got.Mean[0], got.SD[0], s.Edges[0][0].Weight = 7, 7, 7
				}
			})
		}
		group.Wait()
	}
}

func TestARepeatedPredictionBuildsNothing(t *testing.T) {
	model, s := servedModel(t, 2, Config{Similarity: []Edges{Lag(1)}}), anyGraph(rand.New(rand.NewPCG(1, 1)), 24, 2, 0)
	// Building takes thousands. The race detector makes a pool forget some plans.
	if allocations := testing.AllocsPerRun(50, func() { s.Steps[23]++; expect.Must(model.Predict(s))(t) }); allocations > 500 {
		t.Errorf("a prediction allocates %v times", allocations)
	}
}

func TestServingManyGraphsTakesBoundedMemory(t *testing.T) {
	expect.SkipIfShort(t)
	model, rng := servedModel(t, 2, Config{Similarity: []Edges{Lag(1)}}), rand.New(rand.NewPCG(1, 1))
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	before := live()
	for n := 2000; n < 2300; n++ { // all of them would take over 100 MB
		expect.Must(model.Predict(Sequence{X: fieldtest.RandomMatrix(rng, n, 2)}))(t)
	}
	expect.Between(t, "the megabytes kept", live()-before, 1, 50)
	runtime.KeepAlive(model)
}

// BenchmarkPredict times repeated calls on 24 rows of 16 features, with the gates of a full search's ten fits.
func BenchmarkPredict(b *testing.B) {
	for _, c := range []struct {
		name   string
		config Config
	}{
		{"chain", Config{Similarity: []Edges{Lag(1)}}},
		{"chain-neighbourhood", Config{Similarity: []Edges{Lag(1)}, Neighbourhood: On, Mean: SmoothedMean}},
		{"grid", Config{Similarity: []Edges{GridAxes(), GridDiagonals()}}},
		{"sites", Config{Similarity: []Edges{KNN(6, 0, 1)}, DistanceWeights: On}},
	} {
		c.config.Restarts = 10
		model, s := servedModel(b, 16, c.config), anyGraph(rand.New(rand.NewPCG(1, 1)), 24, 16, 0)
		b.Run(c.name+"/one", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				expect.Must(model.Predict(s))(b)
			}
		})
		b.Run(c.name+"/many", func(b *testing.B) {
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if _, err := model.Predict(s); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
