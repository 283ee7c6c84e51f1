package nssm

import (
	"bytes"
	"errors"
	"testing"

	"github.com/seawhip/seawhip/internal/ranks"
)

func TestRanksAllGetTheModelOfOneProcess(t *testing.T) {
	sequences, config := []Sequence{{Outputs: vanDerPol(80, 1)}}, Config{Iterations: 10, Fits: 3}
	alone, _, err := Fit(t.Context(), sequences, config)
	var shared [3]*Model
	errs := ranks.Simulate(len(shared), func(team *ranks.Team) (err error) {
		shared[team.Rank()], _, err = Fit(ranks.With(t.Context(), team), sequences, config)
		return err
	})
	if err = errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	_, want := savedAndLoaded(t, alone)
	for rank, m := range shared {
		if _, got := savedAndLoaded(t, m); !bytes.Equal(got, want) {
			t.Errorf("rank %d has another model", rank)
		}
	}
}
