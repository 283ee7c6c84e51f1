package ccnf

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
)

// oracle returns log p(y | x) and its gradient, derived by hand:
//
//	∂/∂α_k  = −yᵀy + μᵀμ + 2 (y − μ)ᵀ h_k + tr Σ
//	∂/∂β_k  = −yᵀ B_k y + μᵀ B_k μ + tr(Σ B_k), and the same for γ_k with C_k
//	∂/∂θ_kj = 2 α_k Σ_i (y_i − μ_i) h_ik (1 − h_ik) x_ij
func oracle(w *weights, sequences []Sequence) (logP float64, grad *weights) {
	grad = &weights{}
	for i, part := range w.parts() {
		*grad.parts()[i] = make([]float64, len(*part))
	}
	for _, s := range sequences {
		d := newDense(w, s.X, 0, s.Edges)
		logP += d.LogProb(s.Y)
		var sigma mat.SymDense
		d.CovarianceMatrix(&sigma)
		y, mu := mat.NewVecDense(len(s.Y), s.Y), mat.NewVecDense(len(s.Y), d.Mean(nil))
		miss := floats.SubTo(make([]float64, len(s.Y)), s.Y, d.Mean(nil))
		for k, alpha := range w.alpha {
			h := mat.Col(nil, k, d.h)
			grad.alpha[k] += -mat.Dot(y, y) + mat.Dot(mu, mu) + 2*floats.Dot(miss, h) + mat.Trace(&sigma)
			for i := 0; i < len(h) && w.bias != nil; i++ {
				slope := 2 * alpha * miss[i] * h[i] * (1 - h[i])
				grad.bias[k] += slope
				for j, x := range mat.Row(nil, i, s.X) {
					grad.theta[j*len(w.bias)+k] += slope * x
				}
			}
		}
		for k, basis := range d.bases {
			var product mat.Dense
			product.Mul(&sigma, basis)
			slope := -mat.Inner(y, basis, y) + mat.Inner(mu, basis, mu) + mat.Trace(&product)
			if k < len(w.beta) {
				grad.beta[k] += slope
			} else {
				grad.gamma[k-len(w.beta)] += slope
			}
		}
	}
	return logP, grad
}

// randomProblem has sequences of unequal length, some with a graph of their own, and some with isolated nodes.
func randomProblem(rng *rand.Rand) (*weights, []Sequence, edgeTypes) {
	features, gates, similarity, sparsity := 1+rng.IntN(4), rng.IntN(4), rng.IntN(4), rng.IntN(3)
	positive := func(n int) (values []float64) {
		for range n {
			values = append(values, math.Exp(rng.NormFloat64()))
		}
		return values
	}
	w := &weights{alpha: positive(features), beta: positive(similarity), gamma: positive(sparsity)}
	if gates > 0 {
		w.theta, w.bias = randomMatrix(rng, 1, features*gates).RawRowView(0), randomMatrix(rng, 1, gates).RawRowView(0)
		w.alpha = positive(gates)
	}
	var sequences []Sequence
	for q := range 1 + rng.IntN(6) {
		s, n := Sequence{Edges: make([][]Edge, similarity+sparsity)}, 1+rng.IntN(70)
		reach := []int{2, n}[rng.IntN(2)] // a band, or not
		for k := range s.Edges {
			for i := range n {
				if j := i + rng.IntN(reach+1); j < n && rng.IntN(4) > 0 {
					s.Edges[k] = append(s.Edges[k], Edge{From: j, To: i, Weight: rng.Float64()})
				}
			}
		}
		if q > 0 && rng.IntN(2) == 0 {
			twin := sequences[rng.IntN(q)]
			s.Edges, n = twin.Edges, len(twin.Y)
		}
		s.X, s.Y = randomMatrix(rng, n, features), randomMatrix(rng, 1, n).RawRowView(0)
		sequences = append(sequences, s)
	}
	return w, sequences, ownTypes(similarity, sparsity)
}

func TestGradientMatchesOracle(t *testing.T) {
	for seed := range uint64(40) {
		w, sequences, types := randomProblem(rand.New(rand.NewPCG(seed, 1)))
		p, _ := unscaled(t, sequences, types)
		logP, grad := oracle(w, sequences)
		checkCost(t, w, p, penalty{}, logP, grad, 1e-9)
	}
}

func hideSome(rng *rand.Rand, sequences []Sequence, share float64) []Sequence {
	sequences = slices.Clone(sequences)
	for q := range sequences {
		sequences[q].Y = slices.Clone(sequences[q].Y)
		for i := range sequences[q].Y {
			if rng.Float64() < share {
				sequences[q].Y[i] = math.NaN()
			}
		}
	}
	return sequences
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 2))
		w, sequences, types := randomProblem(rng)
		p, _ := unscaled(t, hideSome(rng, sequences, 0.3*float64(seed%2)), types)
		n := w.network(targetScaling{Origin: 0.2, Width: 2, Floor: -0.3})
		for _, cost := range []func(*graph.Graph, problem, penalty) *graph.Node{n.cost, n.squaredErrorCost} {
			if _, err := gradcheck.Check(must(graph.Compile(cost(graph.New(), p, penalty{0.3, 0.2, 0.1})))(t), nil); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
	}
}

func TestSquaredErrorCostIsALikelihood(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	w, sequences, types := randomProblem(rng)
	sequences = hideSome(rng, sequences, 0.3)
	want, precision := 0.0, 2*floats.Sum(w.alpha)
	for _, s := range sequences {
		for i, mean := range newDense(w, s.X, 0, s.Edges).Mean(nil) {
			if !math.IsNaN(s.Y[i]) {
				want += (precision*(s.Y[i]-mean)*(s.Y[i]-mean) - math.Log(precision/(2*math.Pi))) / 2
			}
		}
	}
	p, _ := unscaled(t, sequences, types)
	got := must(w.network(targetScaling{Width: 1}).squaredErrorCost(graph.New(), p, penalty{}).Eval(nil))(t)
	near(t, "cost", got.Data(), []float64{want}, 1e-10)
}

// The average of some fits has the mean of their precisions, and of their vectors d = P μ.
func TestAverageOfFits(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	s := starter{features: 3, mean: 0.4, variance: 0.1, degrees: []float64{2, 2}, similarity: 1, shares: []float64{0.5, 0.3, 0.2}}
	x, types := randomMatrix(rng, 5, 3), [][]Edge{chainEdges(5, 1), chainEdges(5, 3)}
	score := func(w *weights, y []float64) []float64 { return newDense(w, x, 0, types).ScoreInput(nil, y) } // d − P y
	for _, gates := range []int{0, 2} {
		a, b, y := s.draw(gates, true, rng), s.draw(gates, true, rng).scaledBy(3), randomMatrix(rng, 1, 5).RawRowView(0)
		want := score(a, y)
		floats.Add(want, score(b, y))
		floats.Scale(0.5, want)
		near(t, "score", score(average(a, b), y), want, 1e-10)
	}
}

func TestEvaluationAllocatesNothing(t *testing.T) {
	objective := compileUsual(t, benchCases[0].search(t))
	x, grad := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	objective.SetThreads(1)
	if allocations := testing.AllocsPerRun(3, func() { _, _ = objective.Evaluate(x, grad) }); allocations > 0 {
		t.Errorf("an evaluation allocates %v times", allocations)
	}
}
