// Package trained is what training leaves of an NSSM: its fits, their weights, and the units that they work in.
package trained

import (
	"errors"
	"fmt"
	"math"

	"github.com/seawhip/seawhip/internal/mixture"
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
	// InputRange is that of the training inputs, and LongRun the distribution of the training outputs.
	InputRange ssm.Box
	LongRun    mixture.Mixture
	Spread     Spread
}

// A Member is one fit, with what is settled about it after its cost has been minimised.
type Member struct {
	Posterior *variational.Posterior
	Weight    float64
	Summary   variational.Summary
	// Visited and Regions are the range and the distribution of the training states.
	Visited ssm.Box
	Regions mixture.Mixture
	// PathNoise scales the process noise in sampled paths.
	PathNoise float64
}

// System describes a fit to this model's data, for filtering and sampling.
func (m *Model) System(member *Member) *ssm.System {
	p := member.Posterior
	s := &ssm.System{
		NoiseSD: p.NoiseSD(), ProcessSD: p.ProcessSD(), PathNoise: member.PathNoise,
		Trend: m.Trend, Regions: member.Regions, Visited: member.Visited, InputRange: m.InputRange,
	}
	s.Observation, s.Dynamics = p.Networks()
	return s
}

// Ensemble returns the systems of all the members.
func (m *Model) Ensemble() (e ssm.Ensemble) {
	for _, member := range m.Members {
		e = append(e, ssm.Member{System: m.System(member), Weight: member.Weight})
	}
	return e
}

// Check makes sure that the parts of a model agree, as those read from a file need not.
func (m *Model) Check() error {
	outputs, inputs := len(m.Scaling.Active), len(m.Scaling.InputCentre)
	if err := errors.Join(m.Scaling.Check(), m.Trend.Check(outputs), m.InputRange.Check(inputs), m.LongRun.Check(outputs), m.Spread.check()); err != nil {
		return err
	}
	total := 0.0
	for i, member := range m.Members {
		if p := member.Posterior; p.Outputs != outputs || p.Inputs != inputs || !(member.Weight > 0) {
			return fmt.Errorf("fit %d does not match the model's channels, or has no weight", i+1)
		}
		if err := member.Check(); err != nil {
			return fmt.Errorf("fit %d: %w", i+1, err)
		}
		total += member.Weight
	}
	if math.Abs(total-1) > 1e-9 {
		return fmt.Errorf("the weights of the fits add up to %g", total)
	}
	return nil
}

// Check makes sure that the parts of a member agree.
func (m *Member) Check() error {
	return errors.Join(m.Visited.Check(m.Posterior.States), m.Regions.Check(m.Posterior.States))
}
