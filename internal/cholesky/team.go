package cholesky

import (
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/parallel"
)

// stripWidth is the least number of columns in a task. Narrower products would spend their time copying operands.
const stripWidth = 112

// A Team shares the work on one large matrix among a pool, one call at a time. Its tasks depend only
// on the shapes, so the number of threads changes no bit. A nil Team works alone, on whole blocks.
type Team struct {
	pool *parallel.Pool

	// The current job, which tasks read from here so that no closure is made.
	step   step
	in     operands
	strips int
}

// operands are those of a step. The first is the one whose columns are cut into strips.
type operands struct{ a, b, c, d, e dense.Matrix }

// A step works on the columns from lo to hi; or on the block at those columns, and at the rows from top to bottom.
type step func(in *operands, lo, hi, top, bottom int)

// NewTeam returns a team for matrices of some order, or nil if they are too small to share.
func NewTeam(pool *parallel.Pool, order int) *Team {
	if order < 2*stripWidth {
		return nil
	}
	return &Team{pool: pool}
}

// shares reports whether a matrix is wide enough for several tasks.
func (t *Team) shares(a dense.Matrix) bool { return t != nil && a.Cols >= 2*stripWidth }

func (t *Team) eachStrip(do step, in operands) {
	t.step, t.in, t.strips = do, in, in.a.Cols/stripWidth
	t.pool.Run((*stripJob)(t), t.strips)
}

// eachBlock visits the blocks of a square on its diagonal, and above it.
func (t *Team) eachBlock(do step, in operands) {
	t.step, t.in, t.strips = do, in, in.a.Cols/stripWidth
	t.pool.Run((*blockJob)(t), t.strips*(t.strips+1)/2)
}

// bound returns the first column of a strip.
func (t *Team) bound(strip int) int {
	if strip == t.strips {
		return t.in.a.Cols
	}
	return (strip*t.in.a.Cols/t.strips + 16) &^ 31 // whole tiles of the matrix kernel
}

type (
	stripJob Team
	blockJob Team
)

func (j *stripJob) Do(strip, _ int) {
	t := (*Team)(j)
	t.step(&t.in, t.bound(strip), t.bound(strip+1), 0, 0)
}

// Do takes the diagonal last, as its blocks are the quickest.
func (j *blockJob) Do(task, _ int) {
	t, distance := (*Team)(j), j.strips-1
	for ; task >= t.strips-distance; distance-- {
		task -= t.strips - distance
	}
	t.step(&t.in, t.bound(task+distance), t.bound(task+distance+1), t.bound(task), t.bound(task+1))
}

func columns(a dense.Matrix, lo, hi int) dense.Matrix { return a.Block(0, lo, a.Rows, hi-lo) }

// Forward is the package's [Forward].
func (t *Team) Forward(l, b dense.Matrix) {
	if !t.shares(b) {
		Forward(l, b)
		return
	}
	t.eachStrip(func(in *operands, lo, hi, _, _ int) { Forward(in.b, columns(in.a, lo, hi)) }, operands{a: b, b: l})
}

// Backward is the package's [Backward].
func (t *Team) Backward(l, b dense.Matrix) {
	if !t.shares(b) {
		Backward(l, b)
		return
	}
	t.eachStrip(func(in *operands, lo, hi, _, _ int) { Backward(in.b, columns(in.a, lo, hi)) }, operands{a: b, b: l})
}

// solvePanel is the function of that name.
func (t *Team) solvePanel(a12, a21, l11 dense.Matrix) {
	if !t.shares(a12) {
		solvePanel(a12, a21, l11)
		return
	}
	t.eachStrip(func(in *operands, lo, hi, _, _ int) {
		solvePanel(columns(in.a, lo, hi), in.b.Span(lo, hi), in.c)
	}, operands{a: a12, b: a21, c: l11})
}

// reversePanel is the function of that name.
func (t *Team) reversePanel(s12, s21, s22, l11, l21 dense.Matrix) {
	if !t.shares(s12) {
		reversePanel(s12, s21, s22, l11, l21)
		return
	}
	t.eachStrip(func(in *operands, lo, hi, _, _ int) {
		reversePanel(columns(in.a, lo, hi), in.b.Span(lo, hi), columns(in.c, lo, hi), in.d, in.e)
	}, operands{s12, s21, s22, l11, l21})
}

// subtractGram is the function of that name.
func (t *Team) subtractGram(a, x dense.Matrix) {
	if !t.shares(a) {
		subtractGram(a, x)
		return
	}
	t.eachBlock(func(in *operands, lo, hi, top, bottom int) {
		if block := columns(in.a.Span(top, bottom), lo, hi); lo == top {
			subtractGram(block, columns(in.b, lo, hi))
		} else {
			subtractProduct(block, true, columns(in.b, top, bottom), columns(in.b, lo, hi))
		}
	}, operands{a: a, b: x})
	// Factorize reads its smallest blocks whole, and these strips may have cut through them.
	for i := range a.Rows {
		for j := max(i-2*small, 0); j < i; j++ {
			a.Row(i)[j] = a.At(j, i)
		}
	}
}

// subtractTwice is the function of that name.
func (t *Team) subtractTwice(a, x, y dense.Matrix) {
	if !t.shares(a) {
		subtractTwice(a, x, y)
		return
	}
	t.eachBlock(func(in *operands, top, bottom, lo, hi int) { // mirrored, for the lower triangle
		if block, x, y := columns(in.a.Span(top, bottom), lo, hi), in.b.Span(top, bottom), columns(in.c, lo, hi); lo == top {
			subtractTwice(block, x, y)
		} else {
			subtractTwiceWhole(block, x, y)
		}
	}, operands{a: a, b: x, c: y})
}
