package main

import (
	"bytes"
	"context"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

func TestSavedModelKnowsHowFarABallFlies(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.npz")
	if err := train(t.Context(), "throws.csv", path, optim.Settings{Iterations: 500}); err != nil {
		t.Fatal(err)
	}
	m := newModel(mat.NewDense(2, 2, nil), mat.NewDense(2, 1, nil))
	if err := m.params().Load(path); err != nil {
		t.Fatal(err)
	}
	got, err := m.predict(graph.New().Data("x", mat.NewDense(1, 2, []float64{20, 45}))).Eval(nil)
	if err != nil {
		t.Fatal(err)
	}
	if want := 20 * 20 / 9.81; math.Abs(got.At(0, 0)-want) > 1 {
		t.Errorf("20 m/s at 45° carries %v m, want %v", got, want)
	}
}

func TestInterruptedRunEndsWithTheSameModel(t *testing.T) {
	whole, broken := filepath.Join(t.TempDir(), "model.npz"), filepath.Join(t.TempDir(), "model.npz")
	run := func(path string, interruptAt int) (saved []byte, iterations int) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err := train(ctx, "", path, optim.Settings{Iterations: 60, Callback: func(p optim.Progress) error {
			if iterations++; p.Iteration == interruptAt {
				cancel()
			}
			return nil
		}})
		if err != nil {
			t.Fatal(err)
		}
		if saved, err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
		return saved, iterations
	}
	want, _ := run(whole, 0)
	run(broken, 25)
	if got, iterations := run(broken, 0); iterations != 35 || !bytes.Equal(got, want) {
		t.Errorf("after %d more iterations the models are equal: %v", iterations, bytes.Equal(got, want))
	}
}
