package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A metric is a matrix A for which A Aᵀ is about the posterior's covariance: a scale for each
// coordinate, times a dense matrix if there is one.
type metric struct {
	scale []float64
	dense *mat.Dense
}

func unitMetric(n int) *metric { return &metric{scale: slices.Repeat([]float64{1}, n)} }

// move adds step·A·momentum to x.
func (m *metric) move(x []float64, step float64, momentum []float64) {
	for i, scale := range m.scale {
		velocity := momentum[i]
		if m.dense != nil {
			velocity = floats.Dot(m.dense.RawRowView(i), momentum)
		}
		x[i] += step * scale * velocity
	}
}

// pull sets the force to −Aᵀ·gradient.
func (m *metric) pull(force, gradient []float64) {
	if m.dense == nil {
		for i, scale := range m.scale {
			force[i] = -scale * gradient[i]
		}
		return
	}
	clear(force)
	for i, scale := range m.scale {
		floats.AddScaled(force, -scale*gradient[i], m.dense.RawRowView(i))
	}
}

// A spread accumulates sums of squares about the mean, by Welford's method.
type spread struct {
	count                int
	mean, squares, delta []float64
	products             *mat.SymDense // nil for a diagonal metric
}

func newSpread(n int, dense bool) *spread {
	s := &spread{mean: make([]float64, n), squares: make([]float64, n), delta: make([]float64, n)}
	if dense {
		s.products = mat.NewSymDense(n, nil)
	}
	return s
}

func (s *spread) add(x []float64) {
	s.count++
	weight := 1 - 1/float64(s.count)
	for i, v := range x {
		s.delta[i] = v - s.mean[i]
		s.mean[i] += s.delta[i] / float64(s.count)
		s.squares[i] += weight * s.delta[i] * s.delta[i]
	}
	if s.products != nil {
		s.products.SymRankOne(s.products, weight, mat.NewVecDense(len(x), s.delta))
	}
}

// learn sets the metric to the geometric mean of the draws' covariance and the inverse of the
// gradients'. For a Gaussian that is exact however little the chain has moved, and it
// needs no prior guess of any scale. Given enough draws, their own variances are better scales.
func (m *metric) learn(draws, gradients *spread) {
	const enough = 100
	for i := range m.scale {
		scale := math.Sqrt(math.Sqrt(draws.squares[i]) / math.Sqrt(gradients.squares[i]))
		if gradients.squares[i] == 0 || draws.count > enough {
			scale = math.Sqrt(draws.squares[i] / float64(draws.count))
		}
		if scale > 0 && !math.IsInf(scale, 0) {
			m.scale[i] = scale
		}
	}
	if draws.products == nil {
		return
	}
	// In directions that the draws do not span, both get the same ridge, which leaves the scales.
	n, ridge := len(m.scale), 1e-8
	if draws.count < 2*n {
		ridge = 1e-2
	}
	x, g := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	for i, a := range m.scale {
		for j, b := range m.scale {
			x.Set(i, j, draws.products.At(i, j)/a/b)
			g.Set(i, j, gradients.products.At(i, j)*a*b)
		}
		x.Set(i, i, x.At(i, i)+ridge*float64(draws.count))
		g.Set(i, i, g.At(i, i)+ridge*float64(draws.count))
	}
	// Σ G Σ = X has the solution Σ = R (Rᵀ G R)^−½ Rᵀ, where R Rᵀ = X.
	m.dense = nil
	if root := factorOfPower(x, 1); root != nil {
		g.Product(root.T(), mat.DenseCopyOf(g), root)
		if inner := factorOfPower(g, -0.5); inner != nil {
			x.Mul(root, inner)
			m.dense = x
		}
	}
}

// factorOfPower returns R with R Rᵀ = aᵖ, or nil unless a is positive definite.
func factorOfPower(a *mat.Dense, power float64) *mat.Dense {
	values, vectors := eigen(mat.NewSymDense(a.RawMatrix().Rows, a.RawMatrix().Data))
	if vectors == nil || !(values[0] > 0) {
		return nil
	}
	vectors.Apply(func(_, j int, v float64) float64 { return v * math.Pow(values[j], power/2) }, vectors)
	return vectors
}

// eigen returns the eigenvalues in rising order, and the eigenvectors as columns, or else nil.
func eigen(a *mat.SymDense) ([]float64, *mat.Dense) {
	var e mat.EigenSym
	if sum := floats.Sum(a.RawSymmetric().Data); math.IsNaN(sum-sum) || !e.Factorize(a, true) {
		return nil, nil
	}
	var vectors mat.Dense
	e.VectorsTo(&vectors)
	return e.Values(nil), &vectors
}
