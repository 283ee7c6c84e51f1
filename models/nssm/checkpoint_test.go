package nssm

import (
	"context"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestResumeGivesTheUnbrokenResult(t *testing.T) {
	data := []Sequence{{Outputs: vanDerPol(40, 1)}}
	config := Config{Seed: 2, Iterations: 130, Fits: 2}
	total := 0
	config.Progress = func(p Progress) { total = p.Iteration }
	want, wantResult, err := Fit(t.Context(), data, config)
	noError(t, err)

	config.Checkpoint, config.Resume = filepath.Join(t.TempDir(), "checkpoint.npz"), true
	for _, stop := range []int{1, total / 3, total - 30} {
		ctx, cancel := context.WithCancel(t.Context())
		config.Progress = func(p Progress) {
			if p.Iteration >= stop {
				cancel()
			}
		}
		_, result, err := Fit(ctx, data, config)
		cancel()
		noError(t, err)
		if result.Status != Cancelled {
			t.Fatalf("stopped at %d of %d, the status is %v", stop, total, result.Status)
		}
		soFar, err := Load(config.Checkpoint)
		noError(t, err)
		within(t, "a forecast of the checkpoint", onward(t, soFar, 1).Mean.At(0, 0), 1000, 9000)
	}

	// The second of these resumes a finished search.
	for range 2 {
		steps := 0
		config.Progress = func(Progress) { steps++ }
		got, gotResult, err := Fit(t.Context(), data, config)
		noError(t, err)
		if !mat.Equal(onward(t, got, 5).Mean, onward(t, want, 5).Mean) || !reflect.DeepEqual(gotResult, wantResult) {
			t.Errorf("resumed:\n%v\nunbroken:\n%v", gotResult, wantResult)
		}
		within(t, "the iterations after resuming", float64(steps), 0, float64(total/2))
	}
}

func TestResumeRefusesAnotherJob(t *testing.T) {
	data := []Sequence{{Outputs: vanDerPol(40, 1)}}
	config := Config{Quick: true, Iterations: 5, Checkpoint: filepath.Join(t.TempDir(), "checkpoint.npz"), Resume: true}
	m, _, err := Fit(t.Context(), data, config)
	noError(t, err)
	refused := func(data []Sequence, config Config, want string) {
		t.Helper()
		if _, _, err := Fit(t.Context(), data, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
	refused([]Sequence{{Outputs: vanDerPol(40, 2)}}, config, "other data")
	other := config
	other.Seed++
	refused(data, other, "other settings")
	noError(t, m.Save(config.Checkpoint))
	refused(data, config, "not a checkpoint")
}
