package nssm

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/nssm/internal/format"
)

func TestResumeGivesTheUnbrokenResult(t *testing.T) {
	data := []Sequence{{Outputs: vanDerPol(60, 1)}}
	config := Config{Seed: 2, Iterations: 130, Fits: 2}
	linear, total := 0, 0 // the iterations before the networks', and up to their end
	config.Progress = func(p Progress) {
		if strings.HasPrefix(p.Stage, "round") {
			linear, total = cmp.Or(linear, p.Iteration), p.Iteration
		}
	}
	want, wantResult, err := Fit(t.Context(), data, config)
	expect.NoError(t, err)

	config.Checkpoint, config.Resume = filepath.Join(t.TempDir(), "checkpoint.npz"), true
	for _, stop := range []int{linear + 1, linear + (total-linear)/3, total - 30} {
		ctx, cancel := context.WithCancel(t.Context())
		config.Progress = func(p Progress) {
			if p.Iteration >= stop && strings.HasPrefix(p.Stage, "round") {
				cancel()
			}
		}
		_, result, err := Fit(ctx, data, config)
		cancel()
		expect.NoError(t, err)
		if result.Status != Cancelled {
			t.Fatalf("stopped at %d of %d, the status is %v", stop, total, result.Status)
		}
		soFar, err := Load(config.Checkpoint)
		expect.NoError(t, err)
		expect.Between(t, "a forecast of the checkpoint", onward(t, soFar, 1).Mean.At(0, 0), 1000, 9000)
	}

	// The second of these resumes a finished search.
	for range 2 {
		steps := 0
		config.Progress = func(p Progress) {
			if strings.HasPrefix(p.Stage, "round") {
				steps++
			}
		}
		got, gotResult, err := Fit(t.Context(), data, config)
		expect.NoError(t, err)
		expect.Notes(t, gotResult.Notes[len(wantResult.Notes):], "Training resumed")
		if gotResult.Notes = wantResult.Notes; !mat.Equal(onward(t, got, 5).Mean, onward(t, want, 5).Mean) || !reflect.DeepEqual(gotResult, wantResult) {
			t.Errorf("resumed:\n%v\nunbroken:\n%v", gotResult, wantResult)
		}
		expect.Between(t, "the iterations after resuming", float64(steps), 0, float64(total-linear)/2)
	}
}

func TestResumeRefusesAnotherJob(t *testing.T) {
	data := []Sequence{{Outputs: vanDerPol(40, 1)}}
	config := Config{Quick: true, Iterations: 5, Checkpoint: filepath.Join(t.TempDir(), "checkpoint.npz"), Resume: true}
	m, _, err := Fit(t.Context(), data, config)
	expect.NoError(t, err)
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
	expect.NoError(t, m.Save(config.Checkpoint))
	refused(data, config, "not a checkpoint")
}

func TestALostCheckpointDoesNotLoseTheModel(t *testing.T) {
	folder, data := t.TempDir(), []Sequence{{Outputs: vanDerPol(40, 1)}}
	config := Config{Quick: true, Iterations: 20, Checkpoint: filepath.Join(folder, "checkpoint.npz")}
	config.Progress = func(Progress) { _ = os.RemoveAll(folder) } // the note below shows that it worked
	_, result, err := Fit(t.Context(), data, config)
	expect.NoError(t, err)
	if result.Status != Finished || !strings.Contains(result.String(), "checkpoint was not written") {
		t.Errorf("got\n%v", result)
	}
	_, _, err = Fit(t.Context(), data, config)
	expect.Error(t, err, "checkpoint.npz")
}

func TestResumeRefusesASenselessCheckpoint(t *testing.T) {
	data := []Sequence{{Outputs: vanDerPol(60, 1)}}
	config := Config{Iterations: 20, Fits: 2, Checkpoint: filepath.Join(t.TempDir(), "checkpoint.npz"), Resume: true}
	_, _, err := Fit(t.Context(), data, config)
	expect.NoError(t, err)
	sound := must(os.ReadFile(config.Checkpoint))
	for want, damage := range map[string]func(*format.Manifest){
		"error is negative":      func(m *format.Manifest) { m.Search.Trials[0].Error = -1 },
		"best error is negative": func(m *format.Manifest) { m.Search.Trials[1].Best.Error = -1 },
		"weights are missing":    func(m *format.Manifest) { m.Search.Trials[0].Best = nil },
		"of -3 iterations":       func(m *format.Manifest) { m.Search.Trials[0].Iterations = -3 },
		"lists a fit 99":         func(m *format.Manifest) { m.Search.Running[0] = 99 },
		"does not fit":           func(m *format.Manifest) { m.Search.Round = 99 },
		"has 1 fits":             func(m *format.Manifest) { m.Search.Trials = m.Search.Trials[:1] },
	} {
		content, file, err := archive.Read[format.Manifest](sound, "", format.Kind)
		expect.NoError(t, err)
		var arrays archive.Arrays
		for _, name := range file.Names() {
			if values, err := file.Floats(name); err == nil {
				arrays.PutFloats(name, values, file.Shape(name)...)
			}
		}
		damage(&content)
		expect.NoError(t, archive.Save(config.Checkpoint, format.Kind, content, &arrays))
		_, _, err = Fit(t.Context(), data, config)
		expect.Error(t, err, "checkpoint.npz is damaged", want)
	}
}
