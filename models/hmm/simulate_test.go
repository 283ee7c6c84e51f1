package hmm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/seawhip/seawhip/models/hmm"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// An emission writes a step of two outputs, given the last.
type emission func(regime int, x, last []float64, noise func() float64)

func levels(regime int, x, _ []float64, noise func() float64) {
	x[0], x[1] = 100+30*float64(regime)+10*noise(), float64(regime%2)*3+noise()
}

// rotations differ in nothing that one step shows.
func rotations(regime int, x, last []float64, noise func() float64) {
	sin, cos := math.Sincos(0.7 * float64(2*regime-1))
	x[0], x[1] = 0.9*(cos*last[0]-sin*last[1])+noise(), 0.9*(sin*last[0]+cos*last[1])+noise()
}

// underCommonNoise hides the levels from either output alone.
func underCommonNoise(regime int, x, _ []float64, noise func() float64) {
	common := 4 * noise()
	x[0], x[1] = common, common+3*float64(regime)+noise()
}

const meanStay = 25

func simulate(seed uint64, steps, regimes int, emit emission) (x *mat.Dense, path []int) {
	random, regime, last := rand.New(rand.NewPCG(seed, 0)), 0, make([]float64, 2)
	x = mat.NewDense(steps, 2, nil)
	for t := range steps {
		if regimes > 1 && random.IntN(meanStay) == 0 {
			regime = (regime + 1 + random.IntN(regimes-1)) % regimes
		}
		emit(regime, x.RawRowView(t), last, random.NormFloat64)
		last, path = x.RawRowView(t), append(path, regime)
	}
	return x, path
}

func withGaps(x *mat.Dense, share float64) *mat.Dense {
	random, holed := rand.New(rand.NewPCG(7, 7)), mat.DenseCopyOf(x)
	for i := range holed.RawMatrix().Data {
		if random.Float64() < share {
			holed.RawMatrix().Data[i] = math.NaN()
		}
	}
	return holed
}

// matched is the share of steps that agree, under the best pairing of the regimes.
func matched(found, truth []int) (best float64) {
	n := max(slices.Max(found), slices.Max(truth)) + 1
	for _, pairing := range combin.Permutations(n, n) {
		agreed := 0
		for t, regime := range found {
			if pairing[regime] == truth[t] {
				agreed++
			}
		}
		best = max(best, float64(agreed)/float64(len(found)))
	}
	return best
}

func fit(t *testing.T, config hmm.Config, sequences ...hmm.Sequence) (*hmm.Model, *hmm.Result) {
	t.Helper()
	model, result, err := hmm.Fit(t.Context(), sequences, config)
	expect.NoError(t, err)
	return model, result
}

func segment(t *testing.T, model *hmm.Model, x mat.Matrix) []int {
	t.Helper()
	return expect.Must(model.Segment(t.Context(), hmm.Sequence{Outputs: x}))(t).Path
}

func score(t *testing.T, model *hmm.Model, x mat.Matrix) []float64 {
	t.Helper()
	return expect.Must(model.Score(t.Context(), hmm.Sequence{Outputs: x}))(t).Surprise
}
