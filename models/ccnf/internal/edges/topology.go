package edges

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

var errTooManyEdges = fmt.Errorf("there would be more than %d edges, which is the limit: use a smaller neighbourhood", maxEdges)

// Types is a model's edge types: those of similarity, then those of sparsity.
type Types struct {
	All        []Type
	Similarity int
}

// Sparsity returns the number of sparsity types.
func (t Types) Sparsity() int { return len(t.All) - t.Similarity }

// Check refuses a type that is not ready to join nodes.
func (t Types) Check() error {
	for _, e := range t.All {
		err := e.Rule.Check()
		switch {
		case err != nil:
		case e.Rule.Listed() && e.Links == nil, e.Rule.Spatial() && len(e.Rule.Columns) == 0:
			err = errors.New("this form refers to a table: use FitTable, or else Links, KNN or RBF")
		case e.Links != nil:
			err = e.Links.Check(LinkNumber)
		}
		if err != nil {
			return fmt.Errorf("edges %q: %w", e, err)
		}
	}
	return nil
}

// Topologies builds each sequence's graph. A sequence that is laid out like
// the one before it shares that one's.
func (t Types) Topologies(sequences []sequence.Sequence) ([]*layers.Topology, error) {
	all := make([]*layers.Topology, len(sequences))
	room := maxEdges
	for i := range sequences {
		s := &sequences[i]
		if i > 0 && t.alike(s, &sequences[i-1]) {
			all[i] = all[i-1]
			continue
		}
		if err := s.CheckKeys(); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Describe(i), err)
		}
		edges := make([][]layers.Edge, len(t.All))
		for k, e := range t.All {
			var err error
			if edges[k], err = e.join(s, room); err != nil {
				return nil, fmt.Errorf("%s, edges %q: %w", s.Describe(i), e, err)
			}
			room -= len(edges[k])
		}
		all[i] = &layers.Topology{Nodes: s.Len(), Similarity: edges[:t.Similarity], Sparsity: edges[t.Similarity:]}
	}
	return all, nil
}

// alike reports whether a and b are sure to have the same graph.
func (t Types) alike(a, b *sequence.Sequence) bool {
	if a.Len() != b.Len() || !slices.Equal(a.Steps, b.Steps) || !slices.Equal(a.Cells, b.Cells) || !slices.Equal(a.Nodes, b.Nodes) {
		return false
	}
	return !slices.ContainsFunc(t.All, func(e Type) bool {
		switch {
		case e.Rule.Spatial():
			return !mat.Equal(a.Points(), b.Points())
		case e.Rule.Kind == Own:
			return !slices.EqualFunc(a.Edges, b.Edges, slices.Equal)
		}
		return e.Links != nil && e.Links.bySequence
	})
}

// join returns the type's edges in one sequence, each once, if there are no more than room.
func (e Type) join(s *sequence.Sequence, room int) ([]layers.Edge, error) {
	r := e.Rule
	switch {
	case r.Kind == Lag:
		return collect(lagEdges(s, r.K), room)
	case r.OnGrid() && s.Cells == nil:
		return nil, errors.New("it needs each node's place on the grid (Sequence.Cells)")
	case r.OnGrid():
		return collect(gridEdges(s.Cells, r.gridOffsets()), room)
	case r.Listed():
		return collect(e.Links.edges(s), room)
	case r.Kind == Own && r.K >= len(s.Edges):
		return nil, fmt.Errorf("Sequence.Edges has %d lists", len(s.Edges))
	case r.Kind == Own:
		return ownEdges(s.Edges[r.K], s.Len())
	}
	if err := checkCoordinates(s.Points(), r.Columns); err != nil {
		return nil, err
	}
	tree := newTree(s.Points(), r.Columns, sequence.Indices(s.Len()))
	if r.Kind == RBF {
		return collect(tree.rbfEdges(r.Sigma), room)
	}
	k := min(r.K, s.Len()-1)
	if k*s.Len() > room {
		return nil, errTooManyEdges
	}
	return distinct(tree.knnEdges(k)), nil
}

// ownEdges checks a list here, since [layers.NewFieldLayout] knows the name of neither its sequence nor its type.
func ownEdges(edges []layers.Edge, nodes int) ([]layers.Edge, error) {
	for i, e := range edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= nodes {
			return nil, fmt.Errorf("edge %d joins nodes %d and %d, but the nodes are 0 to %d", i, e.From, e.To, nodes-1)
		}
		if !(e.Weight >= 0 && e.Weight <= MaxWeight) {
			return nil, fmt.Errorf("edge %d joins nodes %d and %d with weight %v; a weight must be finite, not negative, and at most %g",
				i, e.From, e.To, e.Weight, MaxWeight)
		}
	}
	edges = distinct(slices.Clone(edges))
	for i := 1; i < len(edges); i++ {
		if a, b := edges[i-1], edges[i]; a.From == b.From && a.To == b.To {
			return nil, fmt.Errorf("it joins nodes %d and %d with two weights, %v and %v", a.From, a.To, a.Weight, b.Weight)
		}
	}
	return edges, nil
}

// collect counts the edges before it stores them.
func collect(edges iter.Seq[layers.Edge], room int) ([]layers.Edge, error) {
	count := 0
	for range edges {
		if count++; count > room {
			return nil, errTooManyEdges
		}
	}
	return slices.AppendSeq(make([]layers.Edge, 0, count), edges), nil
}

// distinct drops the edges that repeat another, in either direction.
func distinct(edges []layers.Edge) []layers.Edge {
	for i, e := range edges {
		edges[i].From, edges[i].To = min(e.From, e.To), max(e.From, e.To)
	}
	slices.SortFunc(edges, func(a, b layers.Edge) int {
		if a.From != b.From {
			return a.From - b.From
		}
		return a.To - b.To
	})
	return slices.Compact(edges)
}

func lagEdges(s *sequence.Sequence, k int) iter.Seq[layers.Edge] {
	step := func(i int) int {
		if s.Steps == nil {
			return i
		}
		return s.Steps[i]
	}
	return func(yield func(layers.Edge) bool) {
		earlier := 0
		for i := range s.Len() {
			for step(i)-step(earlier) > k {
				earlier++
			}
			if step(i)-step(earlier) == k && !yield(layers.Edge{From: earlier, To: i, Weight: 1}) {
				return
			}
		}
	}
}

// gridOffsets lists the steps from a cell to its neighbours, one of each opposite pair.
func (r Rule) gridOffsets() (offsets [][2]int) {
	switch r.Kind {
	case Axes:
		return [][2]int{{0, 1}, {1, 0}}
	case Diagonals:
		return [][2]int{{1, -1}, {1, 1}}
	}
	for d := r.From; d <= r.To; d++ {
		offsets = append(offsets, [2]int{0, d}, [2]int{d, -d}, [2]int{d, 0}, [2]int{d, d})
	}
	return offsets
}

func gridEdges(cells, offsets [][2]int) iter.Seq[layers.Edge] {
	nodeAt := make(map[[2]int]int, len(cells))
	for i, cell := range cells {
		nodeAt[cell] = i
	}
	return func(yield func(layers.Edge) bool) {
		for i, cell := range cells {
			for _, offset := range offsets {
				j, found := nodeAt[[2]int{cell[0] + offset[0], cell[1] + offset[1]}]
				if found && !yield(layers.Edge{From: i, To: j, Weight: 1}) {
					return
				}
			}
		}
	}
}

// Degrees returns, for each edge type, the mean over all nodes of the diagonal of B or C.
func Degrees(topologies []*layers.Topology) []float64 {
	copies, nodes := map[*layers.Topology]int{}, 0
	for _, t := range topologies {
		copies[t]++
		nodes += t.Nodes
	}
	means := make([]float64, len(topologies[0].Similarity)+len(topologies[0].Sparsity))
	for _, t := range topologies {
		if copies[t] == 0 {
			continue
		}
		share := float64(copies[t]) / float64(nodes)
		delete(copies, t)
		for k, edges := range slices.Concat(t.Similarity, t.Sparsity) {
			for _, e := range edges {
				if e.From != e.To || k >= len(t.Similarity) {
					means[k] += 2 * e.Weight * share
				}
			}
		}
	}
	return means
}
