package hmm_test

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/hmm"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// A score with a cell missing must be the integral over that cell, in the step itself and in the step whose lag it is.
func TestMissingCellsAreIntegratedOut(t *testing.T) {
	x, _ := simulate(1, 3000, 1, func(regime int, x, last []float64, noise func() float64) {
		rotations(regime, x, last, noise)
		x[1] += 0.8 * x[0]
		x[1] *= 0.6
	})
	for _, lags := range []int{0, 1, 2} {
		for _, correlated := range []hmm.Choice{hmm.Off, hmm.On} {
			model, _ := fit(t, hmm.Config{Regimes: 1, Lags: &lags, Correlated: correlated}, hmm.Sequence{Outputs: x})
			few := mat.DenseCopyOf(x.Slice(10, 15, 0, 2))
			density := func(cell float64) (product float64) {
				few.Set(2, 0, cell)
				return math.Exp(-5 * stat.Mean(score(t, model, few), nil))
			}
			integral := 0.0
			for cell := -20.0; cell < 20; cell += 0.25 {
				integral += density(cell) / 4
			}
			expect.Between(t, "ratio to the integral", density(math.NaN())/integral, 0.995, 1.005)
		}
	}
}

func TestScoresAndForecastsAreThoseOfTheTrueModel(t *testing.T) {
	x, _ := simulate(2, 4000, 2, rotations)
	model, _ := fit(t, hmm.Config{Regimes: 2, Lags: new(1)}, hmm.Sequence{Outputs: x})
	x, _ = simulate(3, 3000, 2, rotations)
	// The noise has the entropy 2.84, and the changes of regime at most 0.17.
	expect.Between(t, "mean surprise", stat.Mean(score(t, model, x), nil), 2.8, 3.03)
	inside, all := 0.0, 0.0
	for from := 30; from < 2990; from += 30 {
		f := expect.Must(model.Forecast(t.Context(), hmm.Sequence{Outputs: x.Slice(from-30, from, 0, 2)}, hmm.Horizon{Steps: 4, Level: 0.8}))(t)
		for i := range 8 {
			if v := x.At(from+i/2, i%2); f.Lo.At(i/2, i%2) < v && v < f.Hi.At(i/2, i%2) {
				inside++
			}
			all++
		}
	}
	expect.Between(t, "coverage", inside/all, 0.74, 0.86)
}

func TestPathsCarryTheCorrelation(t *testing.T) {
	x, _ := simulate(4, 1000, 1, underCommonNoise)
	model, _ := fit(t, hmm.Config{Regimes: 1, Lags: new(0), Correlated: hmm.On}, hmm.Sequence{Outputs: x})
	var differences []float64
	for _, path := range expect.Must(model.Forecast(t.Context(), hmm.Sequence{}, hmm.Horizon{Steps: 1, Paths: 1000}))(t).Paths {
		differences = append(differences, path.At(0, 1)-path.At(0, 0))
	}
	expect.Between(t, "sd of the difference", stat.StdDev(differences, nil), 0.9, 1.1)
}

func TestTablesKeepLabelsAndRowOrderThroughAFile(t *testing.T) {
	x, path := simulate(5, 400, 2, levels)
	names, labels, times, backwards := []string{"walk", "run"}, make([]string, 400), make([]float64, 400), make([]int, 400)
	for row := range times {
		if times[row], backwards[row] = float64(row+row/200*5), 399-row; row%10 == 0 {
			labels[row] = names[path[row]]
		}
	}
	table := expect.Must(dataset.New(
		dataset.Numbers("t", times), dataset.Numbers("a", mat.Col(nil, 0, x)), dataset.Numbers("b", mat.Col(nil, 1, x)), dataset.Texts("mode", labels),
	))(t).Take(backwards)
	trained, _, err := hmm.FitTable(t.Context(), table, hmm.Columns{Time: "t", Labels: "mode"}, hmm.Config{Lags: new(1), Correlated: hmm.On})
	expect.NoError(t, err)
	file := filepath.Join(t.TempDir(), "model.npz")
	expect.NoError(t, trained.Save(file))
	model := expect.Must(hmm.Load(file))(t)
	expect.Near(t, "scores after loading", score(t, model, x), score(t, trained, x), 0)

	found := expect.Must(model.SegmentTable(t.Context(), table))(t)
	if got := strings.Join(found.Names(), " "); got != "t regime run_probability walk_probability" {
		t.Fatal(got)
	}
	regime, wrong := expect.Must(found.Column("regime"))(t), 0.0
	for row, step := range backwards {
		if regime.Text(row) != names[path[step]] {
			wrong++
		}
	}
	expect.Between(t, "wrong rows", wrong, 0, 8)
	run, share := model.Inspect().Regimes[0], float64(len(slices.DeleteFunc(path, func(r int) bool { return r == 0 })))/400
	expect.Near(t, "share, mean and spread", []float64{run.Share / share, run.Mean[0] / 130, run.Spread[0] / 10}, []float64{1, 1, 1}, 0.12)
}

func TestLabelsAreNeitherAveragedNorSplitBySpelling(t *testing.T) {
	x, _ := simulate(6, 120, 1, levels)
	for want, cycle := range map[string][]string{
		"1 2":      {"1", "2", "2.0", "", "2", "1"},
		"run walk": {"Walk", "run", "", "run", "walk", ""},
	} {
		var times []float64
		for row := range 120 {
			times = append(times, float64(row/2)+0.1*float64(row%2))
		}
		table := expect.Must(dataset.New(
			dataset.Numbers("t", times), dataset.Numbers("a", mat.Col(nil, 0, x)), dataset.Texts("mode", slices.Repeat(cycle, 20)),
		))(t)
		columns := hmm.Columns{Time: "t", Labels: "mode", Step: expect.Must(dataset.ParseStep("1"))(t)}
		model, result, err := hmm.FitTable(t.Context(), table, columns, hmm.Config{Quick: true})
		expect.NoError(t, err)
		if found := model.Inspect().Regimes; len(found) != 2 || found[0].Name+" "+found[1].Name != want || !strings.Contains(result.String(), "the 60 labelled") {
			t.Errorf("got %v, want %s\n%v", found, want, result)
		}
	}
}
