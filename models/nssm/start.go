package nssm

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
)

// An embedding says how the first guess at the states is made from a window of steps.
type embedding struct {
	// The window has this many steps on each side, Spacing apart.
	Taps    int `json:"taps"`
	Spacing int `json:"spacing"`
	// Predictive takes the part of the future that the past predicts (subspace identification).
	// Otherwise the states are the window's principal components.
	Predictive bool `json:"predictive"`
	// Delays takes that past whole, so the fit starts as an autoregression.
	Delays bool `json:"delays,omitempty"`
}

// A sketch is the training data as the starts see it: complete, and with a bounded number of channels.
type sketch struct {
	x, u      matrix
	stretches []stretch
	// spectrum holds the variances of the outputs' principal components, largest first.
	spectrum []float64
}

const mostSketched = 32

func newSketch(data series) *sketch {
	_, u := data.views()
	s := &sketch{u: u, stretches: data.stretches()}
	s.x, s.spectrum = principal(data.interpolated(), mostSketched)
	if u.cols > mostSketched {
		s.u, _ = principal(u, mostSketched)
	}
	return s
}

// principal projects points on at most n leading principal axes, and returns the variance along every axis.
func principal(points matrix, n int) (projected matrix, variances []float64) {
	cov := newMatrix(points.cols, points.cols)
	cov.tMul(points, points, 0)
	axes, variances := leadingAxes(cov, n)
	kernel.Affine(variances, variances, 1/float64(points.rows), 0)
	projected = newMatrix(points.rows, axes.rows)
	projected.mulT(points, axes, 0)
	return projected, variances
}

// leadingAxes returns at most n leading eigenvectors of a symmetric matrix as rows, and every eigenvalue.
func leadingAxes(symmetric matrix, n int) (axes matrix, values []float64) {
	size := symmetric.rows
	axes, values = newMatrix(min(n, size), size), make([]float64, size)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(size, symmetric.clone().data), true) {
		return axes, values // the states then start at random
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for i, v := range eigen.RawValues() {
		values[size-1-i] = max(v, 0)
	}
	for i := range axes.rows {
		mat.Col(axes.row(i), size-1-i, &vectors)
	}
	return axes, values
}

// memory is the lag, at most the given one, by which the outputs have lost most of their autocorrelation.
func (s *sketch) memory(most int) int {
	for lag := 1; lag < most; lag += 1 + lag/8 {
		var product, power float64
		for _, rows := range s.stretches {
			if n := (rows.len() - lag) * s.x.cols; n > 0 {
				early, late := s.x.data[rows.from*s.x.cols:][:n], s.x.data[(rows.from+lag)*s.x.cols:][:n]
				product += kernel.Dot(early, late)
				power += (kernel.Dot(early, early) + kernel.Dot(late, late)) / 2
			}
		}
		if product <= 0.3*power {
			return lag
		}
	}
	return most
}

// window appends the rows of a that are first…last taps from t, repeating a sequence's end rows beyond it.
func (e embedding) window(dst []float64, a matrix, rows stretch, t, first, last int) []float64 {
	for tap := first; tap <= last; tap++ {
		dst = append(dst, a.row(min(max(t+tap*e.Spacing, rows.from), rows.to-1))...)
	}
	return dst
}

// features appends what the states at step t are a linear function of.
func (e embedding) features(dst []float64, s *sketch, rows stretch, t int) []float64 {
	if !e.Predictive {
		return e.window(dst, s.x, rows, t, -e.Taps, e.Taps)
	}
	return e.window(e.window(dst, s.x, rows, t, -e.Taps, 0), s.u, rows, t-1, 1-e.Taps, 0)
}

// projection returns the map from features to at most n states.
func (e embedding) projection(s *sketch, n int) matrix {
	past, driven, future := len(e.features(nil, s, s.stretches[0], 0)), 0, 0
	if e.Delays {
		identity := newMatrix(past, past)
		identity.addDiagonal(1)
		return identity
	}
	if e.Predictive {
		driven, future = (e.Taps+1)*s.u.cols, (e.Taps+1)*s.x.cols
	}
	r := newRegression(past+driven, future)
	for _, rows := range s.stretches {
		for t := rows.from; t < rows.to; t++ {
			features, targets := r.next()
			features = e.features(features[:0], s, rows, t)
			if e.Predictive {
				e.window(features, s.u, rows, t, 0, e.Taps)
				e.window(targets[:0], s.x, rows, t, 0, e.Taps)
			}
		}
	}
	cov := r.moments().block(0, 0, past, past)
	if !e.Predictive {
		axes, _ := leadingAxes(cov, n)
		return axes
	}
	weights, _ := r.solve(func(int) float64 { return 0.1 + 1e-3*float64(r.count) })
	weights = weights.block(0, 0, future, past)
	half, predicted := newMatrix(future, past), newMatrix(future, future)
	half.mul(weights, cov, 0)
	predicted.mulT(half, weights, 0)
	axes, _ := leadingAxes(predicted, n)
	projection := newMatrix(axes.rows, past)
	projection.mul(axes, weights, 0)
	return projection
}

// states returns the first guess, at unit variance. A state for which the data have no direction left is random.
func (e embedding) states(s *sketch, n int, seed uint64) matrix {
	projection, guess := e.projection(s, n), newMatrix(s.x.rows, n)
	var features []float64
	for _, rows := range s.stretches {
		for t := rows.from; t < rows.to; t++ {
			features = e.features(features[:0], s, rows, t)
			projection.apply(guess.row(t), features)
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for k := range n {
		centre, scale := spread(presentIn(guess, k))
		for t := range guess.rows {
			if scale > 1e-6 {
				guess.row(t)[k] = (guess.at(t, k) - centre) / scale
			} else {
				guess.row(t)[k] = random.NormFloat64()
			}
		}
	}
	return guess
}

// regress sets the output layers and the noise levels of p by ridge regression on the given states.
func regress(p *posterior, data series, states matrix) error {
	x, u := data.views()
	filled := data.interpolated()
	f, g := p.networks()
	observation, dynamics := newRegression(f.outer.cols, p.Outputs), newRegression(g.outer.cols, p.States)
	for _, rows := range data.stretches() {
		for t := rows.from; t < rows.to; t++ {
			if anyPresent(x.row(t)) {
				features, targets := observation.next()
				f.features(features, states.row(t), u.row(t))
				copy(targets, filled.row(t))
			}
			if t+1 < rows.to {
				features, targets := dynamics.next()
				g.features(features, states.row(t), u.row(t))
				kernel.Sub(targets, states.row(t+1), states.row(t))
			}
		}
	}
	err := cmp.Or(setOutputLayer(p.f, p.vn, observation, f.hidden), setOutputLayer(p.g, p.vm, dynamics, g.hidden))
	p.centrePriors()
	return err
}

// features writes [hidden units; z] at the mean weights.
func (n *network) features(dst, state, inputs []float64) {
	z := dst[n.hidden:]
	copy(z, state)
	copy(z[len(state):], inputs)
	z[len(z)-1] = 1
	n.inner.apply(dst, z)
	kernel.Tanh(dst[:n.hidden], dst[:n.hidden])
}

func setOutputLayer(net *layers.MomentMLP, logSD *layers.Gaussian, r *regression, hidden int) error {
	// The noise starts no lower than this: a guess that fits too well would freeze the states where they are.
	const leastSD = 0.05
	bias := r.width - 1
	weights, residual := r.solve(func(j int) float64 {
		switch {
		case j < hidden:
			return 1e-3 * float64(r.count+100)
		case j < bias && net.Linear == nil:
			return 1e30
		}
		return 1e-2
	})
	for k, v := range residual {
		residual[k] = math.Log(max(math.Sqrt(v), leastSD))
	}
	set := func(z *layers.Gaussian, values matrix) error {
		if z == nil {
			return nil
		}
		return z.Mean.Set(graph.NewArray(values.clone().data, z.Mean.Shape()...))
	}
	return cmp.Or(
		set(net.Weights, weights.block(0, 0, weights.rows, hidden)),
		set(net.Linear, weights.block(0, hidden, weights.rows, bias-hidden)),
		set(net.Bias, weights.block(0, bias, weights.rows, 1)),
		set(logSD, matrixOf(residual, 1, len(residual))),
	)
}
