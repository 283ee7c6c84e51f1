package ccnf

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/layers"
)

var errTooManyEdges = fmt.Errorf("there would be more than %d edges, which is the limit: use a smaller neighbourhood", maxEdges)

// edgeTypes is a model's edge types: those of similarity, then those of sparsity.
type edgeTypes struct {
	all        []Edges
	similarity int
}

func (t edgeTypes) sparsity() int { return len(t.all) - t.similarity }

func (t edgeTypes) check() error {
	for _, e := range t.all {
		err := e.rule.check()
		switch {
		case err != nil:
		case e.rule.listed() && e.links == nil, e.rule.spatial() && len(e.rule.Columns) == 0:
			err = errors.New("this form refers to a table: use FitTable, or else Links, KNN or RBF")
		case e.links != nil:
			err = e.links.check(linkNumber)
		}
		if err != nil {
			return fmt.Errorf("edges %q: %w", e, err)
		}
	}
	return nil
}

// topologies builds each sequence's graph. A sequence that is laid out like
// the one before it shares that one's.
func (t edgeTypes) topologies(sequences []Sequence) ([]*layers.Topology, error) {
	all := make([]*layers.Topology, len(sequences))
	room := maxEdges
	for i := range sequences {
		s := &sequences[i]
		if i > 0 && t.alike(s, &sequences[i-1]) {
			all[i] = all[i-1]
			continue
		}
		if err := s.checkKeys(); err != nil {
			return nil, fmt.Errorf("%s: %w", s.describe(i), err)
		}
		edges := make([][]Edge, len(t.all))
		for k, e := range t.all {
			var err error
			if edges[k], err = e.join(s, room); err != nil {
				return nil, fmt.Errorf("%s, edges %q: %w", s.describe(i), e, err)
			}
			room -= len(edges[k])
		}
		all[i] = &layers.Topology{Nodes: s.len(), Similarity: edges[:t.similarity], Sparsity: edges[t.similarity:]}
	}
	return all, nil
}

// alike reports whether a and b are sure to have the same graph.
func (t edgeTypes) alike(a, b *Sequence) bool {
	if a.len() != b.len() || !slices.Equal(a.Steps, b.Steps) || !slices.Equal(a.Cells, b.Cells) || !slices.Equal(a.Nodes, b.Nodes) {
		return false
	}
	return !slices.ContainsFunc(t.all, func(e Edges) bool {
		switch {
		case e.rule.spatial():
			return !mat.Equal(a.coordinates(), b.coordinates())
		case e.rule.Kind == ownKind:
			return !slices.EqualFunc(a.Edges, b.Edges, slices.Equal)
		}
		return e.links != nil && e.links.bySequence
	})
}

// join returns the type's edges in one sequence, each once, if there are no more than room.
func (e Edges) join(s *Sequence, room int) ([]Edge, error) {
	r := e.rule
	switch {
	case r.Kind == lagKind:
		return collect(lagEdges(s, r.K), room)
	case r.onGrid() && s.Cells == nil:
		return nil, errors.New("it needs each node's place on the grid (Sequence.Cells)")
	case r.onGrid():
		return collect(gridEdges(s.Cells, r.gridOffsets()), room)
	case r.listed():
		return collect(e.links.edges(s), room)
	case r.Kind == ownKind && r.K >= len(s.Edges):
		return nil, fmt.Errorf("Sequence.Edges has %d lists", len(s.Edges))
	case r.Kind == ownKind:
		return ownEdges(s.Edges[r.K], s.len())
	}
	tree, err := newTree(s.coordinates(), r.Columns)
	if err != nil {
		return nil, err
	}
	if r.Kind == rbfKind {
		return collect(tree.rbfEdges(r.Sigma), room)
	}
	k := min(r.K, s.len()-1)
	if k*s.len() > room {
		return nil, errTooManyEdges
	}
	return distinct(tree.knnEdges(k)), nil
}

// ownEdges checks a list here, since [layers.NewFieldLayout] knows the name of neither its sequence nor its type.
func ownEdges(edges []Edge, nodes int) ([]Edge, error) {
	for i, e := range edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= nodes {
			return nil, fmt.Errorf("edge %d joins nodes %d and %d, but the nodes are 0 to %d", i, e.From, e.To, nodes-1)
		}
		if !(e.Weight >= 0 && e.Weight <= maxEdgeWeight) {
			return nil, fmt.Errorf("edge %d joins nodes %d and %d with weight %v; a weight must be finite, not negative, and at most %g",
				i, e.From, e.To, e.Weight, maxEdgeWeight)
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
func collect(edges iter.Seq[Edge], room int) ([]Edge, error) {
	count := 0
	for range edges {
		if count++; count > room {
			return nil, errTooManyEdges
		}
	}
	return slices.AppendSeq(make([]Edge, 0, count), edges), nil
}

// distinct drops the edges that repeat another, in either direction.
func distinct(edges []Edge) []Edge {
	for i, e := range edges {
		edges[i].From, edges[i].To = min(e.From, e.To), max(e.From, e.To)
	}
	slices.SortFunc(edges, func(a, b Edge) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return slices.Compact(edges)
}

func lagEdges(s *Sequence, k int) iter.Seq[Edge] {
	step := func(i int) int {
		if s.Steps == nil {
			return i
		}
		return s.Steps[i]
	}
	return func(yield func(Edge) bool) {
		earlier := 0
		for i := range s.len() {
			for step(i)-step(earlier) > k {
				earlier++
			}
			if step(i)-step(earlier) == k && !yield(Edge{From: earlier, To: i, Weight: 1}) {
				return
			}
		}
	}
}

// gridOffsets lists the steps from a cell to its neighbours, one of each opposite pair.
func (r edgeRule) gridOffsets() (offsets [][2]int) {
	switch r.Kind {
	case axesKind:
		return [][2]int{{0, 1}, {1, 0}}
	case diagonalsKind:
		return [][2]int{{1, -1}, {1, 1}}
	}
	for d := r.From; d <= r.To; d++ {
		offsets = append(offsets, [2]int{0, d}, [2]int{d, -d}, [2]int{d, 0}, [2]int{d, d})
	}
	return offsets
}

func gridEdges(cells, offsets [][2]int) iter.Seq[Edge] {
	nodeAt := make(map[[2]int]int, len(cells))
	for i, cell := range cells {
		nodeAt[cell] = i
	}
	return func(yield func(Edge) bool) {
		for i, cell := range cells {
			for _, offset := range offsets {
				j, found := nodeAt[[2]int{cell[0] + offset[0], cell[1] + offset[1]}]
				if found && !yield(Edge{From: i, To: j, Weight: 1}) {
					return
				}
			}
		}
	}
}

// degrees returns, for each edge type, the mean over all nodes of the diagonal of B or C.
func degrees(topologies []*layers.Topology) []float64 {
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
