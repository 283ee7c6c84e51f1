package main

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/hmm"
)

// vibration finds the modes of a machine without labels. It is judged by how well they give the pitch of new rows.
func (cmd demo) vibration(ctx context.Context, m *meter) (outcomes, error) {
	const trainRows, testRows = 1500, 600
	signal, pitches := simulateVibration(trainRows+testRows, cmd.Seed)
	table, err := dataset.New(dataset.Numbers("vibration", signal))
	if err != nil {
		return nil, err
	}
	config := hmm.Config{Regimes: 3, Lags: new(2), Seed: cmd.Seed, Progress: func(p hmm.Progress) { m.show(progress(p)) }}
	model, _, err := hmm.FitTable(ctx, rowRange(table, 0, trainRows), hmm.Columns{}, config)
	if err != nil {
		return nil, err
	}
	regimesOf := func(part *dataset.Table) (results *dataset.Table, path [][]float64, err error) {
		if results, err = model.SegmentTable(ctx, part); err == nil {
			path, err = numbers(results, []string{"regime"}, "")
		}
		return results, path, err
	}
	_, known, err := regimesOf(rowRange(table, 0, trainRows))
	if err != nil {
		return nil, err
	}
	heldOut := newHMMView(model, rowRange(table, trainRows, table.Len()))
	results, found, err := regimesOf(heldOut.table)
	if err != nil {
		return nil, err
	}
	// A regime stands for the mean pitch of its training rows.
	byRegime, usual := map[float64][]float64{}, stat.Mean(pitches[:trainRows], nil)
	for row, regime := range known[0] {
		byRegime[regime] = append(byRegime[regime], pitches[row])
	}
	b := backtest{trainRows: trainRows, truth: [][]float64{pitches}}
	heldOut.source = "a machine's vibration"
	figure, err := heldOut.segmentsFigure(results)
	return outcomes{{
		Task: "pitch of a vibration, from its regime", Model: "HMM", Baseline: "the training mean",
		RMSE:         b.rmse(func(_, row int) float64 { return stat.Mean(byRegime[found[0][row-trainRows]], nil) }),
		BaselineRMSE: b.rmse(func(int, int) float64 { return usual }),
		plot:         "vibration_regimes.png", figure: figure,
	}}, err
}

// simulateVibration rings a resonator with noise. Its pitch, in radians a step, now and then jumps among three.
func simulateVibration(rows int, seed uint64) (signal, pitches []float64) {
	const damping, meanStay = 0.95, 70
	rng, mode := rand.New(rand.NewPCG(seed, 1)), 0
	var last, before float64
	for range rows {
		if rng.IntN(meanStay) == 0 {
			mode = (mode + 1 + rng.IntN(2)) % 3
		}
		pitch := []float64{0.25, 0.7, 1.4}[mode]
		last, before = 2*damping*math.Cos(pitch)*last-damping*damping*before+math.Sin(pitch)*rng.NormFloat64(), last
		signal, pitches = append(signal, last), append(pitches, pitch)
	}
	return signal, pitches
}
