package edges

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// tree is a k-d tree (Bentley 1975). Unlike gonum's it draws no random pivots
// and breaks ties by the order of the nodes, so that points on a lattice, or
// on one spot, always give the same graph.
type tree struct {
	dims     int
	points   []float64 // nodes × dims, in units of 2^exponent so that the squares of tiny distances don't underflow
	exponent int
	// Each range of order is a subtree, with its root in the middle. The next
	// two are indexed by the root's position.
	order    []int
	axis     []int // the coordinate that the root splits
	earliest []int // the least node in the subtree
}

type neighbour struct {
	square float64 // of the distance
	node   int
}

func (a neighbour) nearer(b neighbour) bool {
	return a.square < b.square || a.square == b.square && a.node < b.node
}

func checkCoordinates(coordinates mat.Matrix, columns []int) error {
	n, width := coordinates.Dims()
	for i := range n {
		for _, c := range columns {
			if c < 0 || c >= width {
				return fmt.Errorf("there is no column %d among the %d coordinates", c, width)
			}
			if v := coordinates.At(i, c); !sequence.Usable(v) {
				return fmt.Errorf("coordinate %d of node %d is %v", c, i, v)
			}
		}
	}
	return nil
}

// newTree returns a tree in which any node can search for the members, whose list it takes over.
func newTree(coordinates mat.Matrix, columns, members []int) *tree {
	n, _ := coordinates.Dims()
	t := &tree{dims: len(columns), order: members, axis: make([]int, len(members)), earliest: make([]int, len(members))}
	t.points = make([]float64, 0, n*t.dims)
	for i := range n {
		for _, c := range columns {
			t.points = append(t.points, coordinates.At(i, c))
		}
	}
	_, t.exponent = math.Frexp(floats.Norm(t.points, math.Inf(1)))
	t.exponent = min(t.exponent, 0)
	for i, v := range t.points {
		t.points[i] = math.Ldexp(v, -t.exponent)
	}
	t.build(0, len(members))
	return t
}

func (t *tree) at(node, axis int) float64 { return t.points[node*t.dims+axis] }

func (t *tree) build(from, to int) {
	if from >= to {
		return
	}
	nodes, root := t.order[from:to], (from+to)/2
	axis, widest := 0, 0.0
	for a := range t.dims {
		low, high := math.Inf(1), math.Inf(-1)
		for _, node := range nodes {
			low, high = min(low, t.at(node, a)), max(high, t.at(node, a))
		}
		if high-low > widest {
			axis, widest = a, high-low
		}
	}
	slices.SortFunc(nodes, func(i, j int) int { return cmp.Or(cmp.Compare(t.at(i, axis), t.at(j, axis)), i-j) })
	t.axis[root], t.earliest[root] = axis, slices.Min(nodes)
	t.build(from, root)
	t.build(root+1, to)
}

// search visits the other nodes that are nearer to centre than *bound, which
// visit may tighten. No node of the subtree from..to is nearer than √least.
func (t *tree) search(centre, from, to int, least float64, bound *neighbour, visit func(neighbour)) {
	root := (from + to) / 2
	if from >= to || !(neighbour{least, t.earliest[root]}).nearer(*bound) {
		return
	}
	here := neighbour{node: t.order[root]}
	for a := range t.dims {
		d := t.at(centre, a) - t.at(here.node, a)
		here.square += d * d
	}
	if here.node != centre && here.nearer(*bound) {
		visit(here)
	}
	gap := t.at(centre, t.axis[root]) - t.at(here.node, t.axis[root])
	if gap <= 0 {
		t.search(centre, from, root, least, bound, visit)
		t.search(centre, root+1, to, max(least, gap*gap), bound, visit)
	} else {
		t.search(centre, root+1, to, least, bound, visit)
		t.search(centre, from, root, max(least, gap*gap), bound, visit)
	}
}

// knnEdges returns an edge from each node to each of its k nearest.
func (t *tree) knnEdges(k int) []layers.Edge {
	n := len(t.order)
	edges, nearest := make([]layers.Edge, 0, n*k), make([]neighbour, 0, k+1)
	for centre := 0; centre < n && k > 0; centre++ {
		bound := neighbour{math.Inf(1), n}
		nearest = nearest[:0]
		t.search(centre, 0, n, 0, &bound, func(found neighbour) {
			nearest = append(nearest, found)
			for i := len(nearest) - 1; i > 0 && found.nearer(nearest[i-1]); i-- {
				nearest[i], nearest[i-1] = nearest[i-1], found
			}
			if len(nearest) >= k {
				nearest, bound = nearest[:k], nearest[k-1]
			}
		})
		for _, found := range nearest {
			edges = append(edges, layers.Edge{From: centre, To: found.node, Weight: 1})
		}
	}
	return edges
}

func (t *tree) rbfEdges(sigma float64) iter.Seq[layers.Edge] {
	n := len(t.order)
	sigma = math.Ldexp(sigma, -t.exponent)
	// The slack keeps a distance of exactly 3σ inside, however it was rounded.
	bound := neighbour{9 * sigma * sigma * (1 + 1e-9), n}
	return func(yield func(layers.Edge) bool) {
		for centre, more := 0, true; centre < n && more; centre++ {
			t.search(centre, 0, n, 0, &bound, func(found neighbour) {
				if more && found.node > centre {
					more = yield(layers.Edge{From: centre, To: found.node, Weight: math.Exp(-found.square / max(2*sigma*sigma, math.SmallestNonzeroFloat64))})
				}
			})
		}
	}
}
