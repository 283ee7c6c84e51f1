package dist_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/optim"
)

type node = *graph.Node

func vector(v ...float64) *graph.Array { return graph.Vector(v) }

func expect(t *testing.T, what string, n node, tolerance float64, want ...float64) {
	t.Helper()
	got, err := n.Eval(nil)
	if err != nil || len(got.Data()) != len(want) {
		t.Fatalf("%s: got %v (%v), want %v", what, got, err, want)
	}
	for i, v := range got.Data() {
		if v != want[i] && !(math.Abs(v-want[i]) <= tolerance*math.Abs(want[i])) {
			t.Errorf("%s[%d] is %v, want %v", what, i, v, want[i])
		}
	}
}

func checkDerivatives(t *testing.T, n node) {
	t.Helper()
	o, err := graph.Compile(n.Sum())
	if err == nil {
		_, err = gradcheck.Check(o, nil)
	}
	if err == nil {
		_, err = gradcheck.CheckHessian(o, nil)
	}
	if err != nil {
		t.Error(err)
	}
}

func each(xs []float64, f func(float64) float64) (ys []float64) {
	for _, x := range xs {
		ys = append(ys, f(x))
	}
	return ys
}

func TestAgainstGonum(t *testing.T) {
	line, half, unit, counts := []float64{-2, 0.3, 1.6, 4}, []float64{0.1, 0.9, 2, 4}, []float64{0.05, 0.5, 0.9}, []float64{0, 1, 4, 9}
	const a, b = 1.7, 0.8
	p := 1 / (1 + math.Exp(-a))
	for name, c := range map[string]struct {
		ours   func(a, b node) dist.Distribution
		theirs distuv.LogProber
		at     []float64
	}{
		"normal":      {dist.Normal[node, node], distuv.Normal{Mu: a, Sigma: b}, line},
		"log-normal":  {dist.LogNormal[node, node], distuv.LogNormal{Mu: a, Sigma: b}, half},
		"t":           {func(a, b node) dist.Distribution { return dist.StudentT(a.Scale(2), a, b) }, distuv.StudentsT{Nu: 2 * a, Mu: a, Sigma: b}, line},
		"Cauchy":      {dist.Cauchy[node, node], distuv.StudentsT{Nu: 1, Mu: a, Sigma: b}, line},
		"Laplace":     {dist.Laplace[node, node], distuv.Laplace{Mu: a, Scale: b}, line},
		"exponential": {func(a, _ node) dist.Distribution { return dist.Exponential(a) }, distuv.Exponential{Rate: a}, half},
		"gamma":       {dist.Gamma[node, node], distuv.Gamma{Alpha: a, Beta: b}, half},
		"beta":        {dist.Beta[node, node], distuv.Beta{Alpha: a, Beta: b}, unit},
		"Weibull":     {dist.Weibull[node, node], distuv.Weibull{K: a, Lambda: b}, half[:3]},
		"Bernoulli":   {func(a, _ node) dist.Distribution { return dist.Bernoulli(a) }, distuv.Bernoulli{P: p}, counts[:2]},
		"binomial":    {func(a, _ node) dist.Distribution { return dist.Binomial(9, a) }, distuv.Binomial{N: 9, P: p}, counts},
		"Poisson":     {func(a, _ node) dist.Distribution { return dist.Poisson(a) }, distuv.Poisson{Lambda: math.Exp(a)}, counts},
		"negative":    {dist.NegativeBinomial[node, node], negativeBinomial{math.Exp(a), b}, counts},
	} {
		t.Run(name, func(t *testing.T) {
			g := graph.New()
			d, x := c.ours(g.Param(graph.NewScalar("a", a)), g.Param(graph.NewScalar("b", b))), g.Data("x", vector(c.at...))
			expect(t, "LogProb", d.LogProb(x), 1e-12, each(c.at, c.theirs.LogProb)...)
			checkDerivatives(t, d.LogProb(x))
			if c.at[0] == 0 {
				return
			}
			cdf := c.theirs.(interface{ CDF(float64) float64 }).CDF
			x = g.Param(graph.NewParam("x", vector(c.at...)))
			expect(t, "LogCDF", d.LogCDF(x).Exp(), 1e-9, each(c.at, cdf)...)
			expect(t, "LogSurvival", d.LogSurvival(x).Expm1().Neg(), 1e-9, each(c.at, cdf)...)
			checkDerivatives(t, d.LogProb(x).Add(d.LogCDF(x)).Add(d.LogSurvival(x).Scale(2)))
		})
	}
}

type negativeBinomial struct{ mean, size float64 }

func (d negativeBinomial) LogProb(k float64) float64 {
	p := d.size / (d.size + d.mean)
	sum := d.size*math.Log(p) + k*math.Log1p(-p)
	for i := range int(k) {
		sum += math.Log((d.size + float64(i)) / float64(i+1))
	}
	return sum
}

func TestIntegratedTailsAtAnyShape(t *testing.T) {
	levels, shapes := []float64{1e-9, 1e-3, 0.2, 0.45, 0.55, 0.8, 0.999}, []float64{0.05, 0.5, 1.01, 3, 40, 3000}
	for _, a := range shapes {
		g := graph.New()
		xs := each(levels, distuv.Gamma{Alpha: a, Beta: 1}.Quantile)
		expect(t, fmt.Sprint("gamma ", a), dist.Gamma(a, 1).LogCDF(g.Data("x", vector(xs...))), 1e-8,
			each(xs, func(x float64) float64 { return math.Log(mathext.GammaIncReg(a, x)) })...)
		xs = []float64{-20, -3, -0.4, 0, 0.01, 1, 2}
		expect(t, fmt.Sprint("t ", a), dist.StudentT(a, 0, 1).LogCDF(g.Data("x", vector(xs...))), 1e-8,
			each(xs, func(x float64) float64 { return math.Log(distuv.StudentsT{Nu: a, Sigma: 1}.CDF(x)) })...)
		for _, b := range shapes[1:] {
			xs = each(levels[1:], distuv.Beta{Alpha: a, Beta: b}.Quantile)
			expect(t, fmt.Sprint("beta ", a, b), dist.Beta(a, b).LogCDF(g.Data("x", vector(xs...))), 1e-8,
				each(xs, func(x float64) float64 { return math.Log(mathext.RegIncBeta(a, b, x)) })...)
		}
	}
}

func TestFarTails(t *testing.T) {
	g := graph.New()
	at, inf := g.Scalar, math.Inf(1)
	for name, c := range map[string]struct {
		got  node
		want float64
	}{
		"Cauchy":             {dist.Cauchy(0, 1).LogProb(at(1e200)), -400*math.Ln10 - math.Log(math.Pi)},
		"Cauchy above":       {dist.Cauchy(0, 1).LogSurvival(at(1e200)), -200*math.Ln10 - math.Log(math.Pi)},
		"Cauchy below":       {dist.Cauchy(0, 1).LogCDF(at(1e200)), -1e-200 / math.Pi},
		"t above":            {dist.StudentT(1, 0, 1).LogSurvival(at(1e200)), -200*math.Ln10 - math.Log(math.Pi)},
		"t as normal":        {dist.StudentT(1e15, 0, 1).LogProb(at(2)), distuv.UnitNormal.LogProb(2)},
		"negative, Poisson":  {dist.NegativeBinomial(1, 1e15).LogProb(at(7)), distuv.Poisson{Lambda: math.E}.LogProb(7)},
		"negative, Stirling": {dist.NegativeBinomial(1, 600).LogProb(at(7)), negativeBinomial{math.E, 600}.LogProb(7)},
		"Bernoulli":          {dist.Bernoulli(800).LogProb(at(0)), -800},
		"Bernoulli, sure":    {dist.Bernoulli(50).LogProb(at(1)), -math.Exp(-50)},
		"no exposure":        {dist.Poisson(-inf).LogProb(at(0)), 0},
		"Weibull below":      {dist.Weibull(5, 1).LogCDF(at(1e-100)), -500 * math.Ln10},
		"Laplace below":      {dist.Laplace(0, 1).LogCDF(at(100)), -math.Exp(-100) / 2},
		"gamma above":        {dist.Gamma(2, 1).LogSurvival(at(5000)), math.Log(5001) - 5000},
		"survival at 0":      {dist.Weibull(0.5, 1).LogSurvival(at(0)), 0},
		"CDF at 0":           {dist.LogNormal(0, 1).LogCDF(at(0)), -inf},
		"CDF at 1":           {dist.Beta(2, 3).LogCDF(at(1)), 0},
	} {
		expect(t, name, c.got, 1e-11, c.want)
	}
	shape := g.Param(graph.NewScalar("shape", 0.5))
	checkDerivatives(t, dist.Weibull(shape, 2).LogSurvival(g.Data("t", vector(0, 1))))
}

func TestVectorsAndMatrices(t *testing.T) {
	g := graph.New()
	rows, mean := mat.NewDense(2, 3, []float64{.2, .3, .5, .7, .1, .2}), []float64{1, 2, 0.5}
	x, mu := g.Data("x", rows), g.Param(graph.NewParam("mean", vector(mean...)))
	lower := mat.NewDense(3, 3, []float64{1, 0, 0, .5, 2, 0, -1, .3, .7})
	factor := g.Param(graph.NewParam("factor", lower, graph.CholeskyCovariance))
	var covariance mat.SymDense
	covariance.SymOuterK(1, lower)
	normal, _ := distmv.NewNormal(mean, &covariance, nil)
	for name, c := range map[string]struct {
		ours   dist.Distribution
		theirs distmv.LogProber
	}{
		"covariance": {dist.MultivariateNormal(mu, factor.MatMul(factor.T())), normal},
		"factor":     {dist.MultivariateNormalCholesky(mu, factor), normal},
		"Dirichlet":  {dist.Dirichlet(mu), distmv.NewDirichlet(mean, nil)},
		"symmetric":  {dist.Dirichlet(mu.Index(0, 1)), distmv.NewDirichlet([]float64{2, 2, 2}, nil)},
	} {
		first := c.theirs.LogProb(rows.RawRowView(0))
		expect(t, name, c.ours.LogProb(x), 1e-12, first, c.theirs.LogProb(rows.RawRowView(1)))
		expect(t, name, c.ours.LogProb(g.Const(vector(rows.RawRowView(0)...))), 1e-12, first)
		expect(t, name, c.ours.LogProb(g.Const(rows)).Index(0, 0), 1e-12, first)
		checkDerivatives(t, c.ours.LogProb(x))
	}
	// One vector whose elements are rows, as in a Gaussian process.
	process, want := g.Data("y", vector(rows.RawRowView(0)...)), normal.LogProb(rows.RawRowView(0))
	expect(t, "process", dist.MultivariateNormal(mu.AsRows(), g.Data("k", &covariance)).LogProb(process), 1e-12, want)
	expect(t, "process", dist.MultivariateNormalCholesky(mu.AsRows(), g.Data("l", lower)).LogProb(process), 1e-12, want)
	expect(t, "stack", dist.MultivariateNormalCholesky(mu, graph.Stack(0, factor, factor)).LogProb(g.Const(vector(.2, .3, .5))), 1e-12, want, want)

	classes := g.Indices("class", []int{2, 0})
	expect(t, "categorical", dist.Categorical(x.Log().AddConst(3)).LogProb(classes), 1e-12, math.Log(.5), math.Log(.7))
	checkDerivatives(t, dist.Categorical(mu).LogProb(classes))
}

func TestLKJIntegratesToOne(t *testing.T) {
	const step, reach = 0.35, 13
	g := graph.New()
	p := graph.NewParam("factor", mat.NewDiagDense(3, []float64{1, 1, 1}), graph.CholeskyCorrelation)
	eta := graph.NewScalar("eta", 2.5)
	density := dist.LKJCholesky(g.Param(eta)).LogProb(g.Param(p))
	checkDerivatives(t, density)
	eta.Freeze()
	o, err := graph.Compile(density.Add(g.LogJacobian(p)).Exp())
	if err != nil {
		t.Fatal(err)
	}
	total, side := 0.0, 2*reach+1
	for i := range side * side * side {
		v, err := o.Evaluate([]float64{step * float64(i%side-reach), step * float64(i/side%side-reach), step * float64(i/side/side-reach)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		total += v * step * step * step
	}
	if math.Abs(total-1) > 1e-6 {
		t.Errorf("the integral is %v", total)
	}
}

func TestMistakesNameTheRowAndTheLine(t *testing.T) {
	data := func(v ...float64) node { return graph.New().Data("y", vector(v...)) }
	matrix := func(v ...float64) node { return graph.New().Data("y", mat.NewDense(2, 2, v)) }
	full := matrix(1, .5, .5, 1)
	for want, n := range map[string]node{
		`0 or more, but is 1.5, in row 2 of "y"`:       dist.Poisson(0).LogProb(data(0, 1, 1.5)),
		"0 or 1, but is 2, in row 1":                   dist.Bernoulli(0).LogProb(data(0, 2)),
		"below 1, but is 1, in row 0":                  dist.Beta(1, 2).LogProb(data(1)),
		"0 or more, but is -1, in row 1":               dist.Weibull(1, 2).LogSurvival(data(1, -1)),
		"the shape must be positive, but is -0.5":      dist.Gamma(-0.5, 1).LogProb(data(1)),
		"positive, but is -2, in row 1":                dist.Gamma(2, 1).LogProb(data(4, 1).AddConst(-3)),
		"0 or more, but is -1, in row 2":               dist.Binomial(3, 0).LogProb(data(0, 3, 4)),
		"the shares must be 1, but is 0.75, in row 1":  dist.Dirichlet(2).LogProb(matrix(.5, .5, .5, .25)),
		"of a Cholesky factor must be 0, but is 0.5":   dist.MultivariateNormalCholesky(0, full).LogProb(full.Index(1, 0)),
		"has no LogCDF":                                dist.Poisson(0).LogCDF(data(1)),
		"the mean is nil":                              dist.Normal(node(nil), 1).LogProb(data(1)),
		"different graphs":                             dist.Normal(data(1), 1).LogProb(data(1)),
		"does not come from a function":                dist.Distribution{}.LogProb(data(1)),
		"index 1 is 2, not a whole number from 0 to 1": dist.Categorical(full).LogProb(full.Graph().Indices("c", []int{0, 1}).Scale(2)),
	} {
		if _, err := n.Eval(nil); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "dist_test.go:") {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	y := data(1, 2)
	o, err := graph.Compile(dist.Poisson(y.Graph().Param(graph.NewScalar("rate", 0))).LogProb(y).Sum())
	if err := errors.Join(err, o.SetData(graph.Feed{y: vector(1, 2, 3, -4)})); err != nil {
		t.Fatal(err)
	}
	if _, err = o.Evaluate([]float64{0}, nil); !errors.Is(err, optim.ErrNotFinite) || !strings.Contains(err.Error(), "is -4, in row 3") {
		t.Errorf("new data: %v", err)
	}
}
