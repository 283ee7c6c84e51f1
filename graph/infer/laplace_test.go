package infer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/graph/infer"
	"github.com/seawhip/seawhip/optim"
)

// effect returns a new effect's value in each row, and its log density, with an sd of its own.
func (m *model) effect(name string, levels, rows int, level func(row int) int) (byRow, density node) {
	indices := make([]int, rows)
	for i := range indices {
		indices[i] = level(i)
	}
	u := m.param(name, zeros(levels))
	return u.Gather(m.Indices("level", indices)), dist.Normal(0, m.scalar("sd "+name, 1, graph.Positive)).LogProb(u)
}

// twoWay simulates counts with two effects a and b, whose sds are 0.5, and returns their joint cost.
func twoWay(m *model, rows, levelsA, levelsB int, a, b func(row int) int) node {
	trueA, trueB, source := normals(1, levelsA), normals(2, levelsB), rand.NewPCG(3, 0)
	counts := draw(rows, func(i int) float64 {
		return distuv.Poisson{Lambda: math.Exp(1 + trueA[a(i)]/2 + trueB[b(i)]/2), Src: source}.Rand()
	})
	rowA, densityA := m.effect("a", levelsA, rows, a)
	rowB, densityB := m.effect("b", levelsB, rows, b)
	return costOf(dist.Poisson(rowA.Add(rowB).Add(m.scalar("mu", 0))).LogProb(m.column(counts...)), densityA, densityB)
}

func nested(m *model, effects int) node {
	inner := effects * 9 / 10
	return twoWay(m, 3*inner, effects-inner, inner, func(i int) int { return i % inner % (effects - inner) }, func(i int) int { return i % inner })
}

func crossed(m *model, effects int) node {
	few := effects / 10
	others := rand.New(rand.NewPCG(4, 0)).Perm(10 * effects)
	return twoWay(m, len(others), few, effects-few, func(i int) int { return others[i] % few }, func(i int) int { return i % (effects - few) })
}

// volatility is a stochastic volatility model, whose log variance follows a chain.
func volatility(m *model, steps int) node {
	returns, shocks, level := normals(1, steps), normals(2, steps), 0.0
	for i := range returns {
		level = 0.9*level + 0.5*shocks[i]
		returns[i] *= math.Exp(level / 2)
	}
	h, phi, sd := m.param("a", zeros(steps)).AsRows(), m.scalar("phi", 0.5, graph.Interval(-1, 1)), m.scalar("sd", 1, graph.Positive)
	return costOf(dist.Normal(h.Lag(1).Mul(phi), sd).LogProb(h), dist.Normal(0, h.Add(m.scalar("mu", 0)).Scale(0.5).Exp()).LogProb(m.column(returns...)))
}

var mixedModels = map[string]func(m *model, effects int) node{"nested": nested, "crossed": crossed, "chain": volatility}

func TestLaplaceAgainstTheDenseFormula(t *testing.T) {
	for name, build := range mixedModels {
		t.Run(name, func(t *testing.T) {
			m := newModel()
			cost := build(m, 40)
			marginal := must(infer.Laplace(cost, m.params("a", "b")...))
			must(gradcheck.Check(marginal, nil))
			x := make([]float64, marginal.Dim())
			marginal.Position(x)
			got := must(marginal.Evaluate(x, nil))

			marginal.Params().Freeze()
			inner, u := must(graph.Compile(cost)), make([]float64, 40)
			minimum := must(optim.Minimize(t.Context(), inner, nil, nil))
			inner.Position(u)
			logDet, _ := mat.LogDet(must(inner.Hessian(u)))
			near(t, "the cost", got, minimum.Cost+logDet/2-20*math.Log(2*math.Pi), 1e-6)
		})
	}
}

// Durbin and Koopman (2012), page 37. The first level has no prior, which makes the start diffuse.
func TestNile(t *testing.T) {
	m, flow := newModel(), mat.Col(nil, 1, readTable("testdata/nile.csv"))
	level := m.param("level", zeros(len(flow))).AsRows()
	noise, drift := m.scalar("noise", 1, graph.Positive), m.scalar("drift", 1, graph.Positive)
	cost := costOf(dist.Normal(level, noise.Sqrt()).LogProb(m.column(flow...)), dist.Normal(level.Slice(0, 0, -1), drift.Sqrt()).LogProb(level.Slice(0, 1, graph.End)))
	match(t, fit(t, cost, m.params("level")...).Estimates, []float64{15099, 1469.1}, nil, 1e-4)
}

// slopes is a linear model with a correlated intercept and slope for each subject.
func slopes(m *model, y, days []float64, subject []int, centred bool) node {
	beta, u := m.param("beta", zeros(2)), m.param("u", zeros(slices.Max(subject)+1, 2))
	sd, corr := m.param("sd", vector(1, 1), graph.Positive), m.param("corr", mat.NewDiagDense(2, []float64{1, 1}), graph.CholeskyCorrelation)
	factor := corr.Mul(sd.ExpandDims(1))
	density := dist.MultivariateNormalCholesky(0, factor).LogProb(u)
	if !centred {
		u, density = u.MatMul(factor.T()), dist.Normal(0, 1).LogProb(u)
	}
	own := u.Add(beta).Gather(m.Indices("subject", subject))
	mean := own.Index(1, 0).Add(own.Index(1, 1).Mul(m.column(days...)))
	return costOf(dist.Normal(mean, m.scalar("residual", 1, graph.Positive)).LogProb(m.column(y...)), density)
}

func TestREMLAgainstDenseMatrices(t *testing.T) {
	const subjects, n = 12, 72
	own, noise, subject := normals(5, 2*subjects), normals(6, n), make([]int, n)
	days := draw(n, func(i int) float64 { subject[i] = i / 6; return float64(i % 6) })
	y := draw(n, func(i int) float64 { return 250 + 30*own[i/6] + (10+8*own[subjects+i/6])*days[i] + 15*noise[i] })
	design := mat.NewDense(n, 2, nil)
	design.Apply(func(i, j int, _ float64) float64 { return math.Pow(days[i], float64(j)) }, design)
	var betaCovariance mat.Dense
	reml := func(p []float64) float64 {
		var precision, information mat.Dense
		v := mat.NewDense(n, n, nil)
		v.Apply(func(i, j int, _ float64) (c float64) {
			if i == j {
				c = p[3] * p[3]
			}
			if subject[i] == subject[j] {
				c += p[0]*p[0] + p[0]*p[1]*p[2]*(days[i]+days[j]) + p[1]*p[1]*days[i]*days[j]
			}
			return c
		}, v)
		must(0, precision.Inverse(v))
		information.Product(design.T(), &precision, design)
		must(0, betaCovariance.Inverse(&information))
		var fitted mat.Dense
		r := mat.NewVecDense(n, nil)
		fitted.Product(design, &betaCovariance, design.T(), &precision, mat.NewVecDense(n, y))
		r.SubVec(mat.NewVecDense(n, y), fitted.ColView(0))
		logDet, _ := mat.LogDet(v)
		return (logDet + math.Log(mat.Det(&information)) + mat.Inner(r, &precision, r) + (n-2)*math.Log(2*math.Pi)) / 2
	}
	m := newModel()
	r := fit(t, slopes(m, y, days, subject, true), m.params("beta", "u")...)
	e := r.Estimates
	variances := infer.Estimates{e[2], e[3], e[4], e[5]}
	match(t, variances, nil, stdErrsByDifferences(reml, variances), 1e-4)
	near(t, "the cost", r.Cost, reml(draw(4, func(i int) float64 { return variances[i].Value })), 1e-10)
	near(t, "the intercept's error", e[0].StdErr, math.Sqrt(betaCovariance.At(0, 0)), 1e-6)
	for _, beta := range []node{m.named["beta"], m.named["beta"].Neg()} {
		near(t, "the covariance", must(r.Covariance(beta)).At(0, 1), betaCovariance.At(0, 1), 1e-6)
	}
	u := must(r.Of("u", m.named["u"]))
	match(t, must(r.Of("u", m.named["u"].Neg())), nil, draw(len(u), func(i int) float64 { return u[i].StdErr }), 1e-9)
}

// With known variances, the joint Hessian gives the effects' errors, with the mean's uncertainty in them.
func TestEffectsIncludeTheErrorOfTheRest(t *testing.T) {
	m := newModel()
	byRow, density := m.effect("a", 5, 17, func(i int) int { return i * i % 5 })
	cost := costOf(dist.Normal(byRow.Add(m.scalar("mu", 0)), 1).LogProb(m.column(normals(1, 17)...)), density)
	m.params("sd a").Freeze()
	want := fit(t, cost).Estimates
	match(t, fit(t, cost, m.params("a")...).Estimates, nil, draw(6, func(i int) float64 { return want[i].StdErr }), 1e-6)
	match(t, fit(t, cost, m.params("a", "mu")...).Estimates, nil, draw(6, func(i int) float64 { return want[i].StdErr }), 1e-6)
}

func TestAPositiveEffectGetsItsJacobian(t *testing.T) {
	value := func(constraint ...graph.Constraint) float64 {
		m := newModel()
		u, mu := m.param("u", vector(1, 1, 1), constraint...), m.scalar("mu", 0)
		density := dist.Normal(mu, 1).LogProb(u)
		if constraint != nil {
			density, u = dist.LogNormal(mu, 1).LogProb(u), u.Log()
		}
		return fit(t, costOf(dist.Poisson(u).LogProb(m.Const(vector(1, 4, 9))), density), m.params("u")...).Cost
	}
	near(t, "the cost", value(graph.Positive), value(), 1e-10)
}

func TestMixedModelsWithFaults(t *testing.T) {
	const n = 60
	noise := normals(7, n)
	oneWay := func(m *model, y []float64, levels int) node {
		byRow, density := m.effect("a", levels, n, func(i int) int { return i % levels })
		return costOf(dist.Normal(byRow.Add(m.scalar("mu", 0)), m.scalar("sd", 2, graph.Positive)).LogProb(m.column(y...)), density)
	}
	m := newModel()
	cost := oneWay(m, draw(n, func(i int) float64 { return 5 + float64(i/20) + noise[i]/10 }), 20)
	r := fit(t, cost, m.params("a")...)
	expectFaults(t, r, "sd a ended on a bound", "sd a")
	low, high, err := r.Profile(t.Context(), m.named["sd a"])
	near(t, "low", must(low, err), 0, 0)
	must(0, m.params("sd a")[0].Set(graph.Scalar(high)))
	m.params("sd a").Freeze()
	near(t, "the rise at the end of the profile", fit(t, cost, m.params("a")...).Cost-r.Cost, z95*z95/2, 1e-4)

	m = newModel()
	expectFaults(t, fit(t, oneWay(m, noise, n), m.params("a")...), "combination of sd a, sd:", "sd a sd")

	m = newModel()
	cost = costOf(dist.Normal(m.scalar("a", 0).Add(m.scalar("b", 0)), m.scalar("sd", 1, graph.Positive)).LogProb(m.column(noise...)))
	if _, err := infer.Fit(t.Context(), cost, &infer.FitSettings{Random: m.params("a", "b")}); err == nil || !strings.Contains(err.Error(), "have no mode") {
		t.Errorf("effects with no density: %v", err)
	}
}

// From a poor start, at any scale, both ways of writing the model must reach the same minimum.
func TestSmallMixedModelsFindTheirMinimum(t *testing.T) {
	const subjects, n = 8, 32
	for _, seed := range []uint64{0, 2, 3, 13, 17, 25} { // at which a plain search goes astray
		own, noise, subject := normals(seed, 2*subjects), normals(seed+1000, n), make([]int, n)
		days := draw(n, func(i int) float64 { subject[i] = i / 4; return float64(i % 4) })
		a, b, unit := float64(seed%2), float64(seed/2%2)/2, []float64{1, 1e5, 1e-5}[seed%3]
		y := draw(n, func(i int) float64 { return unit * (25 + a*own[i/4] + (1+b*own[subjects+i/4])*days[i] + noise[i]) })
		m, other := newModel(), newModel()
		got, want := fit(t, slopes(m, y, days, subject, true), m.params("u")...), fit(t, slopes(other, y, days, subject, false), other.params("u")...)
		if !got.Converged || !want.Converged || math.Abs(got.Cost-want.Cost) > 1e-4 {
			t.Errorf("seed %d:\n%v\n%v", seed, got, want)
		}
		near(t, "the slope's error", got.Estimates[1].StdErr, want.Estimates[1].StdErr, 1e-3)
	}
}

func TestABiasedApproximationSaysSo(t *testing.T) {
	for size, biased := range map[int]bool{2: true, 50: false} {
		const n = 2000
		m, own, random := newModel(), normals(1, n), rand.New(rand.NewPCG(2, 0))
		y := draw(n, func(i int) float64 { return math.Floor(random.Float64() + 1/(1+math.Exp(-2*own[i/size]))) })
		logit, density := m.effect("a", n/size, n, func(i int) int { return i / size })
		r := fit(t, costOf(dist.Bernoulli(logit).LogProb(m.column(y...)), density), m.params("a")...)
		if e := r.Estimates[0]; strings.Contains(r.String(), "may bias sd a") != biased || (e.Hi < 2) != biased {
			t.Errorf("groups of %d:\n%v", size, r)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for name, effects := range map[string]int{"nested": 100_000, "chain": 100_000, "crossed": 2000} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m := newModel()
				if r := fit(b, mixedModels[name](m, effects), m.params("a", "b")...); !r.Converged {
					b.Fatal(r)
				}
			}
		})
	}
}
