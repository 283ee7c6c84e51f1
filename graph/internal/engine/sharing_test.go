package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

// leaves makes parameters of small whole numbers, whose sums are exact.
type leaves struct {
	*op.Builder
	rng *rand.Rand
}

func newLeaves() leaves { return leaves{op.NewBuilder(nil), rand.New(rand.NewPCG(1, 2))} }

func (l leaves) array(rows bool, dims ...int) *op.Node {
	values := make([]float64, op.Product(dims))
	for i := range values {
		values[i] = float64(l.rng.IntN(5))
	}
	return l.Leaf(&op.Source{Kind: op.Parameter, Values: values}, op.Shape{Dims: dims, Rows: rows})
}

func sumOfSquares(t *testing.T, n *op.Node, params ...*op.Node) []*op.Node {
	t.Helper()
	roots, err := op.Differentiate(n.Mul(n).Apply(op.Sum{Axes: 1<<n.Shape.Rank() - 1}).Scale(0.25), params)
	if err != nil {
		t.Fatal(err)
	}
	return roots
}

// runShared runs a plan whose work must be shared, and compares it with one thread and with no plan.
func runShared(t *testing.T, roots []*op.Node) *Plan {
	t.Helper()
	var p *Plan
	var err error
	want := plainly(t, roots)
	for _, threads := range []int{1, 5} {
		pool := parallel.NewPool(threads)
		if p, err = New(roots, pool, Repeated); err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(run(t, p, roots), want, slices.Equal) {
			t.Errorf("%d threads change the results", threads)
		}
		if threads > 1 && pool.Shared() == 0 {
			t.Error("no work is shared")
		}
	}
	return p
}

func TestFewWideRowsRunAsOneSharedStretch(t *testing.T) {
	l := newLeaves()
	w := l.array(false, 17, 17)
	q := l.array(true, 7, 101, 17).Apply(op.Project{}, w)
	p := runShared(t, sumOfSquares(t, q.Apply(op.BatchMatMul{TransB: true}, q), w))
	if s, ok := p.steps[0].(*stretch); !ok || s.shards < 4 {
		t.Errorf("the first step is %T, want a stretch of four shards or more", p.steps[0])
	}
}

func TestLargeSumsLeaveSomeShards(t *testing.T) {
	for _, c := range []struct{ rows, inputs, outputs int }{{257, 5001, 33}, {51, 20_001, 1}} {
		l := newLeaves()
		w := l.array(false, c.inputs, c.outputs)
		p := runShared(t, sumOfSquares(t, l.array(true, c.rows, c.inputs).Apply(op.Project{}, w), w))
		if s, ok := p.steps[0].(*stretch); !ok || s.shards < 2 {
			t.Errorf("%+v: the first step is %T, want a stretch of several shards", c, p.steps[0])
		}
	}
}

func TestConvolutionOnAnyThreads(t *testing.T) {
	l := newLeaves()
	x, w := l.array(true, 7, 1000, 3), l.array(false, 5, 3, 17)
	runShared(t, sumOfSquares(t, x.Apply(op.Convolution{Stride: 2, Dilation: 3, Before: 4}, w), x, w))
}

func TestCumSumMatchesPlainSums(t *testing.T) {
	const blocks, length = 7, 5000
	for _, width := range []int{1, 3, 17} {
		for _, step := range []int{1, -1} {
			x := newLeaves().array(true, blocks, length, width)
			want := slices.Clone(x.Source.Values)
			for i := range want {
				if step < 0 {
					i = len(want) - 1 - i
				}
				if before := i/width%length - step; before >= 0 && before < length {
					want[i] += want[i-step*width]
				}
			}
			roots := []*op.Node{x.Apply(op.CumSum{Axis: 1, Backward: step < 0})}
			if got := run(t, runShared(t, roots), roots); !slices.Equal(got[0], want) {
				t.Errorf("rows of %d, by steps of %d, have other sums", width, step)
			}
		}
	}
}

func TestLargeGradientIsNotScaledWhole(t *testing.T) {
	l := newLeaves()
	table := l.array(false, 10_000, 17)
	roots := sumOfSquares(t, table.Apply(op.Gather{}, l.array(true, 1000).Apply(op.StopGradient)).Scale(3), table)
	runShared(t, roots)
	if _, ok := optimize(roots, 1)[1].Prim.(op.ScatterAdd); !ok {
		t.Errorf("the gradient ends in %v", optimize(roots, 1)[1].Prim)
	}
}
