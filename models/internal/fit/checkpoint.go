package fit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/ranks"
)

// Checkpoints are at least this far apart, and take at most this share of the time.
const (
	checkpointInterval = time.Second
	checkpointShare    = 0.05
)

type checkpoint struct {
	mutex   sync.Mutex
	due     time.Time
	failure error // of the last write
}

func (c *checkpoint) notes() []string {
	if c.failure == nil {
		return nil
	}
	return []string{fmt.Sprintf("The last checkpoint was not written: %v", c.failure)}
}

// Checkpointing reports whether the run keeps a checkpoint.
func (r *Run) Checkpointing() bool { return r.settings.Checkpoint != "" }

// Save writes the checkpoint, if the run keeps one. Training is worth more than its checkpoint,
// so a failure becomes a note. write is never called concurrently.
func (r *Run) Save(write func(path string) error) { r.save(write, true) }

// SaveIfDue is Save, unless a checkpoint was written lately.
func (r *Run) SaveIfDue(write func(path string) error) { r.save(write, false) }

func (r *Run) save(write func(path string) error, force bool) {
	c := &r.checkpoint
	c.mutex.Lock()
	defer c.mutex.Unlock()
	began := time.Now()
	if !r.Checkpointing() || r.team.Rank() > 0 || !force && began.Before(c.due) {
		return
	}
	c.failure = write(r.settings.Checkpoint)
	c.due = time.Now().Add(max(checkpointInterval, time.Duration(float64(time.Since(began))/checkpointShare)))
}

// An Identity tells one search from another.
type Identity struct {
	// Version goes up whenever a model's search would take other steps. 0 marks a file that holds no search.
	Version int `json:"version"`
	// Data and Settings are sums of a [Fingerprint]. A format with one sum for both leaves Settings empty.
	Data     string `json:"data"`
	Settings string `json:"settings"`
}

func (want Identity) mismatch(found Identity) string {
	switch {
	case found.Version == 0:
		return "it is a model, not a checkpoint"
	case found.Version != want.Version:
		return "another version wrote it; it still opens as a model, the best so far"
	case found.Data != want.Data && want.Settings == "":
		return "it was made with other data or other settings"
	case found.Data != want.Data:
		return "it was made with other data"
	case found.Settings != want.Settings:
		return "it was made with other settings"
	}
	return ""
}

// A Manifest is the JSON part of a checkpoint.
type Manifest interface{ Identity() Identity }

// Resume carries on from the run's checkpoint if the settings ask for that and there is one.
// It calls restore only for a checkpoint of this very search. That returns the iterations made so far.
func Resume[M Manifest](r *Run, kind archive.Kind, identity Identity, restore func(M, *archive.File) (iterations int, err error)) error {
	path := r.settings.Checkpoint
	if !r.settings.Resume {
		return nil
	}
	manifest, file, err := load[M](r.team, path, kind)
	if errors.Is(err, fs.ErrNotExist) {
		r.note(fmt.Sprintf("There was no checkpoint at %s, so training started afresh.", path))
		return nil
	}
	if err != nil {
		return err
	}
	if found := manifest.Identity().Version; 0 < found && found < identity.Version {
		return r.startOver(path, found)
	}
	if reason := identity.mismatch(manifest.Identity()); reason != "" {
		return fmt.Errorf("cannot resume from %s: %s", path, reason)
	}
	iterations, err := restore(manifest, file)
	if err != nil {
		return err
	}
	r.progress.Iteration = iterations
	if iterations == 0 { // It may hold other work, such as a search's choices.
		r.note(fmt.Sprintf("Training resumed from %s.", path))
	} else {
		r.note(fmt.Sprintf("Training resumed from %s, after %d iterations.", path, iterations))
	}
	return nil
}

// load gives every rank the file of rank 0, which alone need have it, and may soon replace it.
func load[M Manifest](team *ranks.Team, path string, kind archive.Kind) (manifest M, _ *archive.File, err error) {
	if team.Size() == 1 {
		return archive.Load[M](path, kind)
	}
	var data []byte
	if team.Rank() == 0 {
		data, err = os.ReadFile(path)
	}
	if err = team.Agree(err); err == nil {
		data, err = ranks.First(team, data)
	}
	if err != nil {
		return manifest, nil, err
	}
	return archive.Read[M](data, path, kind)
}

// startOver keeps the checkpoint of an earlier search under another name. Its fits were made and judged in another way.
func (r *Run) startOver(path string, version int) error {
	extension := filepath.Ext(path)
	kept := fmt.Sprintf("%s.search%d%s", strings.TrimSuffix(path, extension), version, extension)
	var err error
	if _, missing := os.Stat(kept); r.team.Rank() == 0 && missing == nil {
		err = fmt.Errorf("cannot resume from %s: an earlier release wrote it, and it cannot be kept as %s, which exists", path, kept)
	} else if r.team.Rank() == 0 {
		err = os.Rename(path, kept)
	}
	if err := r.team.Agree(err); err != nil {
		return err
	}
	r.note(fmt.Sprintf("An earlier release, whose search was another, wrote the checkpoint, so training started afresh. The old checkpoint is now %s, and opens as a model.", kept))
	return nil
}
