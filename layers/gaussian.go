package layers

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Gaussian is an array of unknowns, each with an independent Gaussian posterior.
//
// A variational cost is the expected negative log density of the data and of
// the unknowns, less the posterior's entropy. [Gaussian.Moments] feeds the
// first part and [Gaussian.Entropy] is the second.
type Gaussian struct {
	Mean, LogVar *graph.Param // of one shape
}

// NewGaussian returns unknowns with the given means and one log variance for
// all. Its parameters are named name/mean and name/log_var.
func NewGaussian(name string, mean mat.Matrix, logVar float64) *Gaussian {
	means := graph.NewParam(name+"/mean", mean)
	return &Gaussian{Mean: means, LogVar: graph.NewParam(name+"/log_var", filledArray(logVar, means.Shape()...))}
}

// Params returns the mean and the log variance. A nil Gaussian has none.
func (z *Gaussian) Params() graph.Params {
	if z == nil {
		return nil
	}
	return graph.Params{z.Mean, z.LogVar}
}

// Means returns a row-major copy of the means.
func (z *Gaussian) Means() []float64 { return z.Mean.Value().Data() }

// Variances returns a row-major copy of the variances.
func (z *Gaussian) Variances() []float64 {
	variances := z.LogVar.Value().Data()
	kernel.Exp(variances, variances)
	return variances
}

// Set replaces the means, given in row-major order, and gives every unknown one log variance.
func (z *Gaussian) Set(means []float64, logVar float64) error {
	if len(means) != z.Mean.Len() {
		return fmt.Errorf("layers: %s has shape %v, but %d values were given", z.Mean.Name(), z.Mean.Shape(), len(means))
	}
	if math.IsNaN(logVar) || math.IsInf(logVar, 0) {
		return fmt.Errorf("layers: %s cannot be %v", z.LogVar.Name(), logVar)
	}
	if err := z.Mean.Set(graph.NewArray(means, z.Mean.Shape()...)); err != nil {
		return err
	}
	return z.LogVar.Set(filledArray(logVar, z.Mean.Shape()...))
}

// Moments returns the posterior's means and variances as nodes of g.
func (z *Gaussian) Moments(g *graph.Graph) Moments {
	return Moments{Mean: g.Param(z.Mean), Var: g.Param(z.LogVar).Exp()}
}

// Entropy returns the posterior's entropy, which a variational cost subtracts.
// It also adds the inverse Fisher information of the posterior to g's metric.
func (z *Gaussian) Entropy(g *graph.Graph) *graph.Node {
	g.AddMetric(&gaussianMetric{params: z.Params(), variance: make([]float64, z.Mean.Len())})
	return gaussianEntropy(g.Param(z.LogVar), z.LogVar.Len())
}

// gaussianEntropy is Σ ½(1 + log 2π + log variance) over n unknowns.
func gaussianEntropy(logVar *graph.Node, n int) *graph.Node {
	return logVar.Sum().Scale(0.5).AddConst(float64(n) * (0.5 + logRootTwoPi))
}

// logVarInverseFisher is the inverse Fisher information of any Gaussian's log variance.
const logVarInverseFisher = 2

// gaussianMetric scales a mean's gradient by its variance.
type gaussianMetric struct {
	params   graph.Params
	variance []float64
}

func (m *gaussianMetric) Params() graph.Params { return m.params }

func (m *gaussianMetric) Update(raw [][]float64) { kernel.Exp(m.variance, raw[1]) }

func (m *gaussianMetric) Apply(v [][]float64) {
	mean, logVar := v[0], v[1]
	kernel.Mul(mean, mean, m.variance[:len(mean)])
	kernel.Affine(logVar, logVar, logVarInverseFisher, 0)
}

func filledArray(value float64, shape ...int) *graph.Array {
	a := graph.NewArray(nil, shape...)
	kernel.Fill(a.Data(), value)
	return a
}
