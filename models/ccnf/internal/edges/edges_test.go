package edges_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// checkEdges compares a type's edges with the weight that its definition gives each pair i < j.
func checkEdges(t *testing.T, e edges.Type, s sequence.Sequence, weight func(i, j int) float64) {
	t.Helper()
	var want []layers.Edge
	for i := range s.Len() {
		for j := i + 1; j < s.Len(); j++ {
			if w := weight(i, j); w > 0 {
				want = append(want, layers.Edge{From: i, To: j, Weight: w})
			}
		}
	}
	listed := expect.Must(e.Join(&s, edges.MaxEdges))(t)
	count := len(listed)
	if !slices.EqualFunc(edges.Distinct(listed), want, func(a, b layers.Edge) bool {
		return a.From == b.From && a.To == b.To && math.Abs(a.Weight-b.Weight) < 1e-14
	}) || count != len(want) {
		t.Errorf("%v gives the %d edges %v, want %v", e, count, listed, want)
	}
}

func TestLagsSkipGaps(t *testing.T) {
	s := sequence.Sequence{X: mat.NewDense(7, 1, nil), Steps: []int{-2, 0, 1, 2, 5, 6, 8}}
	for _, k := range []int{1, 2, 3, 10, 11, math.MaxInt} {
		checkEdges(t, edges.Type{Rule: edges.Rule{Kind: edges.Lag, K: k}}, s, func(i, j int) float64 { return fieldtest.One(s.Steps[j]-s.Steps[i] == k) })
		checkEdges(t, edges.Type{Rule: edges.Rule{Kind: edges.Lag, K: k}}, sequence.Sequence{X: s.X}, func(i, j int) float64 { return fieldtest.One(j-i == k) })
	}
}

func TestGridWithHoles(t *testing.T) {
	var s sequence.Sequence
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(5 * 8)[:33] {
		s.Cells = append(s.Cells, [2]int{i/8 - 2, i % 8})
	}
	s.X = mat.NewDense(len(s.Cells), 1, nil)
	for _, c := range []struct {
		rule   edges.Rule
		joined func(far, near float64) bool
	}{
		{edges.Rule{Kind: edges.Axes}, func(far, near float64) bool { return far == 1 && near == 0 }},
		{edges.Rule{Kind: edges.Diagonals}, func(far, near float64) bool { return far == 1 && near == 1 }},
		{edges.Rule{Kind: edges.Rays, From: 2, To: 4}, func(far, near float64) bool { return far >= 2 && far <= 4 && (near == 0 || near == far) }},
	} {
		checkEdges(t, edges.Type{Rule: c.rule}, s, func(i, j int) float64 {
			down, across := math.Abs(float64(s.Cells[i][0]-s.Cells[j][0])), math.Abs(float64(s.Cells[i][1]-s.Cells[j][1]))
			return fieldtest.One(c.joined(max(down, across), min(down, across)))
		})
	}
}

func TestNeighboursMatchAllPairs(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 2))
		n, dims, k := 1+rng.IntN(40), 1+rng.IntN(3), 1+rng.IntN(6)
		x := fieldtest.RandomMatrix(rng, n, 1+dims)
		if seed%2 == 0 { // a lattice: ties, and points on one spot
			x.Apply(func(_, _ int, v float64) float64 { return math.Round(v) }, x)
		}
		distance := func(i, j int) float64 {
			d := floats.SubTo(make([]float64, dims), x.RawRowView(i)[1:], x.RawRowView(j)[1:])
			return math.Sqrt(floats.Dot(d, d))
		}
		among := func(i, j int) bool {
			others := slices.Delete(sequence.Indices(n), i, i+1)
			slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(distance(i, a), distance(i, b)) })
			return slices.Index(others, j) < k
		}
		s, columns := sequence.Sequence{X: x}, sequence.Indices(1 + dims)[1:]
		checkEdges(t, edges.Type{Rule: edges.Rule{Kind: edges.KNN, K: k, Columns: columns}}, s, func(i, j int) float64 { return fieldtest.One(among(i, j) || among(j, i)) })
		checkEdges(t, edges.Type{Rule: edges.Rule{Kind: edges.RBF, Sigma: 1.0 / 3, Columns: columns}}, s, func(i, j int) float64 {
			return fieldtest.One(distance(i, j) <= 1) * math.Exp(-4.5*math.Pow(distance(i, j), 2))
		})
	}
}

func TestLinks(t *testing.T) {
	e := edges.Type{Rule: edges.Rule{Kind: edges.Links, Source: "roads"}, Links: edges.NewLinkList([]edges.Link{
		{From: "a", To: "b", Weight: 2, Sequence: ""}, {From: "b", To: "a", Weight: 2, Sequence: ""}, {From: "a", To: "b", Weight: 2, Sequence: "second"}, {From: "c", To: "b", Weight: 3, Sequence: "first"}, {From: "c", To: "b", Weight: 4, Sequence: "second"}, {From: "a", To: "z", Weight: 1, Sequence: ""},
	})}
	expect.NoError(t, e.Links.Check(edges.LinkNumber))
	for name, bc := range map[string]float64{"first": 3, "second": 4, "third": 0, "": 0} {
		s := sequence.Sequence{Name: name, X: mat.NewDense(3, 1, nil), Nodes: []string{"c", "b", "a"}}
		checkEdges(t, e, s, func(i, j int) float64 { return map[[2]int]float64{{0, 1}: bc, {1, 2}: 2}[[2]int{i, j}] })
	}
}

func TestTooManyEdgesAreRefusedBeforeTheyAreStored(t *testing.T) {
	s := sequence.Sequence{X: mat.NewDense(40, 1, nil), Cells: make([][2]int, 40)}
	for i := range s.Cells {
		s.Cells[i][0] = i
	}
	for _, e := range []edges.Rule{{Kind: edges.Lag, K: 1}, {Kind: edges.Rays, From: 1, To: 9}, {Kind: edges.KNN, K: math.MaxInt, Columns: []int{0}}, {Kind: edges.RBF, Sigma: 1, Columns: []int{0}}} {
		_, err := edges.Type{Rule: e}.Join(&s, 20)
		expect.Error(t, err, "limit")
	}
}

func BenchmarkNeighbours(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		s := sequence.Sequence{X: mat.Matrix(fieldtest.RandomMatrix(rand.New(rand.NewPCG(1, 1)), n, 2))}
		for _, e := range []edges.Rule{{Kind: edges.KNN, K: 6, Columns: []int{0, 1}}, {Kind: edges.RBF, Sigma: 1.5 / math.Sqrt(float64(n)), Columns: []int{0, 1}}} {
			b.Run(fmt.Sprint(e.Kind, "-", n), func(b *testing.B) {
				for b.Loop() {
					expect.Must(edges.Type{Rule: e}.Join(&s, edges.MaxEdges))(b)
				}
			})
		}
	}
}

func TestDistancesAreToTheNearestLabel(t *testing.T) {
	const n = 80
	rng := rand.New(rand.NewPCG(1, 1))
	s, y := sequence.Sequence{X: fieldtest.RandomMatrix(rng, n, 3)}, fieldtest.HideSome(rng, make([]float64, n), 0.8)
	want := slices.Repeat([]float64{math.Inf(1)}, 2*n) // the second sequence has no label
	for i := range n {
		for j, label := range y {
			if !math.IsNaN(label) {
				want[i] = min(want[i], math.Hypot(s.X.At(i, 0)-s.X.At(j, 0), s.X.At(i, 2)-s.X.At(j, 2)))
			}
		}
	}
	types := edges.Types{All: []edges.Type{{Rule: edges.Rule{Kind: edges.KNN, K: 1, Columns: []int{0, 2}}}}}
	if got := types.Distances([]sequence.Sequence{s, s}, append(y, slices.Repeat([]float64{math.NaN()}, n)...)); !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}
