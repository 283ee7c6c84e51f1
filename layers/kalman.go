package layers

import (
	"math"

	"github.com/seawhip/seawhip/graph"
)

// Kalman is a linear Gaussian model of m outputs y with n hidden states s:
//
//	s(1) ~ N(StartMean, StartCov)
//	y(t) ~ N(Loadings·s(t), NoiseCov)
//	s(t+1) ~ N(Transition·s(t) + Drift, ProcessCov)
//
// Its fields are nodes, so any of them may be learned. A covariance may also be given by its
// diagonal, or by one variance for all. Axes of length 1 may be left out: a local level needs only scalars.
//
// A field with a row axis in front has a value for each step or, for StartMean and StartCov,
// for each sequence. So give a fixed matrix by Const, and not as Data.
type Kalman struct {
	Transition *graph.Node // (n, n)
	Drift      *graph.Node // (n); nil means zeros
	ProcessCov *graph.Node // (n, n), which may be singular
	Loadings   *graph.Node // (m, n)
	NoiseCov   *graph.Node // (m, m)
	StartMean  *graph.Node // (n); nil means zeros
	// StartCov is (n, n). For a state that is unknown at the start, take about 10⁷ times the variance
	// of the noise, and leave out one LogDensity for each such state. Each factor of 10 costs a digit.
	StartCov *graph.Node
}

// Filtered holds a Kalman filter's results, each with a row for each step.
type Filtered struct {
	// LogDensity is that of the step's observed outputs, given the earlier steps of its sequence.
	// It is 0 where none is observed, and its sum is the log-likelihood.
	LogDensity *graph.Node
	// Forecast and ForecastCov describe all the outputs, given the earlier steps: (m) and (m, m),
	// or scalars if y has one axis. To look further ahead, append steps that are not observed.
	Forecast, ForecastCov *graph.Node
	// Mean and Cov describe the states, given this step too: (n) and (n, n).
	Mean, Cov *graph.Node
}

// Filter runs along y, of shape (steps rows) or (steps rows, m). observed has the same shape,
// and is 0 where y is missing; nil means that nothing is. lengths is as in [graph.Loop].
func (k Kalman) Filter(y, observed, lengths *graph.Node) Filtered {
	g := y.Graph()
	model, n, m, err := k.standardised(y, observed)
	if err != nil {
		invalid := g.Fail(err)
		return Filtered{invalid, invalid, invalid, invalid, invalid}
	}
	loop := graph.Loop{Start: []*graph.Node{model.StartMean, model.StartCov}, Inputs: []*graph.Node{y.Reshape(-1, m)}, Lengths: lengths}
	if observed != nil {
		observed = observed.Reshape(-1, m)
	}
	var varying []**graph.Node
	for _, field := range []**graph.Node{&observed, &model.Transition, &model.Drift, &model.ProcessCov, &model.Loadings, &model.NoiseCov} {
		if (*field).HasRows() {
			varying, loop.Inputs = append(varying, field), append(loop.Inputs, *field)
		}
	}
	run := graph.Scan(loop, func(belief, in []*graph.Node) (next, out []*graph.Node) {
		for i, field := range varying {
			*field = in[1+i]
		}
		f := model.correct(belief[0], belief[1], in[0], observed)
		mean, cov := model.Transition.MatMul(f.Mean), model.Transition.MatMul(f.Cov).MatMul(model.Transition.T())
		if model.Drift != nil {
			mean = mean.Add(model.Drift)
		}
		cov = cov.Add(model.ProcessCov)
		if n > 1 { // an unstable transition would make any asymmetry from rounding grow
			cov = cov.Add(cov.T()).Scale(0.5)
		}
		return []*graph.Node{mean, cov}, []*graph.Node{f.LogDensity, f.Forecast, f.ForecastCov, f.Mean, f.Cov}
	})
	f := Filtered{run.Output(0), run.Output(1), run.Output(2), run.Output(3), run.Output(4)}
	if len(y.Shape()) == 1 {
		f.Forecast, f.ForecastCov = f.Forecast.Reshape(-1), f.ForecastCov.Reshape(-1)
	}
	return f
}

// correct takes in one step's outputs. One that is missing gets no error, no covariance
// with anything else and a variance of 1, and so changes nothing.
func (k Kalman) correct(mean, cov, y, observed *graph.Node) Filtered {
	g, shared := y.Graph(), k.Loadings.MatMul(cov)
	f := Filtered{Forecast: k.Loadings.MatMul(mean), ForecastCov: shared.MatMul(k.Loadings.T()).Add(k.NoiseCov)}
	outputs := lastLength(y.Shape())
	miss, spread, count := y.Sub(f.Forecast), f.ForecastCov, g.Scalar(float64(outputs))
	if observed != nil {
		seen := observed.Where(g.Scalar(1), g.Scalar(0))
		column := seen.ExpandDims(1)
		miss, shared, count = miss.Mul(seen), shared.Mul(column), seen.Sum()
		spread = spread.Mul(column.Mul(seen)).AddDiagonal(seen.Neg().AddConst(1))
	}
	var gain, weighted, logDet *graph.Node
	if outputs == 1 { // a division is much faster than a solve
		variance := spread.Reshape()
		gain, weighted, logDet = shared.Div(variance), miss.Div(variance), variance.Log()
	} else {
		gain, weighted, logDet = spread.Solve(shared), spread.Solve(miss), spread.LogDet()
	}
	f.LogDensity = miss.Mul(weighted).Sum().Add(logDet).Add(count.Scale(math.Log(2 * math.Pi))).Scale(-0.5)
	f.Mean, f.Cov = mean.Add(miss.MatMul(gain)), cov.Sub(shared.T().MatMul(gain))
	return f
}

// SplitMissing takes values that are NaN where they are missing, and returns the data for
// [Kalman.Filter]: a copy with zeros in those places, and an array that is 0 there and 1 elsewhere.
func SplitMissing(values *graph.Array) (filled, observed *graph.Array) {
	if values == nil || len(values.Data()) == 0 { // it is refused where it is used
		return values, values
	}
	filled, observed = graph.NewArray(nil, values.Shape()...), graph.NewArray(nil, values.Shape()...)
	for i, v := range values.Data() {
		if !math.IsNaN(v) {
			filled.Data()[i], observed.Data()[i] = v, 1
		}
	}
	return filled, observed
}
