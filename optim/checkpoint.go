package optim

import (
	"fmt"

	"github.com/seawhip/seawhip/internal/archive"
)

var stateKind = archive.Kind{Name: "optim-checkpoint", Version: 1}

// Save writes the state to a file, atomically. The file is a NumPy .npz archive.
func (s *State) Save(path string) error {
	var arrays archive.Arrays
	arrays.PutGroup("", s.Arrays)
	return archive.Save(path, stateKind, s, &arrays)
}

// LoadState reads a file written by [State.Save] or [Settings.CheckpointFile].
// If there is no such file, the error wraps [io/fs.ErrNotExist].
func LoadState(path string) (*State, error) {
	state, file, err := archive.Load[State](path, stateKind)
	if err != nil {
		return nil, err
	}
	if state.Arrays, err = file.Group(""); err != nil {
		return nil, err
	}
	if len(state.Arrays["x"]) == 0 {
		return nil, file.Damaged("it holds no parameters")
	}
	return &state, nil
}

func (r *run) checkpoint() error {
	if err := r.writeCheckpointFile(); err != nil || r.settings.Checkpoint == nil {
		return err
	}
	r.objective.SetPosition(r.at.x)
	if err := r.settings.Checkpoint(r.state().clone()); err != nil {
		return fmt.Errorf("checkpoint: %w", err)
	}
	return nil
}

func (r *run) writeCheckpointFile() error {
	if r.settings.CheckpointFile == "" {
		return nil
	}
	return r.state().Save(r.settings.CheckpointFile)
}
