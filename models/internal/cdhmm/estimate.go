package cdhmm

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/layers"
)

const (
	// negligible is a probability that adds nothing to a regression.
	negligible = 1e-4
	// The ridge on a weight is worth one step, and that on the bias next to none.
	weightRidge, biasRidge = 1, 1e-3
	// A prior starts at least this wide, so that its first members do not hold the others.
	leastPriorSD = 0.3
)

// A linearFit is a weighted ridge regression of the targets on [w; 1].
type linearFit struct {
	weights       dense.Matrix // outputs × (regressors + 1)
	squares, mass []float64    // for each output: the weighted sum of squared residuals, and of the weights
	moments       dense.Matrix // the weighted sums of products of [w; 1; y]
}

// regress fills a cell that does not count with its prediction by some earlier weights.
func (d *Data) regress(weightOf func(t int) float64, earlier dense.Matrix) (f linearFit, err error) {
	n := d.W.Cols
	sums := regression.New(n+1, d.Y.Cols)
	f.mass = make([]float64, d.Y.Cols)
	for t := range d.Y.Rows {
		weight, counts := weightOf(t), d.Counts.Row(t)
		if weight < negligible || slices.Max(counts) == 0 {
			continue
		}
		features, targets := sums.Next()
		root := math.Sqrt(weight)
		floats.ScaleTo(features[:n], root, d.W.Row(t))
		features[n] = root
		for k, y := range d.Y.Row(t) {
			if targets[k] = root * y; counts[k] == 0 {
				targets[k] = dense.Dot(features, earlier.Row(k))
			}
			f.mass[k] += weight * counts[k]
		}
	}
	f.weights, f.squares, err = sums.Solve(func(feature int) float64 {
		if feature == n {
			return biasRidge
		}
		return weightRidge
	})
	floats.Scale(float64(sums.Rows()), f.squares)
	f.moments = sums.Moments()
	return f, err
}

// noiseRoot returns a lower triangular root of the residuals' covariance, to which one step of the given variances
// is added. Unless it is to be correlated, it is diagonal.
func (f linearFit) noiseRoot(borrowed, floor []float64, correlated bool) (dense.Matrix, error) {
	d, n := f.weights.Rows, f.weights.Cols
	cov, root := dense.New(d, d), dense.New(d, d)
	if correlated { // Σ (y − A w)(y − A w)ᵀ = Σ y yᵀ − A Σ w yᵀ − (A Σ w yᵀ)ᵀ + A Σ w wᵀ Aᵀ
		left := f.moments.Block(n, 0, d, n).Clone()
		left.Mul(f.weights, f.moments.Block(0, 0, n, n), -2)
		cov.CopyFrom(f.moments.Block(n, n, d, d))
		cov.MulT(left, f.weights, 1)
		cov.Symmetrize(0.5)
	}
	for k := range d {
		cov.Row(k)[k] = f.squares[k] + borrowed[k] + floor[k]*floor[k]*(f.mass[k]+1)
		for j := range d {
			cov.Row(k)[j] /= math.Sqrt((f.mass[k] + 1) * (f.mass[j] + 1))
		}
		root.Row(k)[k] = math.Sqrt(cov.At(k, k))
	}
	if correlated && !cholesky.Covariance(root, cov) {
		return root, errors.New("the covariance of a regime's noise is not positive definite")
	}
	return root, nil
}

// variances are those of each output's residuals.
func (f linearFit) variances() []float64 {
	variances := make([]float64, len(f.squares))
	for k := range variances {
		variances[k] = f.squares[k] / max(f.mass[k], 1)
	}
	return variances
}

// A pooledFit is the regression with one regime, and the root of its noise's covariance.
type pooledFit struct {
	linearFit
	root dense.Matrix
}

func (r *Trainer) pool() (f pooledFit, err error) {
	if f.linearFit, err = r.data.regress(func(int) float64 { return 1 }, dense.New(r.Outputs, r.Regressors+1)); err == nil {
		f.root, err = f.noiseRoot(f.variances(), r.data.Floor, r.Correlated)
	}
	return f, err
}

// estimate sets the emissions by one regression for each regime, weighted by its probabilities. Each noise level
// borrows one step from the pooled regression. earlier has each regime's last weights, and gets the new ones.
func (r *Trainer) estimate(probabilities dense.Matrix, pooled pooledFit, earlier []dense.Matrix) error {
	var bias, noise, weights, mixing moments
	n := r.Regressors
	for i := range r.Regimes {
		f, err := r.data.regress(func(t int) float64 { return probabilities.At(t, i) }, earlier[i])
		if err != nil {
			return err
		}
		earlier[i] = f.weights
		root, err := f.noiseRoot(pooled.variances(), r.data.Floor, r.Correlated)
		if err != nil {
			return err
		}
		var inverse dense.Matrix
		if r.Correlated {
			inverse = dense.Identity(r.Outputs)
			cholesky.Forward(root, inverse)
		}
		for k := range r.Outputs {
			variance := root.At(k, k) * root.At(k, k)
			for j := 0; j < k && r.Correlated; j++ {
				mixing.add(-root.At(k, k)*inverse.At(k, j), variance/(variance+(1+f.mass[k])*dense.Dot(root.Row(j), root.Row(j))))
			}
			noise.add(math.Log(variance)/2, 1/(2+2*f.mass[k]))
			bias.add(f.weights.At(k, n), variance/(1+f.mass[k]))
			for l := range n {
				weights.add(f.weights.At(k, l), variance/(1+f.moments.At(l, l)))
			}
		}
	}
	err := errors.Join(bias.store(r.Bias), noise.store(r.NoiseLogSD))
	if r.Correlated {
		err = errors.Join(err, mixing.store(r.Mixing))
	}
	if n > 0 {
		var scales moments
		rows := float64(r.Regimes * r.Outputs)
		for l := range n {
			square := 0.0
			for j := l; j < len(weights.means); j += n {
				square += weights.means[j]*weights.means[j] + math.Exp(weights.logVars[j])
			}
			scales.add(math.Log(square/rows)/2, 1/(2+2*rows))
		}
		err = errors.Join(err, weights.store(r.Weights), scales.store(r.weightLogSD))
	}
	return err
}

// fitPriors moves each shared prior to its group.
func (p *Posterior) fitPriors() (err error) {
	for _, group := range p.groups {
		members := group.members.Means()
		mean, sd := stat.PopMeanStdDev(members, nil)
		if len(members) == 1 || group.members != p.Bias {
			sd = max(sd, leastPriorSD)
		}
		variance, n := sd*sd+stat.Mean(group.members.Variances(), nil), float64(len(members))
		err = errors.Join(err,
			group.prior.Centre.Set([]float64{mean}, math.Log(variance/n)),
			group.prior.LogSD.Set([]float64{math.Log(variance) / 2}, -math.Log(2+2*n)))
	}
	return err
}

// moments gathers the posterior of an array of unknowns.
type moments struct{ means, logVars []float64 }

func (m *moments) add(mean, variance float64) {
	m.means, m.logVars = append(m.means, mean), append(m.logVars, math.Log(variance))
}

func (m *moments) store(z *layers.Gaussian) error {
	shape := z.Mean.Shape()
	return errors.Join(z.Mean.Set(graph.NewArray(m.means, shape...)), z.LogVar.Set(graph.NewArray(m.logVars, shape...)))
}
