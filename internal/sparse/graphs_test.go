package sparse

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// A testGraph is a number of nodes and their pairs.
type testGraph struct {
	n     int
	pairs [][2]int
}

func chains(lags []int, lengths ...int) (g testGraph) {
	for _, length := range lengths {
		for i := range length {
			for _, lag := range lags {
				if i+lag < length {
					g.pairs = append(g.pairs, [2]int{g.n + i, g.n + i + lag})
				}
			}
		}
		g.n += length
	}
	return g
}

var axes = [][2]int{{0, 1}, {1, 0}}

func grid(side int, steps [][2]int) testGraph {
	g := testGraph{n: side * side}
	for i := range g.n {
		for _, step := range steps {
			if r, c := i/side+step[0], i%side+step[1]; r < side && c >= 0 && c < side {
				g.pairs = append(g.pairs, [2]int{i, r*side + c})
			}
		}
	}
	return g
}

// patch is a 9 × 9 grid joined along the compass rays at distances 1, 5 and 6.
func patch() testGraph {
	var steps [][2]int
	for _, d := range []int{1, 5, 6} {
		steps = append(steps, [2]int{0, d}, [2]int{d, 0}, [2]int{d, d}, [2]int{d, -d})
	}
	return grid(9, steps)
}

// distinct drops loops and repeats.
func distinct(n int, pairs [][2]int) testGraph {
	set := map[[2]int]bool{}
	for _, p := range pairs {
		if p[0] != p[1] {
			set[[2]int{min(p[0], p[1]), max(p[0], p[1])}] = true
		}
	}
	return testGraph{n, slices.SortedFunc(maps.Keys(set), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })}
}

func randomGraph(rng *rand.Rand, n, pairs int) testGraph {
	list := make([][2]int, pairs)
	for k := range list {
		list[k] = [2]int{rng.IntN(n), rng.IntN(n)}
	}
	return distinct(n, list)
}

// nearest joins random points of the plane to their k nearest.
func nearest(rng *rand.Rand, n, k int) testGraph {
	x, y, others := normals(rng, n), normals(rng, n), rng.Perm(n)
	var list [][2]int
	for i := range n {
		distance := func(j int) float64 { return (x[i]-x[j])*(x[i]-x[j]) + (y[i]-y[j])*(y[i]-y[j]) }
		slices.SortFunc(others, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
		for _, j := range others[:k+1] {
			list = append(list, [2]int{i, j})
		}
	}
	return distinct(n, list)
}

// withHub adds a node that is joined to all the others, as node 0.
func (g testGraph) withHub() testGraph {
	h := union(testGraph{n: 1}, g)
	for i := range g.n {
		h.pairs = append(h.pairs, [2]int{i + 1, 0})
	}
	return h
}

// withGroups adds nodes that share out the others at random, as group effects do.
func (g testGraph) withGroups(rng *rand.Rand, groups int) testGraph {
	h := union(g, testGraph{n: groups})
	for i := range g.n {
		h.pairs = append(h.pairs, [2]int{i, g.n + rng.IntN(groups)})
	}
	return h
}

func union(graphs ...testGraph) (all testGraph) {
	for _, g := range graphs {
		for _, p := range g.pairs {
			all.pairs = append(all.pairs, [2]int{all.n + p[0], all.n + p[1]})
		}
		all.n += g.n
	}
	return all
}

func (g testGraph) shuffled(rng *rand.Rand) testGraph {
	name := rng.Perm(g.n)
	h := testGraph{n: g.n}
	for _, k := range rng.Perm(len(g.pairs)) {
		h.pairs = append(h.pairs, [2]int{name[g.pairs[k][0]], name[g.pairs[k][1]]})
	}
	return h
}

func (g testGraph) pattern(t testing.TB) *Pattern {
	t.Helper()
	p, err := NewPattern(g.n, g.pairs)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (g testGraph) zeros() Values {
	return Values{make([]float64, g.n), make([]float64, len(g.pairs))}
}

// values returns a random matrix that is diagonally dominant, and so positive definite.
func (g testGraph) values(rng *rand.Rand) Values {
	a := Values{make([]float64, g.n), normals(rng, len(g.pairs))}
	for i := range a.Diagonal {
		a.Diagonal[i] = 0.05 + rng.Float64()
	}
	for k, p := range g.pairs {
		a.Diagonal[p[0]] += math.Abs(a.OffDiagonal[k])
		a.Diagonal[p[1]] += math.Abs(a.OffDiagonal[k])
	}
	return a
}

func (g testGraph) dense(a Values) *mat.SymDense {
	d := mat.NewSymDense(g.n, nil)
	for i, v := range a.Diagonal {
		d.SetSym(i, i, v)
	}
	for k, p := range g.pairs {
		d.SetSym(p[0], p[1], a.OffDiagonal[k])
	}
	return d
}

// selected returns a matrix's entries on the pattern.
func (g testGraph) selected(m mat.Matrix) Values {
	a := g.zeros()
	for i := range a.Diagonal {
		a.Diagonal[i] = m.At(i, i)
	}
	for k, p := range g.pairs {
		a.OffDiagonal[k] = m.At(p[0], p[1])
	}
	return a
}

func normals(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }
