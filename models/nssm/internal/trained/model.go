// Package trained is what training leaves of an NSSM: its fits, their weights, and the units that they work in.
package trained

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/enum"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// A Model is one fit, or a weighted average of several. All but its Scaling is in standard units.
type Model struct {
	Members []*Member // the leading fit first
	Scaling series.Scaling
	Trend   *ssm.Trend
	Plain   bool
	// Seasons are the periods, in steps, that any output has.
	Seasons []float64
	// Base, if not nil, is the structural model under every network, which models the rest in the units RestSD.
	Base   []ssm.Linear
	RestSD []float64
	Gate   float64 // as in ssm.Member
	// NeverNegative marks the outputs, as the user numbers them, that were not negative in training.
	NeverNegative []bool
	// InputRange is that of the training inputs, and LongRun the distribution of the training outputs.
	InputRange ssm.Box
	LongRun    mixture.Mixture
	Spread     Spread
	// Described sums up the leading fit's regimes, once training has ended.
	Described []regimes.Regime
}

// A Kind is a sort of fit.
type Kind int

// The kinds.
const (
	Network Kind = iota
	Autoregression
	Structural
)

// KindNames spells them.
var KindNames = enum.Names[Kind]{"network", "autoregression", "structural"}

// A Member is one fit, with what is settled about it after its cost has been minimised.
// A structural one has only Linear, Form and Weight.
type Member struct {
	Kind   Kind
	Linear []ssm.Linear
	Form   string // in words

	Posterior *variational.Posterior
	Weight    float64
	Mute      bool // as in ssm.Member
	Summary   variational.Summary
	// Visited and Regions are the range and the distribution of the training states.
	Visited ssm.Box
	Regions mixture.Mixture
	// PathNoise scales the process noise in sampled paths.
	PathNoise float64
}

// Describe readies a fit to this model's data for filtering and sampling.
func (m *Model) Describe(member *Member) *ssm.Member {
	described := &ssm.Member{Linear: member.Linear, Gate: m.Gate, Exact: member.Kind == Autoregression, Weight: member.Weight, Mute: member.Mute}
	if member.Kind == Structural {
		return described
	}
	p := member.Posterior
	s := &ssm.System{
		NoiseSD: p.NoiseSD(), ProcessSD: p.ProcessSD(), PathNoise: member.PathNoise,
		Regions: member.Regions, Visited: member.Visited, InputRange: m.InputRange,
	}
	s.Observation, s.Dynamics = p.Networks()
	s.Switching = p.RegimeDynamics()
	if described.Network = s; member.Kind == Network {
		s.Trend, described.Linear, described.RestSD = m.Trend, m.Base, m.RestSD
	}
	return described
}

// Ensemble describes all the members.
func (m *Model) Ensemble() (e ssm.Ensemble) {
	for _, member := range m.Members {
		e = append(e, m.Describe(member))
	}
	return e
}

// Check makes sure that the parts of a model agree, as those read from a file need not.
func (m *Model) Check() error {
	outputs, inputs := len(m.Scaling.Active), len(m.Scaling.InputCentre)
	if err := errors.Join(m.Scaling.Check(), m.Trend.Check(outputs), m.InputRange.Check(inputs), m.LongRun.Check(outputs), m.Spread.check()); err != nil {
		return err
	}
	if m.Base != nil && (len(m.RestSD) != outputs || slices.Min(m.RestSD) <= 0 || checkLinear(m.Base, outputs, inputs) != nil) ||
		m.NeverNegative != nil && len(m.NeverNegative) != len(m.Scaling.Scale) {
		return errors.New("what its fits share does not match its channels")
	}
	total := 0.0
	for i, member := range m.Members {
		if err := member.Check(outputs, inputs); err != nil {
			return fmt.Errorf("fit %d: %w", i+1, err)
		}
		total += member.Weight
	}
	if m.Described != nil {
		if err := regimes.Check(m.Described, m.Regimes(), len(m.Scaling.Scale)); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(m.Members, func(member *Member) bool { return !member.Mute }) {
		return errors.New("every fit is mute")
	}
	if math.Abs(total-1) > 1e-9 {
		return fmt.Errorf("the weights of the fits add up to %g", total)
	}
	return nil
}

// Check makes sure that the parts of a member agree.
func (m *Member) Check(outputs, inputs int) error {
	switch p := m.Posterior; {
	case !(m.Weight > 0):
		return errors.New("it has no weight")
	case m.Kind == Structural:
		return checkLinear(m.Linear, outputs, inputs)
	case p.Outputs != outputs || p.Inputs != inputs:
		return errChannels
	}
	return errors.Join(m.Visited.Check(m.Posterior.States), m.Regions.Check(m.Posterior.States))
}

var errChannels = errors.New("it does not match the model's channels")

func checkLinear(models []ssm.Linear, outputs, inputs int) (err error) {
	if len(models) != outputs {
		return errChannels
	}
	for i := range models {
		err = cmp.Or(err, models[i].Check(inputs))
	}
	return err
}
