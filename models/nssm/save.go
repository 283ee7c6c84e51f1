package nssm

import (
	"fmt"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/nssm/internal/format"
	"github.com/seawhip/seawhip/models/nssm/internal/search"
)

// Kind is the kind that a saved model or checkpoint states in its manifest.
const Kind = "nssm"

// Save writes the model to a file, which is replaced atomically. A loaded
// model gives the same bits as this one.
func (m *Model) Save(path string) error {
	if m.trained == nil {
		return fmt.Errorf("cannot save %s: the model is empty", path)
	}
	content, arrays := m.pack()
	return archive.Save(path, content.Kind(), content, arrays)
}

func (m *Model) pack() (format.Manifest, *archive.Arrays) {
	return m.content().Pack()
}

func (m *Model) content() format.Model {
	if m.parts != nil {
		return format.Model{Each: saved.Each(m.parts, (*Model).content)}
	}
	return format.Model{Trained: m.trained, Memory: m.memory, Report: m.report, Alarms: m.alarms}
}

func modelOf(content format.Model) *Model {
	if content.Each != nil {
		return joinParts(saved.Each(content.Each, modelOf))
	}
	m := newModel(content.Trained, content.Memory, content.Report)
	m.alarms = content.Alarms
	return m
}

// Load reads a saved model. A checkpoint opens as its best model so far.
func Load(path string) (*Model, error) {
	return unpack(archive.Load[format.Manifest](path, format.Kind))
}

func unpack(content format.Manifest, file *archive.File, err error) (*Model, error) {
	if err != nil {
		return nil, err
	}
	m, err := content.Unpack(file)
	if err != nil {
		return nil, err
	}
	return modelOf(m), nil
}

// openCheckpoint returns how to save the search and, if it is to be resumed, how to restore it.
func (j *job) openCheckpoint(run *fit.Run) (save search.Saver, restore func() error, err error) {
	if !run.Checkpointing() {
		return nil, nil, nil
	}
	identity, err := j.identify()
	if err != nil {
		return nil, nil, err
	}
	save = func(path string, state search.State, best *search.Outcome) error {
		content, arrays := j.model(best).pack()
		content.AddSearch(arrays, identity, state)
		return archive.Save(path, content.Kind(), content, arrays)
	}
	err = fit.Resume(run, format.Kind, identity, func(content format.Manifest, file *archive.File) (int, error) {
		restore = func() error { return content.Restore(file, j.search) }
		return content.Iterations(), nil
	})
	return save, restore, err
}

// identify digests all that decides the steps of the search.
func (j *job) identify() (fit.Identity, error) {
	var settings fit.Fingerprint
	c := &j.config
	settings.Text(fmt.Sprint(c.States, c.Hidden, c.Linear, c.Fits, c.Plain, c.Taylor, c.Horizon, c.Noise, c.Hold, c.Seed, c.Quick, c.Iterations))
	settings.Text(fmt.Sprint(c.Seasons, c.NoSeasons, c.Log, j.logs, c.Regimes, c.Dwell))
	if c.From != nil {
		content, _ := c.From.pack()
		if err := settings.JSON(content); err != nil {
			return fit.Identity{}, err
		}
	}
	sum, err := format.DataSum(j.raw, j.schema)
	return fit.Identity{Version: search.Version, Data: sum, Settings: settings.Sum()}, err
}
