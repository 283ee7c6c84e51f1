package infer_test

import (
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/graph/infer"
)

const z95 = 1.959963984540054

func readTable(path string) *mat.Dense {
	var r io.Reader = strings.NewReader(string(must(os.ReadFile(path))))
	if strings.HasSuffix(path, ".gz") {
		r = must(gzip.NewReader(r))
	}
	lines := must(csv.NewReader(r).ReadAll())[1:]
	table := mat.NewDense(len(lines), len(lines[0]), nil)
	table.Apply(func(i, j int, _ float64) float64 { return must(strconv.ParseFloat(lines[i][j], 64)) }, table)
	return table
}

// regression returns a table's first column, and the linear predictor from the others and then an intercept.
func (m *model) regression(path string) (y, predictor node) {
	table := m.Data("table", readTable(path))
	slopes := m.param("b", zeros(table.Shape()[1]-1))
	return table.Index(1, 0), table.Slice(1, 1, graph.End).MatMul(slopes).Add(m.scalar("intercept", 0))
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %.10g, want %.10g", what, got, want)
	}
}

func match(t *testing.T, rows infer.Estimates, values, stdErrs []float64, tolerance float64) {
	t.Helper()
	for i, want := range values {
		near(t, rows[i].Name, rows[i].Value, want, tolerance)
	}
	for i, want := range stdErrs {
		near(t, "the error of "+rows[i].Name, rows[i].StdErr, want, tolerance)
	}
}

func fit(t testing.TB, cost node, random ...*graph.Param) *infer.Result {
	t.Helper()
	r, err := infer.Fit(t.Context(), cost, &infer.FitSettings{Random: random})
	if err != nil {
		t.Fatal(err)
	}
	if testing.Verbose() {
		t.Logf("\n%v", r)
	}
	return r
}

func draw(n int, f func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func normals(seed uint64, n int) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	return draw(n, func(int) float64 { return random.NormFloat64() })
}

// The figures are Stata's.
func TestRandHIE(t *testing.T) {
	y, logRate := newModel().regression("testdata/randhie.csv.gz")
	r := fit(t, costOf(dist.Poisson(logRate).LogProb(y)))
	near(t, "the cost", r.Cost, 62419.588535018, 1e-9)
	match(t, r.Estimates,
		[]float64{-0.052535114675, -0.247086797633, 0.035290201794, -0.03457750643, 0.271713973711, 0.033941474461, -0.012635035534, 0.054056326828, 0.206115121809, 0.700352877227},
		[]float64{0.00288398915279, 0.01061725196728, 0.00182833684966, 0.00161284852954, 0.01223913844387, 0.00056476496963, 0.00925061122826, 0.01530987068312, 0.02627928267502, 0.01116266712362}, 1e-5)
}

// The figures are NIST's. Maximum likelihood divides by 16 rows, and not by 9 degrees of freedom.
func TestLongley(t *testing.T) {
	values := []float64{15.0618722713733, -0.035819179292591, -2.02022980381683, -1.03322686717359, -0.0511041056535807, 1829.15146461355, -3482258.63459582}
	stdErrs := []float64{84.914926, 0.033491008, 0.48839968, 0.21427416, 0.2260732, 455.4785, 890420.38}
	y, mean := newModel().regression("../../optim/testdata/longley.csv")
	match(t, must(infer.LeastSquares(t.Context(), y.Sub(mean), nil)).Estimates, values, stdErrs, 1e-7)

	m := newModel()
	y, mean = m.regression("../../optim/testdata/longley.csv")
	r := fit(t, costOf(dist.Normal(mean, m.scalar("sd", 1, graph.Positive)).LogProb(y)))
	match(t, r.Estimates, values, draw(7, func(i int) float64 { return 0.75 * stdErrs[i] }), 1e-6)
}

// The figures are from Stata's manual of mswitch.
func TestFederalFunds(t *testing.T) {
	m := newModel()
	moves := m.param("moves", graph.NewArray([]float64{.9, .1, .1, .9}, 2, 2), graph.Simplex)
	mu, sd := m.param("mu", vector(2, 8), graph.Ordered), m.scalar("sd", 1, graph.Positive)
	arriving := graph.Stack(0, moves.Index(0, 1).Index(0, 0), moves.Index(0, 0).Index(0, 1))
	r := fit(t, costOf(forward(arriving.Div(arriving.Sum()), moves, dist.Normal(mu, sd).LogProb(m.Data("rate", readTable("testdata/fedfunds.csv"))))))
	near(t, "the cost", r.Cost, 508.63592, 1e-7)
	e := r.Estimates
	match(t, infer.Estimates{e[0], e[2], e[4], e[5], e[6]},
		[]float64{0.9820939, 0.0503587, 3.70877, 9.556793, 2.107562}, []float64{0.0104002, 0.0268434, 0.1767083, 0.2999889}, 2e-5)
	if !(e[0].Hi < 1 && e[2].Lo > 0) {
		t.Errorf("the intervals leave the simplex:\n%v", e)
	}
}

// garchCost starts the recursion from the mean square, as Fiorentini, Calzolari and Panattoni (1996) do.
func garchCost(m *model, returns []float64) node {
	mu, omega := m.scalar("mu", 0), m.scalar("omega", 0.1, graph.Positive)
	alpha, beta := m.scalar("alpha", 0.1, graph.Interval(0, 1)), m.scalar("beta", 0.5, graph.Interval(0, 1))
	y := m.column(returns...)
	squares := y.Sub(mu).Square()
	loop := graph.Loop{Start: []node{squares.Mean().Mul(alpha.Add(beta)).Add(omega)}, Inputs: []node{squares}}
	variance := graph.Scan(loop, func(v, in []node) (next, out []node) {
		return []node{in[0].Mul(alpha).Add(v[0].Mul(beta)).Add(omega)}, v
	}).Output(0)
	return costOf(dist.Normal(mu, variance.Sqrt()).LogProb(y))
}

func TestGARCHAgainstDifferences(t *testing.T) {
	returns, v := normals(1, 1000), 0.2
	for i := range returns {
		returns[i] *= math.Sqrt(v)
		v = 0.01 + 0.15*returns[i]*returns[i] + 0.8*v
	}
	cost := func(p []float64) (sum float64) {
		squares := draw(len(returns), func(i int) float64 { return (returns[i] - p[0]) * (returns[i] - p[0]) })
		v := p[1] + (p[2]+p[3])*stat.Mean(squares, nil)
		for _, square := range squares {
			sum, v = sum+(math.Log(2*math.Pi*v)+square/v)/2, p[1]+p[2]*square+p[3]*v
		}
		return sum
	}
	r := fit(t, garchCost(newModel(), returns))
	match(t, r.Estimates, nil, stdErrsByDifferences(cost, r.Estimates), 1e-4)
}

// stdErrsByDifferences inverts the Hessian of a plain function of the constrained values.
func stdErrsByDifferences(cost func([]float64) float64, at infer.Estimates) []float64 {
	n := len(at)
	hessian := mat.NewDense(n, n, nil)
	hessian.Apply(func(i, j int, _ float64) (sum float64) {
		a, b := 1e-3*at[i].StdErr, 1e-3*at[j].StdErr
		for _, sign := range [][2]float64{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
			x := draw(n, func(k int) float64 { return at[k].Value })
			x[i] += sign[0] * a
			x[j] += sign[1] * b
			sum += sign[0] * sign[1] * cost(x)
		}
		return sum / (4 * a * b)
	}, hessian)
	must(0, hessian.Inverse(hessian))
	return draw(n, func(i int) float64 { return math.Sqrt(hessian.At(i, i)) })
}

func TestDerivedQuantitiesKeepWithinTheirLimits(t *testing.T) {
	m := newModel()
	logit := m.scalar("logit", 0)
	r := fit(t, costOf(dist.Binomial(20, logit).LogProb(m.Scalar(1))))
	e := r.Estimates[0]
	near(t, "the error", e.StdErr, math.Sqrt(1+1.0/19), 1e-9)
	near(t, "the interval", e.Hi, e.Value+z95*e.StdErr, 1e-12)
	p, odds := must(r.Of("p", logit.Sigmoid()))[0], must(r.Of("odds", logit.Exp()))[0]
	near(t, "p's error", p.StdErr, math.Sqrt(0.05*0.95/20), 1e-9)
	near(t, "p's interval", p.Lo, 1/(1+math.Exp(-e.Lo)), 1e-9)
	near(t, "the odds' interval", odds.Hi, math.Exp(e.Hi), 1e-9)
	near(t, "the covariance", must(r.Covariance(graph.Stack(0, logit, logit.Sigmoid()))).At(0, 1), e.StdErr*p.StdErr, 1e-9)

	low, high, err := r.Profile(t.Context(), logit.Sigmoid())
	must(0, err)
	for _, p := range []float64{low, high} {
		near(t, "the deviance", 2*(math.Log(0.05/p)+19*math.Log(0.95/(1-p))), z95*z95, 1e-4)
	}
}

func TestProfileOfANormalSample(t *testing.T) {
	for _, unit := range []float64{1e-7, 1, 1e9} {
		m, y := newModel(), normals(2, 8)
		mu, sd := m.scalar("mu", 0), m.scalar("sd", 1, graph.Positive)
		r := fit(t, costOf(dist.Normal(mu, sd).LogProb(m.column(y...).Scale(unit))))
		mean, spread := stat.PopMeanStdDev(y, nil)
		low, high, err := r.Profile(t.Context(), mu)
		must(0, err)
		half := spread * math.Sqrt(math.Expm1(z95*z95/8))
		near(t, "low", low, unit*(mean-half), 1e-4)
		near(t, "high", high, unit*(mean+half), 1e-4)
	}
}

func TestSandwichOfALine(t *testing.T) {
	const n, size = 200, 4
	x, noise := normals(3, n), normals(4, n)
	y := draw(n, func(i int) float64 { return 2*x[i] + x[i]*noise[i] + noise[i/size] })
	m := newModel()
	residuals := m.column(y...).Sub(m.column(x...).Mul(m.scalar("slope", 0)))
	density := dist.Normal(0, m.scalar("sd", 1, graph.Positive)).LogProb(residuals)
	likelihood, squares := fit(t, costOf(density)), must(infer.LeastSquares(t.Context(), residuals, nil))
	var bread, meat, clustered float64
	scores, cluster := make([]float64, n/size), make([]int, n)
	for i := range n {
		score := x[i] * (y[i] - squares.Estimates[0].Value*x[i])
		bread, meat, cluster[i] = bread+x[i]*x[i], meat+score*score, i/size
		scores[i/size] += score
	}
	for _, score := range scores {
		clustered += score * score
	}
	near(t, "by rows", must(likelihood.Sandwich(density)).Estimates[0].StdErr, math.Sqrt(meat)/bread, 1e-6)
	near(t, "by squares", must(squares.Sandwich(residuals.Square())).Estimates[0].StdErr, math.Sqrt(meat)/bread, 1e-6)
	byCluster := density.ScatterAdd(m.Indices("cluster", cluster), n/size)
	near(t, "by clusters", must(likelihood.Sandwich(byCluster)).Estimates[0].StdErr, math.Sqrt(clustered)/bread, 1e-6)
	for _, wrong := range []node{residuals, density.Sum(), density.Slice(0, 0, n/2)} {
		if _, err := likelihood.Sandwich(wrong); err == nil {
			t.Errorf("%v passed for the terms", wrong)
		}
	}
}

func TestMistakes(t *testing.T) {
	m, ctx := newModel(), t.Context()
	residuals := m.column(1, 2, 4).Sub(m.scalar("mu", 0))
	cost, unused := residuals.Square().Sum(), graph.NewScalar("unused", 0)
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"a mean over the rows":      failure(infer.Fit(ctx, residuals.Square().Mean().Scale(0.5).Add(m.named["mu"].Square()), nil)),
		"use Sum":                   failure(infer.Sample(ctx, residuals.Square().Mean(), nil)),
		"must be a scalar":          failure(infer.Fit(ctx, residuals, nil)),
		"is nil":                    failure(infer.Fit(ctx, nil, nil)),
		"node is nil":               failure(infer.LeastSquares(ctx, nil, nil)),
		"no free parameter":         failure(infer.Sample(ctx, m.Scalar(1), nil)),
		"FitSettings.Level is 95":   failure(infer.Fit(ctx, cost, &infer.FitSettings{Level: 95})),
		"does not use it":           failure(infer.Laplace(cost, unused)),
		"no degree of freedom":      failure(infer.LeastSquares(ctx, cost, nil)),
		"for a robust Loss":         failure(infer.LeastSquares(ctx, residuals, &infer.LeastSquaresSettings{Scale: 1})),
		"Acceptance is 1,":          failure(infer.Sample(ctx, cost, &infer.SampleSettings{Acceptance: 1})),
		"past the limit":            failure(infer.Sample(ctx, cost, &infer.SampleSettings{Draws: 1 << 30})),
		"up to 2048 values":         failure(infer.Fit(ctx, m.param("long", zeros(3000)).Square().Sum(), nil)),
		"at the start, the cost is": failure(infer.Sample(ctx, m.scalar("negative", -1).Log(), nil)),
		"different graphs":          failure(fit(t, cost).Of("other", graph.New().Scalar(1))),
		"a node is nil":             failure(fit(t, cost).Covariance(nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, err := range []error{failure(infer.Fit(cancelled, cost, nil)), failure(infer.LeastSquares(cancelled, residuals, nil)), failure(infer.Sample(cancelled, cost, nil))} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call says %v", err)
		}
	}
	y, logRate := newModel().regression("testdata/randhie.csv.gz")
	r := must(infer.Fit(ctx, costOf(dist.Poisson(logRate).LogProb(y)), &infer.FitSettings{Iterations: 1}))
	expectFaults(t, r, "no minimum", "b[0] b[1] b[2] b[3] b[4] b[5] b[6] b[7] b[8] intercept")
}
