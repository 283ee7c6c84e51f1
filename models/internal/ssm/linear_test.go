package ssm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// everyBlock has a damped slope, an autoregression, a season and an input.
func everyBlock() Linear {
	sin, cos := math.Sincos(2 * math.Pi / 5)
	return Linear{
		Blocks: []Block{
			{[4]float64{1, 0.9, 0, 0.9}, [2]float64{0.2, 0.05}, [2]float64{3, 0.3}},
			{[4]float64{0.5, 1, -0.3, 0}, [2]float64{0.4, 0}, [2]float64{0.6, 0.2}},
			{[4]float64{cos, sin, -sin, cos}, [2]float64{0.1, 0.1}, [2]float64{1, 1}},
		},
		Direct: []float64{0.7}, Drive: []float64{-0.4}, Delayed: []float64{1.3}, Persistence: 0.6, NoiseSD: 0.3,
	}
}

// signalOf writes out the joint Gaussian of the outputs without their noise, from the loading of every shock on every step.
func signalOf(l Linear, u dense.Matrix) (mean []float64, cov *mat.SymDense) {
	n := l.width()
	move, state, shocks, signal := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil), mat.NewDense(n, n*u.Rows, nil), mat.NewDense(u.Rows, n*u.Rows, nil)
	for i, b := range l.Blocks {
		for j, v := range b.Transition {
			move.Set(2*i+j/2, 2*i+j%2, v)
		}
	}
	for t := range u.Rows {
		shocks.Mul(move, shocks)
		for i := range n {
			if shocks.Set(i, t*n+i, l.Blocks[i/2].ProcessSD[i%2]); t == 0 {
				shocks.Set(i, i, l.Blocks[i/2].StartSD[i%2])
			}
		}
		mean = append(mean, l.Direct[0]*u.At(t, 0)+l.Delayed[0]*u.At(0, 0)*math.Pow(l.Persistence, float64(t)))
		for lag := range t {
			mean[t] += l.Delayed[0] * u.At(t-1-lag, 0) * (1 - l.Persistence) * math.Pow(l.Persistence, float64(lag))
		}
		for i := 0; i < n; i += 2 {
			mean[t] += state.AtVec(i)
			floats.Add(signal.RawRowView(t), shocks.RawRowView(i))
		}
		state.MulVec(move, state)
		state.SetVec(2*Short, state.AtVec(2*Short)+l.Drive[0]*u.At(t, 0))
	}
	cov = &mat.SymDense{}
	cov.SymOuterK(1, signal)
	return mean, cov
}

func TestLinearIsItsDenseGaussian(t *testing.T) {
	const steps, past = 24, 20
	random, l := rand.New(rand.NewPCG(1, 1)), everyBlock()
	x, u, m := dense.New(steps, 1), dense.New(steps, 1), Member{Linear: []Linear{l}, Weight: 1}
	var seen []int
	var values []float64
	for i := range steps {
		if x.Data[i], u.Data[i] = math.NaN(), random.NormFloat64(); i%7 != 0 && i < past {
			x.Data[i] = 2 * random.NormFloat64()
			seen, values = append(seen, steps+i), append(values, x.Data[i])
		}
	}
	// The signal, and then the measurements.
	mean, signal := signalOf(l, u)
	cov := mat.NewSymDense(2*steps, nil)
	for i := range 2 * steps {
		for j := range i + 1 {
			cov.SetSym(i, j, signal.At(i%steps, j%steps))
		}
		cov.SetSym(i, i, cov.At(i, i)+float64(i/steps)*square(l.NoiseSD)+1e-12)
	}
	joint, _ := distmv.NewNormal(append(mean, mean...), cov, nil)
	measured, _ := joint.MarginalNormal(seen, nil)
	given, _ := joint.ConditionNormal(seen, values, nil)
	given.CovarianceMatrix(cov.SliceSym(0, 0+given.Dim()).(*mat.SymDense))

	f, surprise := m.NewFilter(), 0.0
	for i := range past {
		surprise += f.Step(x.Row(i), u.Row(i))
	}
	expect.Near(t, "the surprise", []float64{surprise}, []float64{-measured.LogProb(values)}, 1e-9)

	smoothed := expect.Must(m.Smooth(t.Context(), x, u, true))(t)
	for i := range steps {
		expect.Near(t, "the smoothed signal", []float64{smoothed.Signal.Data[i], smoothed.SignalVar.Data[i]}, []float64{given.Mean(nil)[i], cov.At(i, i)}, 1e-8)
	}

	const n = 20_000
	paths, source := m.NewPaths(n, 1, 0), expect.Must(f.Source())(t)
	for i := range n {
		paths.Begin(i, source)
	}
	for i := past; i < steps; i++ {
		paths.SetInputs(0, n, u.Row(i-1))
		paths.Advance()
		paths.SetInputs(0, n, u.Row(i))
		centre, sd := stat.MeanStdDev(paths.Emit().Row(0)[:n], nil)
		expect.Near(t, "the paths", []float64{centre, sd}, []float64{given.Mean(nil)[i], math.Sqrt(cov.At(i, i))}, 0.03)
	}
}

func TestTheGatePassesOverASpikeAndFollowsAShift(t *testing.T) {
	level := Linear{Blocks: []Block{{[4]float64{1, 0, 0, 0}, [2]float64{0.05, 0}, [2]float64{10, 0}}, {}}, NoiseSD: 1}
	for want, last := range map[float64][]float64{0: {0, 50, 0}, 50: {0, 50, 50}} {
		f, highest := (&Member{Linear: []Linear{level}, Gate: 8}).NewFilter(), 0.0
		for _, x := range append(make([]float64, 30), last...) {
			highest = max(highest, f.Step([]float64{x}, nil))
		}
		mean, _ := f.State()
		expect.Between(t, "the level", mean[0], want-0.5, want+0.5)
		expect.Between(t, "the highest surprise", highest, 1000, 1300) // 50²/2, but for the doubt about the level
	}
}

func TestSeasonsCarryOverAGap(t *testing.T) {
	const steps, gap = 40, 7
	l, x, u := everyBlock(), dense.New(steps, 1), dense.New(steps, 1)
	for i := range x.Data {
		x.Data[i] = 3 * math.Sin(2*math.Pi*float64(i)/5+1)
	}
	m := &Member{Linear: []Linear{l}, Weight: 1}
	whole := m.filtered(x, u)
	for range gap + 1 {
		whole.Step([]float64{math.NaN()}, []float64{0})
	}
	want, got := whole.linear[0], Ensemble{m}.After(x, u, gap)[0].NewFilter().linear[0]
	expect.Near(t, "the wave", got.mean[4:], want.mean[4:], 1e-12)
	expect.Near(t, "its doubt", []float64{got.cov.At(4, 4) + got.cov.At(5, 5)}, []float64{want.cov.At(4, 4) + want.cov.At(5, 5)}, 1e-12)
	expect.Near(t, "the wave long after", Ensemble{m}.After(x, u, 1000)[0].NewFilter().linear[0].mean, make([]float64, 6), 0)
}

func TestSharingABaseChangesNoSurprise(t *testing.T) {
	base := []Linear{everyBlock()}
	base[0].Memory, base[0].Settled = 10, 1
	ensemble := func(second []Linear) *EnsembleFilter {
		var e Ensemble
		for i, linear := range [][]Linear{base, second} {
			s := &System{
				Observation: NewNetwork(1, 1, 0, 1), Dynamics: NewNetwork(1, 1, 0, 1), NoiseSD: []float64{0.5}, ProcessSD: []float64{1},
				Regions: mixture.Mixture{{Weight: 1, Mean: []float64{0}, Cov: []float64{1}}}, Visited: Box{[]float64{0}, []float64{9}}, InputRange: Box{[]float64{0}, []float64{9}},
			}
			s.Observation.Outer.Data[0], s.Dynamics.Outer.Data[0] = 1, 0.8*float64(i)
			e = append(e, &Member{Network: s, Linear: linear, RestSD: []float64{0.7}, Weight: 0.5})
		}
		return e.NewFilter()
	}
	shared, apart, random := ensemble(base), ensemble(slices.Clone(base)), rand.New(rand.NewPCG(2, 2))
	if shared.filters[1].leader == nil || apart.filters[1].leader != nil {
		t.Fatal("only the very same base should be shared")
	}
	for range 40 {
		x, u := []float64{random.NormFloat64()}, []float64{random.NormFloat64()}
		expect.Near(t, "the surprise", expect.Must(shared.Step(x, u))(t), expect.Must(apart.Step(x, u))(t), 0)
	}
}

func TestABaseLeavesNoneOfItsInputsEffectsToTheNetwork(t *testing.T) {
	random, u := rand.New(rand.NewPCG(2, 2)), dense.New(30, 1)
	for i := range u.Data {
		u.Data[i] = random.NormFloat64()
	}
	response, _ := signalOf(everyBlock(), u)
	m := Member{Linear: []Linear{everyBlock()}, RestSD: []float64{1}}
	_, slow := m.Rest(dense.View(response, 30, 1), u)
	expect.Between(t, "the largest difference", floats.Distance(slow.Data, response, math.Inf(1)), 0, 1e-12)
}
