package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// suitsPanels reports whether a stretch is quicker on panels than on tiles. That can be so only for wide rows, or few.
func (a *assembler) suitsPanels(nodes []*op.Node) bool {
	const leastWidth = 96
	widest := 0
	for _, n := range nodes {
		if _, loops := n.Prim.(previous); loops {
			return false
		}
		widest = max(widest, rowWidth(widestShape(n)))
	}
	rows := rowCount(nodes[0])
	if rows < minTiledRows {
		return true
	}
	if widest < leastWidth {
		return false
	}
	const cachedWidth, call = 1500, 60
	spill := 1 + min(float64(widest)/cachedWidth, 6) // a wide tile outgrows one cache after another
	onTiles, onPanels := spill*float64(a.transposedWidth(nodes)), call*float64(len(nodes))/float64(panelRows(nodes))
	for _, n := range nodes {
		tile, panel := cyclesPerRow(n, spill)
		onTiles, onPanels = onTiles+tile, onPanels+panel
	}
	return onPanels*float64(rows) < onTiles*float64(plainTiling(rows, lanes).count*lanes)
}

// cyclesPerRow estimates an op's time in each layout. The factors were measured with AVX-512.
func cyclesPerRow(n *op.Node, spill float64) (onTiles, onPanels float64) {
	const vector, productsPerCycle = 8, 14
	shape, last := widestShape(n), 1
	if n.Products() > 0 {
		last = n.Shape.Last()
	}
	width, products := float64(rowWidth(shape)), float64(n.Products()/rowCount(n))
	runs := width / float64(shape.Last())
	if shape.Rank() == 1 { // a panel's rows make one run
		runs = 0
	}
	padded := products / float64(last) * float64((last+vector-1)/vector*vector)
	switch n.Prim.(type) {
	case op.Relabel:
		return 0, 0
	case op.Project, op.Contract:
		if last == 1 { // each element is used once, so fetching it sets the pace
			return spill * products / productsPerCycle, 2.5 * products / productsPerCycle
		}
		return products / productsPerCycle, 1.2 * padded / productsPerCycle
	case op.BatchMatMul:
		matrices := float64(n.Shape.Width() / last / n.Shape.Dims[n.Shape.Rank()-2])
		return 0.25 * spill * products, 100*matrices + padded/productsPerCycle
	case op.Gather, op.ScatterAdd:
		return 0.7 * spill * width, 20*runs + 0.35*width
	}
	if n.IsView() {
		return 0, 5*runs + 0.5*width
	}
	return 0.35 * spill * width, 5*runs + 0.5*width
}

// transposedWidth returns how much of each row a stretch on tiles would transpose, on its way in or out.
func (a *assembler) transposedWidth(nodes []*op.Node) (width int) {
	isWhole, counted := func(n *op.Node) bool { return !a.tiled[n] }, map[*op.Node]bool{}
	for _, n := range nodes {
		if a.isRoot[n] || slices.ContainsFunc(a.users[n], isWhole) {
			width += rowWidth(n.Shape)
		}
		for _, in := range n.In {
			if isWhole(in) && !counted[in] && (a.blocks == nil || !isData(in)) {
				width, counted[in] = width+rowWidth(in.Shape), true
			}
		}
	}
	return width
}

func widestShape(n *op.Node) op.Shape {
	return slices.MaxFunc(append(n.InShapes(), n.Shape), func(a, b op.Shape) int { return rowWidth(a) - rowWidth(b) })
}

func rowWidth(s op.Shape) int {
	if !s.Rows {
		return 0
	}
	return s.Width()
}
