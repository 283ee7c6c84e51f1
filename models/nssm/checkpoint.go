package nssm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/archive"
	harness "github.com/seawhip/seawhip/models/internal/fit"
)

// searchVersion changes whenever a search would take other steps. An older checkpoint still opens as a model.
const searchVersion = 3

// A checkpoint is a model file, of the best model so far, that also holds the race.
type checkpoint struct {
	manifest
	Search *savedSearch `json:"search,omitempty"`
}

type savedSearch struct {
	Version  int      `json:"version"`
	Identity identity `json:"identity"`
	race
}

// An identity holds fingerprints of all that decides the course of a search.
type identity struct {
	Data     string `json:"data"`
	Settings string `json:"settings"`
}

func (t *task) identify() (identity, error) {
	var data, settings harness.Fingerprint
	x, u := t.standard.views()
	data.Floats(x.data)
	data.Floats(u.data)
	data.Ints(t.standard.lengths)
	settings.Text(fmt.Sprint(t.States, t.Hidden, t.Linear, t.Fits, t.Plain, t.Taylor, t.Horizon, t.Noise, t.Hold, t.Seed, t.Quick, t.Iterations))
	if t.From != nil {
		for _, m := range t.From.members {
			for _, p := range m.weights.params() {
				settings.Floats(p.Value().Data())
			}
		}
	}
	err := cmp.Or(data.JSON(t.summary.Scaling), data.JSON(t.columns))
	return identity{Data: data.Sum(), Settings: settings.Sum()}, err
}

func trialPrefix(i int) string { return fmt.Sprintf("search/%d/", i) }

// saveProgress writes the checkpoint, if there is one, with the best single fit as its model.
func (s *search) saveProgress() error {
	if s.Checkpoint == "" {
		return nil
	}
	began, trials := time.Now(), slices.Clone(s.race.Trials)
	if !slices.ContainsFunc(trials, func(fit trial) bool { return fit.Best != nil }) {
		if err := s.consider(&trials[s.race.Running[0]]); err != nil {
			return err
		}
	}
	m, _, err := s.assemble(trials, 1, Cancelled)
	if err == nil {
		err = s.save(m)
	}
	s.lastSaved, s.saveEffort = time.Now(), time.Since(began)
	return err
}

// save writes the checkpoint, if there is one, with m as its model.
func (s *search) save(m *Model) error {
	if s.Checkpoint == "" {
		return nil
	}
	model, arrays := m.pack()
	for i, fit := range s.race.Trials {
		prefix := trialPrefix(i)
		arrays.PutFloats(prefix+"curve", fit.curve)
		if fit.Best != nil {
			fit.Best.weights.store(arrays, prefix+"best/")
		}
		if fit.weights != nil {
			fit.weights.store(arrays, prefix)
			for _, p := range fit.states.Params() {
				arrays.PutFloats(prefix+p.Name(), p.Value().Data(), p.Shape()...)
			}
		}
	}
	saved := checkpoint{model, &savedSearch{searchVersion, s.identity, s.race}}
	if err := archive.Save(s.Checkpoint, modelKind, saved, arrays); err != nil {
		return fmt.Errorf("saving the checkpoint: %w", err)
	}
	return nil
}

// resume takes the race from the checkpoint, if it is asked to and there is one.
func (s *search) resume() (resumed bool, err error) {
	if s.Checkpoint == "" {
		return false, nil
	}
	if s.identity, err = s.identify(); err != nil || !s.Resume {
		return false, err
	}
	if _, err := os.Stat(s.Checkpoint); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	saved, file, err := archive.Load[checkpoint](s.Checkpoint, modelKind)
	if err != nil {
		return false, err
	}
	var reason string
	switch found := saved.Search; {
	case found == nil:
		reason = "it is a model, not a checkpoint"
	case found.Version != searchVersion:
		reason = "another version wrote it; it still opens as a model, which can be trained further"
	case found.Identity.Data != s.identity.Data:
		reason = "it was made with other data"
	case found.Identity.Settings != s.identity.Settings:
		reason = "it was made with other settings"
	default:
		return true, s.restore(found.race, file)
	}
	return false, fmt.Errorf("cannot resume from %s: %s", s.Checkpoint, reason)
}

func (s *search) restore(r race, file *archive.File) error {
	if len(r.Trials) != len(s.plan.designs) || r.Round < 0 || r.Round > len(s.plan.rounds) ||
		len(r.Running) != s.plan.rounds[min(r.Round, len(s.plan.rounds)-1)].fits {
		return file.Damaged("its search does not fit the settings")
	}
	for n, i := range r.Running {
		if i < 0 || i >= len(r.Trials) || slices.Index(r.Running, i) != n {
			return file.Damaged("its search lists a fit %d", i)
		}
	}
	for i := range r.Trials {
		fit, prefix := &r.Trials[i], trialPrefix(i)
		fit.design = s.plan.designs[i]
		var err error
		if fit.curve, err = file.Floats(prefix+"curve", -1); err != nil {
			return err
		}
		if best := fit.Best; best != nil {
			if best.weights, err = loadPosterior(file, prefix+"best/", fit.Architecture); err != nil {
				return err
			}
			best.weights.NoiseFloor = best.Floor
			if err := best.Tuning.check(fit.Architecture.States); err != nil {
				return file.Damaged("%w", err)
			}
		}
		if n := slices.Index(r.Running, i); n == 0 || (n > 0 && fit.Iterations > 0) {
			if err := s.restoreTrial(fit, file, prefix); err != nil {
				return err
			}
		}
	}
	s.race = r
	return nil
}

func (s *search) restoreTrial(fit *trial, file *archive.File, prefix string) (err error) {
	if fit.weights, err = loadPosterior(file, prefix, fit.Architecture); err != nil {
		return err
	}
	if fit.states, err = newStates(graph.NewArray(nil, s.course.x.rows, fit.Architecture.States), s.level.lengths); err != nil {
		return err
	}
	for _, p := range fit.states.Params() {
		values, err := file.Floats(prefix+p.Name(), p.Shape()...)
		if err != nil {
			return err
		}
		if err := p.Set(graph.NewArray(values, p.Shape()...)); err != nil {
			return file.Damaged("%v", err)
		}
	}
	fit.weights.NoiseFloor = s.plan.phases.at(max(fit.Iterations-1, 0)).floor
	return nil
}
