// Package fieldtest holds what the CCNF's tests share: a dense oracle, and small random problems.
package fieldtest

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
)

// RandomMatrix draws standard normal elements.
func RandomMatrix(rng *rand.Rand, rows, columns int) *mat.Dense {
	values := make([]float64, rows*columns)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return mat.NewDense(rows, columns, values)
}

// Dense is one sequence's Gaussian, by the formulas and with dense matrices.
type Dense struct {
	*distmv.Normal
	H     *mat.Dense   // nodes × gates
	Bases []*mat.Dense // B_k, then C_k
}

// NewDense takes the edges of each type, with no pair twice.
func NewDense(w *field.Weights, x mat.Matrix, floor float64, types [][]layers.Edge) Dense {
	n, features := x.Dims()
	d := Dense{H: mat.DenseCopyOf(x)}
	if gates := len(w.Bias); gates > 0 {
		d.H = &mat.Dense{}
		d.H.Mul(x, mat.NewDense(features, gates, w.Theta))
		d.H.Apply(func(_, k int, v float64) float64 { return floor + 1/(1+math.Exp(-v-w.Bias[k])) }, d.H)
	}
	precision := mat.NewDense(n, n, nil)
	for i := range n {
		precision.Set(i, i, 2*floats.Sum(w.Alpha))
	}
	for k, edges := range types {
		s := mat.NewDense(n, n, nil)
		for _, e := range edges {
			s.Set(e.From, e.To, e.Weight)
			s.Set(e.To, e.From, e.Weight)
		}
		sign, weight := 1.0, 0.0
		if k < len(w.Beta) {
			sign, weight = -1, w.Beta[k]
		} else {
			weight = w.Gamma[k-len(w.Beta)]
		}
		var basis mat.Dense
		basis.Scale(sign, s)
		for i := range n {
			basis.Set(i, i, basis.At(i, i)+floats.Sum(s.RawRowView(i)))
		}
		d.Bases = append(d.Bases, &basis)
		precision.Apply(func(i, j int, v float64) float64 { return v + 2*weight*basis.At(i, j) }, precision)
	}
	var shift, mean mat.VecDense
	shift.MulVec(d.H, mat.NewVecDense(len(w.Alpha), w.Alpha))
	shift.ScaleVec(2, &shift)
	if err := mean.SolveVec(precision, &shift); err != nil {
		panic(err)
	}
	d.Normal, _ = distmv.NewNormalPrecision(mean.RawVector().Data, mat.NewSymDense(n, precision.RawMatrix().Data), nil)
	return d
}

// Draw returns one sample.
func (d Dense) Draw(rng *rand.Rand) []float64 {
	return d.TransformNormal(nil, RandomMatrix(rng, 1, d.Dim()).RawRowView(0))
}

// ChainEdges joins the nodes that are lag apart.
func ChainEdges(n, lag int) (list []layers.Edge) {
	for i := lag; i < n; i++ {
		list = append(list, layers.Edge{From: i - lag, To: i, Weight: 1})
	}
	return list
}

// KnownChain is a CCNF with two features, two gates, and lags 1 and 2.
var KnownChain = &field.Weights{
	Theta: []float64{2, -1, 0.5, 2.5}, Bias: []float64{0.3, -0.5},
	Alpha: []float64{60, 40}, Beta: []float64{150, 50},
}

// One is 1 if a condition holds, and else 0.
func One(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// HideSome returns labels of which about a share is missing.
func HideSome(rng *rand.Rand, y []float64, share float64) []float64 {
	y = slices.Clone(y)
	for i := range y {
		if rng.Float64() < share {
			y[i] = math.NaN()
		}
	}
	return y
}
