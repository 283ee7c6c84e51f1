package engine

import (
	"cmp"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// A tiling deals rows into tiles. Plainly, a tile has consecutive rows. For a scan, its lanes
// are sequences, and the next tile has the next step of each.
type tiling struct {
	rows, count int
	height      int    // the rows in a tile of a plain tiling
	tiles       []tile // nil in a plain tiling
	bundles     []int  // the first tile of each set of sequences that must stay in one shard, and then count
}

// A tile is the rows of one vector of lanes.
type tile struct {
	first, count int
	starts       []int // the row of each lane, less first; nil if they are consecutive
	spacing      int   // between the starts, if it is even
}

func plainTiling(rows, height int) *tiling {
	return &tiling{rows: rows, count: (rows + height - 1) / height, height: height}
}

// sequenceTiling bundles sequences of like length. The longest come first, so that the lanes in use are a tile's first.
func sequenceTiling(lengths []float64, rows int) *tiling {
	var sequences []op.Sequence
	op.EachSequence(lengths, false, func(s op.Sequence) { sequences = append(sequences, s) })
	slices.SortStableFunc(sequences, func(a, b op.Sequence) int { return cmp.Compare(b.Length, a.Length) })
	t := &tiling{rows: rows, bundles: []int{0}}
	for bundle := range slices.Chunk(sequences, lanes) {
		one := tile{count: len(bundle), spacing: bundle[min(1, len(bundle)-1)].First - bundle[0].First}
		for lane, s := range bundle {
			if one.starts = append(one.starts, s.First); s.First != bundle[0].First+lane*one.spacing {
				one.spacing = 0
			}
		}
		for ; one.first < bundle[0].Length; one.first++ {
			for bundle[one.count-1].Length == one.first {
				one.count--
			}
			t.tiles = append(t.tiles, one)
		}
		t.count, t.bundles = len(t.tiles), append(t.bundles, len(t.tiles))
	}
	return t
}

// bundledTiling cuts rows, which are runs of some length, into bundles of whole runs.
func bundledTiling(rows, length, bundles int) *tiling {
	t, runs := &tiling{rows: rows, bundles: []int{0}}, int64(rows/length)
	for i, first := 1, 0; i <= bundles; i++ {
		for end := int(runs*int64(i)/int64(bundles)) * length; first < end; first = min(first+lanes, end) {
			t.tiles = append(t.tiles, tile{first: first, count: min(lanes, end-first)})
		}
		t.count, t.bundles = len(t.tiles), append(t.bundles, len(t.tiles))
	}
	return t
}

// moveTo makes t a tiling's tile i. It is set in place, since a copy shows on narrow rows.
func (t *tile) moveTo(of *tiling, i int) {
	if of.tiles != nil {
		*t = of.tiles[i]
	} else {
		t.first, t.count = i*of.height, min(of.height, of.rows-i*of.height)
	}
}

// load transposes the tile's rows of a row-major array, less a lag, into vectors of lanes.
// Rows that lie outside the array are zero, and so are the lanes that have none.
func (t *tile) load(vectors, array []float64, width, lag int) {
	if t.starts != nil {
		t.gather(vectors, array, width, lag)
		return
	}
	first := t.first - lag
	from, to := max(first, 0), min(first+t.count, len(array)/width)
	if to-from < lanes {
		clear(vectors[:width*lanes])
	}
	switch {
	case from >= to:
	case width == 1:
		copy(vectors[from-first:], array[from:to])
	default:
		kernel.Transpose(vectors[from-first:], lanes, array[from*width:], width, to-from, width)
	}
}

func (t *tile) gather(vectors, array []float64, width, lag int) {
	if t.count < lanes || lag != 0 {
		clear(vectors[:width*lanes])
	}
	if t.spacing > 0 && lag == 0 {
		kernel.Transpose(vectors, lanes, array[(t.starts[0]+t.first)*width:], t.spacing*width, t.count, width)
		return
	}
	for lane, start := range t.starts[:t.count] {
		if at := (start + t.first - lag) * width; at >= 0 && at < len(array) {
			for i, v := range array[at : at+width] {
				vectors[i*lanes+lane] = v
			}
		}
	}
}

// store is the reverse of load.
func (t *tile) store(array, vectors []float64, width int) {
	switch {
	case t.starts == nil && width == 1:
		copy(array[t.first:t.first+t.count], vectors)
	case t.starts == nil:
		kernel.Transpose(array[t.first*width:], width, vectors, lanes, width, t.count)
	case t.spacing > 0:
		kernel.Transpose(array[(t.starts[0]+t.first)*width:], t.spacing*width, vectors, lanes, width, t.count)
	default:
		for lane, start := range t.starts[:t.count] {
			row := array[(start+t.first)*width:][:width]
			for i := range row {
				row[i] = vectors[i*lanes+lane]
			}
		}
	}
}

// A block is a copy of some data in tile layout, which stretches read in place.
type block struct {
	origin
	tiling  *tiling
	vectors []float64
	lookups []*lookup // if it holds indices
}

func (b *block) fill() {
	var t tile
	for i := range b.tiling.count {
		t.moveTo(b.tiling, i)
		t.load(b.vectors[i*lanes*b.width:], b.node.Source.Values, b.width, b.lag)
	}
	for _, k := range b.lookups {
		k.err = locate(k.offsets, b.vectors, k.table)
	}
}
