package layers

import (
	"errors"
	"fmt"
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

// fieldTerms is a choice among the optional terms.
type fieldTerms struct{ curvature, residual, noise bool }

func eachFieldTerms(t *testing.T, test func(*testing.T, fieldTerms)) {
	for i := 1; i < 8; i++ {
		terms := fieldTerms{i&1 != 0, i&2 != 0, i&4 != 0}
		t.Run(fmt.Sprintf("%+v", terms), func(t *testing.T) { test(t, terms) })
	}
}

// withTerms adds terms to the case's field, and returns the Gaussian that they give, by dense algebra.
func (c *fieldCase) withTerms(t *testing.T, rng *rand.Rand, terms fieldTerms) *distmv.Normal {
	t.Helper()
	n, plain := c.layout.Rows(), c.gaussian(t)
	var covariance mat.SymDense
	var precision mat.Dense
	var shift, mean mat.VecDense
	plain.CovarianceMatrix(&covariance)
	err := precision.Inverse(&covariance)
	shift.MulVec(&precision, mat.NewVecDense(n, plain.Mean(nil)))
	for k := 0; terms.curvature && k < c.layout.similarity; k++ {
		delta, square := 0.3+0.4*float64(k), mat.NewDense(n, n, nil)
		square.Mul(c.laplacian(k), c.laplacian(k))
		square.Scale(2*delta, square)
		precision.Add(&precision, square)
	}
	if terms.curvature {
		c.field.Delta = graph.NewParam("delta", graph.Vector([]float64{0.3, 0.7, 1.1}[:c.layout.similarity]), graph.Positive)
		curved, failed := c.layout.WithCurvature()
		c.layout, err = curved, errors.Join(err, failed)
	}
	var inverse mat.Dense
	err = errors.Join(err, inverse.Inverse(&precision))
	mean.MulVec(&inverse, &shift)
	if c.field.Residual = terms.residual; terms.residual {
		alpha := c.field.Alpha.Value().Data()
		mean.MulVec(c.h.Value(), mat.NewVecDense(len(alpha), alpha))
		mean.ScaleVec(1/floats.Sum(alpha), &mean)
	}
	if tau := 2 + 9*rng.Float64(); terms.noise {
		c.field.Tau = graph.NewScalar("tau", tau, graph.Positive)
		for i := range n {
			inverse.Set(i, i, inverse.At(i, i)+1/tau)
		}
	}
	normal, ok := distmv.NewNormal(mean.RawVector().Data, mat.NewSymDense(n, inverse.RawMatrix().Data), nil)
	if err != nil || !ok {
		t.Fatal(err, ok)
	}
	return normal
}

// laplacian returns B_k over all the sequences.
func (c *fieldCase) laplacian(k int) *mat.Dense {
	b, start := mat.NewDense(c.layout.Rows(), c.layout.Rows(), nil), 0
	for _, t := range c.topologies {
		for _, e := range t.Similarity[k] {
			i, j := start+e.From, start+e.To
			b.Set(i, i, b.At(i, i)+e.Weight)
			b.Set(j, j, b.At(j, j)+e.Weight)
			b.Set(i, j, b.At(i, j)-e.Weight)
			b.Set(j, i, b.At(j, i)-e.Weight)
		}
		start += t.Nodes
	}
	return b
}

// someLabels draws labels for 1 to n−1 of n nodes.
func someLabels(rng *rand.Rand, n int) (y []float64, known []int, labels []float64) {
	y, known = slices.Repeat([]float64{math.NaN()}, n), rng.Perm(n)[:1+rng.IntN(n-1)]
	for _, i := range known {
		y[i] = rng.Float64()
		labels = append(labels, y[i])
	}
	return y, known, labels
}

// checkFieldAgainst compares moments and likelihoods, and does so again given some labels, depth times over.
func checkFieldAgainst(t *testing.T, rng *rand.Rand, got *FieldDensity, want *distmv.Normal, depth int) {
	t.Helper()
	checkFieldMoments(t, got, want)
	all := want.Mean(nil)
	all[0]++
	if nll := fieldValues(t, got.NLL(all))[0]; math.Abs(nll+want.LogProb(all)) > 1e-8 {
		t.Errorf("NLL %v, want %v", nll, -want.LogProb(all))
	}
	if depth == 0 || want.Dim() == 1 {
		return
	}
	y, known, labels := someLabels(rng, want.Dim())
	marginal, _ := want.MarginalNormal(known, nil)
	if nll := fieldValues(t, got.NLL(y))[0]; math.Abs(nll+marginal.LogProb(labels)) > 1e-8 {
		t.Errorf("marginal NLL %v, want %v", nll, -marginal.LogProb(labels))
	}
	conditional, _ := want.ConditionNormal(known, labels, nil)
	checkFieldAgainst(t, rng, got.Given(y), conditional, depth-1)
}

func TestFieldTermsMatchDenseGaussian(t *testing.T) {
	eachFieldTerms(t, func(t *testing.T, terms fieldTerms) {
		rng := rand.New(rand.NewPCG(5, 5))
		for i, plan := range fieldPlans {
			c := newFieldCase(t, rng, plan, 1+i%3, i%2)
			want := c.withTerms(t, rng, terms)
			checkFieldAgainst(t, rng, c.density(), want, 2)
		}
	})
}

func TestFieldTermsGradient(t *testing.T) {
	eachFieldTerms(t, func(t *testing.T, terms fieldTerms) {
		rng := rand.New(rand.NewPCG(6, 6))
		for i, plan := range []string{"abab", "ffg", "c"} {
			c := newFieldCase(t, rng, plan, 1+i, 1)
			c.withTerms(t, rng, terms)
			y, _, _ := someLabels(rng, c.layout.Rows())
			density := c.density()
			cost := density.NLL(y).Add(density.NLL(make([]float64, len(y)))).Add(density.Given(y).Mean().Sin().Sum())
			objective, err := graph.Compile(cost)
			if err == nil {
				_, err = gradcheck.Check(objective, nil)
			}
			if err != nil || len(objective.Params()) != len(c.field.Params())+1 {
				t.Errorf("%s: %v", plan, err)
			}
		}
	})
}

func TestFieldTermsSamples(t *testing.T) {
	eachFieldTerms(t, func(t *testing.T, terms fieldTerms) {
		const samples = 20000
		rng := rand.New(rand.NewPCG(7, 7))
		c := newFieldCase(t, rng, "aab", 1, 1)
		normal := c.withTerms(t, rng, terms)
		y, known, labels := someLabels(rng, c.layout.Rows())
		conditional, _ := normal.ConditionNormal(known, labels, nil)
		draws := mat.NewDense(conditional.Dim(), samples, fieldValues(t, c.density().Given(y).Sample(samples, 1)))
		var got, want mat.SymDense
		stat.CovarianceMatrix(&got, draws.T(), nil)
		conditional.CovarianceMatrix(&want)
		if !mat.EqualApprox(&got, &want, 0.02) {
			t.Errorf("covariance\n%.3f\nwant\n%.3f", mat.Formatted(&got), mat.Formatted(&want))
		}
		for i, mean := range conditional.Mean(nil) {
			if got := stat.Mean(draws.RawRowView(i), nil); math.Abs(got-mean) > 0.02 {
				t.Errorf("mean %d is %v, want %v", i, got, mean)
			}
		}
	})
}

func TestFieldCurvatureRefusals(t *testing.T) {
	c := newFieldCase(t, rand.New(rand.NewPCG(8, 8)), "b", 1, 0)
	c.field.Delta = graph.NewScalar("delta", 1, graph.Positive)
	if _, err := c.density().Mean().Eval(nil); err == nil || !strings.Contains(err.Error(), "WithCurvature") {
		t.Errorf("a layout without curvature gave %v", err)
	}
	star := &Topology{Nodes: 11_000, Similarity: make([][]Edge, 1)}
	for i := 1; i < star.Nodes; i++ {
		star.Similarity[0] = append(star.Similarity[0], Edge{0, i, 1})
	}
	layout, err := NewFieldLayout(star)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := layout.WithCurvature(); !errors.Is(err, graph.ErrTooDense) {
		t.Errorf("a hub gave %v", err)
	}
}
