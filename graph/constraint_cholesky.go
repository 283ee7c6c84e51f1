package graph

import (
	"math"
	"slices"
)

// rowOf returns the row that holds a position of a triangle, listed row by row.
func rowOf(position int) int { return int(math.Sqrt(float64(8*position+1))-1) / 2 }

func endsRow(position int) bool { return rowOf(position+1) > rowOf(position) }

// triangle spreads the last axis over a lower triangle whose top is some rows down, amid zeros.
func triangle(packed *Node, down int) *Node {
	dims := packed.Shape()
	count := dims[len(dims)-1]
	side := rowOf(count) + down
	from := make([]int, side*side)
	for position := range count {
		row := rowOf(position)
		from[(row+down)*side+position-row*(row+1)/2] = 1 + position
	}
	g, columns := packed.graph, packed.Reshape(-1, count).T()
	padded := Concat(0, g.Const(NewArray(nil, 1, columns.Shape()[1])), columns)
	return padded.Gather(g.Const(Ints(from))).T().Reshape(slices.Concat(dims[:len(dims)-1], []int{side, side})...)
}

func covarianceFactor(raw *Node) (value, logJacobian *Node) {
	onDiagonal := make([]float64, raw.node.Shape.Last())
	for position := range onDiagonal {
		if endsRow(position) {
			onDiagonal[position] = 1
		}
	}
	mask := raw.graph.Const(Vector(onDiagonal))
	logs := mask.Where(raw, raw.graph.shared(0))
	return triangle(mask.Where(logs.Exp(), raw), 0), logs
}

// correlationFactor gives each element a share tanh(raw) of the length that is left in its row
// (Lewandowski, Kurowicka and Joe 2009).
func correlationFactor(raw *Node) (value, logJacobian *Node) {
	// log √(1 − tanh²), in a form that survives where tanh rounds to 1.
	shrink := raw.Add(raw.Scale(-2).Softplus()).Neg().AddConst(math.Ln2)
	spread := triangle(shrink, 1)
	left := spread.CumSum(-1).Sub(spread)
	value = triangle(raw.Tanh(), 1).AddDiagonal(raw.graph.shared(1)).Mul(left.Exp())

	// A share shrinks itself twice over, and each later element before the diagonal once.
	times := make([]float64, raw.node.Shape.Last())
	for position := range times {
		row := rowOf(position)
		times[position] = float64(2 + row - (position - row*(row+1)/2))
	}
	return value, shrink.Mul(raw.graph.Const(Vector(times)))
}
