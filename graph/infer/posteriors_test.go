package infer_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/graph/infer"
)

type node = *graph.Node

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readJSON[T any](path string) (v T) {
	must(0, json.Unmarshal(must(os.ReadFile(path)), &v))
	return v
}

// A model is a graph that makes and remembers its parameters.
type model struct {
	*graph.Graph
	named map[string]node
}

func newModel() *model { return &model{graph.New(), map[string]node{}} }

func (m *model) param(name string, start mat.Matrix, c ...graph.Constraint) node {
	m.named[name] = m.Param(graph.NewParam(name, start, c...))
	return m.named[name]
}

func (m *model) scalar(name string, start float64, c ...graph.Constraint) node {
	return m.param(name, graph.Scalar(start), c...)
}

func (m *model) column(values ...float64) node { return m.Data("column", graph.Vector(values)) }

func (m *model) params(names ...string) graph.Params {
	return slices.DeleteFunc(m.Params(), func(p *graph.Param) bool { return !slices.Contains(names, p.Name()) })
}

func vector(v ...float64) *graph.Array { return graph.Vector(v) }

func zeros(shape ...int) *graph.Array { return graph.NewArray(nil, shape...) }

// costOf sums log densities, and changes the sign.
func costOf(terms ...node) node {
	sum := terms[0].Sum()
	for _, term := range terms[1:] {
		sum = sum.Add(term.Sum())
	}
	return sum.Neg()
}

// A reference is a file of posteriordb's data and moments.
type reference struct {
	Data      map[string]json.RawMessage
	Posterior map[string]struct{ Mean, SD float64 }
}

// values returns a number, or an array in row-major order.
func (r reference) values(name string) (v []float64) {
	must(0, json.Unmarshal([]byte("["+strings.NewReplacer("[", "", "]", "").Replace(string(r.Data[name]))+"]"), &v))
	return v
}

var posteriors = []struct {
	name string
	cost func(*model, reference) node
}{{"schools", schools}, {"warming", warming}, {"gp_counts", gpCounts}, {"garch", garch}, {"hmm", hmm}, {"lynx", lynx}}

func schools(m *model, r reference) node {
	mu, tau, z := m.scalar("mu", 0), m.scalar("tau", 1, graph.Positive), m.param("z", zeros(8))
	m.named["theta"] = z.Mul(tau).Add(mu)
	y, sigma := m.Const(vector(r.values("y")...)), m.Const(vector(r.values("sigma")...))
	return costOf(dist.Normal(m.named["theta"], sigma).LogProb(y),
		dist.Normal(0, 1).LogProb(z), dist.Normal(0, 5).LogProb(mu), dist.Cauchy(0, 5).LogProb(tau))
}

func warming(m *model, r reference) node {
	alpha, beta, sigma := m.scalar("alpha", 0), m.scalar("beta", 0), m.scalar("sigma", 1, graph.Positive)
	return costOf(dist.Normal(m.column(r.values("x")...).Mul(beta).Add(alpha), sigma).LogProb(m.column(r.values("y")...)),
		dist.Normal(r.values("pmualpha")[0], r.values("psalpha")[0]).LogProb(alpha),
		dist.Normal(r.values("pmubeta")[0], r.values("psbeta")[0]).LogProb(beta))
}

func gpCounts(m *model, r reference) node {
	rho, alpha, z := m.scalar("rho", 1, graph.Positive), m.scalar("alpha", 1, graph.Positive), m.param("z", zeros(11))
	x := m.Const(vector(r.values("x")...))
	kernel := x.ExpandDims(1).Sub(x).Square().Scale(-0.5).Div(rho.Square()).Exp().Mul(alpha.Square())
	m.named["f"] = kernel.AddDiagonal(m.Scalar(1e-10)).Cholesky().MatMul(z)
	return costOf(dist.Poisson(m.named["f"]).LogProb(m.Const(vector(r.values("k")...))),
		dist.Normal(0, 1).LogProb(z), dist.Gamma(25, 4).LogProb(rho), dist.Normal(0, 2).LogProb(alpha))
}

func garch(m *model, r reference) node {
	mu, alpha0, shares := m.scalar("mu", 0), m.scalar("alpha0", 1, graph.Positive), m.param("shares", vector(.3, .3, .4), graph.Simplex)
	alpha1, beta1, y := shares.Index(0, 0), shares.Index(0, 1), m.column(r.values("y")...)
	m.named["alpha1"], m.named["beta1"] = alpha1, beta1
	first := make([]float64, y.Shape()[0])
	first[0] = math.Pow(r.values("sigma1")[0], 2)
	variance := y.Sub(mu).Square().Mul(alpha1).Add(alpha0).Lag(1).Add(m.column(first...)).Recurrence(beta1)
	return costOf(dist.Normal(mu, variance.Sqrt()).LogProb(y))
}

// forward returns each step's log likelihood in a hidden Markov model, given its regimes' log densities.
func forward(first, moves, emitted node) node {
	peak := emitted.Max(1).StopGradient()
	loop := graph.Loop{Start: []node{first}, Inputs: []node{emitted.Sub(peak.ExpandDims(1)).Exp()}}
	return graph.Scan(loop, func(belief, in []node) (next, out []node) {
		joint := belief[0].Mul(in[0])
		return []node{joint.Div(joint.Sum()).MatMul(moves)}, []node{joint.Sum()}
	}).Output(0).Log().Add(peak)
}

func hmm(m *model, r reference) node {
	moves := graph.Stack(0, m.param("theta1", vector(.5, .5), graph.Simplex), m.param("theta2", vector(.5, .5), graph.Simplex))
	mu := m.param("mu", vector(1, 2), graph.PositiveOrdered)
	emitted := dist.Normal(mu, 1).LogProb(m.column(r.values("y")...).ExpandDims(1))
	return costOf(forward(m.Const(vector(.5, .5)), moves, emitted), dist.Normal(m.Const(vector(3, 10)), 1).LogProb(mu))
}

// lynx takes five Runge-Kutta steps a year.
func lynx(m *model, r reference) node {
	const dt, perYear = 0.2, 5
	theta := m.param("theta", vector(0.5, 0.025, 0.8, 0.025), graph.Positive)
	start, sigma := m.param("z_init", vector(30, 4), graph.Positive), m.param("sigma", vector(.5, .5), graph.Positive)
	flow := func(z node) node {
		u, v := z.Index(0, 0), z.Index(0, 1)
		return graph.Stack(0, theta.Index(0, 0).Sub(theta.Index(0, 1).Mul(v)).Mul(u), theta.Index(0, 3).Mul(u).Sub(theta.Index(0, 2)).Mul(v))
	}
	y := slices.Concat(r.values("y_init"), r.values("y"))
	path := graph.Scan(graph.Loop{Start: []node{start}, Steps: len(y) / 2}, func(carry, _ []node) (next, out []node) {
		z := carry[0]
		for range perYear {
			k1 := flow(z)
			k2 := flow(z.Add(k1.Scale(dt / 2)))
			k3 := flow(z.Add(k2.Scale(dt / 2)))
			z = z.Add(k1.Add(k2.Add(k3).Scale(2)).Add(flow(z.Add(k3.Scale(dt)))).Scale(dt / 6))
		}
		return []node{z}, carry
	}).Output(0)
	return costOf(dist.LogNormal(path.Log(), sigma).LogProb(m.Data("y", graph.NewArray(y, len(y)/2, 2))),
		dist.Normal(m.Const(vector(1, .05, 1, .05)), m.Const(vector(.5, .05, .5, .05))).LogProb(theta),
		dist.LogNormal(math.Ln10, 1).LogProb(start), dist.LogNormal(-1, 1).LogProb(sigma))
}

// compare checks each of the reference's moments, and returns the least effective sample size.
func (r reference) compare(t testing.TB, m *model, posterior *infer.Posterior) float64 {
	const referenceDraws = 10000
	least := math.Inf(1)
	for key, want := range r.Posterior {
		name, index, _ := strings.Cut(key, "[")
		element := 1
		_, _ = fmt.Sscanf(index, "%d", &element) // a scalar has no index
		got := must(posterior.Of(name, m.named[name]))[element-1]
		if math.Abs(got.Mean-want.Mean) > 4*math.Hypot(got.MeanError, want.SD/math.Sqrt(referenceDraws)) ||
			math.Abs(got.SD/want.SD-1) > 0.15 || !(got.RHat < 1.03) {
			t.Errorf("%s: got %+v, want %+v", key, got, want)
		}
		least = min(least, got.ESS)
	}
	return least
}

func TestReferencePosteriors(t *testing.T) {
	for _, p := range posteriors {
		t.Run(p.name, func(t *testing.T) {
			m, r := newModel(), readJSON[reference]("testdata/posteriors/"+p.name+".json")
			settings := &infer.SampleSettings{Warmup: 300, Draws: 400, Dense: p.name == "warming" || p.name == "lynx"}
			r.compare(t, m, must(infer.Sample(t.Context(), p.cost(m, r), settings)))
		})
	}
}

// BenchmarkSample times whole calls with the default settings, with their compiling and summaries.
func BenchmarkSample(b *testing.B) {
	for _, p := range posteriors {
		b.Run(p.name, func(b *testing.B) {
			m, r := newModel(), readJSON[reference]("testdata/posteriors/"+p.name+".json")
			cost, size, gradients := p.cost(m, r), 0.0, 0
			for seed := range b.N {
				posterior := must(infer.Sample(b.Context(), cost, &infer.SampleSettings{Seed: uint64(seed)}))
				b.StopTimer()
				size, gradients = size+r.compare(b, m, posterior), gradients+posterior.Gradients
				b.StartTimer()
			}
			b.ReportMetric(size/b.Elapsed().Seconds(), "ess/s")
			b.ReportMetric(float64(gradients)/size, "gradients/ess")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(gradients), "ns/gradient")
		})
	}
}

func BenchmarkGradient(b *testing.B) {
	for _, p := range posteriors {
		b.Run(p.name, func(b *testing.B) {
			o := must(graph.Compile(p.cost(newModel(), readJSON[reference]("testdata/posteriors/"+p.name+".json"))))
			x, gradient := make([]float64, o.Dim()), make([]float64, o.Dim())
			o.SetThreads(1)
			o.Position(x)
			for b.Loop() {
				must(o.Evaluate(x, gradient))
			}
		})
	}
}
