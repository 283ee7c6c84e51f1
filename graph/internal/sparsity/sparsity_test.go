package sparsity_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/internal/bridge"
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/graph/internal/sparsity"
)

type node = *graph.Node

const n = 12

func hessianRows(cost, u node) ([][]int32, error) {
	b := op.NewBuilder(nil)
	roots := b.Rewrite([]*op.Node{bridge.Inner(cost), bridge.Inner(u)}, b.Copy)
	return sparsity.Jacobian(b.Pullback(roots[:1], []*op.Node{b.Scalar(1)}, roots[1:]), roots[1:])
}

func labels(u node, of func(i int) int) node {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = of(i)
	}
	return u.Graph().Indices("labels", indices)
}

func thirds(i int) int { return i % 3 }

func scan(u, lengths node, step func(carry, in node) (next, out node)) node {
	loop := graph.Loop{Start: []node{u.Graph().Scalar(0)}, Inputs: []node{u.AsRows()}, Lengths: lengths}
	return graph.Scan(loop, func(carry, in []node) ([]node, []node) {
		next, out := step(carry[0], in[0])
		return []node{next}, []node{out}
	}).Output(0)
}

// Each pattern must be just that of the dense Hessian at a random point, and take few colours.
func TestPatternsAreExact(t *testing.T) {
	for name, c := range map[string]struct {
		build   func(u node) node
		colours int
	}{
		"separate": {func(u node) node { return u.Exp() }, 1},
		"lag":      {func(u node) node { return u.Sub(u.Lag(2)) }, 3},
		"slices":   {func(u node) node { return u.Slice(0, 1, graph.End).Mul(u.Slice(0, 0, -1)) }, 3},
		"hub":      {func(u node) node { return u.Add(u.Index(0, 5)) }, 2},
		"joined":   {func(u node) node { return graph.Concat(0, u.Slice(0, 6, n), u.Slice(0, 0, 6)).Add(u) }, 2},
		"nested":   {func(u node) node { return u.AsRows().Add(u.Gather(labels(u, thirds))) }, 2},
		"scatter":  {func(u node) node { return u.AsRows().ScatterAdd(labels(u, thirds), 3) }, 4},
		"dummies":  {func(u node) node { return labels(u, thirds).OneHot(3).MatMul(u.Reshape(3, 4)).Sum(1) }, 4},
		"mask":     {func(u node) node { return labels(u, thirds).OneHot(3).Mul(u.Slice(0, 0, 3)).Sum(1).Add(u.AsRows()) }, 2},
		"columns":  {func(u node) node { return u.Reshape(2, 6).T().LogSumExp(1) }, 2},
		"blocks": {func(u node) node {
			return u.Graph().Const(graph.NewArray([]float64{2, 0, 1, 3}, 2, 2)).SolveLower(u.Reshape(6, 2, 1))
		}, 2},
		"filter": {func(u node) node { return u.Conv1D(u.Graph().Const(graph.Vector([]float64{1, -2, 1})), nil) }, 5},
		"field": {func(u node) node {
			pattern, _ := graph.NewPattern(n, [][2]int{{0, 7}, {7, 3}})
			g := u.Graph()
			return pattern.Matrix(g.Const(graph.NewArray(nil, n)).AddConst(1), g.Const(graph.Vector([]float64{.1, .2}))).MulVec(u)
		}, 3},
		"chain by a scan": {func(u node) node { return scan(u, nil, func(last, in node) (node, node) { return in, in.Sub(last) }) }, 3},
		"sequences": {func(u node) node {
			return scan(u, u.Graph().Indices("lengths", []int{4, 3, 5}), func(sum, in node) (node, node) { return sum.Add(in).Tanh(), sum.Add(in) })
		}, 5},
		"recurrence": {func(u node) node {
			return u.AsRows().Recurrence(labels(u, thirds).Mul(u.Graph().Param(graph.NewScalar("gain", 0.5))))
		}, 3},
		"dense": {func(u node) node { return u.CumSum(0) }, n},
	} {
		t.Run(name, func(t *testing.T) {
			u := graph.New().Param(graph.NewParam("u", graph.NewArray(nil, n)))
			cost, x := c.build(u).Cosh().Sum(), make([]float64, n+len(u.Graph().Params())-1)
			for i, random := 0, rand.New(rand.NewPCG(1, 2)); i < len(x); i++ {
				x[i] = random.Float64()
			}
			objective, err := graph.Compile(cost)
			if err != nil {
				t.Fatal(err)
			}
			hessian, err := objective.Hessian(x)
			rows, failure := hessianRows(cost, u)
			if err := errors.Join(err, failure); err != nil {
				t.Fatal(err)
			}
			if colours := checkRecovery(t, rows, hessian.At); colours > c.colours {
				t.Errorf("%d colours, want %d", colours, c.colours)
			}
		})
	}
}

// checkRecovery checks that a colouring reads just the entries that are not zero, and counts its colours.
func checkRecovery(t *testing.T, rows [][]int32, at func(i, j int) float64) int {
	t.Helper()
	c, err := sparsity.NewColouring(rows)
	if err != nil {
		t.Fatal(err)
	}
	got := map[[2]int]float64{}
	for _, colour := range c.Colours {
		product := make([]float64, len(rows))
		for i := range product {
			for _, j := range colour.Columns {
				product[i] += at(i, j)
			}
		}
		for _, j := range colour.Columns {
			got[[2]int{j, j}] = product[j]
		}
		for _, k := range colour.Pairs {
			i, j := c.Pairs[k][0], c.Pairs[k][1]
			got[[2]int{i, j}], got[[2]int{j, i}] = product[i], product[i]
		}
	}
	for i := range rows {
		for j := range rows {
			if v, listed := got[[2]int{i, j}]; v != at(i, j) || listed && v == 0 && i != j {
				t.Fatalf("entry (%d, %d) is %v (listed: %v), want %v", i, j, v, listed, at(i, j))
			}
		}
	}
	return len(c.Colours)
}

func TestColouringsOfRandomPatterns(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		rows, entries, density := make([][]int32, 30), map[[2]int]float64{}, random.Float64()/3
		for i := range rows {
			for j := range i {
				if random.Float64() < density {
					rows[i], rows[j], entries[[2]int{i, j}] = append(rows[i], int32(j)), append(rows[j], int32(i)), 1+random.Float64()
				}
			}
			rows[i], entries[[2]int{i, i}] = append(rows[i], int32(i)), 1
		}
		checkRecovery(t, rows, func(i, j int) float64 { return entries[[2]int{max(i, j), min(i, j)}] })
	}
}

func TestADensePatternIsRefused(t *testing.T) {
	u := graph.New().Param(graph.NewParam("u", graph.NewArray(nil, 20_000)))
	rows, err := hessianRows(u.Sum().Square(), u)
	if err == nil {
		_, err = sparsity.NewColouring(rows)
	}
	if !errors.Is(err, sparsity.ErrTooDense) {
		t.Errorf("got %v", err)
	}
}
