package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/internal/sparse"
)

type fieldCase struct {
	name                    string
	nodes, reach, sequences int // each node is joined to the next, and to the one so far on
	lagged, centred         bool
}

// roots returns Σ rᵀ A⁻¹ r over sequences, where r is a layer's output, and its gradient.
func (c fieldCase) roots(t *testing.T) []*op.Node {
	const features = 7
	rng, b, rows := rand.New(rand.NewPCG(1, 2)), op.NewBuilder(nil), c.nodes*c.sequences
	leaf := func(kind op.Kind, dims ...int) *op.Node {
		values := make([]float64, op.Product(dims))
		for i := range values {
			values[i] = rng.Float64() - 0.5
		}
		return b.Leaf(&op.Source{Kind: kind, Values: values}, op.Shape{Dims: dims, Rows: kind == op.Data})
	}
	var pairs [][2]int
	for i := range c.nodes - c.reach {
		pairs = append(pairs, [2]int{i, i + 1}, [2]int{i, i + c.reach})
	}
	pattern, err := sparse.NewPattern(c.nodes, pairs)
	if err != nil {
		t.Fatal(err)
	}
	weights, diagonal, couplings := leaf(op.Parameter, features, 1), leaf(op.Parameter, c.nodes), leaf(op.Parameter, len(pairs))
	r := leaf(op.Data, rows, features).Apply(op.Project{}, weights).Apply(op.Tanh)
	if c.lagged {
		r = r.Apply(op.Lag{Steps: 70})
	}
	matrix := op.NewSparseMatrix(pattern, diagonal.Affine(1, 4), couplings)
	cost := matrix.InverseQuadForm(r.ReshapeTo(op.Shape{Dims: []int{c.sequences, c.nodes}}))
	if c.centred {
		total := r.Apply(op.Sum{Axes: 3})
		cost = cost.Add(total.Mul(total))
	}
	roots, err := op.Differentiate(cost, []*op.Node{weights, diagonal, couplings})
	if err != nil {
		t.Fatal(err)
	}
	return roots
}

func TestRelayChangesNoResult(t *testing.T) {
	for _, c := range []fieldCase{
		{name: "a full inverse", nodes: 27, reach: 13, sequences: 3001},
		{name: "whole tiles", nodes: 32, reach: 2, sequences: 2560},
		{name: "a band", nodes: 201, reach: 2, sequences: 401},
		{name: "supernodes", nodes: 131, reach: 129, sequences: 1543},
		{name: "rows out of step", nodes: 27, reach: 13, sequences: 3001, lagged: true},
		{name: "a total is needed", nodes: 27, reach: 13, sequences: 3001, centred: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			roots := c.roots(t)
			want := slices.Concat(plainly(t, roots)...)
			var serial []float64
			for _, threads := range []int{1, 3} {
				p, err := New(roots, parallel.NewPool(threads), Repeated)
				if err != nil {
					t.Fatal(err)
				}
				relays := slices.ContainsFunc(p.steps, func(s step) bool { _, ok := s.(*relay); return ok })
				if relays == (c.lagged || c.centred) {
					t.Errorf("the plan has a relay: %v", relays)
				}
				got := slices.Concat(run(t, p, roots)...)
				if !floats.EqualApprox(got, want, 1e-10) {
					t.Errorf("the results changed by %g", floats.Distance(got, want, math.Inf(1)))
				}
				if serial == nil {
					serial = got
				} else if !slices.Equal(got, serial) {
					t.Errorf("%d threads give other bits than one", threads)
				}
			}
		})
	}
}
