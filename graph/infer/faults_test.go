package infer_test

import (
	"math"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/graph/infer"
)

// expectFaults checks that just the listed estimates have no error, and that a warning holds some text.
func expectFaults(t *testing.T, r *infer.Result, warning, names string) {
	t.Helper()
	var unknown []string
	for _, e := range r.Estimates {
		if math.IsNaN(e.StdErr) && e.Note == "" || math.IsNaN(e.StdErr) != math.IsNaN(e.Lo) {
			t.Errorf("%+v is half known", e)
		} else if math.IsNaN(e.StdErr) {
			unknown = append(unknown, e.Name)
		}
	}
	if strings.Join(unknown, " ") != names || !strings.Contains(strings.Join(r.Warnings, "\n"), warning) {
		t.Errorf("want no errors for %q, and a warning with %q:\n%v", names, warning, r)
	}
}

func TestFaultsAreNamedAndGetNoNumber(t *testing.T) {
	const n = 60
	x, w, noise := normals(1, n), normals(2, n), normals(3, n)
	y := draw(n, func(i int) float64 { return 1 + 2*x[i] + noise[i] })
	step := func(values []float64) []float64 {
		return draw(n, func(i int) float64 { return max(math.Copysign(1, values[i]), 0) })
	}
	gaussian := func(m *model, mean node) node {
		return costOf(dist.Normal(mean, m.scalar("sd", 1, graph.Positive)).LogProb(m.column(y...)))
	}
	term := func(m *model, name string, column []float64) node {
		return m.column(column...).Mul(m.scalar(name, 0.1))
	}
	for name, c := range map[string]struct {
		cost           func(m *model) node
		warning, names string
	}{
		"collinear": {func(m *model) node {
			return gaussian(m, term(m, "a", x).Add(term(m, "b", w)).Add(term(m, "c", draw(n, func(i int) float64 { return 3e6 * x[i] }))))
		}, "combination of a, c:", "a c"},
		"product": {func(m *model) node { return gaussian(m, term(m, "a", x).Mul(m.scalar("b", 3)).Add(m.scalar("c", 0))) }, "combination of a, b:", "a b"},
		"two variances": {func(m *model) node {
			sd := m.scalar("a", 1, graph.Positive).Square().Add(m.scalar("b", 2, graph.Positive).Square()).Sqrt()
			return costOf(dist.Normal(m.scalar("mu", 0), sd).LogProb(m.column(y...)))
		}, "combination of a, b:", "a b"},
		"empty column": {func(m *model) node { return gaussian(m, term(m, "a", x).Add(term(m, "b", make([]float64, n)))) }, "does not depend on b", "b"},
		"lower bound": {func(m *model) node {
			return gaussian(m, m.scalar("c", 0).Sub(m.column(x...).Mul(m.scalar("a", 1, graph.Positive))))
		}, "a ended on a bound", "a"},
		"interval": {func(m *model) node { return gaussian(m, m.column(x...).Mul(m.scalar("a", 0.5, graph.Interval(0, 1)))) }, "a ended on a bound", "a"},
		"empty class": {func(m *model) node {
			return costOf(dist.Categorical(m.param("p", vector(.3, .3, .4), graph.Simplex).Log()).LogProb(m.column(step(x)...)))
		}, "p[2] ended on a bound", "p[2]"},
		"light tails": {func(m *model) node {
			d := dist.StudentT(m.scalar("nu", 5, graph.Positive), m.scalar("mu", 0), m.scalar("scale", 1, graph.Positive))
			return costOf(d.LogProb(m.column(draw(n, func(i int) float64 { return float64(i) })...)))
		}, "nu runs off to +Inf", "nu"},
		"separated": {func(m *model) node {
			return costOf(dist.Bernoulli(term(m, "a", x).Add(m.scalar("b", 0))).LogProb(m.column(step(x)...)))
		}, "a runs off", "a b"},
		"one group separated": {func(m *model) node {
			group := step(w)
			outcome := draw(n, func(i int) float64 { return max(group[i], step(y)[i]) })
			return costOf(dist.Bernoulli(term(m, "group", group).Add(term(m, "a", x)).Add(m.scalar("b", 0))).LogProb(m.column(outcome...)))
		}, "group runs off to +Inf", "group"},
		"baseline separated": {func(m *model) node {
			group := step(w)
			outcome := draw(n, func(i int) float64 { return group[i] * step(y)[i] })
			return costOf(dist.Bernoulli(term(m, "group", group).Add(term(m, "a", x)).Add(m.scalar("b", 0))).LogProb(m.column(outcome...)))
		}, "combination of group, b:", "group b"},
		"median": {func(m *model) node {
			return costOf(dist.Laplace(m.scalar("mu", 0), 1).LogProb(m.column(y[1:]...)))
		}, "kink", "mu"},
		"near a bound": {func(m *model) node {
			return costOf(dist.Normal(m.scalar("a", 1, graph.Positive), 1).LogProb(m.Scalar(0.1)))
		}, "error of a is larger", ""},
		"quartic":    {func(m *model) node { return m.scalar("a", 1).Pow(4).Add(m.scalar("b", 1).Square()) }, "no curvature", "a"},
		"wrong sign": {func(m *model) node { return gaussian(m, m.scalar("mu", 0)).Neg() }, "no floor", "mu sd"},
		"exact fit": {func(m *model) node {
			return costOf(dist.Normal(m.scalar("mu", 0), m.scalar("sd", 1, graph.Positive)).LogProb(m.column(2, 2, 2)))
		}, "no floor", "mu sd"},
	} {
		t.Run(name, func(t *testing.T) { expectFaults(t, fit(t, c.cost(newModel())), c.warning, c.names) })
	}
}

func TestWhatIsIdentifiedKeepsItsError(t *testing.T) {
	x, y := normals(1, 30), normals(2, 30)
	m := newModel()
	a, b, xs := m.scalar("a", 1), m.scalar("b", 2), m.column(x...)
	ys := m.column(y...).Add(xs)
	want := must(infer.LeastSquares(t.Context(), ys.Sub(xs.Mul(m.scalar("slope", 0))), nil)).Estimates[0]
	r := must(infer.LeastSquares(t.Context(), ys.Sub(xs.Mul(a).Mul(b)), nil))
	expectFaults(t, r, "combination of a, b", "a b")
	match(t, must(r.Of("product", a.Mul(b))), []float64{want.Value}, []float64{want.StdErr}, 1e-9)
	if _, err := r.Covariance(a); err == nil {
		t.Error("a has a covariance")
	}

	m = newModel()
	a, b = m.scalar("a", 1), m.scalar("b", 2)
	r = fit(t, costOf(dist.Normal(a.Add(b), 1).LogProb(m.column(y...))))
	match(t, must(r.Of("sum", a.Add(b))), nil, []float64{1 / math.Sqrt(30)}, 1e-9)
	if low, high, err := r.Profile(t.Context(), a); !math.IsInf(low, -1) || !math.IsInf(high, 1) {
		t.Errorf("a's profile interval is %v to %v (%v)", low, high, err)
	}
}

func TestProfileFromABound(t *testing.T) {
	m := newModel()
	p := m.scalar("p", 0.5, graph.Interval(0, 1))
	r := fit(t, p.Neg().Log1p().Scale(-20))
	expectFaults(t, r, "p ended on a bound", "p")
	low, high, err := r.Profile(t.Context(), p)
	near(t, "low", low, 0, 0)
	near(t, "high", must(high, err), -math.Expm1(-z95*z95/40), 1e-4)

	logit := m.scalar("logit", 0)
	low, high, err = fit(t, costOf(dist.Binomial(20, logit).LogProb(m.Scalar(20)))).Profile(t.Context(), logit)
	near(t, "high", must(high, err), math.Inf(1), 0)
	near(t, "low", low, -math.Log(math.Expm1(z95*z95/40)), 1e-4)
}

func TestProfilesOfRunawaysAtAnyScale(t *testing.T) {
	for _, unit := range []float64{1e-8, 1, 1e8} {
		a := newModel().scalar("a", 1, graph.Positive)
		r := fit(t, costOf(dist.Normal(a, unit).LogProb(a.Graph().Scalar(-unit))))
		low, high, err := r.Profile(t.Context(), a.AddConst(3*unit))
		near(t, "low", must(low, err), 3*unit, 1e-6)
		near(t, "high", high, unit*(2+math.Hypot(1, z95)), 1e-5)
	}
	m := newModel()
	nu := m.scalar("nu", 5, graph.Positive)
	d := dist.StudentT(nu, m.scalar("mu", 0), m.scalar("scale", 1, graph.Positive))
	cost := costOf(d.LogProb(m.column(draw(60, func(i int) float64 { return float64(i) })...)))
	r := fit(t, cost)
	low, high, err := r.Profile(t.Context(), nu)
	near(t, "high", must(high, err), math.Inf(1), 0)
	must(0, m.params("nu")[0].Set(graph.Scalar(low)))
	m.params("nu").Freeze()
	near(t, "the rise at the low end", fit(t, cost).Cost-r.Cost, z95*z95/2, 1e-4)
}

func TestErrorsFollowTheUnits(t *testing.T) {
	x, noise := normals(1, 50), normals(2, 50)
	line := func(offset, xUnit, yUnit float64) infer.Estimate {
		m := newModel()
		mean := m.column(x...).AddConst(offset).Scale(xUnit).Mul(m.scalar("slope", 0)).Add(m.scalar("intercept", 0))
		return fit(t, costOf(dist.Normal(mean, m.scalar("sd", 1, graph.Positive)).LogProb(m.column(x...).Add(m.column(noise...)).Scale(yUnit)))).Estimates[0]
	}
	want := line(0, 1, 1)
	for _, c := range [][3]float64{{0, 1e9, 1e-6}, {0, 1e-9, 1e8}, {1e6, 1e3, 1}} {
		got, unit := line(c[0], c[1], c[2]), c[2]/c[1]
		match(t, infer.Estimates{got}, []float64{want.Value * unit}, []float64{want.StdErr * unit}, 1e-5)
		near(t, "the interval", got.Lo, want.Lo*unit, 1e-5)
	}
}
