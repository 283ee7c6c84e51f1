package layers

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
)

// Edge joins two nodes of one sequence, numbered from 0. It has no direction,
// and a pair that is listed again with the same weight counts once. An edge
// from a node to itself does nothing in a similarity type; in a sparsity type
// it pulls that output towards 0.
type Edge struct {
	From, To int
	Weight   float64 // S_ij ≥ 0
}

// Topology is the graph of one sequence.
type Topology struct {
	Nodes                int
	Similarity, Sparsity [][]Edge // the edges of each type
}

// fieldBlock holds one sequence's matrices B_k = D − S and C_k = D + S.
type fieldBlock struct {
	nodes, types int
	diagonals    []float64    // nodes × types
	entries      []fieldEntry // above the diagonals, sorted
}

type fieldEntry struct {
	row, col, kind int32
	value          float64
}

func (e fieldEntry) compare(other fieldEntry) int {
	return cmp.Or(cmp.Compare(e.row, other.row), cmp.Compare(e.col, other.col), cmp.Compare(e.kind, other.kind))
}

func (t *Topology) typeName(kind int) string {
	if kind < len(t.Similarity) {
		return fmt.Sprintf("similarity type %d", kind)
	}
	return fmt.Sprintf("sparsity type %d", kind-len(t.Similarity))
}

// entries returns the upper triangles of the matrices S, sorted, with any repeats.
func (t *Topology) entries() ([]fieldEntry, error) {
	types := slices.Concat(t.Similarity, t.Sparsity)
	count := 0
	for _, edges := range types {
		count += len(edges)
	}
	entries := make([]fieldEntry, 0, count)
	for kind, edges := range types {
		for _, e := range edges {
			low, high := min(e.From, e.To), max(e.From, e.To)
			if low < 0 || high >= t.Nodes {
				return nil, fmt.Errorf("%s joins nodes %d and %d, but the nodes are 0 to %d", t.typeName(kind), e.From, e.To, t.Nodes-1)
			}
			if !(e.Weight >= 0) || math.IsInf(e.Weight, 0) {
				return nil, fmt.Errorf("%s joins nodes %d and %d with weight %v; a weight must be finite and not negative",
					t.typeName(kind), e.From, e.To, e.Weight)
			}
			entries = append(entries, fieldEntry{int32(low), int32(high), int32(kind), e.Weight})
		}
	}
	slices.SortFunc(entries, fieldEntry.compare)
	return entries, nil
}

func (t *Topology) block() (*fieldBlock, error) {
	if t.Nodes < 1 || t.Nodes > math.MaxInt32 {
		return nil, fmt.Errorf("it has %d nodes", t.Nodes)
	}
	entries, err := t.entries()
	if err != nil {
		return nil, err
	}
	types := len(t.Similarity) + len(t.Sparsity)
	b := &fieldBlock{nodes: t.Nodes, types: types, diagonals: make([]float64, t.Nodes*types), entries: entries[:0]}
	last := fieldEntry{row: -1}
	for _, e := range entries {
		if e.compare(last) == 0 {
			if e.value != last.value {
				return nil, fmt.Errorf("%s joins nodes %d and %d with two weights, %v and %v",
					t.typeName(int(e.kind)), e.row, e.col, last.value, e.value)
			}
			continue
		}
		last = e
		similarity := int(e.kind) < len(t.Similarity)
		if e.value == 0 || similarity && e.row == e.col {
			continue
		}
		b.diagonals[int(e.row)*types+int(e.kind)] += e.value
		b.diagonals[int(e.col)*types+int(e.kind)] += e.value
		if similarity {
			e.value = -e.value
		}
		if e.row != e.col {
			b.entries = append(b.entries, e)
		}
	}
	return b, nil
}

// restrict returns the submatrices on the given nodes, which are in increasing order.
func (b *fieldBlock) restrict(nodes []int) *fieldBlock {
	if len(nodes) == b.nodes {
		return b
	}
	part := &fieldBlock{nodes: len(nodes), types: b.types}
	number := slices.Repeat([]int32{-1}, b.nodes)
	for i, node := range nodes {
		number[node] = int32(i)
		part.diagonals = append(part.diagonals, b.diagonals[node*b.types:][:b.types]...)
	}
	for _, e := range b.entries {
		if e.row, e.col = number[e.row], number[e.col]; e.row >= 0 && e.col >= 0 {
			part.entries = append(part.entries, e)
		}
	}
	return part
}

// fieldBlockSet keeps one block of each content, so that equal graphs have equal pointers.
type fieldBlockSet struct {
	seed   maphash.Seed
	byHash map[uint64][]*fieldBlock
}

func newFieldBlockSet() *fieldBlockSet {
	return &fieldBlockSet{maphash.MakeSeed(), map[uint64][]*fieldBlock{}}
}

func (s *fieldBlockSet) intern(b *fieldBlock) *fieldBlock {
	var hash maphash.Hash
	hash.SetSeed(s.seed)
	maphash.WriteComparable(&hash, b.nodes)
	for _, e := range b.entries {
		maphash.WriteComparable(&hash, uint64(e.row)<<32^uint64(e.col)^math.Float64bits(e.value))
	}
	for _, v := range b.diagonals {
		maphash.WriteComparable(&hash, math.Float64bits(v))
	}
	key := hash.Sum64()
	for _, other := range s.byHash[key] {
		if other.nodes == b.nodes && slices.Equal(other.entries, b.entries) && slices.Equal(other.diagonals, b.diagonals) {
			return other
		}
	}
	s.byHash[key] = append(s.byHash[key], b)
	return b
}
