package layers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/sparse"
)

// maxCurvatureProducts bounds the work of squaring the matrices, and so their entries. One hub of 10,000 neighbours reaches it.
const maxCurvatureProducts = 100_000_000

// WithCurvature returns the layout for a [Field] with Delta: it also has B_k² for each similarity type. That joins
// nodes two steps apart, so on a grid the factor is about three times as large. If it would take too much
// memory, the error wraps [graph.ErrTooDense].
func (l *FieldLayout) WithCurvature() (*FieldLayout, error) {
	if l == nil || l.rows == 0 {
		return nil, errors.New("field: no layout: make one with NewFieldLayout")
	}
	if l.curvature == l.similarity {
		return l, nil
	}
	curved := &FieldLayout{fieldTypes: fieldTypes{l.similarity, l.sparsity, l.similarity}}
	made, room := map[*fieldBlock]*fieldBlock{}, maxCurvatureProducts
	for _, b := range l.blocks {
		if made[b] == nil {
			if room -= b.squaringWork(l.similarity); room < 0 {
				return nil, fmt.Errorf("field: curvature joins all the neighbours of each node: %w", graph.ErrTooDense)
			}
			made[b] = b.withSquares(l.similarity)
		}
		curved.blocks = append(curved.blocks, made[b])
	}
	if err := curved.arrange(); err != nil {
		return nil, err
	}
	if err := curved.checkSize(sparse.MaxEntries); err != nil {
		return nil, err
	}
	return curved, nil
}

// squaringWork returns the sum of the squares of the nodes' numbers of neighbours, in the first few types.
func (b *fieldBlock) squaringWork(types int) (work int) {
	neighbours := make([]int, b.nodes*types)
	for _, e := range b.entries {
		if kind := int(e.kind); kind < types {
			neighbours[int(e.row)*types+kind]++
			neighbours[int(e.col)*types+kind]++
		}
	}
	for _, n := range neighbours {
		work += n * n
	}
	return work
}

// withSquares returns the block with the squares of its first few matrices as further types.
func (b *fieldBlock) withSquares(count int) *fieldBlock {
	out := &fieldBlock{nodes: b.nodes, types: b.types + count, entries: slices.Clone(b.entries)}
	out.diagonals = make([]float64, out.nodes*out.types)
	for i := range b.nodes {
		copy(out.diagonals[i*out.types:], b.diagonals[i*b.types:][:b.types])
	}
	sums, touched := make([]float64, b.nodes), []int32{}
	for kind := range count {
		rows := b.fullRows(kind)
		for i, row := range rows {
			for _, first := range row {
				for _, second := range rows[first.col] {
					if int(second.col) >= i {
						touched = append(touched, second.col)
						sums[second.col] += first.value * second.value
					}
				}
			}
			for _, j := range touched {
				if int(j) == i {
					out.diagonals[i*out.types+b.types+kind] += sums[j]
				} else if sums[j] != 0 {
					out.entries = append(out.entries, fieldEntry{int32(i), j, int32(b.types + kind), sums[j]})
				}
				sums[j] = 0
			}
			touched = touched[:0]
		}
	}
	slices.SortFunc(out.entries, fieldEntry.compare)
	return out
}

// fullRows returns each row of one matrix, on both sides of the diagonal and on it.
func (b *fieldBlock) fullRows(kind int) [][]fieldEntry {
	rows := make([][]fieldEntry, b.nodes)
	for i := range rows {
		rows[i] = []fieldEntry{{col: int32(i), value: b.diagonals[i*b.types+kind]}}
	}
	for _, e := range b.entries {
		if int(e.kind) == kind {
			rows[e.row] = append(rows[e.row], e)
			rows[e.col] = append(rows[e.col], fieldEntry{col: e.row, value: e.value})
		}
	}
	return rows
}
