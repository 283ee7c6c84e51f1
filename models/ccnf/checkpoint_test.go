package ccnf

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// interrupted fits until the whole run, earlier attempts included, has made so many iterations.
func interrupted(t *testing.T, sequences []Sequence, config Config, iterations int) (*Model, *Result) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config.Progress = func(p Progress) {
		if p.Iteration >= iterations {
			cancel()
		}
	}
	model, result, err := Fit(ctx, sequences, config)
	expect.NoError(t, err)
	return model, result
}

func TestResumingGivesTheUnbrokenResult(t *testing.T) {
	sequences, searching := chains(1, 12), small
	if !testing.Short() {
		searching.Penalty.Theta = nil
	}
	for name, c := range map[string]struct {
		sequences []Sequence
		config    Config
	}{
		"by sequence": {sequences, searching}, "by node": {sequences[:3], small},
		"quick": {sequences, Config{Similarity: chainLags, Quick: true, Iterations: 90}},
	} {
		t.Run(name, func(t *testing.T) {
			sequences, config := c.sequences, c.config
			total := 0
			config.Progress = func(p Progress) { total = p.Iteration }
			want, wantResult := fitted(t, sequences, config)

			config.Checkpoint, config.Resume = filepath.Join(t.TempDir(), "checkpoint.npz"), true
			for _, stop := range []int{3, total / 7, total / 2, total - 8} {
				model, result := interrupted(t, sequences, config, stop)
				if result.Status != Cancelled {
					t.Fatalf("stopped after %d of %d iterations, the status is %v", stop, total, result.Status)
				}
				content := expect.Must(Load(config.Checkpoint))(t)
				expect.Near(t, "the checkpoint's mean", expect.Must(content.Predict(sequences[0]))(t).Mean, expect.Must(model.Predict(sequences[0]))(t).Mean, 0)
			}
			redone := 0
			config.Progress = func(Progress) { redone++ }
			got, result := fitted(t, sequences, config)
			if !reflect.DeepEqual(got.targets, want.targets) || !reflect.DeepEqual(result.Targets, wantResult.Targets) {
				t.Errorf("resumed:\n%v\nunbroken:\n%v", result, wantResult)
			}
			// There may be none left, if a free core had made the last fit ahead of time.
			expect.Between(t, "the share of the work in the last attempt", float64(redone)/float64(total), 0, 0.5)
		})
	}
}

// The fits in a checkpoint of the first release were made on other folds, which a resumed search must keep.
func TestShortRunsLastThroughCheckpoints(t *testing.T) {
	sequences, config := chains(1, 40), small
	long, _ := fitted(t, sequences, config)
	config.Checkpoint, config.Resume = filepath.Join(t.TempDir(), "checkpoint.npz"), true
	resumed := func(stop int) *Model {
		expect.NoError(t, os.RemoveAll(config.Checkpoint))
		interrupted(t, sequences, config, 1)
		rewrite(t, config.Checkpoint, checkpointKind, func(m *checkpointManifest) { m.LongRuns, m.Fits = false, nil })
		interrupted(t, sequences, config, stop)
		model, _ := fitted(t, sequences, config)
		return model
	}
	if want := resumed(1); !reflect.DeepEqual(resumed(100).targets, want.targets) || reflect.DeepEqual(want.targets, long.targets) {
		t.Error("the folds are not those of the checkpoint")
	}
}

// firstCycle is the number of iterations after which a search first has something to save.
const firstCycle = 10

// A killed run leaves only what it wrote on the way.
func TestCheckpointIsWrittenWhileTraining(t *testing.T) {
	sequences, config := chains(1, 12), Config{Similarity: chainLags, Quick: true, Iterations: 40}
	config.Checkpoint = filepath.Join(t.TempDir(), "checkpoint.npz")
	var early []byte
	config.Progress = func(p Progress) {
		if p.Iteration == firstCycle+1 {
			early, _ = os.ReadFile(config.Checkpoint)
		}
	}
	want, _ := fitted(t, sequences, config)
	expect.NoError(t, os.WriteFile(config.Checkpoint, early, 0o600))
	config.Resume, config.Progress = true, nil
	got, result := fitted(t, sequences, config)
	if !reflect.DeepEqual(got.targets, want.targets) || !strings.Contains(result.String(), "after 10 iterations.") {
		t.Errorf("resumed:\n%v", result)
	}
}

func TestALostCheckpointDoesNotLoseTheModel(t *testing.T) {
	folder := t.TempDir()
	config := Config{Quick: true, Iterations: 30, Checkpoint: filepath.Join(folder, "checkpoint.npz")}
	config.Progress = func(p Progress) {
		if p.Iteration == firstCycle+1 {
			_ = os.RemoveAll(folder) // the note below shows that it worked
		}
	}
	if _, result := fitted(t, chains(1, 12), config); !strings.Contains(result.String(), "checkpoint was not written") {
		t.Errorf("got\n%v", result)
	}
	_, _, err := Fit(t.Context(), chains(1, 12), config)
	expect.Error(t, err, "checkpoint.npz")
}

func TestResumingRefusesOtherDataAndSettings(t *testing.T) {
	sequences, config := chains(1, 12), small
	config.Checkpoint, config.Resume = filepath.Join(t.TempDir(), "checkpoint.npz"), true
	interrupted(t, sequences, config, 30)
	before := expect.Must(os.ReadFile(config.Checkpoint))(t)
	for _, change := range []func(*Sequence, *Config){
		func(s *Sequence, _ *Config) { s.Y[0]++ },
		func(s *Sequence, _ *Config) { s.X.(*mat.Dense).Set(0, 0, 9) },
		func(s *Sequence, _ *Config) { s.Steps = slices.Delete(sequence.Indices(len(s.Y)+1), 3, 4) },
		func(_ *Sequence, c *Config) { c.Seed++ },
		func(_ *Sequence, c *Config) { c.Iterations++ },
		func(_ *Sequence, c *Config) { c.Quick = true },
		func(_ *Sequence, c *Config) { c.Penalty.Alpha = new(1.0) },
		func(_ *Sequence, c *Config) { c.Similarity, c.Sparsity = nil, c.Similarity },
	} {
		data, settings := chains(1, 12), config
		change(&data[5], &settings)
		_, _, err := Fit(t.Context(), data, settings)
		expect.Error(t, err, config.Checkpoint, "other data or other settings")
	}
	if !slices.Equal(before, expect.Must(os.ReadFile(config.Checkpoint))(t)) {
		t.Error("a refused run changed the checkpoint")
	}
	rewrite(t, config.Checkpoint, checkpointKind, func(m *checkpointManifest) { m.SearchVersion++ })
	_, _, err := Fit(t.Context(), sequences, config)
	expect.Error(t, err, "another version")
	expect.Must(Load(config.Checkpoint))(t)
}

// rewrite changes a file's manifest, and keeps its arrays.
func rewrite[M any](t *testing.T, path string, kind archive.Kind, change func(*M)) {
	t.Helper()
	content, file, err := archive.Load[M](path, kind)
	expect.NoError(t, err)
	var arrays archive.Arrays
	for _, name := range file.Names() {
		if strings.HasSuffix(name, "/links") {
			arrays.PutInts(name, expect.Must(file.Ints(name))(t), file.Shape(name)...)
		} else {
			arrays.PutFloats(name, expect.Must(file.Floats(name))(t), file.Shape(name)...)
		}
	}
	change(&content)
	expect.NoError(t, archive.Save(path, kind, content, &arrays))
}

func TestAnEarlyEndGivesTheBestModelSoFar(t *testing.T) {
	sequences, config := chains(1, 12), Config{Similarity: chainLags, Quick: true}
	miss := func(m *Model) float64 {
		return floats.Distance(expect.Must(m.Predict(sequences[0]))(t).Mean, sequences[0].Y, 2)
	}
	config.TimeLimit = time.Nanosecond
	start, result := fitted(t, sequences, config)
	if result.Status != TimeLimit || !strings.Contains(result.String(), "best model so far") {
		t.Errorf("got\n%v", result)
	}
	config.TimeLimit = 0
	later, result := interrupted(t, sequences, config, 8)
	expect.Between(t, "iterations", float64(result.Targets[0].Iterations), 8, 8)
	expect.Between(t, "the share of the start's error", miss(later)/miss(start), 0, 0.7)
}
func TestResumingRefusesSenselessNumbers(t *testing.T) {
	sequences, config := chains(1, 12), small
	config.Checkpoint, config.Resume = filepath.Join(t.TempDir(), "checkpoint.npz"), true
	interrupted(t, sequences, config, 60)
	original := expect.Must(os.ReadFile(config.Checkpoint))(t)
	for want, change := range map[string]func(*savedFit){
		"target -1":      func(f *savedFit) { f.Target = -1 },
		"-5 evaluations": func(f *savedFit) { f.Evaluations = -5 },
		"fold 9":         func(f *savedFit) { f.Fold = 9 },
		"start -1":       func(f *savedFit) { f.Start = -1 },
		"penalty -2":     func(f *savedFit) { f.Penalty = -2 },
		"its arrays":     func(f *savedFit) { f.Gates++ },
	} {
		expect.NoError(t, os.WriteFile(config.Checkpoint, original, 0o600))
		rewrite(t, config.Checkpoint, checkpointKind, func(m *checkpointManifest) { change(&m.Fits[0]) })
		_, _, err := Fit(t.Context(), sequences, config)
		expect.Error(t, err, config.Checkpoint, "fit 0", want)
	}
}
