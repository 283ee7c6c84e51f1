package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// calibrate makes a member of a snapshot, with the noise levels that suit a filter. Those of training do not:
// its posterior ignores how the states covary, and its later stages distort the noise on purpose.
func (t *task) calibrate(s *Snapshot) (*trained.Member, forecasts, error) {
	member, v := s.Member, t.validation
	if t.Plain {
		return &member, v.forecast(t.model.System(&member)), nil
	}
	p := member.Posterior.Clone()
	member.Posterior, p.NoiseFloor = p, noiseFloor
	tuned, inTraining := t.fitNoise(t.model.System(&member), p.KnownNoise, s.Posterior.NoiseFloor), p.ProcessSD()[0]
	var err error
	if t.Hold&variational.ObservationNoise == 0 {
		err = p.NoiseLogSD.Mean.Set(logarithms(tuned.NoiseSD))
	}
	if t.Hold&variational.ProcessNoise == 0 {
		err = cmp.Or(err, p.ProcessLogSD.Mean.Set(logarithms(tuned.ProcessSD)))
	}

	// Errors of one step need not add up as a random walk does, so paths may do better with less noise.
	system := t.model.System(&member)
	sources := v.sources(system)
	best := v.forecastFrom(system, sources)
	if less := inTraining / system.ProcessSD[0]; less < lessNoise {
		for _, system.PathNoise = range []float64{math.Sqrt(less), less} {
			if out := v.forecastFrom(system, sources); v.rmse(out.mean) < pathGain*v.rmse(best.mean) {
				member.PathNoise, best = system.PathNoise, out
			}
		}
	}
	return &member, best, err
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
func (t *task) fitNoise(s *ssm.System, known []float64, floor float64) *ssm.System {
	learned := func(k int) bool {
		return t.Hold&variational.ObservationNoise == 0 && (known == nil || known[k] == 0)
	}
	for k, sd := range s.NoiseSD {
		if learned(k) {
			s.NoiseSD[k] = math.Sqrt(max(sd*sd-floor*floor, square(sd/4), square(noiseFloor)))
		}
	}
	lowest := t.validation.surprise(s)
	try := func(process, observation float64) bool {
		other := *s
		other.ProcessSD, other.NoiseSD = slices.Clone(s.ProcessSD), slices.Clone(s.NoiseSD)
		for k := range other.ProcessSD {
			other.ProcessSD[k] *= process
		}
		for k, sd := range other.NoiseSD {
			if learned(k) {
				other.NoiseSD[k] = max(sd*observation, noiseFloor)
			}
		}
		surprise := t.validation.surprise(&other)
		if !(surprise < lowest) {
			return false
		}
		s, lowest = &other, surprise
		return true
	}
	for range noiseSweeps {
		moves := 0
		for _, factors := range [][2]float64{{noiseStep, 1}, {1, 1 / noiseStep}, {1, noiseStep}} {
			for i := 0; i < mostNoiseSteps && (factors[0] == 1 || t.Hold&variational.ProcessNoise == 0) && try(factors[0], factors[1]); i++ {
				moves++
			}
		}
		if moves == 0 {
			break
		}
	}
	return s
}

// surprise is a filter's total over a sample of the data.
func (v *validation) surprise(s *ssm.System) (total float64) {
	f, next := s.NewFilter(), 0
	n := min(len(v.origins), surpriseWindows*max(1, surpriseWindow/v.origins[0].sequence.Len()))
	for i := range n {
		o := v.origins[i*len(v.origins)/n]
		from := max(o.sequence.From, o.at-ssm.OpeningSteps, next)
		if from != next || from == o.sequence.From {
			f.Reset()
		}
		for next = from; next < min(o.at+surpriseWindow, o.sequence.To); next++ {
			if surprise := f.Step(v.X.Row(next), v.U.Row(next)); f.Observed() > settlingSteps {
				total += surprise
			}
		}
	}
	if f.Err() != nil {
		return math.Inf(1)
	}
	return total
}

// spread finds the factors that would have made 90% intervals cover 90%, pooling neighbouring leads.
func (v *validation) spread(out forecasts) (s trained.Spread) {
	const level, z = 0.9, 1.645
	cells := len(v.origins) * v.X.Cols
	for l, lead := range v.leads {
		reach := min(l, pooledLeads)
		var misses []float64
		for i := (l - reach) * cells; i < min(l+reach+1, len(v.leads))*cells; i++ {
			if miss := math.Abs(v.truth.Data[i]-out.mean.Data[i]) / math.Sqrt(out.variance.Data[i]); !math.IsNaN(miss) {
				misses = append(misses, miss)
			}
		}
		if len(misses) >= leastMisses {
			slices.Sort(misses)
			factor := spreadCaution * stat.Quantile(level, stat.Empirical, misses, nil) / z
			s = append(s, trained.Knot{Lead: lead, Factor: min(max(factor, leastSpread), mostSpread)})
		}
	}
	return s
}
