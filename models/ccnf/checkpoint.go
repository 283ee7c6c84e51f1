package ccnf

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
	"github.com/seawhip/seawhip/models/ccnf/internal/search"
	"github.com/seawhip/seawhip/models/ccnf/internal/store"
	"github.com/seawhip/seawhip/models/internal/fit"
)

var checkpointKind = archive.Kind{Name: "ccnf-checkpoint", Version: 2}

// checkpointManifest is the best model so far, and every fit of the search.
type checkpointManifest struct {
	manifest
	SearchVersion int        `json:"search_version"`
	Fingerprint   string     `json:"fingerprint"`
	LongRuns      bool       `json:"long_runs,omitempty"` // of sequences, in the folds
	Fits          []savedFit `json:"fits"`
}

type savedFit struct {
	Target      int       `json:"target"`
	Mean        Mean      `json:"mean"`
	Gates       int       `json:"gates"`
	Penalty     float64   `json:"penalty"`
	Patches     bool      `json:"patches,omitempty"`
	Holes       bool      `json:"holes,omitempty"`
	Form        savedForm `json:"form,omitempty"`
	Fold        int       `json:"fold"`
	Start       int       `json:"start"`
	Evaluations int       `json:"evaluations"`
	Finished    bool      `json:"finished"`
}

func (m checkpointManifest) Identity() fit.Identity {
	return fit.Identity{Version: m.SearchVersion, Data: m.Fingerprint}
}

// fingerprint digests all that the search depends on.
func (j *job) fingerprint(b *field.Batch) (string, error) {
	var f fit.Fingerprint
	f.Matrix(b.X)
	f.Ints(b.Starts)
	for i, name := range j.names {
		f.Text(name)
		f.Floats(j.labels[i])
	}
	for i, t := range b.Topologies {
		if i > 0 && t == b.Topologies[i-1] {
			continue
		}
		for _, list := range slices.Concat(t.Similarity, t.Sparsity) {
			values := []float64{float64(i)}
			for _, e := range list {
				values = append(values, float64(e.From), float64(e.To), e.Weight)
			}
			f.Floats(values)
		}
	}
	k := &j.config
	f.Ints([]int{len(k.Similarity), len(k.Sparsity), k.Gates, k.Restarts, int(k.Mean), k.Iterations})
	f.Text(fmt.Sprint(k.Seed, k.CCRF, k.Quick))
	// What the first release could not ask for counts only if it is asked for, so that its checkpoints still resume.
	if on, off := k.fixedParts(); on != (Form{}) || off != (Form{}) || j.table && j.logs != nil {
		f.Text(fmt.Sprint(on, "/", off, j.logs))
	}
	err := errors.Join(f.JSON(k.Penalty), f.JSON(savedTableOf(j.schema)))
	return f.Sum(), err
}

func fitPrefix(i int) string { return fmt.Sprintf("fits/%d/", i) }

func (t *training) writeCheckpoint(path string) error {
	var arrays archive.Arrays
	m := checkpointManifest{manifest: t.model(t.search.Outcomes()).pack(&arrays), SearchVersion: t.identity.Version, Fingerprint: t.identity.Data}
	m.LongRuns = !t.search.ShortRuns()
	for i, f := range t.search.Fits() {
		store.PutWeights(&arrays, fitPrefix(i), f.Weights)
		arrays.PutFloats(fitPrefix(i)+"curve", f.Curve)
		m.Fits = append(m.Fits, savedFit{
			Target: f.Target, Mean: Mean(f.Mean), Gates: f.Gates, Penalty: f.Theta, Form: Form(f.Form).names(),
			Patches: f.Scheme == folds.Patches, Holes: f.Scheme == folds.Holes,
			Fold: f.Fold, Start: f.Start, Evaluations: f.Evaluations, Finished: f.Finished,
		})
	}
	return archive.Save(path, checkpointKind, m, &arrays)
}

// restore hands the fits of an earlier run to the search.
func (t *training) restore(m checkpointManifest, file *archive.File) (iterations int, err error) {
	if !m.LongRuns {
		t.search.UseShortRuns()
	}
	shape := t.model(nil)
	for i, entry := range m.Fits {
		f := &search.Fit{Evaluations: entry.Evaluations, Finished: entry.Finished}
		if f.Weights, err = shape.unpackWeights(file, fitPrefix(i), entry.Form.value(), entry.Mean != EdgeFreeMean); err != nil {
			return 0, err
		}
		if f.Curve, err = store.Finite(file, fitPrefix(i)+"curve", -1); err != nil {
			return 0, err
		}
		setting := search.Setting{Mean: search.Mean(entry.Mean), Gates: entry.Gates, Theta: entry.Penalty, Form: f.Weights.Form}
		if entry.Patches {
			setting.Scheme = folds.Patches
		} else if entry.Holes {
			setting.Scheme = folds.Holes
		}
		key := search.Key{Setting: setting, Fold: entry.Fold, Start: entry.Start}
		if err := t.search.Restore(search.Recorded{Target: entry.Target, Key: key, Fit: f}); err != nil {
			return 0, file.Damaged("fit %d %v", i, err)
		}
		iterations += len(f.Curve)
	}
	return iterations, nil
}
