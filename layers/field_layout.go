package layers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/sparse"
)

const (
	// maxFieldGroups bounds the number of sparse matrices in one cost.
	maxFieldGroups = 8
	// fewFieldTypes is the most edge types for which a dense pairs × types
	// matrix is the fastest way to the entries of P. With more it is mostly zeros.
	fewFieldTypes = 4
)

// FieldLayout is the graphs of a set of sequences, analysed for factorisation.
// Sequences with equal graphs share one factor, and the rest are joined into
// one block-diagonal matrix. A layout never changes, so any number of costs
// and goroutines may use it.
type FieldLayout struct {
	fieldTypes
	rows   int
	blocks []*fieldBlock // by sequence
	groups []*fieldGroup
	order  []int // the rows, group after group; nil if that is their order already

	separate func() (*FieldLayout, error) // newUnshared, once
}

// fieldTypes counts the matrices B_k, C_k and B_k², which stand in that order.
type fieldTypes struct{ similarity, sparsity, curvature int }

// fieldGroup is a block-diagonal matrix that stands several times in P.
type fieldGroup struct {
	copies, nodes, pairs int
	pattern              *graph.Pattern
	diagonals            *graph.Array // nodes × types; a column of zeros without types
	couplings            *graph.Array // pairs × types, or with many types a list of entries
	kinds, slots         []int        // the type and the pair of each listed entry
}

func (g *fieldGroup) rows() int { return g.copies * g.nodes }

// NewFieldLayout analyses the graphs of some sequences, which must all have
// the same numbers of edge types. If the factor would take too much memory,
// the error wraps [graph.ErrTooDense].
func NewFieldLayout(sequences ...*Topology) (*FieldLayout, error) {
	if len(sequences) == 0 || slices.Contains(sequences, nil) {
		return nil, errors.New("field: a layout needs at least one sequence, and a topology for each")
	}
	l := &FieldLayout{fieldTypes: fieldTypes{similarity: len(sequences[0].Similarity), sparsity: len(sequences[0].Sparsity)}}
	distinct, made := newFieldBlockSet(), map[*Topology]*fieldBlock{}
	for i, t := range sequences {
		if len(t.Similarity) != l.similarity || len(t.Sparsity) != l.sparsity {
			return nil, fmt.Errorf("field: sequence %d has %d similarity and %d sparsity types, but sequence 0 has %d and %d",
				i, len(t.Similarity), len(t.Sparsity), l.similarity, l.sparsity)
		}
		if made[t] == nil {
			b, err := t.block()
			if err != nil {
				return nil, fmt.Errorf("field: sequence %d: %w", i, err)
			}
			made[t] = distinct.intern(b)
		}
		l.blocks = append(l.blocks, made[t])
	}
	if err := l.arrange(); err != nil {
		return nil, err
	}
	if err := l.checkSize(sparse.MaxEntries); err != nil {
		return nil, err
	}
	return l, nil
}

// checkSize holds the groups' factors together to the limit that each has alone.
func (l *FieldLayout) checkSize(limit int) error {
	if stored, _ := l.FactorSize(); stored > limit {
		return fmt.Errorf("field: %d nodes in %d sequences: %w", l.rows, len(l.blocks), graph.ErrTooDense)
	}
	return nil
}

// Rows returns the number of nodes in all the sequences.
func (l *FieldLayout) Rows() int { return l.rows }

// FactorSize returns the number of values in the Cholesky factor of P: as it is
// stored and computed, and as it is applied, with a shared part counted for each sequence.
func (l *FieldLayout) FactorSize() (stored, applied int) {
	for _, group := range l.groups {
		stored += group.pattern.FactorSize()
		applied += group.pattern.FactorSize() * group.copies
	}
	return stored, applied
}

// restrict returns the layout of the submatrix of P on the given rows, which are in increasing order.
func (l *FieldLayout) restrict(rows []int) (*FieldLayout, error) {
	part := &FieldLayout{fieldTypes: l.fieldTypes}
	distinct, start := newFieldBlockSet(), 0
	for _, b := range l.blocks {
		var nodes []int
		for ; len(rows) > 0 && rows[0] < start+b.nodes; rows = rows[1:] {
			nodes = append(nodes, rows[0]-start)
		}
		if len(nodes) > 0 {
			part.blocks = append(part.blocks, distinct.intern(b.restrict(nodes)))
		}
		start += b.nodes
	}
	return part, part.arrange()
}

// fieldClass is a block, and the first row of each sequence that has it.
type fieldClass struct {
	block  *fieldBlock
	starts []int
}

// arrange sorts the sequences into groups.
func (l *FieldLayout) arrange() error {
	l.separate = sync.OnceValues(l.newUnshared)
	var classes []fieldClass
	index := map[*fieldBlock]int{}
	for _, b := range l.blocks {
		if _, seen := index[b]; !seen {
			index[b], classes = len(classes), append(classes, fieldClass{block: b})
		}
		class := &classes[index[b]]
		class.starts = append(class.starts, l.rows)
		l.rows += b.nodes
	}
	order := make([]int, 0, l.rows)
	for _, members := range groupFieldClasses(classes, l.rows) {
		group, err := newFieldGroup(members)
		if err != nil {
			return fmt.Errorf("field: %w", err)
		}
		l.groups = append(l.groups, group)
		for c := range group.copies {
			for _, class := range members {
				for node := range class.block.nodes {
					order = append(order, class.starts[c]+node)
				}
			}
		}
	}
	if !slices.IsSorted(order) {
		l.order = order
	}
	return nil
}

// groupFieldClasses puts together the blocks that occur equally often. A group
// costs passes over memory, so it must spare the factorisation of a fair share
// of the rows; the sequences that are left form one group, in their order.
func groupFieldClasses(classes []fieldClass, rows int) [][]fieldClass {
	byCopies, spared := map[int][]fieldClass{}, map[int]int{}
	var counts []int
	for _, class := range classes {
		copies := len(class.starts)
		if byCopies[copies] == nil {
			counts = append(counts, copies)
		}
		byCopies[copies] = append(byCopies[copies], class)
		spared[copies] += (copies - 1) * class.block.nodes
	}
	slices.SortStableFunc(counts, func(a, b int) int { return cmp.Compare(spared[b], spared[a]) })

	var groups [][]fieldClass
	var singles []fieldClass
	for _, copies := range counts {
		if len(groups) < maxFieldGroups-1 && spared[copies]*maxFieldGroups >= rows {
			groups = append(groups, byCopies[copies])
			continue
		}
		for _, class := range byCopies[copies] {
			for i := range class.starts {
				singles = append(singles, fieldClass{class.block, class.starts[i : i+1]})
			}
		}
	}
	if singles == nil {
		return groups
	}
	slices.SortFunc(singles, func(a, b fieldClass) int { return cmp.Compare(a.starts[0], b.starts[0]) })
	return append(groups, singles)
}

func newFieldGroup(members []fieldClass) (*fieldGroup, error) {
	g := &fieldGroup{copies: len(members[0].starts)}
	types, entries := members[0].block.types, 0
	for _, class := range members {
		g.nodes += class.block.nodes
		entries += len(class.block.entries)
	}
	g.diagonals = graph.NewArray(nil, g.nodes, max(types, 1))
	pairs, couplings := make([][2]int, 0, entries), make([]float64, 0, entries)
	start := 0
	for _, class := range members {
		copy(g.diagonals.Data()[start*types:], class.block.diagonals)
		for _, e := range class.block.entries {
			if pair := [2]int{start + int(e.row), start + int(e.col)}; len(pairs) == 0 || pair != pairs[len(pairs)-1] {
				pairs = append(pairs, pair)
				if types <= fewFieldTypes {
					couplings = append(couplings, make([]float64, types)...)
				}
			}
			if types <= fewFieldTypes {
				couplings[len(couplings)-types+int(e.kind)] = e.value
			} else {
				couplings, g.kinds, g.slots = append(couplings, e.value), append(g.kinds, int(e.kind)), append(g.slots, len(pairs)-1)
			}
		}
		start += class.block.nodes
	}
	if g.pairs = len(pairs); g.kinds != nil {
		g.couplings = graph.Vector(couplings)
	} else if g.pairs > 0 {
		g.couplings = graph.NewArray(couplings, g.pairs, types)
	}
	var err error
	g.pattern, err = graph.NewPattern(g.nodes, pairs)
	return g, err
}

// products returns the rows × types matrix whose columns are B_k y, C_k y and B_k² y.
func (l *FieldLayout) products(y []float64) *graph.Array {
	types := l.similarity + l.sparsity + l.curvature
	all := graph.NewArray(nil, l.rows, types)
	out := all.Data()
	for _, b := range l.blocks {
		for i, d := range b.diagonals {
			out[i] = d * y[i/types]
		}
		for _, e := range b.entries {
			out[int(e.row)*types+int(e.kind)] += e.value * y[e.col]
			out[int(e.col)*types+int(e.kind)] += e.value * y[e.row]
		}
		out, y = out[b.nodes*types:], y[b.nodes:]
	}
	return all
}
