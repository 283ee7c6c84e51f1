// Package ssm filters, smooths and samples state-space systems. A [System] is a plain description, by
// its functions and noise levels: how it was fitted, and in what units, is the caller's business.
package ssm

import (
	"errors"
	"slices"

	"github.com/seawhip/seawhip/internal/mixture"
)

// A System is
//
//	x(t) = Observation(s(t), u(t)) + trend + N(0, NoiseSD²)
//	s(t) = Dynamics(s(t−1), u(t−1)) + N(0, ProcessSD²)
type System struct {
	Observation, Dynamics *Network
	NoiseSD, ProcessSD    []float64
	// PathNoise scales the process noise in sampled paths.
	PathNoise float64
	Trend     *Trend // may be nil
	// Switching, if not nil, stands in for Dynamics. ProcessSD then has the states of one regime after another.
	Switching *Switching

	// Regions is the distribution of the state where a sequence starts.
	Regions mixture.Mixture
	// The networks are known within Visited and InputRange. A fence around the first holds the states.
	Visited, InputRange Box
}

func (s *System) states() int  { return s.Observation.States }
func (s *System) outputs() int { return len(s.NoiseSD) }
func (s *System) inputs() int  { return len(s.InputRange.Centre) }

// steep reports whether the dynamics grow steeper the further out a state is. From the fence it would then never come
// back, so it starts afresh.
func (s *System) steep() bool { return s.Observation.Units == Cubic }

// room is the factor by which the fence is widened, where the data ask for some. A steep system's states may not push
// it out, but one of them may carry the cube of another, so the margin is cubed.
func (s *System) room(widening float64) float64 {
	if s.steep() {
		return fenceMargin * fenceMargin
	}
	return widening
}

// takeInputs overwrites dst with the inputs as the networks get them. A cubic law may hold a little beyond the data,
// but far beyond them a wrong one is much worse than one that levels off.
func (s *System) takeInputs(dst, inputs []float64) []float64 {
	dst = append(dst[:0], inputs...)
	for k := 0; k < len(dst) && s.steep(); k++ {
		low, high := s.InputRange.fence(k, 1)
		dst[k] = min(max(dst[k], low), high)
	}
	return dst
}

// width is the length of a belief.
func (s *System) width() int { return s.states() + 2*len(s.Trend.Outputs()) }

// A Trend gives some outputs a level and a slowly wandering slope, which need no origin of time.
type Trend struct {
	Channels []int
	// Where a sequence starts, the level is N(0, LevelSD²) and the slope N(Slope, SlopeSD²).
	LevelSD, Slope, SlopeSD []float64
	// Wander is the standard deviation of the slope's change in one step.
	Wander []float64
}

// Outputs returns the Channels of a trend that may be nil.
func (t *Trend) Outputs() []int {
	if t == nil {
		return nil
	}
	return t.Channels
}

// Check refuses a trend that does not fit so many outputs.
func (t *Trend) Check(outputs int) error {
	if t == nil {
		return nil
	}
	n := len(t.Channels)
	if n > outputs || len(t.LevelSD) != n || len(t.Slope) != n || len(t.SlopeSD) != n || len(t.Wander) != n ||
		slices.ContainsFunc(t.Channels, func(k int) bool { return k < 0 || k >= outputs }) {
		return errors.New("the trends do not match the outputs")
	}
	return nil
}

// ErrNotCovariance reports that a belief has ceased to be a distribution.
var ErrNotCovariance = errors.New("the covariance of the state is not positive definite")

func square(v float64) float64 { return v * v }
