package ccnf

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// rampTable has y = 2 a, with noise of sd 0.1, for a between 0 and 1. The feature idle has no effect.
func rampTable(t *testing.T) *dataset.Table {
	rng, lines := rand.New(rand.NewPCG(1, 1)), []string{"a,idle,y,grown"}
	for range 400 {
		a := rng.Float64()
		y := 2*a + 0.1*rng.NormFloat64()
		lines = append(lines, fmt.Sprintf("%v,%v,%v,%v", a, rng.Float64(), y, math.Exp(y)))
	}
	return csvTable(t, lines...)
}

var (
	rampColumns = Columns{Targets: []string{"y", "grown"}, Features: []string{"a", "idle"}, Log: []string{"grown"}}
	rampConfig  = Config{Similarity: []Edges{Lag(1)}, Gates: 2, Quick: true, Iterations: 40, Residual: On}
)

func TestAFeatureOutsideItsRangeWidensTheInterval(t *testing.T) {
	both, _ := fittedTable(t, rampTable(t), rampColumns, rampConfig)
	path := filepath.Join(t.TempDir(), "model.npz")
	expect.NoError(t, both.Save(path))
	model := expect.Must(expect.Must(Load(path))(t).Target("y"))(t)
	s := Sequence{X: mat.NewDense(5, 2, []float64{0.5, 0.5, 1.25, 0.5, -0.25, 0.5, 0.5, 1.25, 1e9, 0.5})}
	p := expect.Must(model.Predict(s))(t)
	// A quarter past the range, a slope of 2 leaves 0.5 in doubt. The last has the labels' range.
	past, labels := math.Hypot(0.1, 0.5), expect.Must(rampTable(t).Matrix([]string{"y"}, nil))(t)
	expect.Near(t, "the sds", p.SD, []float64{0.1, past, past, 0.1, mat.Max(labels) - mat.Min(labels)}, 0.05)
	expect.Notes(t, p.Notes, `1 row(s) have a feature far outside the range of the labelled rows, "a"`)
	expect.Near(t, "the sd of draws", []float64{stat.StdDev(expect.Must(model.Sample(s, 4000, 1))(t).RawRowView(1), nil)}, []float64{past}, 0.05)

	s.Y = []float64{math.NaN(), math.NaN(), math.NaN(), math.NaN(), math.NaN()}
	expect.Near(t, "the sds given no label", expect.Must(model.PredictGiven(s))(t).SD, p.SD, 0.01)
	s.Y[1] = p.Mean[1] + past
	expect.Near(t, "the log density one sd out", []float64{expect.Must(model.LogLikelihood(s))(t)}, []float64{-0.5 - math.Log(past*math.Sqrt(2*math.Pi))}, 0.05)

	// On the log scale the mean stays the median times exp(0.1²/2).
	grown := expect.Must(expect.Must(both.Target("grown"))(t).Predict(s))(t)
	lo, hi, err := grown.Interval(0)
	expect.NoError(t, err)
	expect.Near(t, "the mean over the median, and the log sd", []float64{grown.Mean[1] / math.Sqrt(lo[1]*hi[1]), math.Log(hi[1]/lo[1]) / 3.29}, []float64{1.005, past}, 0.04)
}

func TestGivenLabelsExtendTheRangeOfTheFeatures(t *testing.T) {
	both, _ := fittedTable(t, rampTable(t), rampColumns, rampConfig)
	s := Sequence{X: mat.NewDense(2, 2, []float64{2, 0.5, 2, 0.5}), Y: []float64{4, math.NaN()}}
	p := expect.Must(expect.Must(both.Target("y"))(t).PredictGiven(s))(t)
	expect.Between(t, "the sd", p.SD[1], 0.05, 0.15)
	expect.Notes(t, p.Notes)
}

func TestWildGivenLabelsAreNoted(t *testing.T) {
	model, _ := fittedTable(t, rampTable(t), rampColumns, rampConfig)
	table := csvTable(t, "a,idle,y,grown", "0.5,0.5,-999,2", "0.5,0.5,,", "0.5,0.5,3,0")
	want := []string{"y: 1 given label(s), such as -999,", "grown: 1 given label(s), such as 0,"}
	expect.Notes(t, expect.Must(model.PredictTable(t.Context(), table, PredictOptions{Given: true}))(t).Notes, want...)
	expect.Notes(t, expect.Must(model.ScoreTable(t.Context(), table, ScoreOptions{Given: true}))(t).Prediction.Notes, want...)
}

func TestAnUnseenCategoryIsAsUnsureAsTheKnownOnesDiffer(t *testing.T) {
	rng, lines, effects := rand.New(rand.NewPCG(1, 1)), []string{"a,soil,y"}, []float64{-1, 0.5, 2, -1.5}
	for i := range 400 {
		a := rng.NormFloat64()
		lines = append(lines, fmt.Sprintf("%v,%s,%v", a, []string{"clay", "sand", "loam", "peat"}[i%4], a+effects[i%4]+0.2*rng.NormFloat64()))
	}
	model, _ := fittedTable(t, csvTable(t, lines...), Columns{Targets: []string{"y"}}, Config{Gates: 2, Quick: true, Iterations: 60})
	p := expect.Must(model.PredictTable(t.Context(), csvTable(t, "a,soil", "0,sand", "0,chalk", ",chalk"), PredictOptions{}))(t)
	spread := stat.PopStdDev(effects, nil)
	expect.Near(t, "the sds", p.Estimates[0].SD, []float64{0.2, math.Hypot(0.2, spread), math.Sqrt(0.04 + spread*spread + 1)}, 0.1)
}
