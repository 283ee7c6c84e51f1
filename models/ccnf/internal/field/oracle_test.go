package field_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// oracle returns log p(y | x) and its gradient, derived by hand:
//
//	∂/∂α_k  = −yᵀy + μᵀμ + 2 (y − μ)ᵀ h_k + tr Σ
//	∂/∂β_k  = −yᵀ B_k y + μᵀ B_k μ + tr(Σ B_k), and the same for γ_k with C_k
//	∂/∂θ_kj = 2 α_k Σ_i (y_i − μ_i) h_ik (1 − h_ik) x_ij
func oracle(w *field.Weights, sequences []sequence.Sequence) (logP float64, grad *field.Weights) {
	grad = &field.Weights{}
	for i, part := range w.Parts() {
		*grad.Parts()[i] = make([]float64, len(*part))
	}
	for _, s := range sequences {
		d := fieldtest.NewDense(w, s.X, 0, s.Edges)
		logP += d.LogProb(s.Y)
		var sigma mat.SymDense
		d.CovarianceMatrix(&sigma)
		y, mu := mat.NewVecDense(len(s.Y), s.Y), mat.NewVecDense(len(s.Y), d.Mean(nil))
		miss := floats.SubTo(make([]float64, len(s.Y)), s.Y, d.Mean(nil))
		for k, alpha := range w.Alpha {
			h := mat.Col(nil, k, d.H)
			grad.Alpha[k] += -mat.Dot(y, y) + mat.Dot(mu, mu) + 2*floats.Dot(miss, h) + mat.Trace(&sigma)
			for i := 0; i < len(h) && w.Bias != nil; i++ {
				slope := 2 * alpha * miss[i] * h[i] * (1 - h[i])
				grad.Bias[k] += slope
				for j, x := range mat.Row(nil, i, s.X) {
					grad.Theta[j*len(w.Bias)+k] += slope * x
				}
			}
		}
		for k, basis := range d.Bases {
			var product mat.Dense
			product.Mul(&sigma, basis)
			slope := -mat.Inner(y, basis, y) + mat.Inner(mu, basis, mu) + mat.Trace(&product)
			if k < len(w.Beta) {
				grad.Beta[k] += slope
			} else {
				grad.Gamma[k-len(w.Beta)] += slope
			}
		}
	}
	return logP, grad
}

// randomProblem has sequences of unequal length, some with a graph of their own, and some with isolated nodes.
func randomProblem(rng *rand.Rand) (*field.Weights, []sequence.Sequence, edges.Types) {
	features, gates, similarity, sparsity := 1+rng.IntN(4), rng.IntN(4), rng.IntN(4), rng.IntN(3)
	positive := func(n int) (values []float64) {
		for range n {
			values = append(values, math.Exp(rng.NormFloat64()))
		}
		return values
	}
	w := &field.Weights{Alpha: positive(features), Beta: positive(similarity), Gamma: positive(sparsity)}
	if gates > 0 {
		w.Theta, w.Bias = fieldtest.RandomMatrix(rng, 1, features*gates).RawRowView(0), fieldtest.RandomMatrix(rng, 1, gates).RawRowView(0)
		w.Alpha = positive(gates)
	}
	var sequences []sequence.Sequence
	for q := range 1 + rng.IntN(6) {
		s, n := sequence.Sequence{Edges: make([][]layers.Edge, similarity+sparsity)}, 1+rng.IntN(70)
		reach := []int{2, n}[rng.IntN(2)] // a band, or not
		for k := range s.Edges {
			for i := range n {
				if j := i + rng.IntN(reach+1); j < n && rng.IntN(4) > 0 {
					s.Edges[k] = append(s.Edges[k], layers.Edge{From: j, To: i, Weight: rng.Float64()})
				}
			}
		}
		if q > 0 && rng.IntN(2) == 0 {
			twin := sequences[rng.IntN(q)]
			s.Edges, n = twin.Edges, len(twin.Y)
		}
		s.X, s.Y = fieldtest.RandomMatrix(rng, n, features), fieldtest.RandomMatrix(rng, 1, n).RawRowView(0)
		sequences = append(sequences, s)
	}
	return w, sequences, ownTypes(similarity, sparsity)
}

func TestGradientMatchesOracle(t *testing.T) {
	for seed := range uint64(40) {
		w, sequences, types := randomProblem(rand.New(rand.NewPCG(seed, 1)))
		p, _ := unscaled(t, sequences, types)
		logP, grad := oracle(w, sequences)
		checkCost(t, w, p, field.Penalty{}, logP, grad, 1e-9)
	}
}

func hideSome(rng *rand.Rand, sequences []sequence.Sequence, share float64) []sequence.Sequence {
	sequences = slices.Clone(sequences)
	for q := range sequences {
		sequences[q].Y = fieldtest.HideSome(rng, sequences[q].Y, share)
	}
	return sequences
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 2))
		w, sequences, types := randomProblem(rng)
		p, _ := unscaled(t, hideSome(rng, sequences, 0.3*float64(seed%2)), types)
		n := w.Network(field.TargetScaling{Origin: 0.2, Width: 2, Floor: -0.3})
		for _, cost := range []func(*graph.Graph, field.Problem, field.Penalty) *graph.Node{n.Cost, n.SquaredErrorCost} {
			if _, err := gradcheck.Check(expect.Must(graph.Compile(cost(graph.New(), p, field.Penalty{Alpha: 0.3, Beta: 0.2, Theta: 0.1})))(t), nil); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
	}
}

func TestSquaredErrorCostIsALikelihood(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	w, sequences, types := randomProblem(rng)
	sequences = hideSome(rng, sequences, 0.3)
	want, precision := 0.0, 2*floats.Sum(w.Alpha)
	for _, s := range sequences {
		for i, mean := range fieldtest.NewDense(w, s.X, 0, s.Edges).Mean(nil) {
			if !math.IsNaN(s.Y[i]) {
				want += (precision*(s.Y[i]-mean)*(s.Y[i]-mean) - math.Log(precision/(2*math.Pi))) / 2
			}
		}
	}
	p, _ := unscaled(t, sequences, types)
	got := expect.Must(w.Network(field.TargetScaling{Width: 1}).SquaredErrorCost(graph.New(), p, field.Penalty{}).Eval(nil))(t)
	expect.Near(t, "cost", got.Data(), []float64{want}, 1e-10)
}

// The average of some fits has the mean of their precisions, and of their vectors d = P μ.
func TestAverageOfFits(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	x, types := fieldtest.RandomMatrix(rng, 5, 3), [][]layers.Edge{fieldtest.ChainEdges(5, 1), fieldtest.ChainEdges(5, 3)}
	s := field.NewStarter(graph.NewArray(x.RawMatrix().Data, 5, 3), []float64{0.1, 0.7, 0.4, 0.2, 0.6}, field.TargetScaling{Width: 1},
		field.StartOptions{Features: &field.Features{Scaling: field.FeatureScaling{Centre: make([]float64, 3)}, Degrees: []float64{2, 2}},
			Similarity: 1, CCRF: true, EdgeRatio: 10})
	score := func(w *field.Weights, y []float64) []float64 {
		return fieldtest.NewDense(w, x, 0, types).ScoreInput(nil, y)
	} // d − P y
	for _, gates := range []int{0, 2} {
		a, b, y := s.Draw(field.Form{}, gates, true, rng), s.Draw(field.Form{}, gates, true, rng).ScaledBy(3), fieldtest.RandomMatrix(rng, 1, 5).RawRowView(0)
		want := score(a, y)
		floats.Add(want, score(b, y))
		floats.Scale(0.5, want)
		expect.Near(t, "score", score(field.Average(a, b), y), want, 1e-10)
	}
}
