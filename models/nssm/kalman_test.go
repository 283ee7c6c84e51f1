package nssm

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
	"github.com/seawhip/seawhip/optim"
)

// A linearSystem is s(t) = A s(t−1) + B u(t−1) + process noise, x(t) = C s(t) + D u(t) + noise, with s(0) ~ N(0, I).
type linearSystem struct {
	a, b, c, d     *mat.Dense
	process, noise []float64
}

func dampedRotation() linearSystem {
	return linearSystem{
		a:       mat.NewDense(2, 2, []float64{0.9, 0.3, -0.3, 0.9}),
		b:       mat.NewDense(2, 1, []float64{0.2, -0.1}),
		c:       mat.NewDense(3, 2, []float64{1, 0, 0.5, 1, -1, 0.7}),
		d:       mat.NewDense(3, 1, []float64{0, 0.3, 0}),
		process: []float64{0.2, 0.1}, noise: []float64{0.3, 0.2, 0.4},
	}
}

func affine(a *mat.Dense, s mat.Vector, b *mat.Dense, u mat.Vector) *mat.VecDense {
	var first, second mat.VecDense
	first.MulVec(a, s)
	second.MulVec(b, u)
	first.AddVec(&first, &second)
	return &first
}

// simulate loses each cell with the given probability.
func (l linearSystem) simulate(steps int, lost float64, seed uint64) (x, u *mat.Dense) {
	random := rand.New(rand.NewPCG(seed, 1))
	x, u = mat.NewDense(steps, 3, nil), mat.NewDense(steps, 1, nil)
	s := mat.NewVecDense(2, []float64{random.NormFloat64(), random.NormFloat64()})
	for t := range steps {
		u.Set(t, 0, 2*random.Float64()-1)
		for k, v := range affine(l.c, s, l.d, u.RowView(t)).RawVector().Data {
			if x.Set(t, k, v+l.noise[k]*random.NormFloat64()); random.Float64() < lost {
				x.Set(t, k, math.NaN())
			}
		}
		s = affine(l.a, s, l.b, u.RowView(t))
		for k, sd := range l.process {
			s.SetVec(k, s.AtVec(k)+sd*random.NormFloat64())
		}
	}
	return x, u
}

// posterior returns the system as a fit whose parameters are known.
func (l linearSystem) posterior(t *testing.T) *variational.Posterior {
	t.Helper()
	p := variational.NewPosterior(variational.Architecture{Outputs: 3, Inputs: 1, States: 2, ObservationLinear: true, DynamicsLinear: true}, 0)
	var f, g mat.Dense
	f.Augment(l.c, l.d)
	g.Augment(l.a, l.b)
	g.Sub(&g, mat.NewDense(2, 3, []float64{1, 0, 0, 0, 1, 0}))
	logs := func(sds []float64) (out []float64) {
		for _, sd := range sds {
			out = append(out, math.Log(sd))
		}
		return out
	}
	for z, means := range map[*layers.Gaussian][]float64{
		p.F.Linear: f.RawMatrix().Data, p.G.Linear: g.RawMatrix().Data, p.F.Bias: {0, 0, 0}, p.G.Bias: {0, 0},
		p.NoiseLogSD: logs(l.noise), p.ProcessLogSD: logs(l.process),
	} {
		expect.NoError(t, z.Set(means, -80))
	}
	return p
}

// model is that fit as a model, with a fence that is never reached.
func (l linearSystem) model(t *testing.T) *Model { return l.fenced(t, 100) }

func (l linearSystem) fenced(t *testing.T, radius float64) *Model {
	t.Helper()
	m := &trained.Model{
		Members: []*trained.Member{{
			Posterior: l.posterior(t), Weight: 1, PathNoise: 1, Visited: ssm.Box{Centre: []float64{0, 0}, Radius: []float64{radius, radius}},
			Regions: mixture.Mixture{{Weight: 1, Mean: []float64{0, 0}, Cov: []float64{1, 0, 0, 1}}},
		}},
		Scaling: series.Scaling{
			Centre: []float64{0, 0, 0}, Scale: []float64{1, 1, 1}, Active: []int{0, 1, 2},
			InputCentre: []float64{0}, InputScale: []float64{1},
		},
		InputRange: ssm.Box{Centre: []float64{0}, Radius: []float64{1}},
		LongRun:    mixture.Mixture{{Weight: 1, Mean: []float64{0, 1, 0}, Cov: []float64{1, 0.5, 0, 0.5, 2, 0.3, 0, 0.3, 1}}},
	}
	expect.NoError(t, m.Check())
	return newModel(m, seriestable.Memory{Tails: series.Series{X: dense.New(1, 3), U: dense.New(1, 1), Lengths: []int{1}}}, nil)
}

type kalmanStep struct {
	predicted, filtered, smoothed          *mat.VecDense
	predictedCov, filteredCov, smoothedCov *mat.Dense
	surprise                               float64
}

func product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

// kalman is the textbook filter, taking one cell at a time, and the Rauch-Tung-Striebel smoother.
func (l linearSystem) kalman(t *testing.T, x, u *mat.Dense) []kalmanStep {
	steps := make([]kalmanStep, x.RawMatrix().Rows)
	mean, cov := mat.NewVecDense(2, nil), mat.NewDense(2, 2, []float64{1, 0, 0, 1})
	for i := range steps {
		s := &steps[i]
		s.predicted, s.predictedCov = mat.VecDenseCopyOf(mean), mat.DenseCopyOf(cov)
		for k, v := range x.RawRowView(i) {
			if math.IsNaN(v) {
				continue
			}
			var gain mat.VecDense
			gain.MulVec(cov, l.c.RowView(k))
			variance := mat.Dot(&gain, l.c.RowView(k)) + l.noise[k]*l.noise[k]
			e := v - affine(l.c, mean, l.d, u.RowView(i)).AtVec(k)
			s.surprise += (e*e/variance + math.Log(2*math.Pi*variance)) / 2
			mean.AddScaledVec(mean, e/variance, &gain)
			cov.RankOne(cov, -1/variance, &gain, &gain)
		}
		s.filtered, s.filteredCov, s.smoothed, s.smoothedCov = mean, cov, mean, cov
		mean, cov = affine(l.a, mean, l.b, u.RowView(i)), product(l.a, cov, l.a.T())
		cov.Add(cov, mat.NewDiagDense(2, []float64{l.process[0] * l.process[0], l.process[1] * l.process[1]}))
	}
	for i := len(steps) - 2; i >= 0; i-- {
		s, next := &steps[i], steps[i+1]
		var inverse, shrink mat.Dense
		var shift mat.VecDense
		expect.NoError(t, inverse.Inverse(next.predictedCov))
		gain := product(s.filteredCov, l.a.T(), &inverse)
		shift.SubVec(next.smoothed, next.predicted)
		shrink.Sub(next.smoothedCov, next.predictedCov)
		s.smoothed, s.smoothedCov = mat.VecDenseCopyOf(product(gain, &shift).ColView(0)), product(gain, &shrink, gain.T())
		s.smoothed.AddVec(s.smoothed, s.filtered)
		s.smoothedCov.Add(s.smoothedCov, s.filteredCov)
	}
	return steps
}

func TestFilterMatchesKalman(t *testing.T) {
	system := dampedRotation()
	x, u := system.simulate(80, 0.3, 1)
	hide(x, 30, 40)
	f := system.model(t).NewFilter()
	for i, want := range system.kalman(t, x, u) {
		score, err := f.Observe(x.RawRowView(i), u.RawRowView(i))
		expect.NoError(t, err)
		mean, cov := f.State()
		if !mat.EqualApprox(mat.NewVecDense(2, mean), want.filtered, 1e-10) || !mat.EqualApprox(cov, want.filteredCov, 1e-10) {
			t.Fatalf("step %d: state %v, %v; want %v, %v", i, mean, cov, want.filtered, want.filteredCov)
		}
		expect.Between(t, "surprise", score.Surprise, want.surprise-1e-9, want.surprise+1e-9)
	}
}

func TestSmoothMatchesKalman(t *testing.T) {
	system := dampedRotation()
	for _, steps := range []int{1, 80, 5200} { // the last takes two windows
		x, u := system.simulate(steps, 0.2, 2)
		hide(x, steps/2, min(steps/2+10, steps-1))
		got, err := system.model(t).Smooth(t.Context(), Sequence{x, u}, 0.95)
		expect.NoError(t, err)
		for i, want := range system.kalman(t, x, u) {
			signal, signalCov := affine(system.c, want.smoothed, system.d, u.RowView(i)), product(system.c, want.smoothedCov, system.c.T())
			sd := math.Sqrt(signalCov.At(1, 1) + system.noise[1]*system.noise[1])
			gots := []float64{got.States.At(i, 0), got.StateSD.At(i, 1), got.SignalSD.At(i, 2), got.SD.At(i, 1), got.Hi.At(i, 1)}
			wants := []float64{want.smoothed.AtVec(0), math.Sqrt(want.smoothedCov.At(1, 1)), math.Sqrt(signalCov.At(2, 2)), sd, signal.AtVec(1) + 1.959963984540054*sd}
			if !mat.EqualApprox(got.Mean.RowView(i), signal, 1e-9) || !mat.EqualApprox(mat.NewVecDense(5, gots), mat.NewVecDense(5, wants), 1e-9) {
				t.Fatalf("step %d of %d: got %v and %v, want %v and %v", i, steps, got.Mean.RawRowView(i), gots, signal.RawVector().Data, wants)
			}
		}
	}
}

func TestSmoothingALongGapInWindows(t *testing.T) {
	expect.SkipIfShort(t)
	const steps = 66_000 // over two of the longest windows
	system := dampedRotation()
	x, u := system.simulate(steps, 0, 2)
	hide(x, 20, steps-20)
	got, err := system.model(t).Smooth(t.Context(), Sequence{x, u}, 0)
	expect.NoError(t, err)
	for i, want := range system.kalman(t, x, u) {
		if !mat.EqualApprox(got.States.RowView(i), want.smoothed, 1e-9) {
			t.Fatalf("step %d: got %v, want %v", i, got.States.RawRowView(i), want.smoothed.RawVector().Data)
		}
	}
}

// The variational posterior of a linear system has the exact means, though not the exact variances.
func TestTrainedStatesMatchKalman(t *testing.T) {
	system := dampedRotation()
	x, u := system.simulate(60, 0.2, 3)
	p, states := system.posterior(t), must(variational.NewStates(mat.NewDense(60, 2, nil), nil))
	p.Hold(variational.AllGroups)
	objective := must(p.Objective(series.Series{X: dense.Of(x, 0), U: dense.Of(u, 0), Lengths: []int{60}}, states))
	must(optim.Minimize(t.Context(), objective, &optim.LBFGS{MaxStep: 2}, &optim.Settings{Iterations: 500}))
	for i, want := range system.kalman(t, x, u) {
		if got := states.Mean.Value().Dense().RowView(i); !mat.EqualApprox(got, want.smoothed, 1e-3) {
			t.Fatalf("step %d: got %v, want %v", i, got, want.smoothed)
		}
	}
}

func TestForecastMatchesKalman(t *testing.T) {
	system := dampedRotation()
	x, u := system.simulate(50, 0, 4)
	hide(x, 40, 50)
	got, err := system.model(t).Forecast(t.Context(), Sequence{rowsOf(x, 0, 40), rowsOf(u, 0, 40)}, Horizon{Inputs: rowsOf(u, 40, 50), Paths: 20_000})
	expect.NoError(t, err)
	for i, want := range system.kalman(t, x, u)[40:] {
		mean, cov := affine(system.c, want.predicted, system.d, u.RowView(40+i)), product(system.c, want.predictedCov, system.c.T())
		for k, noise := range system.noise {
			centre, sd := mean.AtVec(k), math.Sqrt(cov.At(k, k)+noise*noise)
			expect.Between(t, "mean", got.Mean.At(i, k), centre-1e-9, centre+1e-9) // mirrored paths cancel
			expect.Between(t, "sd", got.SD.At(i, k), 0.97*sd, 1.03*sd)
			expect.Between(t, "lo", got.Lo.At(i, k), centre-1.72*sd, centre-1.57*sd)
		}
	}
}

func TestWideIntervalsReachTheirLevel(t *testing.T) {
	const z = 3.891 // of 99.99%; the furthest of 1,000 paths is at about 3.2
	system := dampedRotation()
	_, u := system.simulate(3, 0, 4)
	got, err := system.model(t).Forecast(t.Context(), Sequence{}, Horizon{Inputs: u, Level: 0.9999})
	expect.NoError(t, err)
	var reach mat.Dense
	reach.Sub(got.Hi, got.Mean)
	reach.DivElem(&reach, got.SD)
	expect.Between(t, "the interval's reach, in sds", mat.Sum(&reach)/9, z-0.15, z+0.15)
}

func TestNoveltyIsTheMarginalDensity(t *testing.T) {
	m := dampedRotation().model(t)
	long := m.trained.LongRun[0]
	whole, _ := distmv.NewNormal(long.Mean, mat.NewSymDense(3, long.Cov), nil)
	part, _ := whole.MarginalNormal([]int{1, 2}, nil)
	f := m.NewFilter()
	for _, c := range []struct {
		row  []float64
		want float64
	}{
		{[]float64{1, -2, 0.5}, -whole.LogProb([]float64{1, -2, 0.5})},
		{[]float64{math.NaN(), -2, 0.5}, -part.LogProb([]float64{-2, 0.5})},
		{[]float64{math.NaN(), math.NaN(), math.NaN()}, 0},
	} {
		score, err := f.Observe(c.row, []float64{0})
		expect.NoError(t, err)
		expect.Between(t, "novelty", score.Novelty, c.want-1e-10, c.want+1e-10)
	}
}
