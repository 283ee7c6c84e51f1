package optim_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

// testResumption breaks a run after each number of evaluations, in a line search
// too, and carries it on from its file with a new objective.
func testResumption(t *testing.T, method optim.Method, problem func() (optim.Objective, optim.Settings)) {
	whole, settings := problem()
	want := minimize(t, whole, method, &settings)
	file := filepath.Join(t.TempDir(), "state.npz")
	for evaluations := 1; evaluations <= want.Evaluations; evaluations += 1 + evaluations/12 {
		objective, settings := problem()
		settings.Evaluations = evaluations
		settings.Checkpoint = func(s *optim.State) error { return s.Save(file) }
		minimize(t, objective, method, &settings)

		objective, settings = problem()
		var err error
		if settings.Resume, err = optim.LoadState(file); err != nil {
			t.Fatal(err)
		}
		got := minimize(t, objective, method, &settings)
		got.Elapsed = want.Elapsed
		if *got != *want || !slices.Equal(position(objective), position(whole)) {
			t.Fatalf("broken after %d evaluations: got %v, want %v", evaluations, got, want)
		}
	}
}

func TestResumesBitForBit(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		testResumption(t, method, func() (optim.Objective, optim.Settings) {
			return &withMetric{Objective: rosenbrock(), curvature: varyingCurvature}, optim.Settings{Iterations: 30}
		})
		testResumption(t, method, func() (optim.Objective, optim.Settings) {
			return rosenbrock(), optim.Settings{Iterations: 100, CostTolerance: 0.5}
		})
		testResumption(t, method, func() (optim.Objective, optim.Settings) {
			objective := rosenbrock()
			stopping := &optim.EarlyStopping{Validate: distanceTo(objective, make([]float64, 12)), Every: 3, Patience: 4}
			return objective, optim.Settings{Iterations: 50, EarlyStopping: stopping}
		})
	})
}

func TestResumesMiniBatches(t *testing.T) {
	forEachBatchMethod(t, func(t *testing.T, method optim.Method) {
		testResumption(t, method, func() (optim.Objective, optim.Settings) {
			objective := newRegression(23, 1)
			stopping := &optim.EarlyStopping{Validate: distanceTo(objective, []float64{0.5, -1, 0}), Patience: 3}
			return objective, optim.Settings{Epochs: 20, BatchSize: 5, Seed: 1 << 63, EarlyStopping: stopping}
		})
	})
}

func TestCallbackTakesAStateThatLasts(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		whole := rosenbrock()
		var state *optim.State
		minimize(t, whole, method, &optim.Settings{Iterations: 20, Callback: func(p optim.Progress) error {
			if p.Iteration == 8 {
				state = p.State()
			}
			return nil
		}})
		for range 2 {
			objective := rosenbrock()
			minimize(t, objective, method, &optim.Settings{Iterations: 20, Resume: state})
			if !slices.Equal(position(objective), position(whole)) {
				t.Error("the resumed run ended elsewhere")
			}
		}
	})
}

func TestCheckpointFileIsWrittenPeriodically(t *testing.T) {
	file := filepath.Join(t.TempDir(), "state.npz")
	if _, err := optim.LoadState(file); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	objective := rosenbrock()
	minimize(t, objective, nil, &optim.Settings{
		Iterations: 4, CheckpointFile: file, CheckpointInterval: time.Nanosecond,
		Callback: func(p optim.Progress) error {
			if state, err := optim.LoadState(file); err != nil || state.Iteration != p.Iteration-1 {
				t.Errorf("at iteration %d the file gave %+v and %v", p.Iteration, state, err)
			}
			return pause(p)
		},
	})
	if state, err := optim.LoadState(file); err != nil || !slices.Equal(state.Position(), position(objective)) {
		t.Errorf("the last checkpoint is %+v (%v)", state, err)
	}

	result, err := optim.Minimize(t.Context(), rosenbrock(), nil, &optim.Settings{CheckpointFile: filepath.Join(file, "below")})
	if result != nil || err == nil {
		t.Errorf("a path that cannot be written gave %v and %v", result, err)
	}
	if err := os.Truncate(file, 300); err != nil {
		t.Fatal(err)
	}
	if _, err := optim.LoadState(file); err == nil || !strings.Contains(err.Error(), "state.npz") {
		t.Errorf("a truncated file gave %v", err)
	}
}

func TestResumeRefusesAnotherRun(t *testing.T) {
	type attempt struct {
		objective optim.Objective
		method    optim.Method
		optim.Settings
	}
	for want, change := range map[string]func(*attempt){
		"method was Adam and is now SGD": func(a *attempt) { a.method = &optim.SGD{} },
		"parameters was 3 and is now 12": func(a *attempt) { a.objective, a.BatchSize = rosenbrock(), 0 },
		"batch size was 5 and is now 6":  func(a *attempt) { a.BatchSize = 6 },
		"rows was 23 and is now 24":      func(a *attempt) { a.objective = newRegression(24, 1) },
		"seed was 0 and is now 1":        func(a *attempt) { a.Seed = 1 },
		"data or the model differ":       func(a *attempt) { a.objective = newRegression(23, 2) },
		`"adam/mean" has 0 values`:       func(a *attempt) { delete(a.Resume.Arrays, "adam/mean") },
		`"plateau/length" is -1`:         func(a *attempt) { a.Resume.Arrays["plateau/length"][0] = -1 },
		"State.Iteration is -1":          func(a *attempt) { a.Resume.Iteration = -1 },
	} {
		a := attempt{newRegression(23, 1), &optim.Adam{}, optim.Settings{Iterations: 7, BatchSize: 5}}
		a.Checkpoint = func(s *optim.State) error {
			a.Resume = s
			return nil
		}
		minimize(t, a.objective, a.method, &a.Settings)
		change(&a)
		if _, err := optim.Minimize(t.Context(), a.objective, a.method, &a.Settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The sample is ten iterations of L-BFGS on rosenbrock, as version 1 of the file
// format wrote them. Never write it again.
func TestSampleCheckpointResumes(t *testing.T) {
	state, err := optim.LoadState(filepath.Join("testdata", "lbfgs_v1.npz"))
	if err != nil {
		t.Fatal(err)
	}
	objective := rosenbrock()
	result := minimize(t, objective, &optim.LBFGS{}, &optim.Settings{Resume: state})
	if state.Iteration != 10 || !floats.EqualApprox(position(objective), slices.Repeat([]float64{1}, 12), 1e-6) {
		t.Errorf("from iteration %d: %v", state.Iteration, result)
	}
}
