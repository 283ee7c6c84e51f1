package dist

import (
	"fmt"
	"math"

	"github.com/seawhip/seawhip/graph"
)

// MultivariateNormal is the Gaussian distribution of vectors along the last axis. The covariance
// is a symmetric positive definite matrix, or a stack of them.
func MultivariateNormal[M Value](mean M, covariance *graph.Node) Distribution {
	return Distribution{
		name: "MultivariateNormal", args: []argument{arg("the mean", anyNumber, mean), arg("the covariance", anyNumber, covariance)},
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			factor := args[1].Cholesky()
			return gaussian(x.Sub(args[0]), factor, factor.Diagonal())
		},
	}
}

// MultivariateNormalCholesky is [MultivariateNormal] with the covariance L Lᵀ, for a lower
// triangular factor L with a positive diagonal, such as [graph.CholeskyCovariance] gives.
func MultivariateNormalCholesky[M Value](mean M, factor *graph.Node) Distribution {
	d := Distribution{name: "MultivariateNormalCholesky", args: []argument{arg("the mean", anyNumber, mean), arg("the factor", anyNumber, factor)}}
	d.density = func(x *graph.Node, args []*graph.Node) *graph.Node {
		return gaussian(x.Sub(args[0]), args[1], d.diagonalOf(args[1]))
	}
	return d
}

func gaussian(residual, factor, diagonal *graph.Node) *graph.Node {
	for range len(factor.Shape()) - 1 - len(residual.Shape()) {
		if len(residual.Shape()) > 0 {
			residual = residual.ExpandDims(0)
		}
	}
	squares := factor.SolveLower(residual.ExpandDims(-1)).Square().Sum(-2, -1)
	return squares.Scale(-0.5).Sub(diagonal.Log().AddConst(logSqrt2Pi).Sum(-1))
}

// diagonalOf returns the diagonal of a Cholesky factor, and requires that it is one.
func (d Distribution) diagonalOf(factor *graph.Node) *graph.Node {
	g, diagonal := factor.Graph(), factor.Diagonal()
	if g.Err() != nil {
		return diagonal
	}
	shape := factor.Shape()
	positions := make([]float64, shape[len(shape)-1])
	for i := range positions {
		positions[i] = float64(i)
	}
	columns := g.Const(graph.Vector(positions))
	rows := columns.ExpandDims(-1)
	if factor.HasRows() && len(shape) == 2 {
		rows = rows.AsRows()
	}
	above := columns.Greater(rows).Where(factor.Abs(), g.Scalar(0)).Sum(-1)
	diagonal = d.require("the diagonal of a Cholesky factor", positive, diagonal, diagonal)
	return d.require("what is above the diagonal of a Cholesky factor", zero, above, diagonal)
}

// Dirichlet is the distribution of positive shares with a sum of 1, along the last axis, whose
// means go as the concentrations. One concentration stands for them all.
func Dirichlet[C Value](concentration C) Distribution {
	d := Distribution{name: "Dirichlet", args: []argument{arg("the concentration", positive, concentration)}, support: positive}
	d.density = func(x *graph.Node, args []*graph.Node) *graph.Node {
		g, shape := x.Graph(), x.Shape()
		if len(shape) == 0 {
			return g.Fail(fmt.Errorf("%s: the observations need a last axis, which holds the shares", d.name))
		}
		ones := g.Const(graph.NewArray(nil, shape[len(shape)-1])).AddConst(1)
		if x.HasRows() && len(shape) == 1 {
			ones = ones.AsRows()
		}
		alpha := args[0].Mul(ones)
		density := alpha.AddConst(-1).Mul(x.Log()).Sum(-1).Add(alpha.Sum(-1).Lgamma().Sub(alpha.Lgamma().Sum(-1)))
		return d.require("the sum of the shares", one, x.Sum(-1), density)
	}
	return d
}

// LKJCholesky is the distribution of the Cholesky factor of a correlation matrix R, where R has a
// density that goes as det(R)^(eta−1): uniform for an eta of 1, and nearer the identity above
// that (Lewandowski, Kurowicka and Joe 2009). [graph.CholeskyCorrelation] gives such factors.
func LKJCholesky[E Value](eta E) Distribution {
	d := Distribution{name: "LKJCholesky", args: []argument{arg("eta", positive, eta)}}
	d.density = func(factor *graph.Node, args []*graph.Node) *graph.Node {
		g, diagonal, eta := factor.Graph(), d.diagonalOf(factor), args[0].ExpandDims(-1)
		if g.Err() != nil {
			return diagonal
		}
		diagonal = d.require("the squared length of each row", one, factor.Square().Sum(-1), diagonal)
		shape := factor.Shape()
		later := make([]float64, shape[len(shape)-1]) // the rows after each
		for i := range later {
			later[i] = float64(len(later) - 1 - i)
		}
		m := g.Const(graph.Vector(later))
		half := m.Maximum(g.Scalar(1)).AddConst(-1).Scale(0.5).Add(eta)
		logVolume := half.Lgamma().Sub(half.AddConst(0.5).Lgamma()).AddConst(math.Log(math.SqrtPi)).Mul(m)
		return diagonal.Log().Mul(eta.Scale(2).AddConst(-2).Add(m)).Sub(logVolume).Sum(-1)
	}
	return d
}
