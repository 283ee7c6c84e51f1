package op

import (
	"math"
	"testing"
)

func TestOnlyEqualOperationsShareANode(t *testing.T) {
	b := NewBuilder(nil)
	x := b.Leaf(&Source{}, Shape{Dims: []int{2, 2}})
	primitives := func() []Primitive {
		return []Primitive{
			Exp, Log, Sum{Axes: 1}, Sum{Axes: 1, Mean: true}, Power{Exponent: 1.5}, Power{Exponent: 2.5},
			Arithmetic{}, Arithmetic{Alpha: math.Copysign(0, -1)}, Arithmetic{Beta: 1}, Arithmetic{Alpha: math.NaN()},
			Reshape{To: Shape{Dims: []int{4}}}, Reshape{To: Shape{Dims: []int{4}, Rows: true}}, Reshape{To: Shape{Dims: []int{1, 2, 2}}},
			Broadcast{To: Shape{Dims: []int{1, 2, 2}}}, Transpose{Order: []int{1, 0}}, Transpose{Order: []int{0, 1}},
		}
	}
	for i, p := range primitives() {
		for j, q := range primitives() {
			if shared := x.Apply(p) == x.Apply(q); shared != (i == j) || b.Err() != nil {
				t.Errorf("%#v and %#v share a node: %v (%v)", p, q, shared, b.Err())
			}
		}
	}
}
