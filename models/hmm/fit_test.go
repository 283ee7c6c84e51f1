package hmm_test

import (
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/models/hmm"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestSearchFindsTheTrueModel(t *testing.T) {
	expect.SkipIfShort(t)
	for name, c := range map[string]struct {
		emit          emission
		regimes, lags int
		correlated    bool
		gaps          float64
	}{
		"levels":       {emit: levels, regimes: 3, gaps: 0.1},
		"no regimes":   {emit: levels, regimes: 1},
		"rotations":    {emit: rotations, regimes: 2, lags: 1, gaps: 0.1},
		"common noise": {emit: underCommonNoise, regimes: 2, correlated: true},
	} {
		t.Run(name, func(t *testing.T) {
			x, _ := simulate(1, 1200, c.regimes, c.emit)
			model, result := fit(t, hmm.Config{}, hmm.Sequence{Outputs: withGaps(x, c.gaps)})
			if result.Regimes != c.regimes || result.Lags != c.lags || result.Correlated != c.correlated || len(result.Notes) > 0 {
				t.Fatal(result)
			}
			x, path := simulate(2, 1000, c.regimes, c.emit)
			expect.Between(t, "accuracy on new data", matched(segment(t, model, withGaps(x, c.gaps)), path), 0.95, 1)
		})
	}
}

func TestDwellEndsFlicker(t *testing.T) {
	// Noise that is now loud and now quiet is the cheaper thing for two regimes to follow.
	x, path := simulate(3, 1500, 2, func(regime int, x, _ []float64, noise func() float64) {
		x[0], x[1] = 1.5*float64(regime)+noise(), math.Copysign(1, noise())+0.2*noise()
	})
	config := hmm.Config{Regimes: 2, Lags: new(0)}
	_, result := fit(t, config, hmm.Sequence{Outputs: x})
	expect.Notes(t, result.Notes, "flicker", "at random")
	config.Dwell = meanStay
	model, result := fit(t, config, hmm.Sequence{Outputs: x})
	expect.Notes(t, result.Notes)
	expect.Between(t, "accuracy", matched(segment(t, model, x), path), 0.9, 1)
}

func TestARegimeThatOccursOnceIsFound(t *testing.T) {
	expect.SkipIfShort(t)
	x, path := simulate(9, 4500, 2, levels)
	random := rand.New(rand.NewPCG(9, 9))
	for step := 2100; step < 2110; step++ {
		levels(0, x.RawRowView(step), nil, random.NormFloat64)
		x.RawRowView(step)[1], path[step] = x.At(step, 1)-5, 2
	}
	model, result := fit(t, hmm.Config{Lags: new(0), Correlated: hmm.Off}, hmm.Sequence{Outputs: x})
	found := segment(t, model, x)
	if result.Regimes != 3 || slices.Index(found, 2) != 2100 || slices.Contains(found[2110:], 2) {
		t.Errorf("the third regime begins at step %d\n%v", slices.Index(found, 2), result)
	}
}

func TestCountsThatSplitAModeAreToldFromModes(t *testing.T) {
	expect.SkipIfShort(t)
	random := rand.NewPCG(10, 10)
	both, path := simulate(10, 1500, 2, func(regime int, x, _ []float64, _ func() float64) {
		x[0] = distuv.Poisson{Lambda: 0.2 + 2.8*float64(regime), Src: random}.Rand()
	})
	x := both.Slice(0, 1500, 0, 1)
	_, result := fit(t, hmm.Config{Lags: new(0)}, hmm.Sequence{Outputs: x})
	expect.Notes(t, result.Notes, "flicker", "only 2 modes")
	// A dwell prices the flicker out, and must not leave its regimes behind.
	model, result := fit(t, hmm.Config{Lags: new(0), Dwell: meanStay}, hmm.Sequence{Outputs: x})
	found := segment(t, model, x)
	if result.Regimes != 2 || found[0] != 0 || matched(found, path) < 0.93 {
		t.Error(matched(found, path), result)
	}
}

func TestJumpsThatBecomeARegimeAreNamed(t *testing.T) {
	drift := 0.0
	both, path := simulate(11, 1000, 2, func(regime int, x, _ []float64, noise func() float64) {
		drift = 0.7*drift + noise()
		x[0] = 12*float64(regime) + drift
	})
	s := hmm.Sequence{Outputs: both.Slice(0, 1000, 0, 1)}
	_, result := fit(t, hmm.Config{Regimes: 2, Lags: new(1)}, s)
	if !strings.Contains(result.String(), "jump between levels") {
		t.Error(result)
	}
	model, _ := fit(t, hmm.Config{Regimes: 2, Lags: new(0)}, s)
	expect.Between(t, "accuracy with the note's advice", matched(segment(t, model, s.Outputs), path), 0.99, 1)
}

func TestALoneLabelIsToldFromTheRest(t *testing.T) {
	x, path := simulate(12, 400, 2, levels)
	labels := slices.Repeat([]int{hmm.Unknown}, len(path))
	first := slices.Index(path, 1)
	labels[first], labels[first+1] = 0, 0
	model, result := fit(t, hmm.Config{Lags: new(0), Correlated: hmm.Off}, hmm.Sequence{Outputs: x, Labels: labels})
	if found := segment(t, model, x); result.Regimes != 2 || found[first] != 0 || matched(found, path) < 0.97 {
		t.Error(matched(found, path), result)
	}
}

func TestFewLabelsFixTheNumbering(t *testing.T) {
	x, path := simulate(4, 900, 3, levels)
	labels := slices.Repeat([]int{hmm.Unknown}, len(path))
	for i := range path {
		if path[i] = 2 - path[i]; i%40 == 0 {
			labels[i] = path[i]
		}
	}
	model, _ := fit(t, hmm.Config{Lags: new(0)}, hmm.Sequence{Outputs: x, Labels: labels})
	wrong := 0
	for i, regime := range segment(t, model, x) {
		if regime != path[i] {
			wrong++
		}
	}
	expect.Between(t, "wrong steps", float64(wrong), 0, 20)
}

func TestLeftToRightNeverGoesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	var words []hmm.Sequence
	var path []int
	for range 12 {
		var values []float64
		path = nil
		for regime, level := range []float64{0, 5, 0} {
			for range 5 + random.IntN(20) {
				values, path = append(values, level+random.NormFloat64()), append(path, regime)
			}
		}
		words = append(words, hmm.Sequence{Outputs: mat.NewDense(len(values), 1, values)})
	}
	model, result := fit(t, hmm.Config{LeftToRight: true, Lags: new(0)}, words...)
	if found := segment(t, model, words[11].Outputs); result.Regimes != 3 || !slices.Equal(found, path) {
		t.Errorf("got %v, want %v\n%v", found, path, result)
	}
	// The first regime seems to be over at once, and thousands of nats later turns out not to be.
	twice := mat.NewDense(1200, 1, slices.Concat([]float64{0}, slices.Repeat([]float64{5}, 9), make([]float64, 190), slices.Repeat([]float64{5}, 1000)))
	if found := segment(t, model, twice); !slices.IsSorted(found) || found[1199] != 1 || score(t, model, twice)[1199] > 2 {
		t.Errorf("the last step is in regime %d, with the surprise %g", found[1199], score(t, model, twice)[1199])
	}
}

func TestInputsActInEachRegimeInItsOwnWay(t *testing.T) {
	both, path := simulate(6, 800, 2, func(regime int, x, _ []float64, noise func() float64) {
		x[1] = noise()
		x[0] = float64(4*regime-2)*x[1] + 0.5*noise()
	})
	s := hmm.Sequence{Outputs: both.Slice(0, 800, 0, 1), Inputs: both.Slice(0, 800, 1, 2)}
	model, _ := fit(t, hmm.Config{Regimes: 2, Lags: new(0)}, s)
	expect.Between(t, "accuracy", matched(expect.Must(model.Segment(t.Context(), s))(t).Path, path), 0.97, 1)
	f := expect.Must(model.Continue(t.Context(), 0, hmm.Horizon{Inputs: mat.NewDense(1, 1, []float64{1})}))(t)
	expect.Near(t, "forecast", f.Mean.RawRowView(0), []float64{0.92 * float64(4*path[799]-2)}, 0.15)
}

func TestResumedRunHasTheBitsOfAnUnbrokenOne(t *testing.T) {
	x, _ := simulate(7, 300, 2, rotations)
	data, config, iterations := []hmm.Sequence{{Outputs: x}}, hmm.Config{Regimes: 2, Dwell: 40}, 0
	config.Progress = func(p hmm.Progress) { iterations = p.Iteration }
	whole, _ := fit(t, config, data...)
	for _, stop := range []int{1, iterations / 2, iterations - 1} {
		ctx, cancel := context.WithCancel(t.Context())
		config.Checkpoint, config.Resume = filepath.Join(t.TempDir(), "run.npz"), true
		config.Progress = func(p hmm.Progress) {
			if p.Iteration == stop {
				cancel()
			}
		}
		_, result, err := hmm.Fit(ctx, data, config)
		if cancel(); err != nil || result.Status != hmm.Cancelled {
			t.Fatal(result, err)
		}
		score(t, expect.Must(hmm.Load(config.Checkpoint))(t), x)
		resumed, _ := fit(t, config, data...)
		expect.Near(t, "scores", score(t, resumed, x), score(t, whole, x), 0)
	}
	config.Dwell++
	_, _, err := hmm.Fit(t.Context(), data, config)
	expect.Error(t, err, "other settings")
}

func TestAnyTimeLimitLeavesAModel(t *testing.T) {
	x, path := simulate(8, 600, 3, levels)
	model, result := fit(t, hmm.Config{TimeLimit: time.Nanosecond}, hmm.Sequence{Outputs: x})
	expect.Notes(t, result.Notes, "rough fit")
	expect.Between(t, "accuracy", matched(segment(t, model, x), path), 0.9, 1)
	if result.Status != hmm.TimeLimit {
		t.Error(result)
	}
}

func TestAwkwardDataGiveFiniteScores(t *testing.T) {
	nan := math.NaN()
	for name, x := range map[string]*mat.Dense{
		"two steps":           mat.NewDense(2, 1, []float64{1, 2}),
		"two values":          mat.NewDense(60, 1, slices.Repeat([]float64{0, 0, 0, 1, 1, 0}, 10)),
		"a constant output":   mat.NewDense(30, 2, slices.Repeat([]float64{1, 7, 2, 7, 4, 7}, 10)),
		"equal outputs":       mat.NewDense(150, 2, slices.Repeat([]float64{1, 1, 2.1, 2.1, 4, 4}, 50)),
		"every other missing": mat.NewDense(120, 1, slices.Repeat([]float64{1, nan, 3, nan, 2, nan}, 20)),
		"one huge value":      mat.NewDense(61, 1, append(slices.Repeat([]float64{1, 3, 2}, 20), 1e90)),
	} {
		model, _, err := hmm.Fit(t.Context(), []hmm.Sequence{{Outputs: x}}, hmm.Config{CheckGradient: name == "two values"})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, surprise := range score(t, model, x) {
			expect.Between(t, name, surprise, -100, 1e5)
		}
		expect.Must(model.Continue(t.Context(), 0, hmm.Horizon{Steps: 3}))(t)
		expect.NoError(t, model.Save(filepath.Join(t.TempDir(), "model.npz")))
	}
}

func TestMistakesAreNamed(t *testing.T) {
	x := mat.NewDense(3, 1, []float64{1, 2, 4})
	for want, c := range map[string]struct {
		labels []int
		config hmm.Config
	}{
		"Config.Regimes is 101":    {config: hmm.Config{Regimes: 101}},
		"auto, on or off, not 3":   {config: hmm.Config{Correlated: 3}},
		"Config.Lags is -1":        {config: hmm.Config{Lags: new(-1)}},
		"so many values in a row":  {config: hmm.Config{Lags: new(3)}},
		"too few for 4 regimes":    {config: hmm.Config{Regimes: 4}},
		"3 steps, but 1 labels":    {labels: []int{0}},
		"step 2: a label is":       {labels: []int{0, -2, 0}},
		"there are 2 labels":       {labels: []int{0, 1, 0}, config: hmm.Config{Regimes: 1}},
		`cannot be in "1" at step`: {labels: []int{0, 1, 0}, config: hmm.Config{LeftToRight: true}},
	} {
		_, _, err := hmm.Fit(t.Context(), []hmm.Sequence{{Outputs: x, Labels: c.labels}}, c.config)
		expect.Error(t, err, want)
	}
	_, err := new(hmm.Model).Score(t.Context(), hmm.Sequence{Outputs: x})
	expect.Error(t, err, "empty")
}

func TestAWildValueDoesNotHideTheRegimes(t *testing.T) {
	for wild, notes := range map[float64][]string{12: {"3 regimes from 2"}, -999999: {"at step 71 of sequence 1"}} {
		x, path := simulate(1, 150, 2, levels)
		x.Set(70, 1, wild)
		model, result := fit(t, hmm.Config{Lags: new(0), Correlated: hmm.Off}, hmm.Sequence{Outputs: x})
		expect.Notes(t, result.Notes, notes...)
		expect.Between(t, "accuracy", matched(segment(t, model, x), path), 0.95, 1)
	}
}
