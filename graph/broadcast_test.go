package graph

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// elementAt reads an array as if it were broadcast to the index's rank.
func elementAt(a *Array, index []int) float64 {
	dims, at := a.Shape(), 0
	for axis, d := range dims {
		at = at*d + index[len(index)-len(dims)+axis]%d
	}
	return a.data[at]
}

// The operands are small whole numbers, so that sums are exact in any order. By their sizes they
// run on whole arrays, tiles, strips or panels.
func TestBroadcastsAndReductionsAgainstPlainLoops(t *testing.T) {
	for seed := range randomGraphCount() {
		rng, g := rand.New(rand.NewPCG(seed, 7)), New()
		joint := op.Shape{Dims: []int{[]int{1, 3, 41, 70}[rng.IntN(4)]}}
		for range 1 + rng.IntN(3) {
			if d := []int{1, 2, 5, 13, 33, 64, 130, 2100}[rng.IntN(8)]; joint.Size()*d < 40_000 {
				joint.Dims = append(joint.Dims, d)
			}
		}
		var arrays [3]*Array
		var in [3]*Node
		whole, rows := rng.IntN(3), rng.IntN(3) > 0
		for i := range arrays {
			dims := slices.Clone(joint.Dims)
			for axis := range dims {
				if i != whole && rng.IntN(2) == 0 {
					dims[axis] = 1
				}
			}
			arrays[i] = NewArray(nil, dims...)
			for j := range arrays[i].data {
				arrays[i].data[j] = float64(rng.IntN(2001) - 1000)
			}
			if in[i] = g.Const(arrays[i]); rows && dims[0] > 1 {
				in[i] = in[i].AsRows()
			}
		}
		axes, set := rng.Perm(joint.Rank())[:1+rng.IntN(joint.Rank())], op.Axes(0)
		for _, axis := range axes {
			set |= 1 << axis
		}
		value := in[0].Mul(in[1]).Scale(3).Sub(in[2])
		got, err := Eval(nil, value, value.Abs().Sum(axes...), value.Mul(in[0]).Sum(axes...), value.Max(axes...), value.Min(axes...))
		if err != nil {
			t.Fatal(err)
		}

		kept := set.Collapse(joint)
		filled := func(v float64) []float64 { return slices.Repeat([]float64{v}, kept.Size()) }
		want := [][]float64{nil, filled(0), filled(0), filled(math.Inf(-1)), filled(math.Inf(1))}
		for i := range joint.Size() {
			index, at := joint.Position(i), 0
			for axis, d := range kept.Dims {
				at = at*d + index[axis]%d
			}
			a := elementAt(arrays[0], index)
			v := 3*a*elementAt(arrays[1], index) - elementAt(arrays[2], index)
			want[0] = append(want[0], v)
			want[1][at] += math.Abs(v)
			want[2][at] += v * a
			want[3][at], want[4][at] = max(want[3][at], v), min(want[4][at], v)
		}
		for i, name := range []string{"the value", "the sum", "the sum of products", "the greatest", "the least"} {
			if !slices.Equal(got[i].data, want[i]) {
				t.Errorf("seed %d: %s is wrong, for shapes %v, %v and %v along %v", seed, name, arrays[0].Shape(), arrays[1].Shape(), arrays[2].Shape(), axes)
			}
		}
	}
}

// The gradient of Σ (table[index]·x) is a scatter. The shapes take it through tiles, panels and whole arrays.
func TestGathersAndScattersAgainstPlainLoops(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ rows, length, width int }{{301, 7, 1}, {301, 7, 6}, {1001, 30, 23}, {101, 9, 400}, {3001, 2000, 17}, {40001, 30000, 1}} {
		for _, computed := range []bool{false, true} {
			g, table, x, indices := New(), NewArray(nil, c.length, c.width), NewArray(nil, c.rows, c.width), make([]float64, c.rows)
			want := make([]float64, 1+len(table.data))
			for i := range table.data {
				table.data[i] = float64(rng.IntN(100))
			}
			for i := range indices {
				picked := rng.IntN(c.length)
				indices[i] = float64(picked)
				for j := range c.width {
					v := float64(rng.IntN(100))
					x.data[i*c.width+j] = v
					want[0] += v * table.data[picked*c.width+j]
					want[1+picked*c.width+j] += v
				}
			}
			param, index := g.Param(NewParam("table", table)), g.Data("indices", Vector(indices))
			if computed {
				index = index.Add(param.Min().Scale(0)).StopGradient()
			}
			o, at := mustCompile(t, param.Gather(index).Mul(g.Data("x", x)).Sum())
			for _, threads := range []int{1, 3} {
				if o.SetThreads(threads); !slices.Equal(costAndGradient(t, o, at), want) {
					t.Errorf("%+v is wrong on %d threads, with computed indices %v", c, threads, computed)
				}
			}
		}
	}
}
