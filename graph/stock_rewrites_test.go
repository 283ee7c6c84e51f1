package graph_test

// Gorgonia rewrites and merges nodes as a graph is built.

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph"
)

func TestStockBinaryXent(t *testing.T) {
	exprs := gorgonia.NewGraph()
	p, y := stockInput(exprs, "p", []float64{0.2, 0.9}, 2), stockInput(exprs, "y", []float64{0, 1}, 2)
	loss := graph.New().FromGorgonia(must(gorgonia.BinaryXent(p, y)), p)
	wantValues(t, loss, -math.Log(0.8), -math.Log(0.9))
	if got := gradientOf(t, loss.Sum()); math.Abs(got[0]-1/0.8)+math.Abs(got[1]+1/0.9) > 1e-14 {
		t.Errorf("the gradient is %v", got)
	}
}

// rewritingGraph returns a graph in which Gorgonia rewrites Log(1 ± x). It does so only
// for its own constant 1, which BinaryXent brings in, and every later 1 merges with.
func rewritingGraph(t *testing.T) *gorgonia.ExprGraph {
	p := stockInput(gorgonia.NewGraph(), "p", []float64{0.5}, 1)
	must(gorgonia.BinaryXent(p, stockInput(p.Graph(), "y", []float64{1}, 1)))
	if got := must(gorgonia.Log(must(gorgonia.Add(p, gorgonia.NewConstant(1.0))))).Op().String(); got != "log1p" {
		t.Fatalf("Log(p + 1) is %s", got)
	}
	return p.Graph()
}

func TestStockOperandsSurviveLogRewrites(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		exprs := rewritingGraph(t)
		nodes := []*gorgonia.Node{stockInput(exprs, "a", []float64{0.3, 0.3}, 2), stockInput(exprs, "b", []float64{0.7, 0.7}, 2)}
		values := []float64{0.3, 0.7}
		for step := range 15 {
			if step == 7 && rng.IntN(4) == 0 {
				clone := nodes[0].Graph().Clone().(*gorgonia.ExprGraph).AllNodes()
				for i, n := range nodes {
					nodes[i] = clone[slices.IndexFunc(clone, func(c *gorgonia.Node) bool { return c.ID() == n.ID() })]
				}
			}
			i, j := rng.IntN(len(nodes)), rng.IntN(len(nodes))
			switch one := gorgonia.NewConstant(1.0); rng.IntN(3) {
			case 0:
				nodes, values = append(nodes, must(gorgonia.HadamardProd(nodes[i], nodes[j]))), append(values, values[i]*values[j])
			case 1:
				nodes = append(nodes, must(gorgonia.Log(must(gorgonia.Add(one, must(gorgonia.Square(nodes[i])))))))
				values = append(values, math.Log1p(values[i]*values[i]))
			default:
				nodes = append(nodes, must(gorgonia.Log(must(gorgonia.Sub(one, must(gorgonia.Sin(nodes[i])))))))
				values = append(values, math.Log1p(-math.Sin(values[i])))
			}
		}
		for i, n := range nodes {
			if got, err := graph.New().FromGorgonia(n).Eval(nil); err != nil || math.Abs(got.Data()[0]-values[i]) > 1e-9 {
				t.Fatalf("node %d is %v (%v), want %v", i, got, err, values[i])
			}
		}
	}
}

func TestStockNodeThatLogDestroyedIsRefused(t *testing.T) {
	for _, later := range []int{0, 5} {
		x := stockInput(rewritingGraph(t), "x", []float64{1, 2}, 2)
		sum := must(gorgonia.Add(x, gorgonia.NewConstant(1.0)))
		product := must(gorgonia.HadamardProd(sum, x))
		logarithm := must(gorgonia.Log(sum))
		for range later {
			logarithm = must(gorgonia.Sin(logarithm))
		}
		_, err := graph.New().FromGorgonia(product).Eval(nil)
		wantError(t, err, "Log1p(x)")
	}
}

func TestStockPowers(t *testing.T) {
	exprs := gorgonia.NewGraph()
	base := stockInput(exprs, "base", []float64{-2, 0, 3}, 3)
	power := graph.New().FromGorgonia(must(gorgonia.Pow(base, stockInput(exprs, "exponent", []float64{2, 0, 2}, 3))), base)
	wantValues(t, power, 4, 1, 9)
	if got := gradientOf(t, power.Sum()); math.Abs(got[0]+4)+math.Abs(got[1])+math.Abs(got[2]-6) > 1e-14 {
		t.Errorf("the gradient is %v", got)
	}
}

func TestStockComparisonsFollowIEEE(t *testing.T) {
	// As quotients: NaN and 5, 5 and NaN, two NaNs, two infinities, −Inf and 5, and 5 and 5.
	exprs := gorgonia.NewGraph()
	quotient := func(name string, above, below []float64) *gorgonia.Node {
		return must(gorgonia.HadamardDiv(stockInput(exprs, name+" above", above, 6), stockInput(exprs, name+" below", below, 6)))
	}
	a := quotient("a", []float64{0, 5, 0, 1, -1, 5}, []float64{0, 1, 0, 0, 0, 1})
	b := quotient("b", []float64{5, 0, 0, 1, 5, 5}, []float64{1, 0, 0, 0, 1, 1})
	for _, c := range []struct {
		compare func(a, b *gorgonia.Node, retSame bool) (*gorgonia.Node, error)
		want    []float64
	}{
		{gorgonia.Eq, []float64{0, 0, 0, 1, 0, 1}}, {gorgonia.Ne, []float64{1, 1, 1, 0, 1, 0}},
		{gorgonia.Lte, []float64{0, 0, 0, 1, 1, 1}}, {gorgonia.Gte, []float64{0, 0, 0, 1, 0, 1}},
		{gorgonia.Lt, []float64{0, 0, 0, 0, 1, 0}}, {gorgonia.Gt, []float64{0, 0, 0, 0, 0, 0}},
	} {
		wantValues(t, graph.New().FromGorgonia(must(c.compare(a, b, true))), c.want...)
	}
}

func TestStockMergedInputsAreRefused(t *testing.T) {
	exprs := gorgonia.NewGraph()
	a, b := stockInput(exprs, "w", []float64{1, 2}, 2), stockInput(exprs, "w", []float64{3, 4}, 2)
	_, err := graph.New().FromGorgonia(must(gorgonia.Add(a, b)), a, b).Eval(nil)
	wantError(t, err, "inputs 1 and 2 are one node", "merges")
}

func TestStockRemediesForMerging(t *testing.T) {
	exprs, changed := gorgonia.NewGraph(), ramp(512)
	changed.Data()[300] += 7
	a := gorgonia.NodeFromAny(exprs, ramp(512).Tensor(), gorgonia.WithName("a"))
	b := gorgonia.NodeFromAny(exprs, changed.Tensor(), gorgonia.WithName("b"))
	difference := graph.New().FromGorgonia(must(gorgonia.Sub(b, a)))
	wantValues(t, difference.Sum(), 7)
	wantValues(t, difference.Slice(0, 256, 512).Sum().Sub(difference.Slice(0, 0, 256).Sum()), 7)
}

func TestStockOpsThatAreNotSupported(t *testing.T) {
	kernel, none, unit := tensor.Shape{2, 2}, []int{0, 0}, []int{1, 1}
	for name, build := range map[string]stockCase{
		"At":         func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.At(s.m, 1, 2) },
		"DiagFlat":   func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.DiagFlat(s.v) },
		"Upsample2D": func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.Upsample2D(s.image, 2) },
		"MaxPool2D":  func(s stockGraph) (*gorgonia.Node, error) { return gorgonia.MaxPool2D(s.image, kernel, none, unit) },
	} {
		t.Run(name, func(t *testing.T) {
			_, err := graph.New().FromGorgonia(must(build(newStockGraph()))).Eval(nil)
			wantError(t, err, "not supported")
		})
	}
}
