package ccnf

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestParseEdges(t *testing.T) {
	for spec, want := range map[string]string{
		"lag:24": "", "grid:axes": "", "grid:diagonals": "", "grid:rays:5-6": "", `file:C:\data\e.csv`: "", "knn:5:x,y": "", "rbf:0.5:a b": "",
		" LAG: 2": "lag:2", "grid:rays:3": "grid:rays:3-3", "knn:2: x , y": "knn:2:x,y",
	} {
		if got := must(ParseEdges(spec))(t).String(); got != cmp.Or(want, spec) {
			t.Errorf("%q reads as %q", spec, got)
		}
	}
	for spec, want := range map[string]string{
		"": "want lag:K", "chain": "want lag:K", "grid": "want lag:K", "own:0": "want lag:K", "links:a": "want lag:K",
		"lag": "whole number", "lag:1.5": "whole number", "lag:0": "at least 1", "knn:-1:x": "at least 1", "grid:axes:2": "nothing may follow",
		"grid:rays:3-2": "A ≤ B", "grid:rays:1-99999": "B ≤ 1000", "grid:rays": "whole number", "file:": "path is missing",
		"knn:3": "needs the columns", "rbf:x,y": "not a number", "rbf:0:x": "positive", "rbf:NaN:x": "positive", "rbf:Inf:x": "finite",
	} {
		_, err := ParseEdges(spec)
		wantError(t, err, want, spec)
	}
}

// checkEdges compares a type's edges with the weight that its definition gives each pair i < j.
func checkEdges(t *testing.T, e Edges, s Sequence, weight func(i, j int) float64) {
	t.Helper()
	var want []Edge
	for i := range s.len() {
		for j := i + 1; j < s.len(); j++ {
			if w := weight(i, j); w > 0 {
				want = append(want, Edge{From: i, To: j, Weight: w})
			}
		}
	}
	listed := must(e.join(&s, maxEdges))(t)
	count := len(listed)
	if !slices.EqualFunc(distinct(listed), want, func(a, b Edge) bool {
		return a.From == b.From && a.To == b.To && math.Abs(a.Weight-b.Weight) < 1e-14
	}) || count != len(want) {
		t.Errorf("%v gives the %d edges %v, want %v", e, count, listed, want)
	}
}

func one(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func TestLagsSkipGaps(t *testing.T) {
	s := Sequence{X: mat.NewDense(7, 1, nil), Steps: []int{-2, 0, 1, 2, 5, 6, 8}}
	for _, k := range []int{1, 2, 3, 10, 11, math.MaxInt} {
		checkEdges(t, Lag(k), s, func(i, j int) float64 { return one(s.Steps[j]-s.Steps[i] == k) })
		checkEdges(t, Lag(k), Sequence{X: s.X}, func(i, j int) float64 { return one(j-i == k) })
	}
}

func TestGridWithHoles(t *testing.T) {
	var s Sequence
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(5 * 8)[:33] {
		s.Cells = append(s.Cells, [2]int{i/8 - 2, i % 8})
	}
	s.X = mat.NewDense(len(s.Cells), 1, nil)
	for _, c := range []struct {
		edges  Edges
		joined func(far, near float64) bool
	}{
		{GridAxes(), func(far, near float64) bool { return far == 1 && near == 0 }},
		{GridDiagonals(), func(far, near float64) bool { return far == 1 && near == 1 }},
		{GridRays(2, 4), func(far, near float64) bool { return far >= 2 && far <= 4 && (near == 0 || near == far) }},
	} {
		checkEdges(t, c.edges, s, func(i, j int) float64 {
			down, across := math.Abs(float64(s.Cells[i][0]-s.Cells[j][0])), math.Abs(float64(s.Cells[i][1]-s.Cells[j][1]))
			return one(c.joined(max(down, across), min(down, across)))
		})
	}
}

func TestNeighboursMatchAllPairs(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 2))
		n, dims, k := 1+rng.IntN(40), 1+rng.IntN(3), 1+rng.IntN(6)
		x := randomMatrix(rng, n, 1+dims)
		if seed%2 == 0 { // a lattice: ties, and points on one spot
			x.Apply(func(_, _ int, v float64) float64 { return math.Round(v) }, x)
		}
		distance := func(i, j int) float64 {
			d := floats.SubTo(make([]float64, dims), x.RawRowView(i)[1:], x.RawRowView(j)[1:])
			return math.Sqrt(floats.Dot(d, d))
		}
		among := func(i, j int) bool {
			others := slices.Delete(indices(n), i, i+1)
			slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(distance(i, a), distance(i, b)) })
			return slices.Index(others, j) < k
		}
		s, columns := Sequence{X: x}, indices(1 + dims)[1:]
		checkEdges(t, KNN(k, columns...), s, func(i, j int) float64 { return one(among(i, j) || among(j, i)) })
		checkEdges(t, RBF(1.0/3, columns...), s, func(i, j int) float64 {
			return one(distance(i, j) <= 1) * math.Exp(-4.5*math.Pow(distance(i, j), 2))
		})
	}
}

func TestLinks(t *testing.T) {
	e := Links("roads", []Link{
		{"a", "b", 2, ""}, {"b", "a", 2, ""}, {"a", "b", 2, "second"}, {"c", "b", 3, "first"}, {"c", "b", 4, "second"}, {"a", "z", 1, ""},
	})
	check(t, e.links.check(linkNumber))
	for name, bc := range map[string]float64{"first": 3, "second": 4, "third": 0, "": 0} {
		s := Sequence{Name: name, X: mat.NewDense(3, 1, nil), Nodes: []string{"c", "b", "a"}}
		checkEdges(t, e, s, func(i, j int) float64 { return map[[2]int]float64{{0, 1}: bc, {1, 2}: 2}[[2]int{i, j}] })
	}
}

func TestTooManyEdgesAreRefusedBeforeTheyAreStored(t *testing.T) {
	s := Sequence{X: mat.NewDense(40, 1, nil), Cells: make([][2]int, 40)}
	for i := range s.Cells {
		s.Cells[i][0] = i
	}
	for _, e := range []Edges{Lag(1), GridRays(1, 9), KNN(math.MaxInt, 0), RBF(1, 0)} {
		_, err := e.join(&s, 20)
		wantError(t, err, "limit")
	}
}
