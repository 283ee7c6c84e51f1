package search

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/nssm/internal/start"
)

// wave is a noisy sine, as one sequence.
func wave(steps int) (series.Series, series.Channels) {
	random, data := rand.New(rand.NewPCG(1, 1)), series.Series{X: dense.New(steps, 1), U: dense.New(steps, 0), Lengths: []int{steps}}
	for t := range steps {
		data.X.Data[t] = math.Sin(float64(t)/3) + 0.1*random.NormFloat64()
	}
	return data, series.Channels{Outputs: 1}
}

func taskOn(t *testing.T, steps int, settings Settings) *task {
	data, channels := wave(steps)
	task := expect.Must(newTask(data, channels, settings))(t)
	if settings.From != nil {
		task.model.Base, task.model.RestSD = settings.From.Base, settings.From.RestSD
	}
	expect.NoError(t, task.readyNetworks())
	return task
}

func quickModel(t *testing.T) (outcome *Outcome) {
	data, channels := wave(120)
	expect.Must(fit.Train(t.Context(), fit.Settings{}, func(ctx context.Context, run *fit.Run) (err error) {
		outcome, err = expect.Must(New(data, channels, Settings{Quick: true, States: 3, Iterations: 150}))(t).Run(ctx, run, nil, nil)
		return err
	}))(t)
	return outcome
}

func TestShortDataRepeatsNoLinearFit(t *testing.T) {
	type kind struct {
		states int
		start  start.Embedding
	}
	seen := map[kind]bool{}
	for i, d := range taskOn(t, 80, Settings{}).designs(16) {
		if k := (kind{d.Architecture.States, d.Start}); d.Architecture.DynamicsHidden == 0 {
			if seen[k] {
				t.Errorf("design %d repeats %+v", i, k)
			}
			seen[k] = true
		}
	}
}

func TestShortMoreTrainingKeepsEachFitAtItsBest(t *testing.T) {
	task := taskOn(t, 120, Settings{From: quickModel(t).Model})
	trial := expect.Must(task.begin(task.designs(1)[0]))(t)
	trial.Iterations = openingIterations
	expect.NoError(t, task.judge(&trial))
	trial.Best.Error *= 0.95 // the opening was a little better than what follows
	trial.Iterations = 80
	expect.NoError(t, task.judge(&trial))
	if trial.Best.Iterations != openingIterations {
		t.Errorf("kept iteration %d, which is worse than the opening", trial.Best.Iterations)
	}
}

func TestSetbackInMoreTrainingIsNoted(t *testing.T) {
	first := quickModel(t)
	task := taskOn(t, 120, Settings{From: first.Model})
	expect.Notes(t, task.setback(first.Report.Error))
	expect.Notes(t, task.setback(1.5*first.Report.Error), "forecast these data better")
}

func TestTheRefitFreesTheProcessNoiseAndLowersItAsBefore(t *testing.T) {
	p := taskOn(t, 120, Settings{Iterations: 1000}).newPlan()
	for iterations, want := range map[int]float64{400: 1, 600: 0.5, 1000: 0.125} {
		all, until := p.refitPhases(&Snapshot{Iterations: iterations, Error: 1}, 0.5)
		free, factor := 0, 1.0
		for i := range until {
			if one := all.at(i); one.hold == 0 && factor == 1 {
				free++
			} else if one.tighten > 0 && i == one.from {
				factor *= one.tighten
			}
		}
		if factor != want || free < until/5 || all.at(until-1).floor != p.phases.at(iterations-1).floor {
			t.Errorf("a fit of %d iterations gets the phases %+v", iterations, all)
		}
	}
}

// A fit of a sine is given a random walk, which it can follow only by its process noise.
func TestAFilterThatLosesTheStateGetsMoreProcessNoise(t *testing.T) {
	member := quickModel(t).Model.Members[0]
	rise := func(data series.Series) float64 {
		task := expect.Must(newTask(data, series.Channels{Outputs: 1}, Settings{}))(t)
		expect.NoError(t, task.readyNetworks())
		tracking := expect.Must(task.tracking(&Snapshot{Member: *member}, calibration{1, 1, 1}))(t)
		expect.Between(t, "the paths' noise over the fit's", tracking.PathNoise*tracking.Posterior.ProcessSD()[0]/member.Posterior.ProcessSD()[0], 0.7, 1.01)
		return tracking.Posterior.ProcessSD()[0] / member.Posterior.ProcessSD()[0]
	}
	data, _ := wave(120)
	expect.Between(t, "the rise on the sine", rise(data), 0.99, 1.6)
	random := rand.New(rand.NewPCG(2, 2))
	for i := 1; i < data.X.Rows; i++ {
		data.X.Data[i] = 0.9*data.X.Data[i-1] + 0.3*random.NormFloat64()
	}
	expect.Between(t, "the rise on the walk", rise(data), 3, 26)
}
