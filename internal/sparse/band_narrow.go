package sparse

// narrow is the bandwidth whose recurrences keep their whole state in registers. They
// wait on the node before, not on arithmetic, so that a narrower band would be no
// faster. The sums are ordered to keep that wait short.
const narrow = 2

// A carry is what earlier nodes take from A at (i, i), (i+1, i) and (i+1, i+1).
type carry struct{ fromLast, fromBeforeLast, fromBelow, fromNext float64 }

// eliminate takes column i of A, and returns that of the factor.
func (c carry) eliminate(d, e1, e2 float64) (next carry, r, l1, l2 float64) {
	r = 1 / (d - c.fromBeforeLast - c.fromLast)
	e1 -= c.fromBelow
	l1, l2 = e1*r, e2*r
	return carry{e1 * l1, c.fromNext, e1 * l2, e2 * l2}, r, l1, l2
}

// factorizeNarrow works on both sides of a cut at once, so that each side computes
// while the other waits for a division.
func (b *block) factorizeNarrow(diagonal, offDiagonal []float64, cut int) {
	r, l, pair := b.reciprocal[:len(diagonal)], b.lower, b.pair
	l = l[:len(pair)]
	var left, right carry
	i, j := 0, cut
	for ; i < cut && j < len(r); i, j = i+1, j+1 {
		left, r[i], l[2*i], l[2*i+1] = left.eliminate(diagonal[i], entry(offDiagonal, pair[2*i]), entry(offDiagonal, pair[2*i+1]))
		right, r[j], l[2*j], l[2*j+1] = right.eliminate(diagonal[j], entry(offDiagonal, pair[2*j]), entry(offDiagonal, pair[2*j+1]))
	}
	if j < len(r) {
		left, i, cut = right, j, len(r)
	}
	for ; i < cut; i++ {
		left, r[i], l[2*i], l[2*i+1] = left.eliminate(diagonal[i], entry(offDiagonal, pair[2*i]), entry(offDiagonal, pair[2*i+1]))
	}
}

func (b *block) solveNarrow(x, rhs []float64) {
	reciprocal, lower := b.reciprocal[:len(x)], b.lower
	var fromLast, fromBeforeLast, fromNext float64
	for i, v := range rhs[:len(x)] {
		v = v - fromBeforeLast - fromLast
		x[i] = v * reciprocal[i]
		fromLast, fromBeforeLast, fromNext = lower[2*i]*v, fromNext, lower[2*i+1]*v
	}
	var x1, x2 float64
	for i := len(x) - 1; i >= 0; i-- {
		x1, x2 = x[i]-lower[2*i+1]*x2-lower[2*i]*x1, x1
		x[i] = x1
	}
}

func (b *block) invertNarrow(diagonal, offDiagonal []float64) {
	reciprocal, lower, pair := b.reciprocal[:len(diagonal)], b.lower, b.pair
	var z11, z12, z22 float64 // the inverse at (i+1, i+1), (i+1, i+2) and (i+2, i+2)
	for i := len(diagonal) - 1; i >= 0; i-- {
		l1, l2 := -lower[2*i], -lower[2*i+1]
		z01, z02 := l1*z11+l2*z12, l1*z12+l2*z22
		z11, z12, z22 = reciprocal[i]+l2*z02+l1*z01, z01, z11
		diagonal[i] = z11
		setEntry(offDiagonal, pair[2*i], z01)
		setEntry(offDiagonal, pair[2*i+1], z02)
	}
}
