package nssm

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/seawhip/seawhip/internal/enum"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/nssm/internal/search"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// Config holds the settings of [Fit]. The zero value chooses everything from the training data.
type Config struct {
	// States is the number of hidden states, and Hidden the number of units in each network. 0: chosen.
	// Setting either, or Linear, Taylor or Noise, asks for networks: no structural fit or autoregression then joins them.
	States, Hidden int
	// Linear adds a linear term in the state and the inputs to both networks.
	Linear Choice
	// Regimes, if not 0, makes the dynamics switch among so many regimes, each with its own drift, process noise and
	// linear term. It asks for networks, and for seasons or a log scale only if those are given.
	Regimes int
	// Dwell is about how many steps a regime lasts, and keeps the regimes from changing much more often. 0: not known.
	Dwell int
	// Fits is the most fits that the model may average. 0: chosen.
	Fits int
	// Plain fits the model of Honkela's thesis: one fit, with no linear term, no trend and no calibration.
	Plain bool
	// Taylor propagates moments by the thesis's rule while training, in place of the probit rule,
	// or of the plain model's Gauss-Hermite.
	Taylor bool
	// Seasons holds the periods of the data, in steps. nil: they come from the times, or else from the data.
	// NoSeasons rules them out.
	Seasons   []float64
	NoSeasons bool
	// Log models every output on a log scale. Auto: each positive one whose forecasts gain by it. [Columns.Log] overrules it.
	Log Choice
	// Horizon is how many steps ahead fits are judged. 0: chosen.
	Horizon int
	// Noise is nil, or each output's known noise as a standard deviation, with 0 where it is to be learned.
	Noise []float64
	// Each trains a model for each sequence, side by side, and returns them as one: see [Model.For]. A sequence that is
	// too short for one, or constant, gets the model of all together. TimeLimit is shared out, and there is no Checkpoint.
	Each bool

	// From is a model to train further, which is left unchanged. Its sizes and scaling carry over.
	// With Quick, only its leading network is kept. If it has a model for each sequence, so has the result.
	From *Model
	// Hold names the groups of parameters that keep the values that they have in From.
	Hold Group

	Seed uint64
	// Quick makes one short fit of a network, with no search.
	Quick bool
	// Iterations is how long each fit that lasts the search is trained. 0: chosen from the size of the data.
	Iterations int
	// TimeLimit, if not 0, ends the search with the best model so far. The result then depends on the machine.
	TimeLimit time.Duration
	// Checkpoint is a file to which the search is saved every few seconds. [Load] opens it as the best model so far.
	Checkpoint string
	// Resume carries on from Checkpoint, if it exists, to the result of an unbroken run.
	// The data and the settings, but for TimeLimit, must be the same.
	Resume bool
	// CheckGradient compares the first fit's gradient with finite differences before training. A mismatch is an error.
	CheckGradient bool
	// Progress, if not nil, is called after each iteration, and never concurrently.
	Progress func(Progress)
}

// Progress describes a running fit.
type Progress struct {
	Stage string
	// Iteration counts those of every fit so far. Cost is the lowest among the fits.
	Iteration int
	Cost      float64
	// Done is the estimated share of the whole job, from 0 to 1.
	Done float64
}

// Limits, well above real use.
const (
	maxStates        = 256
	maxHidden        = 2048
	maxSeasons       = 8
	maxPeriod        = 1_000_000
	maxFits          = 64
	maxIterations    = 10_000_000
	maxJudgedHorizon = 100_000
)

func (c *Config) check() error {
	for _, size := range []struct {
		name        string
		value, most int
	}{
		{"states", c.States, maxStates}, {"hidden units", c.Hidden, maxHidden}, {"fits", c.Fits, maxFits},
		{"steps of the horizon", c.Horizon, maxJudgedHorizon}, {"iterations", c.Iterations, maxIterations},
	} {
		if size.value < 0 || size.value > size.most {
			return fmt.Errorf("the number of %s must be from 1 to %d, or 0 to have it chosen, not %d", size.name, size.most, size.value)
		}
	}
	switch {
	case c.Each && (c.Regimes > 0 || c.From != nil && c.From.Regimes() > 0):
		return errors.New("a model with Config.Regimes shares them among its sequences, so it takes no Config.Each")
	case c.Regimes < 0 || c.Regimes > regimes.Max:
		return fmt.Errorf("Config.Regimes is %d, but must be at most %d, and not negative", c.Regimes, regimes.Max)
	case c.Dwell < 0 || c.Dwell > series.MaxSteps:
		return fmt.Errorf("Config.Dwell is %d, but must be at most %d, and not negative", c.Dwell, series.MaxSteps)
	case c.Dwell > 0 && c.Regimes == 0 && (c.From == nil || c.From.Regimes() == 0):
		return errors.New("Config.Dwell says how long a regime lasts, so it needs Config.Regimes")
	case c.Linear < Auto || c.Linear > Off:
		return fmt.Errorf("the linear term must be auto, on or off, not %d", c.Linear)
	case c.Log < Auto || c.Log > Off:
		return fmt.Errorf("Config.Log must be auto, on or off, not %d", c.Log)
	case len(c.Seasons) > maxSeasons || slices.ContainsFunc(c.Seasons, func(period float64) bool { return !(period >= 2 && period <= maxPeriod) }):
		return fmt.Errorf("Config.Seasons takes up to %d periods of 2 to %d steps, not %v", maxSeasons, maxPeriod, c.Seasons)
	case len(c.Seasons) > 0 && (c.NoSeasons || c.Plain):
		return errors.New("Config.Seasons is set, but the plain model and Config.NoSeasons have none")
	case c.Plain && (c.Linear == On || c.Fits > 1):
		return errors.New("the plain model is one fit with no linear term")
	case c.Quick && c.Fits > 1:
		return fmt.Errorf("a quick run makes one fit, so it cannot average %d", c.Fits)
	case slices.ContainsFunc(c.Noise, func(sd float64) bool { return !(sd >= 0) || math.IsInf(sd, 0) }):
		return fmt.Errorf("a known noise level must be a positive number, or 0 to learn it: got %v", c.Noise)
	case c.Hold > Group(variational.AllGroups):
		return fmt.Errorf("there is no group of parameters %#x", uint(c.Hold))
	case c.Hold != 0 && c.From == nil:
		return errors.New("parameters can be held only in more training from a model; a known noise level has its own setting")
	case c.From != nil && c.From.trained == nil:
		return errors.New("the model to train further is empty")
	case c.From != nil && (c.Regimes != 0 || c.States != 0 || c.Hidden != 0 || c.Linear != Auto || c.Plain || c.Taylor || len(c.Seasons) > 0 || c.NoSeasons || c.Log != Auto):
		return errors.New("more training keeps the model's form: its sizes, linear term, moment rule, seasons and scale cannot be set")
	}
	return nil
}

func (c *Config) runSettings() fit.Settings {
	return fit.Settings{
		Seed: c.Seed, TimeLimit: c.TimeLimit, Checkpoint: c.Checkpoint, Resume: c.Resume,
		CheckGradient: c.CheckGradient, Progress: fit.Listener(c.Progress),
	}
}

func (c *Config) searchSettings() search.Settings {
	s := search.Settings{
		States: c.States, Hidden: c.Hidden, Fits: c.Fits, Horizon: c.Horizon, Iterations: c.Iterations,
		Linear: c.Linear == On, NoLinear: c.Linear == Off, Plain: c.Plain, Taylor: c.Taylor, Quick: c.Quick,
		Noise: c.Noise, Hold: variational.Group(c.Hold), Seed: c.Seed, Regimes: c.Regimes, Dwell: regimes.Dwell(c.Dwell),
	}
	if len(c.Seasons) > 0 || c.NoSeasons || c.Regimes > 0 {
		s.Seasons = append([]float64{}, c.Seasons...)
	}
	if c.From != nil {
		s.From, s.Regimes = c.From.trained, c.From.Regimes()
	}
	return s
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

// A Group is a set of parameters. Join groups with |.
type Group uint

// The groups.
const (
	Observation Group = 1 << iota // the weights of f
	Dynamics                      // the weights of g
	ObservationNoise
	ProcessNoise
	Priors // the learned priors of all the others
)

var groupNames = enum.Names[int]{"observation", "dynamics", "observation-noise", "process-noise", "priors"}

// ParseGroups reads a comma-separated list of observation, dynamics, observation-noise, process-noise and priors.
func ParseGroups(list string) (Group, error) {
	var g Group
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
		var i int
		if err := groupNames.Parse(&i, name); err != nil {
			return 0, fmt.Errorf("group of parameters: %w", err)
		}
		g |= 1 << i
	}
	return g, nil
}

// String returns the list that [ParseGroups] reads.
func (g Group) String() string {
	var names []string
	for i, name := range groupNames {
		if g&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}
