package main

import (
	"path/filepath"
	"testing"

	"github.com/seawhip/seawhip/optim"
)

func TestLearnsTheSpirals(t *testing.T) {
	result, accuracy, err := run(t.Context(), filepath.Join(t.TempDir(), "spirals.npz"))
	if err != nil {
		t.Fatal(err)
	}
	if accuracy < 0.95 || result.Status != optim.EarlyStopped {
		t.Errorf("accuracy %v; %v", accuracy, result)
	}
}
