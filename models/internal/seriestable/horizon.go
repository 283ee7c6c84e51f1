package seriestable

import (
	"cmp"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/matrix"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A Horizon converts from a model's own.
type Horizon struct {
	Steps  int
	Inputs mat.Matrix
	Level  float64
	Paths  int
	Seed   uint64
}

const (
	// A wide interval takes more paths, so that this many lie beyond each end.
	pathsInTail = 5
	// maxForecastCells bounds the numbers in a forecast, with its paths.
	maxForecastCells = 200_000_000
)

// Check returns the horizon's level, and a copy of its inputs with a row for each step.
func (h Horizon) Check(channels series.Channels) (dense.Matrix, tabular.Level, error) {
	rows, cols := matrix.Dims(h.Inputs)
	steps := cmp.Or(h.Steps, rows)
	cells := int64(steps) * int64(channels.Outputs) * int64(tabular.EstimateColumns+h.Paths)
	level, err := tabular.NewLevel(h.Level)
	switch {
	case err != nil:
	case steps < 0 || steps > MaxHorizon:
		err = fmt.Errorf("a forecast has 1 to %d steps, not %d", MaxHorizon, steps)
	case h.Paths < 0 || h.Paths > MaxPaths:
		err = fmt.Errorf("a forecast has up to %d paths, not %d", MaxPaths, h.Paths)
	case channels.Inputs > 0 && rows < max(steps, 1):
		err = fmt.Errorf("the model has inputs, and a forecast needs their values at every future step: %d are given for %d steps", rows, steps)
	case steps == 0:
		err = errors.New("the forecast has no steps")
	case cols != channels.Inputs:
		err = fmt.Errorf("there are %d future inputs, but the model has %d", cols, channels.Inputs)
	case cells > maxForecastCells:
		err = fmt.Errorf("the forecast would hold %d numbers, and the limit is %d: ask for fewer steps or paths", cells, maxForecastCells)
	}
	if err != nil {
		return dense.Matrix{}, 0, err
	}
	u := series.Copy(h.Inputs, steps).Span(0, steps)
	for t := range steps {
		if err := channels.CheckRow(nil, u.Row(t)); err != nil {
			return dense.Matrix{}, 0, fmt.Errorf("future step %d: %w", t+1, err)
		}
	}
	return u, level, nil
}

// Samples is the number of paths to draw: those asked for, enough for the interval, and at least a given number.
func (h Horizon) Samples(level tabular.Level, least int) int {
	return max(h.Paths, least, int(min(pathsInTail/level.Tail(), MaxPaths)))
}
