package search

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

func logarithms(values []float64) *graph.Array {
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = math.Log(v)
	}
	return graph.Vector(logs)
}

// A calibration is what validation changes in a network. The noise levels of training do not suit a filter:
// its posterior ignores how the states covary, and its later stages distort the noise on purpose.
type calibration struct {
	process, observation float64 // factors on the noise
	pathNoise            float64
}

// calibrated returns a snapshot as a member.
func (t *task) calibrated(s *Snapshot, c calibration) (*trained.Member, error) {
	member := s.Member
	if t.Plain {
		return &member, nil
	}
	p := member.Posterior.Clone()
	member.Posterior, member.PathNoise, p.NoiseFloor = p, c.pathNoise, noiseFloor
	noise, process := t.noiseOf(s.Posterior, c)
	var err error
	if t.Hold&variational.ObservationNoise == 0 {
		err = p.NoiseLogSD.Mean.Set(logarithms(noise))
	}
	if t.Hold&variational.ProcessNoise == 0 {
		err = cmp.Or(err, p.ProcessLogSD.Mean.Set(logarithms(process)))
	}
	return &member, err
}

// noiseOf takes the floor of training out of the learned noise levels, and scales them.
func (t *task) noiseOf(p *variational.Posterior, c calibration) (noise, process []float64) {
	noise, process = p.NoiseSD(), p.ProcessSD()
	for k, sd := range noise {
		if t.Hold&variational.ObservationNoise == 0 && (p.KnownNoise == nil || p.KnownNoise[k] == 0) {
			noise[k] = max(c.observation*math.Sqrt(max(sd*sd-square(p.NoiseFloor), square(sd/4))), noiseFloor)
		}
	}
	floats.Scale(c.process, process)
	return noise, process
}

// calibrate makes a finalist of a trial's best snapshot.
func (t *task) calibrate(trial *Trial) (f *finalist, err error) {
	best := trial.Best
	f = &finalist{trial: trial, calibration: calibration{1, 1, 1}, cost: best.Summary.Terms.Total(), curve: trial.Curve}
	if !t.Plain {
		t.fitNoise(best, &f.calibration)
	}
	if f.member, err = t.calibrated(best, f.calibration); err != nil {
		return nil, err
	}
	// Errors of one step need not add up as a random walk does, so paths may do better with less noise than the filter.
	v, m := t.validation, t.model.Describe(f.member)
	sources := v.Sources(m)
	f.forecasts = v.ForecastFrom(m, sources)
	if less := 1 / f.calibration.process; less < 1 {
		for _, m.Network.PathNoise = range []float64{math.Sqrt(less), less} {
			if out := v.ForecastFrom(m, sources); v.RMSE(out.Mean) < pathGain*v.RMSE(f.forecasts.Mean) {
				f.member.PathNoise, f.calibration.pathNoise, f.forecasts = m.Network.PathNoise, m.Network.PathNoise, out
			}
		}
	}
	f.error = v.RMSE(f.forecasts.Mean)
	return f, nil
}

// fitNoise scales the two kinds of noise, one at a time, while that lowers the filter's surprise at the held-out steps.
// The process noise only rises: a filter that trusts its dynamics too far loses the state.
func (t *task) fitNoise(s *Snapshot, best *calibration) {
	surprise := t.surpriseOf(s)
	lowest := surprise(*best)
	for sweep, moved := 0, true; sweep < noiseSweeps && moved; sweep++ {
		moved = false
		for _, move := range []calibration{{process: noiseStep, observation: 1}, {process: 1, observation: 1 / noiseStep}, {process: 1, observation: noiseStep}} {
			for i := 0; i < mostNoiseSteps && (move.process == 1 || t.Hold&variational.ProcessNoise == 0); i++ {
				next := calibration{best.process * move.process, best.observation * move.observation, best.pathNoise}
				found := surprise(next)
				if !(found < lowest) {
					break
				}
				*best, lowest, moved = next, found, true
			}
		}
	}
}

func (t *task) surpriseOf(s *Snapshot) func(calibration) float64 {
	system := t.model.Describe(&s.Member).Network
	return func(c calibration) float64 {
		system.NoiseSD, system.ProcessSD = t.noiseOf(s.Posterior, c)
		return t.filtered.Surprise(&ssm.Member{Network: system})
	}
}

// tracking is calibrated, with as much more process noise as the filter needs over this task's data. The held-out steps
// may be too few for it to lose the state there. That happens by fits and starts, so a step that gains nothing does not end the search.
func (t *task) tracking(s *Snapshot, best calibration) (*trained.Member, error) {
	if t.Plain || t.Hold&variational.ProcessNoise != 0 {
		return t.calibrated(s, best)
	}
	surprise := t.surpriseOf(s)
	lowest := surprise(best)
	for i, next, idle := 0, best, 0; i < mostNoiseSteps && idle < idleNoiseSteps; i, idle = i+1, idle+1 {
		next.process, next.pathNoise = next.process*noiseStep, next.pathNoise/noiseStep
		if found := surprise(next); found < lowest {
			best, lowest, idle = next, found, -1
		}
	}
	return t.calibrated(s, best)
}
