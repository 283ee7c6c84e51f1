package nssm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/internal/kernel"
)

// A Horizon says what to forecast.
type Horizon struct {
	// Steps is how far ahead. 0 takes the rows of Inputs.
	Steps int
	// Inputs is future steps × inputs, for a model that has any.
	Inputs mat.Matrix
	// Level is the probability within the intervals. 0 means 0.9.
	Level float64
	// Paths is the number of sampled paths to return as well. The estimates rest on 1,000 at least.
	Paths int
	Seed  uint64
}

// An Estimate describes a measurement, noise included, at each step. Its matrices are steps × outputs.
type Estimate struct {
	Mean, SD *mat.Dense
	// Lo and Hi bound the central interval.
	Lo, Hi *mat.Dense
}

// A Forecast sums up sampled paths, which carry the uncertainty of the state, the weights and the noise.
type Forecast struct {
	Estimate
	// Paths, each steps × outputs, is nil unless [Horizon.Paths] asks for some.
	Paths []*mat.Dense
}

const (
	leastPaths = 1000
	// A wide interval takes more paths, so that this many lie beyond each end.
	pathsInTail = 5
	bundlePaths = 8
)

func newEstimate(steps, outputs int) Estimate {
	table := func() *mat.Dense { return mat.NewDense(steps, outputs, nil) }
	return Estimate{Mean: table(), SD: table(), Lo: table(), Hi: table()}
}

func (e Estimate) check() error {
	for _, part := range []*mat.Dense{e.Mean, e.SD, e.Lo, e.Hi} {
		if !kernel.AllFinite(part.RawMatrix().Data) {
			return errOverflow
		}
	}
	return nil
}

// tail returns the probability below an interval.
func tail(level float64) (float64, error) {
	if level = cmp.Or(level, 0.9); !(level > 0 && level < 1) {
		return 0, fmt.Errorf("the level of an interval must be between 0 and 1, not %g", level)
	}
	return (1 - level) / 2, nil
}

// Forecast predicts the steps that follow a history. With an empty history it starts from the long-run
// distribution of the state.
func (m *Model) Forecast(ctx context.Context, history Sequence, horizon Horizon) (*Forecast, error) {
	if steps, _ := dims(history.Outputs); steps == 0 {
		if inputSteps, _ := dims(history.Inputs); inputSteps > 0 {
			return nil, fmt.Errorf("history: there are %d steps of inputs but no outputs: mark those as missing with NaN", inputSteps)
		}
		return m.NewFilter().Forecast(ctx, horizon)
	}
	x, u, err := history.read(m.Outputs(), m.Inputs(), m.columns)
	if err != nil {
		return nil, fmt.Errorf("history: %w", err)
	}
	return m.forecastAfter(ctx, x, u, horizon)
}

// Continue predicts the steps that follow a training sequence, counted from 0.
func (m *Model) Continue(ctx context.Context, sequence int, horizon Horizon) (*Forecast, error) {
	if sequence < 0 || sequence >= m.Sequences() {
		return nil, fmt.Errorf("there is no training sequence %d: they are numbered 0 to %d", sequence, m.Sequences()-1)
	}
	x, u := m.tails.views()
	rows := m.tails.stretches()[sequence]
	return m.forecastAfter(ctx, x.span(rows.from, rows.to), u.span(rows.from, rows.to), horizon)
}

func (m *Model) forecastAfter(ctx context.Context, x, u matrix, horizon Horizon) (*Forecast, error) {
	if _, err := horizon.future(m); err != nil {
		return nil, err
	}
	f := m.NewFilter()
	for t := range x.rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.step(x.row(t), u.row(t))
	}
	return f.Forecast(ctx, horizon)
}

// future checks the horizon and returns its inputs in standard units, a row for each step.
func (h Horizon) future(m *Model) (matrix, error) {
	rows, cols := dims(h.Inputs)
	steps, tables := cmp.Or(h.Steps, rows), 4+h.Paths
	_, err := tail(h.Level)
	switch {
	case err != nil:
	case steps < 0 || steps > maxHorizon:
		err = fmt.Errorf("a forecast has 1 to %d steps, not %d", maxHorizon, steps)
	case h.Paths < 0 || h.Paths > maxPaths:
		err = fmt.Errorf("a forecast has up to %d paths, not %d", maxPaths, h.Paths)
	case m.Inputs() > 0 && rows < max(steps, 1):
		err = fmt.Errorf("the model has inputs, and a forecast needs their values at every future step: %d are given for %d steps", rows, steps)
	case steps == 0:
		err = errors.New("the forecast has no steps")
	case cols != m.Inputs():
		err = fmt.Errorf("there are %d future inputs, but the model has %d", cols, m.Inputs())
	case steps*m.Outputs()*tables > maxCells:
		err = fmt.Errorf("the forecast would hold %d numbers, and the limit is %d: ask for fewer steps or paths", steps*m.Outputs()*tables, maxCells)
	}
	if err != nil {
		return matrix{}, err
	}
	u := copyOf(h.Inputs, steps).span(0, steps)
	for t := range steps {
		if err := checkRow(nil, u.row(t), m.columns); err != nil {
			return matrix{}, fmt.Errorf("future step %d: %w", t+1, err)
		}
		m.summary.Scaling.inputs(u.row(t), u.row(t))
	}
	return u, nil
}

// Forecast predicts the steps that follow those observed. It does not change the filter.
func (f *Filter) Forecast(ctx context.Context, horizon Horizon) (*Forecast, error) {
	m := f.model
	u, err := horizon.future(m)
	if err != nil {
		return nil, err
	}
	below, _ := tail(horizon.Level)
	bundles := f.bundles(max(horizon.Paths, leastPaths, int(min(pathsInTail/below, maxPaths))), horizon.Seed)
	fan := newFan(len(m.summary.Scaling.Active), len(bundles)*bundlePaths)
	out := &Forecast{Estimate: newEstimate(u.rows, m.Outputs())}
	var kept []int
	if horizon.Paths > 0 {
		// In random order, so that the first few are a fair sample.
		kept = rand.New(rand.NewPCG(horizon.Seed, math.MaxUint64)).Perm(fan.values.cols)[:horizon.Paths]
		for range kept {
			out.Paths = append(out.Paths, mat.NewDense(u.rows, m.Outputs(), nil))
		}
	}
	for t := range u.rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, b := range bundles {
			if f.steps+t > 0 {
				b.advance()
			}
			b.drive(0, bundlePaths, u.row(t))
		}
		fan.gather(bundles, m.summary.Spread.at(t+1))
		for i, path := range kept {
			m.summary.Scaling.restore(out.Paths[i].RawRowView(t), fan.path(path))
		}
		fan.describe(out.Estimate, t, below, &m.summary.Scaling)
	}
	return out, out.check()
}

// bundles starts at least the given number of paths, dealt to the fits by their weights.
func (f *Filter) bundles(paths int, seed uint64) []*bundle {
	pairs := (paths + 2*bundlePaths - 1) / (2 * bundlePaths)
	var all []*bundle
	share := 0.0
	for _, t := range f.trackers {
		sources := make([]source, len(t.beliefs))
		for i, b := range t.beliefs {
			sources[i] = sourceOf(b)
		}
		share += t.tuning.Weight
		for len(all) < 2*int(math.Round(share*float64(pairs))) {
			b := newBundle(t.member, bundlePaths, seed, len(all))
			for path := range bundlePaths {
				b.begin(path, sources[pick(t.chances, b.random.Float64())])
			}
			b.drive(0, bundlePaths, f.inputs)
			all = append(all, b)
		}
	}
	return all
}

// pick returns the index at which the running sum of chances passes a uniform draw.
func pick(chances []float64, uniform float64) int {
	for i, chance := range chances {
		if uniform -= chance; uniform < 0 {
			return i
		}
	}
	return len(chances) - 1
}

// A fan holds every path's outputs at one step, in standard units.
type fan struct {
	signal, values         matrix // outputs × paths, without and with noise
	noise                  []float64
	mean, variance, lo, hi []float64
}

func newFan(outputs, paths int) *fan {
	vector := func() []float64 { return make([]float64, outputs) }
	return &fan{
		signal: newMatrix(outputs, paths), values: newMatrix(outputs, paths),
		noise: vector(), mean: vector(), variance: vector(), lo: vector(), hi: vector(),
	}
}

// gather takes the bundles' outputs, and widens them about their mean by a factor.
func (f *fan) gather(bundles []*bundle, spread float64) {
	clear(f.noise)
	for i, b := range bundles {
		signal := b.emit()
		f.signal.block(0, i*bundlePaths, signal.rows, bundlePaths).copyFrom(signal)
		for k, sd := range b.noiseSD {
			f.noise[k] += sd * sd / float64(len(bundles))
			for j, v := range signal.row(k) {
				f.values.row(k)[i*bundlePaths+j] = v + sd*b.normal()
			}
		}
	}
	for k := range f.mean {
		f.mean[k], f.variance[k] = stat.PopMeanVariance(f.signal.row(k), nil)
		f.variance[k] = spread * spread * (f.variance[k] + f.noise[k])
		kernel.Affine(f.values.row(k), f.values.row(k), spread, (1-spread)*f.mean[k])
	}
}

// path returns one path's outputs, valid until the fan is next used.
func (f *fan) path(i int) []float64 {
	for k := range f.lo {
		f.lo[k] = f.values.at(k, i)
	}
	return f.lo
}

// describe writes step t of an estimate. It reorders the values.
func (f *fan) describe(e Estimate, t int, below float64, s *scaling) {
	for k := range f.mean {
		values := f.values.row(k)
		slices.Sort(values)
		outside := min(int(below*float64(len(values))), (len(values)-1)/2)
		f.lo[k], f.hi[k] = values[outside], values[len(values)-1-outside]
	}
	s.restore(e.Mean.RawRowView(t), f.mean)
	s.restoreSD(e.SD.RawRowView(t), f.variance)
	s.restore(e.Lo.RawRowView(t), f.lo)
	s.restore(e.Hi.RawRowView(t), f.hi)
}
