package layers

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
)

// fieldCase is a random field on some sequences.
type fieldCase struct {
	field      *Field
	topologies []*Topology
	layout     *FieldLayout
	h          *graph.Param
}

func randomTopology(rng *rand.Rand, nodes, similarity, sparsity int) *Topology {
	types := make([][]Edge, similarity+sparsity)
	for k := range types {
		for i := range nodes {
			for j := i; j < nodes; j++ {
				if rng.Float64() < 0.3 {
					types[k] = append(types[k], Edge{j, i, rng.Float64()})
				}
			}
		}
	}
	return &Topology{nodes, types[:similarity], types[similarity:]}
}

// newFieldCase has a sequence for each letter of the plan; equal letters have equal graphs.
func newFieldCase(t *testing.T, rng *rand.Rand, plan string, similarity, sparsity int) *fieldCase {
	t.Helper()
	const predictions = 3
	c := &fieldCase{field: NewField("field", predictions, similarity, sparsity)}
	seed := rng.Uint64()
	for _, letter := range plan {
		c.topologies = append(c.topologies, randomTopology(rand.New(rand.NewPCG(seed, uint64(letter))), 1+int(letter+3)%7, similarity, sparsity))
	}
	var err error
	if c.layout, err = NewFieldLayout(c.topologies...); err != nil {
		t.Fatal(err)
	}
	c.h = graph.NewParam("h", graph.NewArray(nil, c.layout.Rows(), predictions))
	for _, p := range append(c.field.Params(), c.h) {
		values := p.Value()
		for i := range values.Data() {
			values.Data()[i] = 0.2 + rng.Float64()
		}
		if err := p.Set(values); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func (c *fieldCase) density() *FieldDensity { return c.field.Density(graph.New().Param(c.h), c.layout) }

// potential is Ψ, straight from the feature functions.
func (c *fieldCase) potential(y []float64) (psi float64) {
	h := c.h.Value()
	for i, v := range y {
		for k, alpha := range c.field.Alpha.Value().Data() {
			psi -= alpha * (v - h.At(i, k)) * (v - h.At(i, k))
		}
	}
	var weights []float64
	for _, p := range c.field.Params()[1:] {
		weights = append(weights, p.Value().Data()...)
	}
	for _, t := range c.topologies {
		for k, edges := range slices.Concat(t.Similarity, t.Sparsity) {
			for _, e := range edges {
				sign, orderedPairs := 1.0, 2.0
				if k < len(t.Similarity) {
					sign = -1
				}
				if e.From == e.To {
					orderedPairs = 1
				}
				gap := y[e.From] + sign*y[e.To]
				psi -= weights[k] / 2 * orderedPairs * e.Weight * gap * gap
			}
		}
		y = y[t.Nodes:]
	}
	return psi
}

// gaussian reads the mean and covariance of exp Ψ off its differences, which are exact for a quadratic.
func (c *fieldCase) gaussian(t *testing.T) *distmv.Normal {
	t.Helper()
	n := c.layout.Rows()
	at := func(ones ...int) float64 {
		y := make([]float64, n)
		for _, i := range ones {
			y[i]++
		}
		return c.potential(y)
	}
	precision, shift := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			precision.SetSym(i, j, at(i)+at(j)-at(i, j)-at())
		}
		shift.SetVec(i, at(i)-at()+precision.At(i, i)/2)
	}
	var mean mat.VecDense
	if err := mean.SolveVec(precision, shift); err != nil {
		t.Fatal(err)
	}
	normal, ok := distmv.NewNormalPrecision(mean.RawVector().Data, precision, nil)
	if !ok {
		t.Fatal("the precision is not positive definite")
	}
	return normal
}

func fieldValues(t *testing.T, n *graph.Node) []float64 {
	t.Helper()
	value, err := n.Eval(nil)
	if err != nil {
		t.Fatal(err)
	}
	return value.Data()
}

func checkFieldMoments(t *testing.T, got *FieldDensity, want *distmv.Normal) {
	t.Helper()
	var covariance mat.SymDense
	want.CovarianceMatrix(&covariance)
	if mean := fieldValues(t, got.Mean()); !floats.EqualApprox(mean, want.Mean(nil), 1e-9) {
		t.Errorf("mean %v, want %v", mean, want.Mean(nil))
	}
	for i, variance := range fieldValues(t, got.Variance()) {
		if math.Abs(variance-covariance.At(i, i)) > 1e-9 {
			t.Errorf("variance %d is %v, want %v", i, variance, covariance.At(i, i))
		}
	}
}

var fieldPlans = []string{"a", "f", "e", "ffg", "aaa", "abc", "abab", "aabb", "abacab", "bebb"}

func TestFieldMatchesDenseGaussian(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, plan := range fieldPlans {
		for _, types := range [][2]int{{0, 0}, {1, 0}, {0, 1}, {2, 1}, {4, 2}} {
			c := newFieldCase(t, rng, plan, types[0], types[1])
			want := c.gaussian(t)
			checkFieldMoments(t, c.density(), want)

			y := slices.Clone(c.h.Value().Data()[:c.layout.Rows()])
			if got := fieldValues(t, c.density().NLL(y))[0]; math.Abs(got+want.LogProb(y)) > 1e-8 {
				t.Errorf("%s %v: NLL %v, want %v", plan, types, got, -want.LogProb(y))
			}
			if len(y) == 1 {
				continue
			}
			known := rng.Perm(len(y))[:1+rng.IntN(len(y)-1)]
			partly, labels := slices.Repeat([]float64{math.NaN()}, len(y)), []float64{}
			for _, i := range known {
				partly[i], labels = y[i], append(labels, y[i])
			}
			marginal, _ := want.MarginalNormal(known, nil)
			if got := fieldValues(t, c.density().NLL(partly))[0]; math.Abs(got+marginal.LogProb(labels)) > 1e-8 {
				t.Errorf("%s %v: marginal NLL %v, want %v", plan, types, got, -marginal.LogProb(labels))
			}
			conditional, _ := want.ConditionNormal(known, labels, nil)
			checkFieldMoments(t, c.density().Given(partly), conditional)
		}
	}
}

func TestFieldIsExpPsiNormalised(t *testing.T) {
	c := newFieldCase(t, rand.New(rand.NewPCG(2, 2)), "g", 1, 1)
	c.topologies = []*Topology{{2, [][]Edge{{{0, 1, 0.7}}}, [][]Edge{{{0, 1, 0.4}, {1, 1, 0.2}}}}}
	var err error
	if c.layout, err = NewFieldLayout(c.topologies...); err != nil {
		t.Fatal(err)
	}
	// The trapezoid rule converges faster than any power on a Gaussian.
	const step = 0.1
	integral := 0.0
	for i := -60; i <= 60; i++ {
		for j := -60; j <= 60; j++ {
			integral += math.Exp(c.potential([]float64{float64(i) * step, float64(j) * step})) * step * step
		}
	}
	y := []float64{0.3, -0.4}
	if got, want := -fieldValues(t, c.density().NLL(y))[0], c.potential(y)-math.Log(integral); math.Abs(got-want) > 1e-10 {
		t.Errorf("log p = %v, want %v", got, want)
	}
}

func TestFieldGradient(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for i, plan := range fieldPlans {
		c := newFieldCase(t, rng, plan, 1+3*(i%2), 1)
		y := slices.Clone(c.h.Value().Data()[:c.layout.Rows()])
		for row := 1; row < len(y); row += 3 {
			y[row] = math.NaN()
		}
		density := c.density()
		objective, err := graph.Compile(density.NLL(y).Add(density.Mean().Sin().Sum()))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := gradcheck.Check(objective, nil); err != nil {
			t.Errorf("%s: %v", plan, err)
		}
	}
}

func TestFieldSamples(t *testing.T) {
	const samples = 20000
	for _, plan := range []string{"b", "abacab"} {
		c := newFieldCase(t, rand.New(rand.NewPCG(4, 4)), plan, 2, 1)
		want, n := c.gaussian(t), c.layout.Rows()
		draws := mat.NewDense(n, samples, fieldValues(t, c.density().Sample(samples, 1)))
		var got, covariance mat.SymDense
		stat.CovarianceMatrix(&got, draws.T(), nil)
		want.CovarianceMatrix(&covariance)
		if !mat.EqualApprox(&got, &covariance, 0.012) {
			t.Errorf("%s: covariance\n%.3f\nwant\n%.3f", plan, mat.Formatted(&got), mat.Formatted(&covariance))
		}
		for i, mean := range want.Mean(nil) {
			if got := stat.Mean(draws.RawRowView(i), nil); math.Abs(got-mean) > 0.015 {
				t.Errorf("%s: node %d has mean %v, want %v", plan, i, got, mean)
			}
		}
	}
}

func TestFieldLayoutSharesFactors(t *testing.T) {
	for plan, want := range map[string]struct {
		copies   []int
		gathered bool
	}{
		"aaaa": {[]int{4}, false}, "abc": {[]int{1}, false}, "abab": {[]int{2}, false}, "aab": {[]int{2, 1}, false},
		"abacab": {[]int{3, 2, 1}, true}, "abcdea": {[]int{1}, false},
	} {
		l := newFieldCase(t, rand.New(rand.NewPCG(5, 5)), plan, 1, 0).layout
		var copies []int
		for _, group := range l.groups {
			copies = append(copies, group.copies)
		}
		if stored, applied := l.FactorSize(); stored < l.groups[0].nodes || len(copies) == 1 && applied != copies[0]*stored {
			t.Errorf("%s: the factor has %d values, applied as %d", plan, stored, applied)
		}
		if !slices.Equal(copies, want.copies) || (l.order != nil) != want.gathered {
			t.Errorf("%s: groups of %v copies, gathered %v; want %+v", plan, copies, l.order != nil, want)
		}
	}
}

func TestFieldLayoutLimitsAllItsFactorsTogether(t *testing.T) {
	twice, once := &Topology{Nodes: 50}, &Topology{Nodes: 40}
	layout, err := NewFieldLayout(twice, twice, once)
	if err != nil || len(layout.groups) != 2 {
		t.Fatalf("got %v and the error %v", layout, err)
	}
	both := layout.groups[0].pattern.FactorSize() + layout.groups[1].pattern.FactorSize()
	if at, past := layout.checkSize(both), layout.checkSize(both-1); at != nil || !errors.Is(past, graph.ErrTooDense) {
		t.Errorf("got the error %v at the limit, and %v past it", at, past)
	}
}

func TestFieldCountsAPairOnce(t *testing.T) {
	block := func(edges ...Edge) *fieldBlock {
		b, err := (&Topology{Nodes: 2, Similarity: [][]Edge{edges}}).block()
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	set := newFieldBlockSet()
	if set.intern(block(Edge{0, 1, 2})) != set.intern(block(Edge{1, 0, 2}, Edge{0, 1, 2}, Edge{1, 1, 5})) {
		t.Error("listing both directions, or a loop, changed the matrix")
	}
}

func TestFieldMistakes(t *testing.T) {
	pair := func(edges ...Edge) *Topology { return &Topology{Nodes: 2, Similarity: [][]Edge{edges}} }
	for want, topologies := range map[string][]*Topology{
		"at least one sequence": nil,
		"it has 0 nodes":        {{}},
		"sequence 1: similarity type 0 joins nodes 0 and 2": {pair(), pair(Edge{0, 2, 1})},
		"with weight -1":              {pair(Edge{0, 1, -1})},
		"with weight NaN":             {pair(Edge{0, 1, math.NaN()})},
		"two weights":                 {pair(Edge{0, 1, 1}, Edge{1, 0, 2})},
		"sequence 1 has 0 similarity": {pair(), {Nodes: 2}},
	} {
		if _, err := NewFieldLayout(topologies...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	c := newFieldCase(t, rand.New(rand.NewPCG(6, 6)), "g", 1, 0)
	on := func(f *Field, l *FieldLayout) *FieldDensity { return f.Density(graph.New().Param(c.h), l) }
	for want, node := range map[string]*graph.Node{
		"3 labels for 2 nodes":     c.density().NLL([]float64{1, 2, 3}),
		"label 1 is +Inf":          c.density().NLL([]float64{1, math.Inf(1)}),
		"no label is missing":      c.density().Given([]float64{1, 2}).Variance(),
		"cannot draw 0":            c.density().Sample(0, 1),
		"no layout":                on(c.field, nil).Mean(),
		"2 nodes and 4 weights":    on(NewField("f", 4, 1, 0), c.layout).NLL([]float64{1, 2}),
		"the layout has 1 and 0":   on(NewField("f", 3, 1, 1), c.layout).Sample(1, 1),
		"at least one prediction ": on(NewField("f", 0, 1, 0), c.layout).Mean(),
	} {
		if _, err := node.Eval(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
