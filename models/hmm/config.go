package hmm

import (
	"fmt"
	"time"

	"github.com/seawhip/seawhip/internal/enum"
	"github.com/seawhip/seawhip/models/hmm/internal/search"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
)

// Config holds the settings of [Fit]. The zero value chooses everything from the training data.
type Config struct {
	// Regimes is the number of regimes. 0: chosen, or with two or more labels, their number.
	Regimes int
	// Lags is the number of past steps on which the outputs depend, as in new(2). nil: chosen.
	Lags *int
	// Correlated says whether the outputs' noise is correlated within a regime, with a full covariance.
	// Auto: chosen along with Regimes or Lags, and Off if both of those are given.
	Correlated Choice
	// Dwell is about how many steps a regime lasts, and keeps the regimes from changing much more often. 0: not known.
	Dwell int
	// LeftToRight makes every sequence start in the first regime, and move only to the next one.
	LeftToRight bool

	Seed uint64
	// Quick makes one fit, with no search: 3 regimes, no lags and no correlation, unless they are given.
	Quick bool
	// Iterations is the most that any fit is trained. 0 means 200.
	Iterations int
	// TimeLimit, if not 0, ends the search with the best model so far. The result then depends on the machine.
	TimeLimit time.Duration
	// Checkpoint is a file to which the search is saved as it goes. [Load] opens it as the best model so far.
	Checkpoint string
	// Resume carries on from Checkpoint, if it exists, to the result of an unbroken run.
	// The data and the settings, but for TimeLimit, must be the same.
	Resume bool
	// CheckGradient compares the first fit's gradient with finite differences before training. A mismatch is an error.
	CheckGradient bool
	// Progress, if not nil, is called after each iteration, and never concurrently.
	Progress func(Progress)
}

// A Choice is a switch that may be left to the search.
type Choice int

// The choices.
const (
	Auto Choice = iota
	On
	Off
)

var choiceNames = enum.Names[Choice]{"auto", "on", "off"}

// String returns "auto", "on" or "off".
func (c Choice) String() string { return choiceNames.Of(c) }

// MarshalText implements [encoding.TextMarshaler].
func (c Choice) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Choice) UnmarshalText(text []byte) error { return choiceNames.Parse(c, string(text)) }

// Progress describes a running fit.
type Progress struct {
	Stage string
	// Iteration counts those of every fit so far. Cost is that of the fit that made the last.
	Iteration int
	Cost      float64
	// Done is the estimated share of the whole job, from 0 to 1.
	Done float64
}

const maxIterations = 100_000

func (c *Config) searchSettings(labels []string) (search.Settings, error) {
	s := search.Settings{
		Regimes: c.Regimes, Dwell: regimes.Dwell(c.Dwell), LeftToRight: c.LeftToRight,
		Quick: c.Quick, Iterations: c.Iterations, Seed: c.Seed, Names: labels,
	}
	switch c.Correlated {
	case Auto:
	case On, Off:
		s.Correlated = new(c.Correlated == On)
	default:
		return s, fmt.Errorf("Config.Correlated must be auto, on or off, not %d", c.Correlated)
	}
	if c.Lags != nil {
		s.Lags = *c.Lags
	}
	for _, size := range []struct {
		field       string
		value, most int
	}{
		{"Regimes", s.Regimes, regimes.Max}, {"Lags", s.Lags, search.MostRegressors},
		{"Dwell", c.Dwell, series.MaxSteps}, {"Iterations", s.Iterations, maxIterations},
	} {
		if size.value < 0 || size.value > size.most {
			return s, fmt.Errorf("%s is %d, but must be at most %d, and not negative", "Config."+size.field, size.value, size.most)
		}
	}
	if c.Lags == nil {
		s.Lags = -1
	}
	return s, nil
}

func (c *Config) runSettings() fit.Settings {
	return fit.Settings{
		Seed: c.Seed, TimeLimit: c.TimeLimit, Checkpoint: c.Checkpoint, Resume: c.Resume,
		CheckGradient: c.CheckGradient, Progress: fit.Listener(c.Progress),
	}
}
