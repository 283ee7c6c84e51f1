package ccnf

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must(f())(t) returns f's value, or fails the test with its error.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// wantNotes asks for one note with each part, in order.
func wantNotes(t *testing.T, notes []string, parts ...string) {
	t.Helper()
	if !slices.EqualFunc(notes, parts, strings.Contains) {
		t.Errorf("got the notes %q, want %q", notes, parts)
	}
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s:\ngot  %v\nwant %v", what, got, want)
	}
}

func between(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s is %v, want %v to %v", what, got, low, high)
	}
}

func randomMatrix(rng *rand.Rand, rows, columns int) *mat.Dense {
	values := make([]float64, rows*columns)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return mat.NewDense(rows, columns, values)
}

// dense is one sequence's Gaussian, by the formulas and with dense matrices.
type dense struct {
	*distmv.Normal
	h     *mat.Dense   // nodes × gates
	bases []*mat.Dense // B_k, then C_k
}

// newDense takes the edges of each type, with no pair twice.
func newDense(w *weights, x mat.Matrix, floor float64, types [][]Edge) dense {
	n, features := x.Dims()
	d := dense{h: mat.DenseCopyOf(x)}
	if gates := len(w.bias); gates > 0 {
		d.h = &mat.Dense{}
		d.h.Mul(x, mat.NewDense(features, gates, w.theta))
		d.h.Apply(func(_, k int, v float64) float64 { return floor + 1/(1+math.Exp(-v-w.bias[k])) }, d.h)
	}
	precision := mat.NewDense(n, n, nil)
	for i := range n {
		precision.Set(i, i, 2*floats.Sum(w.alpha))
	}
	for k, edges := range types {
		s := mat.NewDense(n, n, nil)
		for _, e := range edges {
			s.Set(e.From, e.To, e.Weight)
			s.Set(e.To, e.From, e.Weight)
		}
		sign, weight := 1.0, 0.0
		if k < len(w.beta) {
			sign, weight = -1, w.beta[k]
		} else {
			weight = w.gamma[k-len(w.beta)]
		}
		var basis mat.Dense
		basis.Scale(sign, s)
		for i := range n {
			basis.Set(i, i, basis.At(i, i)+floats.Sum(s.RawRowView(i)))
		}
		d.bases = append(d.bases, &basis)
		precision.Apply(func(i, j int, v float64) float64 { return v + 2*weight*basis.At(i, j) }, precision)
	}
	var shift, mean mat.VecDense
	shift.MulVec(d.h, mat.NewVecDense(len(w.alpha), w.alpha))
	shift.ScaleVec(2, &shift)
	if err := mean.SolveVec(precision, &shift); err != nil {
		panic(err)
	}
	d.Normal, _ = distmv.NewNormalPrecision(mean.RawVector().Data, mat.NewSymDense(n, precision.RawMatrix().Data), nil)
	return d
}

func (d dense) draw(rng *rand.Rand) []float64 {
	return d.TransformNormal(nil, randomMatrix(rng, 1, d.Dim()).RawRowView(0))
}

func chainEdges(n, lag int) (edges []Edge) {
	for i := lag; i < n; i++ {
		edges = append(edges, Edge{From: i - lag, To: i, Weight: 1})
	}
	return edges
}

// knownChain is the CCNF that chains samples: two features, two gates, and lags 1 and 2.
var knownChain = &weights{
	theta: []float64{2, -1, 0.5, 2.5}, bias: []float64{0.3, -0.5},
	alpha: []float64{60, 40}, beta: []float64{150, 50},
}

var chainLags = []Edges{Lag(1), Lag(2)}

// chains samples sequences of unequal length from knownChain.
func chains(seed uint64, count int) (sequences []Sequence) {
	rng := rand.New(rand.NewPCG(seed, 7))
	for i := range count {
		n := 12 + i%7
		x := randomMatrix(rng, n, 2)
		sequences = append(sequences, Sequence{X: x, Y: newDense(knownChain, x, 0, [][]Edge{chainEdges(n, 1), chainEdges(n, 2)}).draw(rng)})
	}
	return sequences
}

func fitted(t *testing.T, sequences []Sequence, config Config) (*Model, *Result) {
	t.Helper()
	model, result, err := Fit(t.Context(), sequences, config)
	check(t, err)
	return model, result
}
