package ccnf

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/search"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/saved"
)

// Config holds the settings of [Fit]. Whatever is left at zero is chosen from the training data.
type Config struct {
	// Similarity edges make joined outputs alike, and Sparsity edges keep them
	// from both being large. Each element is a type with its own learned weight.
	Similarity, Sparsity []Edges
	// Gates is the number of gates in each fit. 0: chosen.
	Gates int
	// CCRF leaves out the gates: each feature is itself a prediction of the target.
	CCRF    bool
	Penalty Penalty
	// Restarts is how many fits to all the data, each from its own start, the
	// model averages. 0: it averages fits to the folds of the validation instead.
	Restarts int
	// Mean says which fit predicts when no label is given.
	Mean Mean
	// These fix the parts of the model's [Form]. Left at Auto, a part is added if validation finds that it helps.
	Residual, Curvature, LabelNoise, DistanceWeights, Indicators, Neighbourhood Choice
	// Plain leaves out every part that is not asked for, and so gives the paper's CCNF.
	Plain bool

	Seed uint64
	// Quick makes one fit, with no search. Its intervals rest on the training errors.
	Quick bool
	// Iterations is the most that one fit may take. 0: it stops once it gains little.
	Iterations int
	// TimeLimit, if not 0, ends training with the best model so far. The result then depends on the machine.
	TimeLimit time.Duration
	// Checkpoint is a file to which training is saved every few seconds. [Load] opens it as the best model so far.
	Checkpoint string
	// Resume carries on from Checkpoint, if it exists, to the result of an unbroken run.
	// The data and the settings, but for TimeLimit, must be the same.
	Resume bool
	// CheckGradient compares the gradient with finite differences before training. A mismatch is an error.
	CheckGradient bool
	// Progress, if not nil, is called after each iteration, and never concurrently.
	Progress func(Progress)
}

// Penalty holds the weights of the authors' penalty,
//
//	λα/2 |α|² + λβ/2 |(β, γ, δ)|² + λθ/2 |(θ, b)|²,
//
// for standardised features and a target scaled to a range of 0.8. Set one
// with new, as in Penalty{Theta: new(1.0)}.
type Penalty struct {
	Alpha, Beta *float64 // nil: 0
	Theta       *float64 // nil: chosen
}

// Progress describes a running fit.
type Progress struct {
	Stage string
	// Iteration counts those of every fit so far. Cost is that of the fit which made the last one, for each label.
	Iteration int
	Cost      float64
	// Done is the estimated share of the whole job, from 0 to 1.
	Done float64
}

// Mean names a way to fit the mean. In the CCNF one matrix both smooths the
// mean and models the errors, so the most likely model need not have the best
// mean. Known labels, samples and likelihoods always use the field itself.
type Mean int

// The means.
const (
	AutoMean     Mean = iota // whichever of the others validates best
	FieldMean                // that of the CCNF
	SmoothedMean             // the same form, fitted by least squares
	EdgeFreeMean             // the gates alone
)

var meanNames = search.MeanNames[Mean]()

// String returns "auto", "field", "smoothed" or "edge-free".
func (m Mean) String() string { return meanNames.Of(m) }

// MarshalText implements [encoding.TextMarshaler].
func (m Mean) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *Mean) UnmarshalText(text []byte) error { return meanNames.Parse(m, string(text)) }

const maxGates, maxRestarts = 1000, 100

func (c *Config) check() error {
	for i, lambda := range []*float64{c.Penalty.Alpha, c.Penalty.Beta, c.Penalty.Theta} {
		if lambda != nil && !(*lambda >= 0 && sequence.Usable(*lambda)) {
			return fmt.Errorf("the penalty on %s is %v; it must be finite and not negative", []string{"alpha", "beta", "theta"}[i], *lambda)
		}
	}
	switch {
	case c.Gates < 0 || c.Gates > maxGates:
		return fmt.Errorf("%d gates: want 1 to %d, or 0 to have the number chosen", c.Gates, maxGates)
	case c.Restarts < 0 || c.Restarts > maxRestarts:
		return fmt.Errorf("%d restarts: want 1 to %d, or 0 to have the number chosen", c.Restarts, maxRestarts)
	case c.CCRF && c.Gates > 0:
		return errors.New("the CCRF has no gates: ask for one or the other")
	case c.CCRF && c.Penalty.Theta != nil:
		return errors.New("the CCRF has no gates, and so no penalty on theta")
	case c.Mean < AutoMean || c.Mean > EdgeFreeMean:
		return fmt.Errorf("there is no such mean as %v", c.Mean)
	case slices.Min(c.choices()) < Auto || slices.Max(c.choices()) > Off:
		return fmt.Errorf("a choice must be Auto, On or Off, but they are %v", c.choices())
	case c.Iterations < 0:
		return fmt.Errorf("the number of iterations is negative: %d", c.Iterations)
	}
	return c.harness().Check()
}

func (c *Config) edgeTypes() edges.Types {
	all := saved.Each(slices.Concat(c.Similarity, c.Sparsity), func(e Edges) edges.Type { return e.kind })
	return edges.Types{All: all, Similarity: len(c.Similarity)}
}

func (c *Config) harness() fit.Settings {
	return fit.Settings{
		Seed: c.Seed, TimeLimit: c.TimeLimit, Checkpoint: c.Checkpoint, Resume: c.Resume,
		CheckGradient: c.CheckGradient, Progress: fit.Listener(c.Progress),
	}
}

func (c *Config) searchOptions() search.Options {
	on, off := c.fixedParts()
	return search.Options{
		On: field.Form(on), Off: field.Form(off),
		Gates: c.Gates, Restarts: c.Restarts, Iterations: c.Iterations, CCRF: c.CCRF, Quick: c.Quick, Seed: c.Seed,
		Mean: search.Mean(c.Mean), Alpha: c.Penalty.Alpha, Beta: c.Penalty.Beta, Theta: c.Penalty.Theta,
	}
}
