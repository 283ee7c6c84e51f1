package nssm

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/internal/expect"
)

// drawn returns one output, made from the step and a standard normal number.
func drawn(steps int, seed uint64, value func(t, noise float64) float64) *mat.Dense {
	random, x := rand.New(rand.NewPCG(seed, 7)), mat.NewDense(steps, 1, nil)
	x.Apply(func(t, _ int, _ float64) float64 { return value(float64(t), random.NormFloat64()) }, x)
	return x
}

func noisySine(t, noise float64) float64 { return math.Sin(t/2.3) + 0.2*noise }

func TestARandomWalkIsForecastAsOne(t *testing.T) {
	expect.SkipIfShort(t)
	const walks = 3
	var drift, first, last float64
	for seed := range uint64(walks) {
		level := 0.0
		x := drawn(300, seed+1, func(_, noise float64) float64 { level += noise; return level })
		m, _ := fitOne(t, x, Config{Quick: true, Iterations: 100})
		f := onward(t, m, 16)
		drift, first, last = max(drift, math.Abs(f.Mean.At(15, 0)-level)), first+f.SD.At(0, 0)/walks, last+f.SD.At(15, 0)/walks
	}
	expect.Between(t, "the largest drift in 16 steps", drift, 0, 2)
	expect.Between(t, "the mean first sd", first, 0.8, 1.3)
	expect.Between(t, "the mean last sd", last, 3, 6) // √16
}

func TestQuickLearnsFromLittle(t *testing.T) {
	expect.SkipIfShort(t)
	for name, c := range map[string]struct {
		steps int
		kept  func(t int) bool
	}{
		"60 steps":         {60, func(int) bool { return true }},
		"50 leading gaps":  {150, func(t int) bool { return t >= 50 }},
		"one value in ten": {900, func(t int) bool { return t*t*7919%97 < 10 || t == 899 }},
	} {
		for seed := range uint64(1 + 120/c.steps) {
			x := drawn(c.steps+12, seed, noisySine)
			past := rowsOf(x, 0, c.steps)
			for step := range c.steps {
				if !c.kept(step) {
					hide(past, step, step+1)
				}
			}
			m, _ := fitOne(t, past, Config{Quick: true, Seed: seed, Iterations: 150})
			var errors tally
			errors.add(onward(t, m, 12).Estimate, rowsOf(x, c.steps, c.steps+12), 0, 12, 1)
			expect.Between(t, "the error after "+name, errors.rmse(), 0.1, 0.45) // the mean has 0.73
		}
	}
}

func TestAWildValueDoesLittleHarm(t *testing.T) {
	expect.SkipIfShort(t)
	x := drawn(132, 2, func(t, noise float64) float64 { return 20 + 3*math.Sin(2*math.Pi*t/12) + 0.3*noise })
	past := rowsOf(x, 0, 120)
	for _, step := range []int{50, 119} {
		past.Set(step, 0, 10*past.At(step, 0))
	}
	m, result := fitOne(t, past, Config{Quick: true, Iterations: 50})
	if !strings.Contains(result.String(), "output 1 at step 51 of sequence 1; output 1 at step 120") {
		t.Errorf("the places are not reported:\n%v", result)
	}
	var ahead, around tally
	ahead.add(onward(t, m, 12).Estimate, rowsOf(x, 120, 132), 0, 12, 1)
	around.add(must(m.Smooth(t.Context(), Sequence{Outputs: past}, 0)).Estimate, x, 45, 55, 1)
	expect.Between(t, "the forecast's error", ahead.rmse(), 0.1, 0.6)
	expect.Between(t, "the smoother's error", around.rmse(), 0, 0.6)
	expect.Between(t, "the surprise", must(m.Score(t.Context(), Sequence{Outputs: past})).Surprise[50], 50, math.MaxFloat64)
}

func TestEachSequenceOfAPanelHasItsOwnScale(t *testing.T) {
	expect.SkipIfShort(t)
	var panel []Sequence
	for i := range 6 {
		size := math.Pow(10, float64(i))
		panel = append(panel, Sequence{Outputs: drawn(40, uint64(i), func(_, noise float64) float64 { return size * (1 + 0.05*noise) })})
	}
	m, _, err := Fit(t.Context(), panel, Config{Quick: true, Iterations: 50, Log: Off})
	expect.NoError(t, err)
	for i := range panel {
		f, size := must(m.Continue(t.Context(), i, Horizon{Steps: 4})), math.Pow(10, float64(i))
		expect.Between(t, "the lower bound", f.Lo.At(3, 0)/size, 0.8, 0.97)
		expect.Between(t, "the upper bound", f.Hi.At(3, 0)/size, 1.03, 1.2)
	}
}

func TestALogScaleIsChosenForMultiplicativeNoise(t *testing.T) {
	expect.SkipIfShort(t)
	m, result := fitOne(t, drawn(200, 3, func(t, noise float64) float64 { return math.Exp(1.5*math.Sin(t/4) + 0.5*noise) }), Config{Quick: true, Iterations: 50})
	if lowest := mat.Min(onward(t, m, 30).Lo); lowest <= 0 || !strings.Contains(result.String(), "log scale") {
		t.Errorf("the lowest bound is %g, after\n%v", lowest, result)
	}
}

func TestTheMeanOnALogScaleFollowsTheData(t *testing.T) {
	expect.SkipIfShort(t)
	for name, value := range map[string]func(t, noise float64) float64{
		"log-normal":    func(_, noise float64) float64 { return math.Exp(0.7 * noise) },
		"no upper tail": func(_, noise float64) float64 { return math.Exp(-1.2 * noise * noise) },
		"half zeros":    func(_, noise float64) float64 { return math.Max(math.Ceil(noise), 0) },
	} {
		x := drawn(1000, 4, value)
		m, _ := fitOne(t, x, Config{Quick: true, Iterations: 20, Log: On})
		expect.Between(t, name+": the mean, as a share of the data's", onward(t, m, 10).Mean.At(9, 0)/(mat.Sum(x)/1000), 0.8, 1.25)
	}
}

func TestABentEffectIsNotTakenForALogScale(t *testing.T) {
	expect.SkipIfShort(t)
	u := drawn(300, 5, func(t, noise float64) float64 { return 18 + 8*math.Sin(t/7) + 3*noise })
	x := drawn(300, 6, func(t, noise float64) float64 { return 20 + 2*math.Abs(u.At(int(t), 0)-18) + 0.5*noise })
	m, result, err := Fit(t.Context(), []Sequence{{x, u}}, Config{Quick: true, Iterations: 20})
	expect.NoError(t, err)
	f := expect.Must(m.Continue(t.Context(), 0, Horizon{Inputs: mat.NewDense(1, 1, []float64{35})}))(t)
	if mean := f.Mean.At(0, 0); math.Abs(mean-54) > 3 || strings.Contains(result.String(), "log scale") {
		t.Errorf("the forecast is %g, and not 54, after\n%v", mean, result)
	}
}
