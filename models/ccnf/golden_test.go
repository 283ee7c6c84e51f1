package ccnf

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
)

// golden is a problem, with the values that the authors' MATLAB code gives for it.
type golden struct {
	goldenWeights
	X           [][][]float64
	Y           [][]float64
	Similarity  [][][3]float64   `json:"similarity_edges"`
	Sparsity    [][][3]float64   `json:"sparsity_edges"`
	BySequence  [][][][3]float64 `json:"similarity_edges_per_sequence"`
	LogLik      float64          `json:"loglik_with_2pi"`
	Gradient    goldenWeights
	Mean        [][]float64
	Variance    []float64
	Metrics     *goldenMetrics
	Regularised *struct {
		Alpha     float64 `json:"lambda_a"`
		Beta      float64 `json:"lambda_b"`
		Theta     float64 `json:"lambda_th"`
		Objective float64
		Gradient  goldenWeights
	}
}

type goldenMetrics struct {
	Pearson  []float64 `json:"per_sequence_pearson"`
	RSquared float64   `json:"pooled_pearson_squared"`
	RMSE     float64   `json:"pooled_rmse"`
}

type goldenWeights struct {
	Alpha, Beta, Gamma []float64
	Theta              [][]float64 // for each gate: its bias, then its weights
}

func (g goldenWeights) weights() *weights {
	w := &weights{alpha: g.Alpha, beta: g.Beta, gamma: g.Gamma}
	for j := 0; len(g.Theta) > 0 && j < len(g.Theta[0]); j++ {
		for _, gate := range g.Theta {
			if j == 0 {
				w.bias = append(w.bias, gate[0])
			} else {
				w.theta = append(w.theta, gate[j])
			}
		}
	}
	return w
}

func (g *golden) sequences() (sequences []Sequence, types edgeTypes) {
	for q, x := range g.X {
		s := Sequence{X: mat.NewDense(len(x), len(x[0]), slices.Concat(x...)), Y: g.Y[q]}
		lists := slices.Concat(g.Similarity, g.Sparsity)
		if g.BySequence != nil {
			lists = g.BySequence[q]
		}
		for _, list := range lists {
			var edges []Edge
			for _, e := range list {
				edges = append(edges, Edge{From: int(e[0]), To: int(e[1]), Weight: e[2]})
			}
			s.Edges = append(s.Edges, edges)
		}
		sequences = append(sequences, s)
	}
	return sequences, ownTypes(len(g.Beta), len(g.Gamma))
}

func ownTypes(similarity, sparsity int) edgeTypes {
	types := edgeTypes{similarity: similarity}
	for k := range similarity + sparsity {
		types.all = append(types.all, Own(k))
	}
	return types
}

// unscaled stacks sequences as they are.
func unscaled(t *testing.T, sequences []Sequence, types edgeTypes) (problem, *corpus) {
	t.Helper()
	c := must(stack(sequences, 0, types))(t)
	return problem{c.x, must(stackLabels(sequences))(t), must(c.layout(indices(len(sequences)), true))(t)}, c
}

// checkCost compares the cost and its gradient with minus the given ones.
func checkCost(t *testing.T, w *weights, p problem, lambda penalty, value float64, gradient *weights, tolerance float64) {
	t.Helper()
	n := w.network(targetScaling{Width: 1})
	objective := must(graph.Compile(n.cost(graph.New(), p, lambda)))(t)
	x, grad := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	near(t, "log-likelihood", []float64{-must(objective.Evaluate(x, grad))(t)}, []float64{value}, tolerance)
	for _, param := range objective.Params() {
		all := n.params()
		part := slices.Index(all[:], param)
		got := floats.ScaleTo(make([]float64, param.Len()), -1, grad[:param.Len()])
		if grad = grad[param.Len():]; part >= 2 {
			floats.Div(got, *w.parts()[part]) // it is with respect to the logarithm
		}
		near(t, "gradient of "+param.Name(), got, *gradient.parts()[part], tolerance)
	}
	if want := len(slices.Concat(w.theta, w.bias, w.alpha, w.beta, w.gamma)); objective.Dim() != want {
		t.Errorf("%d parameters are trained, want %d", objective.Dim(), want)
	}
}

func TestGolden(t *testing.T) {
	const tolerance = 1e-10
	paths := must(filepath.Glob("../../testdata/golden/cc[nr]f_*.json"))(t)
	if len(paths) != 5 {
		t.Fatalf("found the golden files %q, want five", paths)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var g golden
			check(t, json.Unmarshal(must(os.ReadFile(path))(t), &g))
			sequences, types := g.sequences()
			p, c := unscaled(t, sequences, types)
			w := g.weights()
			checkCost(t, w, p, penalty{}, g.LogLik, g.Gradient.weights(), tolerance)
			if r := g.Regularised; r != nil {
				constant := float64(len(p.y)) / 2 * math.Log(2*math.Pi)
				checkCost(t, w, p, penalty{r.Alpha, r.Beta, r.Theta}, r.Objective-constant, r.Gradient.weights(), tolerance)
			}

			q := query{c, p.layout}
			held := must(q.holdOut(&target{field: w, Scaling: targetScaling{Width: 1}, Spread: 1}, p.y, nil))(t)
			near(t, "mean", held.Mean, slices.Concat(g.Mean...), tolerance)
			if g.Variance != nil {
				variance := floats.MulTo(make([]float64, len(held.SD)), held.SD, held.SD)
				near(t, "variance", variance, slices.Repeat(g.Variance, len(sequences)), tolerance)
			}
			if m := g.Metrics; m != nil {
				s := held.score("", "", p.y, c.starts, 0)
				near(t, "scores", []float64{s.RMSE, s.Pearson * s.Pearson, s.SequencePearson, s.LogLikelihood},
					[]float64{m.RMSE, m.RSquared, floats.Sum(m.Pearson) / float64(len(m.Pearson)), g.LogLik / float64(len(p.y))}, tolerance)
			}
		})
	}
}
