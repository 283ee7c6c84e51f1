package ssm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// pathsInSet share one draw of the weights.
const pathsInSet = 8

// A Forecaster samples an ensemble's future, a step at a time.
type Forecaster struct {
	// Values, outputs × paths, holds every path's outputs at the present step, noise included.
	Values dense.Matrix
	// Mean and Variance are those of each output.
	Mean, Variance []float64

	sets    []*Paths
	started bool         // the paths are at a step that is past
	signal  dense.Matrix // Values without the noise
	noise   []float64
}

// Forecast starts at least so many paths from the filter's beliefs, dealt to the members by their weights.
func (f *EnsembleFilter) Forecast(paths int, seed uint64) (*Forecaster, error) {
	pairs := (paths + 2*pathsInSet - 1) / (2 * pathsInSet)
	var sets []*Paths
	share := 0.0
	for _, filter := range f.filters {
		sources, chances, err := filter.hypotheses()
		if err != nil {
			return nil, err
		}
		share += filter.member.Weight
		for len(sets) < 2*int(math.Round(share*float64(pairs))) {
			set := filter.member.NewPaths(pathsInSet, seed, len(sets))
			for path := range pathsInSet {
				set.Begin(path, sources[pick(chances, set.random.Float64())])
			}
			set.SetInputs(0, pathsInSet, filter.inputs)
			sets = append(sets, set)
		}
	}
	outputs, paths := len(f.pool.Shares), len(sets)*pathsInSet
	return &Forecaster{
		Values: dense.New(outputs, paths), Mean: make([]float64, outputs), Variance: make([]float64, outputs),
		sets: sets, started: f.Steps() > 0, signal: dense.New(outputs, paths), noise: make([]float64, outputs),
	}, nil
}

// hypotheses returns the filter's beliefs, and their probabilities.
func (f *Filter) hypotheses() (sources []Source, chances []float64, err error) {
	if f.network == nil {
		only, err := f.source(nil)
		return []Source{only}, []float64{1}, err
	}
	for _, b := range f.network.beliefs {
		source, err := f.source(&b)
		if err != nil {
			return nil, nil, err
		}
		sources = append(sources, source)
	}
	return sources, f.network.chances, nil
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

// Step moves to the next step, which has the given inputs, and widens its outputs about their mean by a factor.
func (f *Forecaster) Step(inputs []float64, spread float64) {
	clear(f.noise)
	for i, set := range f.sets {
		if f.started {
			set.Advance()
		}
		set.SetInputs(0, pathsInSet, inputs)
		signal := set.Emit()
		f.signal.Block(0, i*pathsInSet, signal.Rows, pathsInSet).CopyFrom(signal)
		for k := range f.noise {
			for j, v := range signal.Row(k) {
				sd := set.NoiseSD(k, j)
				f.noise[k] += sd * sd / float64(f.Values.Cols)
				f.Values.Row(k)[i*pathsInSet+j] = v + sd*set.normal()
			}
		}
	}
	f.started = true
	for k := range f.Mean {
		f.Mean[k], f.Variance[k] = stat.PopMeanVariance(f.signal.Row(k), nil)
		f.Variance[k] = spread * spread * (f.Variance[k] + f.noise[k])
		kernel.Affine(f.Values.Row(k), f.Values.Row(k), spread, (1-spread)*f.Mean[k])
	}
}

// Path writes one path's outputs.
func (f *Forecaster) Path(dst []float64, path int) {
	for k := range dst {
		dst[k] = f.Values.At(k, path)
	}
}

// Interval writes the bounds that leave a share of the paths on either side. It reorders Values.
func (f *Forecaster) Interval(lo, hi []float64, tail float64) {
	for k := range lo {
		values := f.Values.Row(k)
		slices.Sort(values)
		outside := min(int(tail*float64(len(values))), (len(values)-1)/2)
		lo[k], hi[k] = values[outside], values[len(values)-1-outside]
	}
}
