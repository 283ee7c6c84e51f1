package nssm

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Model is a fitted state-space model: one fit, or a weighted average of several.
// It never changes, and is safe for concurrent use.
type Model struct {
	columns *columns  // nil unless fitted to a table
	members []*member // the leading fit first
	tails   series    // the end of each training sequence, in the user's units
	summary summary
}

// A summary is what a model knows of its training data as a whole.
type summary struct {
	Scaling scaling `json:"scaling"`
	Trend   *trend  `json:"trend,omitempty"`
	Plain   bool    `json:"plain,omitempty"`
	// InputRange and LongRun, the distribution of the outputs, are in standard units.
	InputRange extent  `json:"input_range"`
	LongRun    mixture `json:"long_run"`
	// Spread calibrates the width of forecasts.
	Spread spreadByLead `json:"spread,omitempty"`
	Report *Result      `json:"report,omitempty"`
}

// A member is one fit.
type member struct {
	weights *posterior
	tuning  tuning

	// Derived by prepare.
	f, g               *network
	noiseSD, processSD []float64
	trend              *trend
	inputRange         extent
}

// A tuning is what is settled about a fit after its cost has been minimised.
type tuning struct {
	Weight  float64    `json:"weight"`
	Summary fitSummary `json:"summary"`
	// Visited and Regions are the range and the distribution of the training states.
	Visited extent  `json:"visited"`
	Regions mixture `json:"regions"`
	// PathNoise scales the process noise in sampled paths.
	PathNoise float64 `json:"path_noise"`
}

func (t *tuning) check(states int) error {
	return errors.Join(t.Visited.check(states), t.Regions.check(states))
}

// Outputs is the number of observed channels.
func (m *Model) Outputs() int { return len(m.summary.Scaling.Centre) }

// Inputs is the number of known inputs.
func (m *Model) Inputs() int { return len(m.summary.Scaling.InputCentre) }

// States is the number of hidden states of the leading fit.
func (m *Model) States() int { return m.members[0].weights.States }

// Sequences is the number of training sequences, each of which [Model.Continue] can carry on.
func (m *Model) Sequences() int { return len(m.tails.lengths) }

// prepare checks that the parts of a model agree, as those read from a file need not, and derives the rest.
func (m *Model) prepare() error {
	s := &m.summary
	outputs := len(s.Scaling.Active)
	if err := errors.Join(s.Scaling.check(), s.Trend.check(outputs), s.InputRange.check(m.Inputs()), s.LongRun.check(outputs), s.Spread.check()); err != nil {
		return err
	}
	steps := 0
	for _, length := range m.tails.lengths {
		if length < 1 || length > maxSteps {
			return fmt.Errorf("a remembered sequence has %d steps", length)
		}
		steps += length
	}
	if x, u := m.tails.views(); x.rows != steps || u.rows != steps || x.cols != m.Outputs() || u.cols != m.Inputs() {
		return errors.New("the remembered sequences do not match the model's channels")
	}
	total := 0.0
	for i, fit := range m.members {
		if p := fit.weights; p.Outputs != outputs || p.Inputs != m.Inputs() || !(fit.tuning.Weight > 0) {
			return fmt.Errorf("fit %d does not match the model's channels, or has no weight", i+1)
		}
		if err := fit.tuning.check(fit.weights.States); err != nil {
			return fmt.Errorf("fit %d: %w", i+1, err)
		}
		fit.prepare(s)
		total += fit.tuning.Weight
	}
	if math.Abs(total-1) > 1e-9 {
		return fmt.Errorf("the weights of the fits add up to %g", total)
	}
	return nil
}

func (m *member) prepare(s *summary) {
	m.f, m.g = m.weights.networks()
	m.noiseSD, m.processSD = m.weights.noiseSD(), m.weights.processSD()
	m.trend, m.inputRange = s.Trend, s.InputRange
}

// width is the length of a belief.
func (m *member) width() int { return m.weights.States + 2*len(m.trend.channels()) }

// An extent is a box.
type extent struct {
	Centre []float64 `json:"centre"`
	Radius []float64 `json:"radius"`
}

const (
	// Unobserved states are held within this multiple of the range that training visited.
	fenceMargin = 1.5
	// Data may push the fence out by this factor at most.
	maxStretch = 1000
)

// extentOf is the box around the rows of points. A column that never moves gets a radius of 1.
func extentOf(points matrix) extent {
	low, high := slices.Clone(points.row(0)), slices.Clone(points.row(0))
	for i := range points.rows {
		for k, v := range points.row(i) {
			low[k], high[k] = min(low[k], v), max(high[k], v)
		}
	}
	e := extent{Centre: make([]float64, points.cols), Radius: make([]float64, points.cols)}
	for k := range low {
		e.Centre[k], e.Radius[k] = (low[k]+high[k])/2, (high[k]-low[k])/2
		if e.Radius[k] == 0 {
			e.Radius[k] = 1
		}
	}
	return e
}

// include widens e to hold another box.
func (e extent) include(other extent) {
	for k := range other.Centre {
		low := min(e.Centre[k]-e.Radius[k], other.Centre[k]-other.Radius[k])
		high := max(e.Centre[k]+e.Radius[k], other.Centre[k]+other.Radius[k])
		e.Centre[k], e.Radius[k] = (low+high)/2, (high-low)/2
	}
}

// excess is the factor, at least 1, by which the box must grow to hold a point.
func (e extent) excess(point []float64) float64 {
	factor := 1.0
	for k, v := range point {
		factor = max(factor, math.Abs(v-e.Centre[k])/e.Radius[k])
	}
	return min(factor, maxStretch)
}

func (e extent) fence(k int, stretch float64) (low, high float64) {
	reach := fenceMargin * stretch * e.Radius[k]
	return e.Centre[k] - reach, e.Centre[k] + reach
}

func (e extent) check(n int) error {
	if len(e.Centre) != n || len(e.Radius) != n || slices.ContainsFunc(e.Radius, func(r float64) bool { return !(r > 0) }) {
		return fmt.Errorf("a range does not have %d positive widths", n)
	}
	return nil
}
