package graph

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
)

// Unroll gives what Scan does, by calling the body at each step.
func Unroll(loop Loop, body func(carry, in []*Node) (next, out []*Node)) *ScanResult {
	steps := loop.Steps
	if len(loop.Inputs) > 0 {
		steps = loop.Inputs[0].Shape()[0]
	}
	lengths := []float64{float64(steps)}
	if loop.Lengths != nil {
		lengths = loop.Lengths.node.Source.Values
	}
	outputs, carries, finals, first := make([][]*Node, steps), make([][]*Node, steps), make([][]*Node, len(lengths)), 0
	for s, length := range lengths {
		carry := slices.Clone(loop.Start)
		for i, start := range carry {
			if start.HasRows() {
				carry[i] = start.Index(0, s)
			}
		}
		for step := range int(length) {
			row, in := first+step, make([]*Node, len(loop.Inputs))
			if loop.Backward {
				row = first + int(length) - 1 - step
			}
			for i, input := range loop.Inputs {
				in[i] = input.Index(0, row)
			}
			carry, outputs[row] = body(carry, in)
			for i, next := range carry {
				carry[i] = next.ExpandDims(0).Index(0, 0) // which has no row axis
			}
			carries[row] = slices.Clone(carry)
		}
		finals[s], first = carry, first+int(length)
	}
	r := &ScanResult{graph: loop.Start[0].graph}
	stack := func(rows [][]*Node, i int) *Node {
		parts := make([]*Node, len(rows))
		for row := range rows {
			parts[row] = rows[row][i].ExpandDims(0)
		}
		return Concat(0, parts...).AsRows()
	}
	for i := range outputs[0] {
		r.outputs = append(r.outputs, stack(outputs, i).node)
	}
	for i := range loop.Start {
		final := finals[0][i]
		if loop.Lengths != nil {
			final = stack(finals, i)
		}
		r.carries, r.finals = append(r.carries, stack(carries, i).node), append(r.finals, final.node)
	}
	return r
}

var randomLengths = [][]int{{1}, {5}, {41}, {2, 1, 4}, slices.Repeat([]int{2}, 25), append(slices.Repeat([]int{2, 3, 1}, 22), 2)}

// randomScanCost grows a random body, the same at each call.
func randomScanCost(seed uint64, scan func(Loop, func(carry, in []*Node) (next, out []*Node)) *ScanResult) *Node {
	r := &grower{Rand: rand.New(rand.NewPCG(seed, 0)), g: New(), rows: 3, lengths: shortAxes, limit: 300, leaves: map[string]*Node{}}
	shape := func() []int { return []int{r.length(), 1 + 6*r.IntN(4)/3*r.IntN(4), r.length()}[:r.IntN(4)] }
	lengths, steps, loop := randomLengths[r.IntN(len(randomLengths))], 0, Loop{Backward: r.IntN(3) == 0}
	for _, length := range lengths {
		steps += length
	}
	if len(lengths) > 1 {
		loop.Lengths = r.g.Indices("lengths", lengths)
	}
	for range 1 + r.IntN(2) {
		loop.Start = append(loop.Start, r.leaf(append([]int{len(lengths)}, shape()...), true))
		loop.Inputs = append(loop.Inputs, r.data(append([]int{steps}, shape()...)...).Mul(r.param()))
	}
	count := r.count
	result := scan(loop, func(carry, in []*Node) (next, out []*Node) {
		body := &grower{Rand: rand.New(rand.NewPCG(seed, 1)), g: r.g, rows: r.rows, lengths: r.lengths, limit: r.limit, leaves: r.leaves, count: count}
		body.nodes = slices.Concat(in, carry)
		body.grow(3 + body.IntN(8))
		for i, c := range carry {
			from := body.nodes[len(body.nodes)-1-i].Reshape(-1).ExpandDims(0).Index(0, 0)
			mixed := from.MatMul(body.param(from.node.Shape.Size(), c.node.Shape.Size())).Reshape(c.Shape()...)
			next = append(next, mixed.Scale(0.1).Add(c.Scale(0.5)).Sin())
		}
		return next, []*Node{body.nodes[body.IntN(len(body.nodes))], next[0].Square()}
	})
	cost := result.Output(0).Sin().Sum().Add(result.Output(1).Mean())
	for i, input := range loop.Inputs {
		cost = cost.Add(result.Final(i).Cos().Sum()).Add(input.Mean()).Add(loop.Start[i].Mean())
	}
	return cost.Add(result.Carry(0).Lag(1).Mul(result.Carry(0)).Sum())
}

// A kept plan must follow new lengths, and keep nothing of a call that failed.
func TestRepeatedEvalsOfScans(t *testing.T) {
	for seed := range randomGraphCount() / 8 {
		cost, rng := randomScanCost(seed, Scan), rand.New(rand.NewPCG(seed, 2))
		o, x := mustCompile(t, cost)
		for round := range 3 {
			feed := Feed{}
			for _, d := range o.data {
				values := slices.Clone(d.built.Values)
				rng.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
				feed[cost.graph.wrap(cost.graph.builder.Leaf(d.built, d.all.shape))] = NewArray(values, d.all.shape.Dims...)
			}
			o.SetPosition(slices.Repeat([]float64{math.NaN()}, len(x)))
			if _, err := cost.Eval(feed); err == nil {
				t.Errorf("seed %d: parameters of NaN give no error", seed)
			}
			o.SetPosition(x)
			got, err := cost.Eval(feed)
			if err := cmp.Or(err, o.SetData(feed)); err != nil {
				t.Fatal(err)
			}
			costAndGradient(t, o, x) // which points the roots at x
			if want := walkDo(t, o.programs[0].roots[:1])[0]; !scalar.EqualWithinAbsOrRel(got.Float(), want, 1e-11, 1e-11) {
				t.Errorf("seed %d, round %d: got %v, want %v", seed, round, got, want)
			}
		}
	}
}

func TestRandomScans(t *testing.T) {
	for seed := range randomGraphCount() / 8 {
		o, x := mustCompile(t, randomScanCost(seed, Scan))
		o.SetThreads(3)
		got := costAndGradient(t, o, x)
		unrolled, _ := mustCompile(t, randomScanCost(seed, Unroll))
		want := costAndGradient(t, unrolled, x)
		scale := 1 + floats.Norm(want, math.Inf(1))
		if gap := floats.Distance(got, want, math.Inf(1)); gap > 1e-11*scale {
			t.Errorf("seed %d: the scan and the unrolled graph differ by %g", seed, gap)
		}
		if gap := floats.Distance(got, walkDo(t, o.programs[0].roots), math.Inf(1)); gap > 1e-11*scale {
			t.Errorf("seed %d: the executor and Op.Do differ by %g", seed, gap)
		}
		if gap := directionalGap(t, o, x, got[1:], seed); gap > 1e-6*scale {
			t.Errorf("seed %d: the gradient and finite differences differ by %g", seed, gap)
		}
		o.SetThreads(1)
		if !slices.Equal(costAndGradient(t, o, x), got) {
			t.Errorf("seed %d: one thread gives other bits than three", seed)
		}
	}
}
