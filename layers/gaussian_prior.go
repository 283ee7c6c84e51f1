package layers

import (
	"fmt"
	"math"

	"github.com/seawhip/seawhip/graph"
)

// logRootTwoPi is ½ log 2π.
const logRootTwoPi = 0.918938533204672741780329736405617639861397473637783412817151540

// Moments holds the mean and the variance of each element of an uncertain array.
type Moments struct {
	Mean *graph.Node
	Var  *graph.Node // nil: the value is known
}

// Square returns E[z²].
func (z Moments) Square() *graph.Node { return addPresent(z.Mean.Square(), z.Var) }

// SquaredError returns E[(z − centre)²] for a centre that is independent of z.
func (z Moments) SquaredError(centre Moments) *graph.Node {
	return addPresent(z.Mean.Sub(centre.Mean).Square(), z.Var, centre.Var)
}

// precision returns E[exp(−2v)] for a log standard deviation v.
func (z Moments) precision() *graph.Node {
	if z.Var == nil {
		return z.Mean.Scale(-2).Exp()
	}
	return z.Var.Sub(z.Mean).Scale(2).Exp()
}

// GaussianCost returns, element by element, the expected negative log density
// of z ~ N(μ, exp 2v), given square = E[(z − μ)²] and the moments of v:
//
//	½ log 2π + v̄ + ½ square · exp(2ṽ − 2v̄)
func GaussianCost(square *graph.Node, logSD Moments) *graph.Node {
	return square.Mul(logSD.precision().Scale(0.5)).Add(logSD.Mean.AddConst(logRootTwoPi))
}

// FixedGaussianCost is [GaussianCost] for a known standard deviation.
func FixedGaussianCost(square *graph.Node, sd float64) *graph.Node {
	if !(sd > 0) || math.IsInf(sd, 0) {
		return square.Graph().Fail(fmt.Errorf("layers: a standard deviation must be positive and finite, not %v", sd))
	}
	return square.Scale(0.5 / (sd * sd)).AddConst(logRootTwoPi + math.Log(sd))
}

// GaussianPrior is a prior that a group of unknowns shares and that is learned with them:
//
//	z ~ N(m, exp 2v),    m, v ~ N(0, 100²)
type GaussianPrior struct {
	Centre, LogSD *Gaussian // m and v, both scalars
}

const (
	vagueSD           = 100
	priorsStartLogVar = -4
)

// NewGaussianPrior returns a prior that starts near N(0, 1). Its unknowns are
// named name/centre and name/log_sd.
func NewGaussianPrior(name string) *GaussianPrior {
	return &GaussianPrior{
		Centre: NewGaussian(name+"/centre", graph.Scalar(0), priorsStartLogVar),
		LogSD:  NewGaussian(name+"/log_sd", graph.Scalar(0), priorsStartLogVar),
	}
}

// Params returns the parameters of m and v.
func (p *GaussianPrior) Params() graph.Params { return append(p.Centre.Params(), p.LogSD.Params()...) }

// Cost returns the expected negative log density of all of z, and of m and v themselves.
func (p *GaussianPrior) Cost(z Moments) *graph.Node {
	g := z.Mean.Graph()
	centre, logSD := p.Centre.Moments(g), p.LogSD.Moments(g)
	return GaussianCost(z.SquaredError(centre), logSD).Sum().
		Add(FixedGaussianCost(centre.Square(), vagueSD)).
		Add(FixedGaussianCost(logSD.Square(), vagueSD))
}

// Entropy returns the entropy of m and v, and adds their part of the metric to g.
func (p *GaussianPrior) Entropy(g *graph.Graph) *graph.Node {
	return p.Centre.Entropy(g).Add(p.LogSD.Entropy(g))
}

// addPresent adds the terms that are not nil. It returns nil when there are none.
func addPresent(terms ...*graph.Node) *graph.Node {
	var sum *graph.Node
	for _, term := range terms {
		switch {
		case sum == nil:
			sum = term
		case term != nil:
			sum = sum.Add(term)
		}
	}
	return sum
}
