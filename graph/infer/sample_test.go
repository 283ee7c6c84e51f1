package infer_test

import (
	"context"
	"encoding/csv"
	"errors"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/graph/infer"
)

func expectMoments(t *testing.T, got infer.Summary, mean, sd float64) {
	t.Helper()
	if !(math.Abs(got.Mean-mean) < 4*got.MeanError && math.Abs(got.SD/sd-1) < 0.08) {
		t.Errorf("got %+v, want a mean of %v and an sd of %v", got, mean, sd)
	}
}

// Without its Jacobian, each of these would be wrong.
func TestSamplingUnderEachConstraint(t *testing.T) {
	m, eye := newModel(), mat.NewDiagDense(3, []float64{1, 1, 1})
	corr, factor := m.param("corr", eye, graph.CholeskyCorrelation), m.param("factor", eye, graph.CholeskyCovariance)
	cost := costOf(
		dist.Gamma(3, 2).LogProb(m.scalar("gamma", 1, graph.Positive)),
		dist.Exponential(1).LogProb(m.scalar("upper", -1, graph.UpperBound(0)).Neg()),
		m.scalar("uniform", 3, graph.Interval(2, 5)).Scale(0),
		dist.Dirichlet(m.Const(vector(1, 2, 3))).LogProb(m.param("shares", vector(.2, .3, .5), graph.Simplex)),
		dist.Normal(0, 1).LogProb(m.param("ordered", vector(0, 1), graph.Ordered)),
		dist.Exponential(1).LogProb(m.param("times", vector(1, 2), graph.PositiveOrdered)),
		dist.LKJCholesky(2).LogProb(corr), dist.Normal(0, 1).LogProb(factor))
	p := must(infer.Sample(t.Context(), cost, &infer.SampleSettings{Acceptance: 0.9}))
	of := func(name string) infer.Summaries { return must(p.Of(name, m.named[name])) }
	expectMoments(t, of("gamma")[0], 1.5, math.Sqrt(3)/2)
	expectMoments(t, of("upper")[0], -1, 1)
	expectMoments(t, of("uniform")[0], 3.5, math.Sqrt(0.75))
	expectMoments(t, of("shares")[1], 1.0/3, math.Sqrt(2.0/63))
	expectMoments(t, of("ordered")[1], 1/math.SqrtPi, math.Sqrt(1-1/math.Pi))
	expectMoments(t, of("times")[1], 1.5, math.Sqrt(1.25))
	expectMoments(t, of("factor")[4], math.Sqrt(2/math.Pi), math.Sqrt(1-2/math.Pi))
	expectMoments(t, must(p.Of("r", corr.MatMul(corr.T())))[5], 0, math.Sqrt(1.0/6))
	near(t, "a quantile", of("gamma")[0].Hi, distuv.Gamma{Alpha: 3, Beta: 2}.Quantile(0.975), 0.06)
	if len(p.Warnings) > 0 {
		t.Errorf("a sound run:\n%v", p)
	}
}

func TestSamplingAtAnyScale(t *testing.T) {
	for _, dense := range []bool{false, true} {
		m, sds := newModel(), []float64{1e-8, 1, 1e8}
		correlation := mat.NewSymDense(3, []float64{1, .9, 0, .9, 1, .3, 0, .3, 1})
		x := m.param("x", zeros(3)).Div(m.Const(vector(sds...)))
		p := must(infer.Sample(t.Context(), costOf(dist.MultivariateNormal(5, m.Const(correlation)).LogProb(x)), &infer.SampleSettings{Dense: dense}))
		for i, sd := range sds {
			expectMoments(t, p.Summaries[i], 5*sd, sd)
		}
		if len(p.Warnings) > 0 || dense && p.Gradients > 90_000 {
			t.Errorf("%d gradients:\n%v", p.Gradients, p)
		}
	}
}

func TestUntrustworthyRunsSaySo(t *testing.T) {
	for want, build := range map[string]func(m *model) node{
		"diverged": func(m *model) node { return costOf(dist.Exponential(1).LogProb(m.scalar("unconstrained", 1))) },
		"too heavy": func(m *model) node {
			return costOf(dist.StudentT(0.5, 0, 1).LogProb(m.param("a", vector(1, 1, 1), graph.Positive)))
		},
		"funnel": func(m *model) node {
			v := m.scalar("v", 0)
			return costOf(dist.Normal(0, 3).LogProb(v), dist.Normal(0, v.Exp()).LogProb(m.param("x", zeros(9))))
		},
		"disagree": func(m *model) node { // two modes
			return costOf(dist.Normal(m.scalar("a", 0).Square(), 0.05).LogProb(m.Scalar(1)))
		},
		"not identified": func(m *model) node {
			return costOf(dist.Normal(m.scalar("a", 0).Add(m.scalar("b", 0)), 1).LogProb(m.Scalar(1)))
		},
		"improper": func(m *model) node { return costOf(dist.Bernoulli(m.scalar("a", 0)).LogProb(m.Scalar(1))) },
	} {
		p, err := infer.Sample(t.Context(), build(newModel()), &infer.SampleSettings{Chains: 6, Warmup: 150, Draws: 150, MaxDepth: 7})
		if err == nil {
			err = errors.New(p.String())
		}
		if !strings.Contains(err.Error(), want) {
			t.Errorf("want %q:\n%v", want, err)
		}
	}
}

func TestDrawsFollowTheSeedAlone(t *testing.T) {
	m := newModel()
	x := m.param("x", vector(1, 2))
	run := func(seed uint64, threads int) *infer.Posterior {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		return must(infer.Sample(t.Context(), x.Square().Sum(), &infer.SampleSettings{Seed: seed, Chains: 2, Warmup: 20, Draws: 3}))
	}
	p := run(1, 1)
	draws := must(p.Draws(x))
	if !slices.Equal(draws.Shape(), []int{2, 3, 2}) || !mat.Equal(draws, must(run(1, 4).Draws(x))) || mat.Equal(draws, must(run(2, 1).Draws(x))) {
		t.Errorf("the draws are %v", draws)
	}
	if !mat.Equal(m.params("x")[0].Value(), vector(1, 2)) || len(p.Warnings) == 0 {
		t.Errorf("the parameter is %v, after\n%v", m.params("x")[0], p)
	}
	var text strings.Builder
	must(0, p.WriteCSV(&text, map[string]node{"=sum": x.Sum()}))
	lines := must(csv.NewReader(strings.NewReader(text.String())).ReadAll())
	if len(lines) != 7 || strings.Join(lines[0], " ") != "chain draw divergent x[0] x[1] '=sum" ||
		lines[6][0]+lines[6][1] != "12" || must(strconv.ParseFloat(lines[6][4], 64)) != draws.Data()[11] {
		t.Errorf("the file is\n%s", &text)
	}
}

func TestACancelledRunKeepsItsDraws(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p, err := infer.Sample(ctx, newModel().scalar("x", 0).Square(), &infer.SampleSettings{Chains: 1, Progress: func(done, total int) {
		if done == 1200 && total == 2000 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || p == nil || !strings.Contains(p.String(), "stopped after 200 of 1000") {
		t.Errorf("got %v and %v", p, err)
	}
}
