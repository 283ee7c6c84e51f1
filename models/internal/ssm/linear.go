package ssm

import (
	"errors"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// A Linear is a structural model of one output (Harvey 1989). Its states come in pairs that move apart from each other:
//
//	x(t) = Σ first state of each block + Direct · u(t) + z(t) + N(0, NoiseSD²)
//	z(t) = Persistence z(t−1) + (1 − Persistence) Delayed · u(t−1),    z(0) = Delayed · u(0)
//
// The block [Level] holds a level and its slope, [Short] an autoregression that Drive · u(t−1) pushes,
// and each further one a harmonic of a season. A step costs the square of the states, and not the cube.
type Linear struct {
	Blocks        []Block
	Direct, Drive []float64
	// Bent lists the inputs whose sizes |u| follow the inputs in u, so that their effects may bend at their means.
	Bent []int
	// Delayed may be nil. It is an effect that builds up slowly, as that of the cold on heating.
	Delayed     []float64
	Persistence float64
	NoiseSD     float64
	// Each sequence multiplies all the variances by a factor of its own. The filter learns it from its errors over
	// about Memory steps (West and Harrison 1997, section 10.8), once its predicted variance is below Settled. 0: the factor is 1.
	Memory, Settled float64

	start []float64 // the states' mean; nil is zero
}

// The blocks that every Linear has.
const (
	Level = iota
	Short
	firstHarmonic
)

// A Block is a pair of states, s(t) = Transition s(t−1) + N(0, ProcessSD²), which starts at N(0, StartSD²) unless [Ensemble.After] knows better.
type Block struct {
	Transition         [4]float64 // row-major
	ProcessSD, StartSD [2]float64
}

// Check refuses a model, such as one from a file, that is not one for so many inputs.
func (l *Linear) Check(inputs int) error {
	if slices.ContainsFunc(l.Bent, func(k int) bool { return k < 0 || k >= inputs }) {
		return errors.New("a structural model bends an input that it does not have")
	}
	inputs += len(l.Bent)
	if len(l.Blocks) <= Short || len(l.Blocks) > MaxBlocks || len(l.Direct) != inputs || len(l.Drive) != inputs ||
		l.Delayed != nil && len(l.Delayed) != inputs || l.Persistence < 0 || l.Persistence > 1 || !(l.NoiseSD > 0) || l.Memory != 0 && l.Memory < 1 {
		return errors.New("a structural model is incomplete")
	}
	return nil
}

// MaxBlocks bounds the blocks of a Linear.
const MaxBlocks = 256

func (l *Linear) width() int  { return 2 * len(l.Blocks) }
func (l *Linear) inputs() int { return len(l.Direct) - len(l.Bent) }

// effect is weights · u. The weights may be nil.
func (l *Linear) effect(weights, inputs []float64) float64 {
	if weights == nil {
		return 0
	}
	sum := dense.Dot(inputs, weights)
	for i, k := range l.Bent {
		sum += weights[len(inputs)+i] * math.Abs(inputs[k])
	}
	return sum
}

// move replaces a vector with the transition times it.
func (l *Linear) move(v []float64) {
	for i := range l.Blocks {
		t, a, b := &l.Blocks[i].Transition, v[2*i], v[2*i+1]
		v[2*i], v[2*i+1] = t[0]*a+t[1]*b, t[2]*a+t[3]*b
	}
}

// push moves the autoregression one step on, with a drive and no noise.
func (l *Linear) push(s [2]float64, drive float64) [2]float64 {
	t := &l.Blocks[Short].Transition
	return [2]float64{t[0]*s[0] + t[1]*s[1] + drive, t[2]*s[0] + t[3]*s[1]}
}

// moveCovariance replaces a symmetric matrix P with T P Tᵀ.
func (l *Linear) moveCovariance(p dense.Matrix) {
	for i := range l.Blocks {
		t, upper, lower := &l.Blocks[i].Transition, p.Row(2*i), p.Row(2*i+1)
		for j := range i + 1 {
			u := &l.Blocks[j].Transition
			a, b := t[0]*upper[2*j]+t[1]*lower[2*j], t[0]*upper[2*j+1]+t[1]*lower[2*j+1]
			c, d := t[2]*upper[2*j]+t[3]*lower[2*j], t[2]*upper[2*j+1]+t[3]*lower[2*j+1]
			upper[2*j], upper[2*j+1], lower[2*j], lower[2*j+1] = a*u[0]+b*u[1], a*u[2]+b*u[3], c*u[0]+d*u[1], c*u[2]+d*u[3]
		}
		upper[2*i+1] = lower[2*i]
	}
	for i := range p.Rows {
		for j, v := range p.Row(i)[:i] {
			p.Data[j*p.Stride+i] = v
		}
	}
}

// transposed returns the model whose transition is Tᵀ.
func (l *Linear) transposed() *Linear {
	blocks := slices.Clone(l.Blocks)
	for i := range blocks {
		t := &blocks[i].Transition
		t[1], t[2] = t[2], t[1]
	}
	return &Linear{Blocks: blocks}
}

// loaded adds up the first state of each block.
func loaded(v []float64) (sum float64) {
	for i := 0; i < len(v); i += 2 {
		sum += v[i]
	}
	return sum
}

// TypicalVariance is the median variance with which a filter predicts the values in the later half of column k.
func (l *Linear) TypicalVariance(x dense.Matrix, k int) float64 {
	f, inputs, variances := l.newFilter(), make([]float64, l.inputs()), []float64{}
	for t := range x.Rows {
		if !math.IsNaN(x.At(t, k)) {
			variances = append(variances, f.variance)
			f.absorb(0, 0)
		}
		f.advance(inputs)
	}
	later := slices.Concat(variances[len(variances)/2:], []float64{f.variance})
	slices.Sort(later)
	return later[(len(later)-1)/2]
}

// A recentMean is a ratio of discounted sums.
type recentMean struct{ sum, count float64 }

func (m recentMean) value() float64 { return m.sum / m.count }

func (m *recentMean) add(v, memory float64) {
	// A trace of the training variance stays, or a long constant run would take the mean to zero.
	const trace = 1e-4
	m.sum, m.count = (1-1/memory)*m.sum+v+trace, (1-1/memory)*m.count+1
}

const (
	// priorErrors is the number of errors that the variance of training counts for, in a sequence's own.
	priorErrors = 4
	// What is left to a network changes slowly, so it takes this many times the steps to measure.
	restMemories = 4
)

// A linearFilter is the Kalman filter of a Linear.
type linearFilter struct {
	*Linear
	mean []float64
	cov  dense.Matrix
	// These describe the present step's output before it is observed: its covariance with the states, and its variance.
	shared   []float64
	variance float64
	delayed  float64    // z
	driven   [2]float64 // the part of the autoregression that the inputs have pushed

	misses   recentMean // of the squared errors over their variance: the sequence's factor on the variances
	rests    recentMean // of the squared values that a network is left with
	observed bool
	wild     float64 // the last error, if it was beyond the gate; else 0
}

func (l *Linear) newFilter() *linearFilter {
	n := l.width()
	f := &linearFilter{Linear: l, mean: make([]float64, n), cov: dense.New(n, n), shared: make([]float64, n)}
	f.reset()
	return f
}

func (f *linearFilter) reset() {
	clear(f.mean)
	copy(f.mean, f.start)
	clear(f.cov.Data)
	clear(f.driven[:])
	for i := range f.mean {
		f.cov.Row(i)[i] = square(f.Blocks[i/2].StartSD[i%2])
	}
	f.misses, f.rests = recentMean{priorErrors, priorErrors}, recentMean{restMemories * priorErrors, restMemories * priorErrors}
	f.observed, f.wild, f.delayed = false, 0, 0
	f.look()
}

func (f *linearFilter) factor() float64 { return f.misses.value() }

func (f *linearFilter) settled() bool { return f.variance <= f.Settled }

// begin takes the first step's inputs to have held for long.
func (f *linearFilter) begin(inputs []float64) { f.delayed = f.effect(f.Delayed, inputs) }

// advance moves one step on, from a step with the given inputs.
func (f *linearFilter) advance(inputs []float64) {
	f.delayed += (1 - f.Persistence) * (f.effect(f.Delayed, inputs) - f.delayed)
	f.move(f.mean)
	f.driven = f.push(f.driven, f.effect(f.Drive, inputs))
	f.mean[2*Short] += f.effect(f.Drive, inputs)
	f.moveCovariance(f.cov)
	for i := range f.mean {
		f.cov.Row(i)[i] += square(f.Blocks[i/2].ProcessSD[i%2])
	}
	f.look()
}

func (f *linearFilter) look() {
	clear(f.shared)
	for i := 0; i < len(f.shared); i += 2 {
		kernel.Add(f.shared, f.shared, f.cov.Row(i))
	}
	f.variance = max(loaded(f.shared), 0) + square(f.NoiseSD)
}

// expected is the output's mean.
func (f *linearFilter) expected(inputs []float64) float64 {
	return loaded(f.mean) + f.effect(f.Direct, inputs) + f.delayed
}

// slow is the part of that mean which is not the autoregression's own.
func (f *linearFilter) slow(inputs []float64) float64 {
	return f.expected(inputs) - f.mean[2*Short] + f.driven[0]
}

// beyond reports whether an error is more than gate standard deviations. A gate of 0 is open.
func (f *linearFilter) beyond(miss, gate float64) bool {
	return gate > 0 && f.observed && miss*miss > gate*gate*f.factor()*f.variance
}

// observe takes the step's output, and returns its negative log density. The first value beyond the gate is
// passed over. If the next is on the same side the level has shifted, and follows it at once.
func (f *linearFilter) observe(x float64, inputs []float64, gate float64) (surprise float64) {
	miss, variance := x-f.expected(inputs), f.factor()*f.variance
	surprise = (miss*miss/variance + math.Log(variance) + log2Pi) / 2
	before := f.wild
	if f.wild = 0; f.beyond(miss, gate) {
		if f.wild = miss; before == 0 {
			return surprise
		}
		if before*miss > 0 {
			f.shift(miss)
		}
	}
	f.absorb(miss, gate)
	return surprise
}

// shift lets the level jump by about an error.
func (f *linearFilter) shift(miss float64) {
	f.cov.Row(2 * Level)[2*Level] += miss * miss / f.factor()
	f.look()
}

func (f *linearFilter) absorb(miss, gate float64) {
	if f.Memory > 0 && f.settled() {
		squared := miss * miss / f.variance
		if gate > 0 {
			squared = min(squared, gate*gate*f.factor())
		}
		f.misses.add(squared, f.Memory)
	}
	dense.AddScaled(f.mean, miss/f.variance, f.shared)
	for i, v := range f.shared {
		row := f.cov.Row(i)
		kernel.Linear(row, row, f.shared, 1, -v/f.variance)
	}
	f.observed = true
}
