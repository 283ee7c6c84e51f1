package field_test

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
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/score"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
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

func (g goldenWeights) weights() *field.Weights {
	w := &field.Weights{Alpha: g.Alpha, Beta: g.Beta, Gamma: g.Gamma}
	for j := 0; len(g.Theta) > 0 && j < len(g.Theta[0]); j++ {
		for _, gate := range g.Theta {
			if j == 0 {
				w.Bias = append(w.Bias, gate[0])
			} else {
				w.Theta = append(w.Theta, gate[j])
			}
		}
	}
	return w
}

func (g *golden) sequences() (sequences []sequence.Sequence, types edges.Types) {
	for q, x := range g.X {
		s := sequence.Sequence{X: mat.NewDense(len(x), len(x[0]), slices.Concat(x...)), Y: g.Y[q]}
		lists := slices.Concat(g.Similarity, g.Sparsity)
		if g.BySequence != nil {
			lists = g.BySequence[q]
		}
		for _, list := range lists {
			var own []layers.Edge
			for _, e := range list {
				own = append(own, layers.Edge{From: int(e[0]), To: int(e[1]), Weight: e[2]})
			}
			s.Edges = append(s.Edges, own)
		}
		sequences = append(sequences, s)
	}
	return sequences, ownTypes(len(g.Beta), len(g.Gamma))
}

func ownTypes(similarity, sparsity int) edges.Types {
	types := edges.Types{Similarity: similarity}
	for k := range similarity + sparsity {
		types.All = append(types.All, edges.Type{Rule: edges.Rule{Kind: edges.Own, K: k}})
	}
	return types
}

// unscaled stacks sequences as they are.
func unscaled(t *testing.T, sequences []sequence.Sequence, types edges.Types) (field.Problem, *field.Batch) {
	t.Helper()
	c := expect.Must(field.NewBatch(sequences, 0, types, false))(t)
	return field.Problem{X: c.X, Y: expect.Must(sequence.Labels(sequences))(t), Layout: expect.Must(c.Whole().Layout(field.Form{}, true))(t)}, c
}

// checkCost compares the cost and its gradient with minus the given ones.
func checkCost(t *testing.T, w *field.Weights, p field.Problem, lambda field.Penalty, value float64, gradient *field.Weights, tolerance float64) {
	t.Helper()
	n := w.Network(field.TargetScaling{Width: 1})
	objective := expect.Must(graph.Compile(n.Cost(graph.New(), p, lambda)))(t)
	x, grad := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	expect.Near(t, "log-likelihood", []float64{-expect.Must(objective.Evaluate(x, grad))(t)}, []float64{value}, tolerance)
	for _, param := range objective.Params() {
		all := n.Params()
		part := slices.Index(all[:], param)
		got := floats.ScaleTo(make([]float64, param.Len()), -1, grad[:param.Len()])
		if grad = grad[param.Len():]; part >= 2 {
			floats.Div(got, *w.Parts()[part]) // it is with respect to the logarithm
		}
		expect.Near(t, "gradient of "+param.Name(), got, *gradient.Parts()[part], tolerance)
	}
	if want := len(slices.Concat(w.Theta, w.Bias, w.Alpha, w.Beta, w.Gamma)); objective.Dim() != want {
		t.Errorf("%d parameters are trained, want %d", objective.Dim(), want)
	}
}

func TestGolden(t *testing.T) {
	const tolerance = 1e-10
	paths := expect.Must(filepath.Glob("../../../../testdata/golden/cc[nr]f_*.json"))(t)
	if len(paths) != 5 {
		t.Fatalf("found the golden files %q, want five", paths)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var g golden
			expect.NoError(t, json.Unmarshal(expect.Must(os.ReadFile(path))(t), &g))
			sequences, types := g.sequences()
			p, c := unscaled(t, sequences, types)
			w := g.weights()
			checkCost(t, w, p, field.Penalty{}, g.LogLik, g.Gradient.weights(), tolerance)
			if r := g.Regularised; r != nil {
				constant := float64(len(p.Y)) / 2 * math.Log(2*math.Pi)
				checkCost(t, w, p, field.Penalty{Alpha: r.Alpha, Beta: r.Beta, Theta: r.Theta}, r.Objective-constant, r.Gradient.weights(), tolerance)
			}

			held := expect.Must(score.HoldOut(c.Whole(), &field.Target{Field: w, Scaling: field.TargetScaling{Width: 1}, Spread: 1}, p.Y, nil, 0.9))(t)
			expect.Near(t, "mean", held.Mean, slices.Concat(g.Mean...), tolerance)
			if g.Variance != nil {
				variance := floats.MulTo(make([]float64, len(held.SD)), held.SD, held.SD)
				expect.Near(t, "variance", variance, slices.Repeat(g.Variance, len(sequences)), tolerance)
			}
			if m := g.Metrics; m != nil {
				s := score.Of(held, p.Y, c.Starts)
				expect.Near(t, "scores", []float64{s.RMSE, s.Pearson * s.Pearson, s.SequencePearson, s.LogLikelihood},
					[]float64{m.RMSE, m.RSquared, floats.Sum(m.Pearson) / float64(len(m.Pearson)), g.LogLik / float64(len(p.Y))}, tolerance)
			}
		})
	}
}
