package main

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/optim/cluster"
)

func TestRanksPrintWhatOneProcessDoes(t *testing.T) {
	var alone, shared strings.Builder
	errs := ranks.Simulate(3, func(team *ranks.Team) error { return run(t.Context(), (*cluster.World)(team), &shared) })
	if err := errors.Join(append(errs, run(t.Context(), nil, &alone))...); err != nil {
		t.Fatal(err)
	}
	var slope, se float64
	if _, err := fmt.Sscanf(alone.String(), "slope %g ± %g", &slope, &se); err != nil || math.Abs(slope-2) > 0.05 || shared.String() != alone.String() {
		t.Errorf("alone: %sshared: %s%v", &alone, &shared, err)
	}
}
