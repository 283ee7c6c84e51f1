package nssm_test

import (
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/nssm"
)

// reversingWheel turns one way or the other, and is seen through noise of sd 0.15.
func reversingWheel(seed uint64, steps int) (noisy, clean *mat.Dense, path []int) {
	random, regime, angle := rand.New(rand.NewPCG(seed, 0)), 0, 0.0
	noisy, clean = mat.NewDense(steps, 2, nil), mat.NewDense(steps, 2, nil)
	for t := range steps {
		if t%40 == 39 {
			regime = 1 - regime
		}
		angle += 0.4*float64(2*regime-1) + 0.03*random.NormFloat64()
		clean.SetRow(t, []float64{math.Cos(angle), math.Sin(angle)})
		noisy.SetRow(t, []float64{clean.At(t, 0) + 0.15*random.NormFloat64(), clean.At(t, 1) + 0.15*random.NormFloat64()})
		path = append(path, regime)
	}
	return noisy, clean, path
}

func TestRegimesServeEveryUse(t *testing.T) {
	ctx := t.Context()
	x, _, _ := reversingWheel(1, 500)
	fitted, _, err := nssm.Fit(ctx, []nssm.Sequence{{Outputs: x}}, nssm.Config{Regimes: 2, States: 2, Hidden: 4, Quick: true, Iterations: 200})
	expect.NoError(t, err)
	file := filepath.Join(t.TempDir(), "model.npz")
	expect.NoError(t, fitted.Save(file))
	model := expect.Must(nssm.Load(file))(t)

	x, clean, truth := reversingWheel(2, 300)
	data := nssm.Sequence{Outputs: x}
	path, agreed := expect.Must(model.Segment(ctx, data))(t).Path, 0.0
	for i, regime := range path {
		if regime == truth[i]^path[20] {
			agreed++
		}
	}
	expect.Between(t, "accuracy", agreed/300, 0.96, 1)
	expect.Between(t, "typical length", model.Inspect().Regimes[0].Length, 30, 50)

	var miss mat.Dense
	miss.Sub(expect.Must(model.Smooth(ctx, data, 0))(t).Mean, clean)
	expect.Between(t, "error of the signal", miss.Norm(2)/math.Sqrt(600), 0, 0.09)

	// The noise alone has the entropy −0.96. Not knowing the direction would add about 1.
	surprise := expect.Must(model.Score(ctx, data))(t).Surprise
	expect.Between(t, "mean surprise", stat.Mean(surprise, nil), -1, -0.3)
	expect.Near(t, "scores before saving", expect.Must(fitted.Score(ctx, data))(t).Surprise, surprise, 0)

	filter := model.NewFilter()
	for step := range 100 {
		expect.Must(filter.Observe(x.RawRowView(step), nil))(t)
		if step%40 == 19 {
			expect.Between(t, "probability of the regime", filter.Regimes()[path[step]], 0.8, 1)
			miss.Reset()
			miss.Sub(expect.Must(filter.Forecast(ctx, nssm.Horizon{Steps: 4}))(t).Mean, clean.Slice(step+1, step+5, 0, 2))
			expect.Between(t, "error of a forecast", miss.Norm(2)/math.Sqrt(8), 0, 0.25)
		}
	}

	further, _, err := nssm.Fit(ctx, []nssm.Sequence{data}, nssm.Config{From: model, Quick: true, Iterations: 10})
	if err != nil || further.Regimes() != 2 {
		t.Errorf("more training: %v", err)
	}
	_, err = new(nssm.Model).Segment(ctx, data)
	expect.Error(t, err, "Config.Regimes")
}

func TestSwitchingSearchResumesAndKeepsItsDwell(t *testing.T) {
	x, _, _ := reversingWheel(3, 320)
	data, iterations := []nssm.Sequence{{Outputs: x}}, 0
	config := nssm.Config{Regimes: 2, Dwell: 200, Hidden: 3, Iterations: 100, Progress: func(p nssm.Progress) { iterations = p.Iteration }}
	whole, _, err := nssm.Fit(t.Context(), data, config)
	expect.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config.Checkpoint, config.Resume = filepath.Join(t.TempDir(), "run.npz"), true
	config.Progress = func(p nssm.Progress) {
		if p.Iteration == iterations/2 {
			cancel()
		}
	}
	if _, result, err := nssm.Fit(ctx, data, config); err != nil || result.Status != nssm.Cancelled {
		t.Fatal(result, err)
	}
	_, _, err = nssm.Fit(t.Context(), data, config)
	expect.NoError(t, err)
	resumed := expect.Must(nssm.Load(config.Checkpoint))(t)
	probabilities := func(m *nssm.Model, x mat.Matrix) []float64 {
		return expect.Must(m.Segment(t.Context(), nssm.Sequence{Outputs: x}))(t).Probabilities.RawMatrix().Data
	}
	expect.Near(t, "probabilities", probabilities(resumed, x), probabilities(whole, x), 0)

	// Two steps backwards are too brief for regimes that are said to last so long.
	blip := mat.NewDense(30, 2, nil)
	for step, angle := 0, 0.0; step < 30; step++ {
		if angle += 0.4; step == 15 || step == 16 {
			angle -= 0.8
		}
		blip.SetRow(step, []float64{math.Cos(angle), math.Sin(angle)})
	}
	p := probabilities(resumed, blip)
	expect.Near(t, "probabilities in a blip", p[2*16:][:2], p[2*8:][:2], 0.01)

	config.Dwell++
	_, _, err = nssm.Fit(t.Context(), data, config)
	expect.Error(t, err, "other settings")
	_, _, err = nssm.Fit(t.Context(), data, nssm.Config{Dwell: 5})
	expect.Error(t, err, "needs Config.Regimes")
}
