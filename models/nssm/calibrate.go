package nssm

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
)

// calibrate makes a member of a snapshot, with the noise levels that suit a filter. Those of training do not:
// its posterior ignores how the states covary, and its later stages distort the noise on purpose.
func (t *task) calibrate(s *snapshot) (*member, outlook, error) {
	m := t.member(s)
	if t.Plain {
		return m, t.course.outlook(m), nil
	}
	m.weights = s.weights.clone()
	m.weights.NoiseFloor = noiseFloor
	trained := m.processSD
	t.fitNoise(m, s.Floor)
	var err error
	if t.Hold&ObservationNoise == 0 {
		err = m.weights.vn.Mean.Set(logarithms(m.noiseSD))
	}
	if t.Hold&ProcessNoise == 0 {
		err = cmp.Or(err, m.weights.vm.Mean.Set(logarithms(m.processSD)))
	}
	m.prepare(&t.summary)

	// Errors of one step need not add up as a random walk does, so paths may do better with less noise.
	sources := t.course.sources(m)
	best := t.course.run(m, sources)
	if less := trained[0] / m.processSD[0]; less < 0.9 {
		for _, factor := range []float64{math.Sqrt(less), less} {
			other := *m
			other.tuning.PathNoise = factor
			if out := t.course.run(&other, sources); t.course.rmse(out.mean) < 0.98*t.course.rmse(best.mean) {
				m.tuning, best = other.tuning, out
			}
		}
	}
	return m, best, err
}

func logarithms(values []float64) *graph.Array {
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = math.Log(v)
	}
	return graph.Vector(logs)
}

// fitNoise scales the two kinds of noise, one at a time, while that lowers the filter's surprise. The process noise
// only rises: the training data flatter the dynamics, and a filter that trusts them too far loses the state.
func (t *task) fitNoise(m *member, floor float64) {
	const step, sweeps, mostSteps = 1.5, 2, 8
	learned := func(k int) bool {
		return t.Hold&ObservationNoise == 0 && (m.weights.KnownNoise == nil || m.weights.KnownNoise[k] == 0)
	}
	for k, sd := range m.noiseSD {
		if learned(k) {
			m.noiseSD[k] = math.Sqrt(max(sd*sd-floor*floor, square(sd/4), square(noiseFloor)))
		}
	}
	lowest := t.course.surprise(m)
	try := func(process, observation float64) bool {
		other := *m
		other.processSD, other.noiseSD = slices.Clone(m.processSD), slices.Clone(m.noiseSD)
		for k := range other.processSD {
			other.processSD[k] *= process
		}
		for k, sd := range other.noiseSD {
			if learned(k) {
				other.noiseSD[k] = max(sd*observation, noiseFloor)
			}
		}
		surprise := t.course.surprise(&other)
		if !(surprise < lowest) {
			return false
		}
		*m, lowest = other, surprise
		return true
	}
	for range sweeps {
		moves := 0
		for _, factors := range [][2]float64{{step, 1}, {1, 1 / step}, {1, step}} {
			for i := 0; i < mostSteps && (factors[0] == 1 || t.Hold&ProcessNoise == 0) && try(factors[0], factors[1]); i++ {
				moves++
			}
		}
		if moves == 0 {
			return
		}
	}
}

// surprise is a filter's total over a sample of the data, without the steps in which it finds its feet.
func (c *course) surprise(m *member) (total float64) {
	const windows, length = 8, 128
	t, next := newTracker(m), 0
	n := min(len(c.origins), windows*max(1, length/c.origins[0].sequence.len()))
	for i := range n {
		o := c.origins[i*len(c.origins)/n]
		from := max(o.sequence.from, o.at-openingSteps, next)
		if from != next || from == o.sequence.from {
			t.reset()
		}
		for next = from; next < min(o.at+length, o.sequence.to); next++ {
			if surprise := t.step(c.x.row(next), c.u.row(next)); t.observed > 3 {
				total += surprise
			}
		}
	}
	return total
}

// A spreadByLead is the factor by which forecasts are widened about their mean, as a broken line over the steps ahead.
type spreadByLead []knot

type knot struct {
	Lead   int     `json:"lead"`
	Factor float64 `json:"factor"`
}

func (s spreadByLead) at(lead int) float64 {
	i, _ := slices.BinarySearchFunc(s, lead, func(k knot, lead int) int { return k.Lead - lead })
	switch {
	case len(s) == 0:
		return 1
	case i == 0 || i == len(s):
		return s[min(i, len(s)-1)].Factor
	}
	a, b := s[i-1], s[i]
	return a.Factor + (b.Factor-a.Factor)*float64(lead-a.Lead)/float64(b.Lead-a.Lead)
}

func (s spreadByLead) check() error {
	for i, k := range s {
		if !(k.Factor > 0) || (i > 0 && k.Lead <= s[i-1].Lead) {
			return errors.New("the calibration of forecasts is out of order")
		}
	}
	return nil
}

// spread finds the factors that would have made 90% intervals on the course cover 90%, pooling neighbouring leads.
// It leans wide, because new data are harder than the training data.
func (c *course) spread(out outlook) spreadByLead {
	const z90, caution, least, most = 1.645, 1.15, 0.85, 5
	var s spreadByLead
	cells := len(c.origins) * c.x.cols
	for l, lead := range c.leads {
		reach := min(l, 2)
		var misses []float64
		for i := (l - reach) * cells; i < min(l+reach+1, len(c.leads))*cells; i++ {
			if miss := math.Abs(c.truth.data[i]-out.mean.data[i]) / math.Sqrt(out.variance.data[i]); !math.IsNaN(miss) {
				misses = append(misses, miss)
			}
		}
		if len(misses) >= 20 {
			slices.Sort(misses)
			s = append(s, knot{lead, min(max(caution*stat.Quantile(0.9, stat.Empirical, misses, nil)/z90, least), most)})
		}
	}
	return s
}
