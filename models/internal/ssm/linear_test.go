package ssm

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/seawhip/seawhip/internal/dense"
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
		Direct: []float64{0.7}, Drive: []float64{-0.4}, NoiseSD: 0.3,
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
		mean = append(mean, l.Direct[0]*u.At(t, 0))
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
