package layers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

func normalArray(random *rand.Rand, mean, sd float64, shape ...int) *graph.Array {
	a := graph.NewArray(nil, shape...)
	for i := range a.Data() {
		a.Data()[i] = mean + sd*random.NormFloat64()
	}
	return a
}

// scatterParams draws log variances about −3, and all else about 0.
func scatterParams(t *testing.T, random *rand.Rand, params graph.Params) {
	t.Helper()
	for _, p := range params {
		mean := 0.0
		if strings.HasSuffix(p.Name(), "/log_var") {
			mean = -3
		}
		if err := p.Set(normalArray(random, mean, 0.5, p.Shape()...)); err != nil {
			t.Fatal(err)
		}
	}
}

func nodeValues(t *testing.T, node *graph.Node) []float64 {
	t.Helper()
	value, err := node.Eval(nil)
	if err != nil {
		t.Fatal(err)
	}
	return value.Data()
}

func checkValues(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s:\n got %.8g\nwant %.8g", what, got, want)
	}
}

// With a known noise level the posterior of a mean is Gaussian, so the fit is
// exact and the cost is minus the log evidence.
func TestGaussianFindsTheExactPosterior(t *testing.T) {
	const noise, prior = 0.5, 2.0
	data := []float64{1.2, 0.4, 0.9, 1.7}
	z, g := layers.NewGaussian("z", graph.Scalar(0), 0), graph.New()
	square := layers.Moments{Mean: g.Data("x", graph.Vector(data))}.SquaredError(z.Moments(g))
	likelihood := layers.GaussianCost(square, layers.Moments{Mean: g.Scalar(math.Log(noise))}).Sum()
	objective, err := graph.Compile(likelihood.Add(layers.FixedGaussianCost(z.Moments(g).Square(), prior)).Sub(z.Entropy(g)))
	if err != nil {
		t.Fatal(err)
	}
	result, err := optim.Minimize(t.Context(), objective, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	variance := 1 / (1/(prior*prior) + float64(len(data))/(noise*noise))
	mean := variance * floats.Sum(data) / (noise * noise)
	evidence := distuv.Normal{Sigma: prior}.LogProb(0) - distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}.LogProb(0)
	for _, x := range data {
		evidence += distuv.Normal{Sigma: noise}.LogProb(x)
	}
	checkValues(t, "mean, variance and cost", []float64{z.Means()[0], z.Variances()[0], result.Cost}, []float64{mean, variance, -evidence}, 1e-6)

	x, v := make([]float64, 2), []float64{1, 1}
	objective.Position(x)
	metric := objective.Metric()
	metric.Update(x)
	metric.Apply(v)
	for i, p := range objective.Params() {
		checkValues(t, "metric of "+p.Name(), v[i:i+1], []float64{map[*graph.Param]float64{z.Mean: variance, z.LogVar: 2}[p]}, 1e-6)
	}
}

func TestGaussianPriorLearnsItsGroup(t *testing.T) {
	group := normalArray(rand.New(rand.NewPCG(1, 1)), 3, 0.2, 500)
	prior, g := layers.NewGaussianPrior("prior"), graph.New()
	objective, err := graph.Compile(prior.Cost(layers.Moments{Mean: g.Data("group", group)}).Sub(prior.Entropy(g)))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := optim.Minimize(t.Context(), objective, &optim.LBFGS{MaxStep: 2}, nil); err != nil {
		t.Fatal(err)
	}
	mean, sd := stat.MeanStdDev(group.Data(), nil)
	checkValues(t, "centre and sd", []float64{prior.Centre.Means()[0], math.Exp(prior.LogSD.Means()[0])}, []float64{mean, sd}, 1e-3)
	if len(objective.Params()) != len(prior.Params()) {
		t.Errorf("the cost uses %d parameters, but Params lists %d", len(objective.Params()), len(prior.Params()))
	}
}

func TestGaussianRefusesMistakes(t *testing.T) {
	z := layers.NewGaussian("z", graph.Vector([]float64{1, 2}), 0)
	_, negativeSD := graph.Compile(layers.FixedGaussianCost(z.Moments(graph.New()).Square(), -1).Sum())
	for want, err := range map[string]error{"3 values": z.Set([]float64{3, 4, 5}, 0), "NaN": z.Set([]float64{3, 4}, math.NaN()), "positive": negativeSD} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
	checkValues(t, "means after refusals", z.Means(), []float64{1, 2}, 0)
}
