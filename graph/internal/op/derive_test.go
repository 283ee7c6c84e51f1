package op

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/parallel"
)

// valueOf runs a node one kernel at a time.
func valueOf(t *testing.T, root *Node) []float64 {
	t.Helper()
	if err := root.builder.Err(); err != nil {
		t.Fatal(err)
	}
	values := map[*Node][]float64{}
	for _, n := range Sorted(root) {
		if n.Source != nil {
			values[n] = n.Source.Values
			continue
		}
		var in [][]float64
		for _, operand := range n.In {
			in = append(in, values[operand])
		}
		values[n] = make([]float64, n.Shape.Size())
		if err := n.Prim.Prepare(n.InShapes(), n.Shape, nil)(values[n], in); err != nil {
			t.Fatal(err)
		}
	}
	return values[root]
}

func (b *Builder) array(values []float64, dims ...int) *Node {
	return b.Leaf(&Source{Kind: Parameter, Values: values}, Shape{Dims: dims})
}

// nestedSine finds its rule by differentiating another graph, and then its own.
type nestedSine struct{ broadcasts }

func (nestedSine) String() string { return "nestedSine" }

func (nestedSine) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	return Sin.Prepare(in, out, pool)
}

func (nestedSine) Grad(_ int, out, grad *Node) *Node {
	other := NewBuilder(nil).array([]float64{1})
	if _, err := Differentiate(other.Apply(Sin), []*Node{other}); err != nil {
		return out.builder.Fail(err)
	}
	return out.builder.Pullback([]*Node{out.In[0].Apply(Sin)}, []*Node{grad}, out.In)[0]
}

func TestARuleMayDifferentiate(t *testing.T) {
	x := NewBuilder(nil).array([]float64{0.5})
	roots, err := Differentiate(x.Scale(2).Apply(nestedSine{}), []*Node{x})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := valueOf(t, roots[1])[0], 2*math.Cos(1); math.Abs(got-want) > 1e-15 {
		t.Errorf("the slope is %v, want %v", got, want)
	}
}

func TestPullback(t *testing.T) {
	b := NewBuilder(nil)
	x, unused, seed := b.array([]float64{1, 2}, 2), b.array([]float64{3}), b.array([]float64{10, 100}, 2)
	square := x.Mul(x)
	grads := b.Pullback([]*Node{square.Mul(x), square, square}, []*Node{seed, x, x}, []*Node{x, square, unused})
	for i, want := range [][]float64{{30 + 4, 1200 + 16}, {10 + 2, 200 + 4}, {0}} {
		if got := valueOf(t, grads[i]); !floats.Equal(got, want) {
			t.Errorf("gradient %d is %v, want %v", i, got, want)
		}
	}
}
