package ccnf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/seawhip/seawhip/internal/archive"
	harness "github.com/seawhip/seawhip/models/internal/fit"
)

// searchVersion goes up with any change to the search or to a fit, after which
// old checkpoints no longer resume. They still load as models.
const searchVersion = 2

// checkpointInterval is the least time between two checkpoints. The clock
// decides only when one is written, never what a search does.
const checkpointInterval = 2 * time.Second

var checkpointKind = archive.Kind{Name: "ccnf-checkpoint", Version: 1}

// checkpointManifest is the best model so far, and every fit of the search.
type checkpointManifest struct {
	manifest
	SearchVersion int        `json:"search_version"`
	Fingerprint   string     `json:"fingerprint"`
	Fits          []savedFit `json:"fits"`
}

type savedFit struct {
	Target int `json:"target"`
	fitKey
	fit
}

type checkpointing struct {
	fingerprint string
	due         time.Time
}

// fingerprint digests all that the search depends on.
func (j *job) fingerprint(c *corpus) (string, error) {
	if j.config.Checkpoint == "" {
		return "", nil
	}
	var f harness.Fingerprint
	f.Matrix(c.x)
	f.Ints(c.starts)
	for i, name := range j.names {
		f.Text(name)
		f.Floats(j.labels[i])
	}
	for i, t := range c.topologies {
		if i > 0 && t == c.topologies[i-1] {
			continue
		}
		for _, edges := range slices.Concat(t.Similarity, t.Sparsity) {
			values := []float64{float64(i)}
			for _, e := range edges {
				values = append(values, float64(e.From), float64(e.To), e.Weight)
			}
			f.Floats(values)
		}
	}
	k := &j.config
	f.Ints([]int{len(k.Similarity), len(k.Sparsity), k.Gates, k.Restarts, int(k.Mean), k.Iterations})
	f.Text(fmt.Sprint(k.Seed, k.CCRF, k.Quick))
	err := errors.Join(f.JSON(k.Penalty), f.JSON(j.schema))
	return f.Sum(), err
}

// saveIfDue writes a checkpoint unless one was written lately. Only a failure
// of the first is an error: later, training is worth more than its checkpoint.
// The caller holds the mutex.
func (r *run) saveIfDue() error {
	began := time.Now()
	if began.Before(r.checkpoint.due) {
		return nil
	}
	if err := r.save(); err != nil && r.checkpoint.due.IsZero() {
		return err
	}
	r.checkpoint.due = time.Now().Add(max(checkpointInterval, 20*time.Since(began)))
	return nil
}

func (r *run) save() error {
	if r.config.Checkpoint == "" {
		return nil
	}
	var arrays archive.Arrays
	saved := checkpointManifest{manifest: r.model().pack(&arrays), SearchVersion: searchVersion, Fingerprint: r.checkpoint.fingerprint}
	for target, s := range r.searches {
		for _, key := range slices.SortedFunc(maps.Keys(s.fits), fitKey.compare) {
			f, prefix := s.fits[key], fitPrefix(len(saved.Fits))
			f.weights.pack(&arrays, prefix)
			arrays.PutFloats(prefix+"curve", f.curve)
			saved.Fits = append(saved.Fits, savedFit{target, key, *f})
		}
	}
	return archive.Save(r.config.Checkpoint, checkpointKind, saved, &arrays)
}

func fitPrefix(i int) string { return fmt.Sprintf("fits/%d/", i) }

func (k fitKey) compare(other fitKey) int {
	return cmp.Compare(fmt.Sprint(k), fmt.Sprint(other))
}

// resume reads the fits of an earlier run, if the settings ask for that.
func (r *run) resume() (notes []string, err error) {
	if !r.config.Resume {
		return nil, nil
	}
	path := r.config.Checkpoint
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return []string{fmt.Sprintf("There was no checkpoint at %s, so training started afresh.", path)}, nil
	}
	saved, file, err := archive.Load[checkpointManifest](path, checkpointKind)
	switch {
	case err != nil:
		return nil, err
	case saved.SearchVersion != searchVersion:
		return nil, fmt.Errorf("%s was written by another version, and cannot be resumed; it still opens as a model, the best so far", path)
	case saved.Fingerprint != r.checkpoint.fingerprint:
		return nil, fmt.Errorf("%s cannot be resumed: it was written for other data or other settings", path)
	}
	for i, entry := range saved.Fits {
		if entry.Target < 0 || entry.Target >= len(r.searches) {
			return nil, file.Damaged("fit %d is for target %d of %d", i, entry.Target, len(r.searches))
		}
		s, f := r.searches[entry.Target], entry.fit
		if f.weights, err = r.shell.unpackWeights(file, fitPrefix(i), entry.Mean != EdgeFreeMean); err != nil {
			return nil, err
		}
		if f.curve, err = finiteFloats(file, fitPrefix(i)+"curve", -1); err != nil {
			return nil, err
		}
		if len(f.weights.bias) != entry.Gates || !f.Finished && len(f.curve) >= r.budget.iterations {
			return nil, file.Damaged("fit %d does not match its arrays", i)
		}
		s.fits[entry.fitKey] = &f
		s.offerDraft(entry.fitKey, &f)
		s.worked += float64(len(f.curve)) * r.budget.evaluation(entry.setting)
		r.iterations += len(f.curve)
	}
	return []string{fmt.Sprintf("Training resumed from %s, after %d iterations.", path, r.iterations)}, nil
}
