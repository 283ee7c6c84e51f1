package ccnf

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// landscape draws a smooth field of variance 1 as a sum of waves, and reads it with noise at some sites.
func landscape(rng *rand.Rand, sites []float64) Sequence {
	const waves = 200
	n := len(sites) / 2
	s := Sequence{X: fieldtest.RandomMatrix(rng, n, 1), Y: make([]float64, n), Coordinates: mat.NewDense(n, 2, sites)}
	for range waves {
		scale := 6 / math.Sqrt(rng.ExpFloat64())
		east, north, phase := scale*rng.NormFloat64(), scale*rng.NormFloat64(), 2*math.Pi*rng.Float64()
		for i := range s.Y {
			s.Y[i] += math.Sqrt(2.0/waves) * math.Cos(east*sites[2*i]+north*sites[2*i+1]+phase)
		}
	}
	for i := range s.Y {
		s.Y[i] += 0.2 * rng.NormFloat64()
	}
	return s
}

func TestIntervalsHoldAtNewSitesOfAnyDensity(t *testing.T) {
	expect.SkipIfShort(t)
	rng := rand.New(rand.NewPCG(1, 1))
	square := func(sites int, from, side float64) (coordinates []float64) {
		for range 2 * sites {
			coordinates = append(coordinates, from+side*rng.Float64())
		}
		return coordinates
	}
	labelled := square(300, 0, 1)
	config := Config{
		Similarity: []Edges{KNN(6, 0, 1)}, Gates: 2, Penalty: Penalty{Theta: new(10.0)}, Mean: EdgeFreeMean,
		Residual: On, Curvature: On, LabelNoise: On, DistanceWeights: On, Neighbourhood: Off,
	}
	model, _ := fitted(t, []Sequence{landscape(rng, labelled)}, config)
	var far Sequence
	for _, c := range []struct {
		name  string
		sites []float64
		most  float64
	}{
		{"like the labels", square(60, 0, 1), 0.96}, {"a fine mesh", square(1500, 0, 1), 0.96},
		{"far off", square(5, 1.5, 3), 0.995}, // past what was validated, they err on the wide side
	} {
		var truths, asked []Sequence
		for range 20 {
			s := landscape(rng, slices.Concat(labelled, c.sites))
			truths = append(truths, s)
			s.Y = slices.Concat(s.Y[:300], tabular.Missing(len(c.sites)/2))
			asked, far = append(asked, s), s
		}
		expect.Between(t, c.name+": coverage", coverage(t, truths, asked, model.PredictGiven), 0.85, c.most)
	}
	want := expect.Must(model.PredictGiven(far))(t)
	expect.Notes(t, want.Notes, "in the coordinates' units")
	path := filepath.Join(t.TempDir(), "model.npz")
	expect.NoError(t, model.Save(path))
	if got := expect.Must(expect.Must(Load(path))(t).PredictGiven(far))(t); !reflect.DeepEqual(got, want) {
		t.Error("the saved model predicts otherwise")
	}

	// With no label a few sites are as unsure as many: the field's variance is 1, and the noise adds little.
	few := landscape(rng, square(3, 0, 1))
	few.Y = nil
	expect.Between(t, "the sd with no label", expect.Must(model.Predict(few))(t).SD[0], 0.7, 1.3)
	expect.Between(t, "the sd given none", expect.Must(model.PredictGiven(few))(t).SD[0], 0.7, 1.3)
	expect.Between(t, "the sd of draws", stat.StdDev(expect.Must(model.Sample(few, 500, 1))(t).RawRowView(0), nil), 0.7, 2)
}

func TestRepeatedReadingsDoNotVouchForOtherSpots(t *testing.T) {
	expect.SkipIfShort(t)
	const stations, readings = 30, 7
	rng := rand.New(rand.NewPCG(1, 1))
	var labelled, elsewhere []float64
	for range stations {
		labelled = append(labelled, slices.Repeat([]float64{rng.Float64(), rng.Float64()}, readings)...)
		elsewhere = append(elsewhere, rng.Float64(), rng.Float64())
	}
	config := Config{Similarity: []Edges{KNN(4, 0, 1)}, Gates: 2, Penalty: Penalty{Theta: new(10.0)}, Mean: EdgeFreeMean, Plain: true, Residual: On}
	model, result := fitted(t, []Sequence{landscape(rng, labelled)}, config)
	expect.Notes(t, result.Notes, "only rows on one spot")
	for name, sites := range map[string][]float64{"at the stations": labelled, "elsewhere": elsewhere} {
		var truths, asked []Sequence
		for range 20 {
			s := landscape(rng, slices.Concat(labelled, sites))
			truths = append(truths, s)
			s.Y = slices.Concat(s.Y[:stations*readings], tabular.Missing(len(sites)/2))
			asked = append(asked, s)
		}
		expect.Between(t, name+": coverage", coverage(t, truths, asked, model.PredictGiven), 0.83, 0.97)
	}
}
