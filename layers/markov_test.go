package layers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

const chainSteps, chainStates = 8, 2

var chainStarts = []int{0, 4, 5}

// randomChain also returns the covariance of all its states, (I − R)⁻¹ K (I − R)⁻ᵀ.
func randomChain(t *testing.T, random *rand.Rand) (*layers.MarkovChain, *mat.Dense) {
	t.Helper()
	chain, err := layers.NewMarkovChain("s", mat.NewDense(chainSteps, chainStates, nil), 0, []int{4, 1, 3})
	if err != nil {
		t.Fatal(err)
	}
	scatterParams(t, random, chain.Params())
	const n = chainSteps * chainStates
	whiten := mat.NewDense(n, n, nil)
	for i, logKappa := range chain.LogVar.Value().Data() {
		whiten.Set(i, i, math.Exp(-logKappa/2))
		if !slices.Contains(chainStarts, i/chainStates) {
			whiten.Set(i, i-chainStates, -chain.Rho.Value().Data()[i]*whiten.At(i, i))
		}
	}
	var precision, covariance mat.Dense
	precision.Mul(whiten.T(), whiten)
	if err := covariance.Inverse(&precision); err != nil {
		t.Fatal(err)
	}
	return chain, &covariance
}

func TestMarkovChainMatchesDenseGaussian(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	chain, covariance := randomChain(t, random)
	const n = chainSteps * chainStates
	g := graph.New()
	s := chain.Moments(g)

	variances := make([]float64, n)
	for i := range variances {
		variances[i] = covariance.At(i, i)
	}
	checkValues(t, "Variances", chain.Variances(), variances, 1e-12)
	checkValues(t, "State.Var", nodeValues(t, s.State.Var), variances, 1e-12)
	logDet, _ := mat.LogDet(covariance)
	checkValues(t, "entropy", nodeValues(t, chain.Entropy(g)), []float64{0.5 * (n*math.Log(2*math.Pi*math.E) + logDet)}, 1e-12)

	// For linear dynamics F, each error s_k(t) − F_k s(t−1) is a contrast of the dense Gaussian.
	dynamics := normalArray(random, 0, 1, chainStates, chainStates).Dense()
	f := g.Const(dynamics)
	got := nodeValues(t, s.TransitionError(layers.Moments{Mean: s.Previous.Mean.MatMul(f.T())}, f).Mul(s.Link))
	want, means, startCost := make([]float64, n), chain.Mean.Value().Data(), 0.0
	for i := range want {
		step := i / chainStates
		if slices.Contains(chainStarts, step) {
			startCost += 0.5*math.Log(2*math.Pi*9) + (means[i]*means[i]+variances[i])/18
			continue
		}
		contrast := make([]float64, n)
		floats.ScaleTo(contrast[(step-1)*chainStates:][:chainStates], -1, dynamics.RawRowView(i%chainStates))
		contrast[i] = 1
		c := mat.NewVecDense(n, contrast)
		want[i] = math.Pow(floats.Dot(contrast, means), 2) + mat.Inner(c, covariance, c)
	}
	checkValues(t, "TransitionError", got, want, 1e-12)
	checkValues(t, "StartCost", nodeValues(t, s.StartCost(3)), []float64{startCost}, 1e-12)
}

func TestMarkovMetricIsInverseFisher(t *testing.T) {
	const n = chainSteps * chainStates
	for frozen := -1; frozen < 3; frozen++ {
		random := rand.New(rand.NewPCG(2, 2))
		chain, covariance := randomChain(t, random)
		if frozen >= 0 {
			chain.Params()[frozen].Freeze()
		}
		g := graph.New()
		objective, err := graph.Compile(chain.Moments(g).State.Square().Sum().Sub(chain.Entropy(g)))
		if err != nil {
			t.Fatal(err)
		}
		x, v := make([]float64, objective.Dim()), normalArray(random, 0, 1, objective.Dim()).Data()
		objective.Position(x)
		metric, got := objective.Metric(), slices.Clone(v)
		metric.Update(v) // an earlier point must leave no trace
		metric.Update(x)
		metric.Apply(got)

		for at, p := range objective.Params() {
			part, want := v[at*n:][:n], make([]float64, n)
			switch p {
			case chain.Mean:
				mat.NewVecDense(n, want).MulVec(covariance, mat.NewVecDense(n, part))
			case chain.LogVar:
				floats.ScaleTo(want, 2, part)
			case chain.Rho:
				for i, logKappa := range chain.LogVar.Value().Data() {
					if !slices.Contains(chainStarts, i/chainStates) {
						want[i] = part[i] * math.Exp(logKappa) / covariance.At(i-chainStates, i-chainStates)
					}
				}
			}
			checkValues(t, fmt.Sprintf("%s, with parameter %d frozen", p.Name(), frozen), got[at*n:][:n], want, 1e-12)
		}
		if allocations := testing.AllocsPerRun(3, func() { metric.Update(x); metric.Apply(got) }); allocations > 0 {
			t.Errorf("the metric allocates %v times", allocations)
		}
	}
}

func TestMarkovChainRefusesMistakes(t *testing.T) {
	means := mat.NewDense(5, 2, nil)
	for want, c := range map[string]struct {
		mean    mat.Matrix
		lengths []int
	}{
		"no means":       {nil, nil},
		"steps × states": {mat.NewVecDense(5, nil), nil},
		"sequence 2":     {means, []int{5, 0}},
		"4 steps in all": {means, []int{2, 2}},
	} {
		if _, err := layers.NewMarkovChain("s", c.mean, 0, c.lengths); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}
