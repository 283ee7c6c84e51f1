package optim

import (
	"fmt"

	"github.com/seawhip/seawhip/internal/archive"
)

var stateKind = archive.Kind{Name: "optim-checkpoint", Version: 1}

// stateManifest is the file's own form of a State, which outlives any change to that type.
type stateManifest struct {
	Method        string `json:"method"`
	Iteration     int    `json:"iteration"`
	Evaluations   int    `json:"evaluations"`
	BatchSize     int    `json:"batch_size,omitempty"`
	Rows          int    `json:"rows,omitempty"`
	Seed          uint64 `json:"seed,omitempty"`
	EarlyStopping bool   `json:"early_stopping,omitempty"`
}

// Save writes the state to a file, atomically. The file is a NumPy .npz archive.
func (s *State) Save(path string) error {
	var arrays archive.Arrays
	arrays.PutGroup("", s.Arrays)
	return archive.Save(path, stateKind, stateManifest{
		Method: s.Method, Iteration: s.Iteration, Evaluations: s.Evaluations,
		BatchSize: s.BatchSize, Rows: s.Rows, Seed: s.Seed, EarlyStopping: s.EarlyStopping,
	}, &arrays)
}

// LoadState reads a file written by [State.Save] or [Settings.CheckpointFile].
// If there is no such file, the error wraps [io/fs.ErrNotExist].
func LoadState(path string) (*State, error) {
	m, file, err := archive.Load[stateManifest](path, stateKind)
	if err != nil {
		return nil, err
	}
	state := State{
		Method: m.Method, Iteration: m.Iteration, Evaluations: m.Evaluations,
		BatchSize: m.BatchSize, Rows: m.Rows, Seed: m.Seed, EarlyStopping: m.EarlyStopping,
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
