package nssm

import (
	"encoding/json"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// goldenNumbers is a JSON number or array of any depth, flattened. A null is NaN.
type goldenNumbers []float64

func (n *goldenNumbers) UnmarshalJSON(text []byte) error {
	for _, word := range strings.FieldsFunc(string(text), func(r rune) bool { return strings.ContainsRune("[], \n", r) }) {
		value, err := strconv.ParseFloat(strings.Replace(word, "null", "NaN", 1), 64)
		if err != nil {
			return err
		}
		*n = append(*n, value)
	}
	return nil
}

type goldenFile struct {
	Moments             layers.MomentRule
	Lengths             []int
	X, U                goldenNumbers
	Posterior, Gradient map[string]goldenNumbers
	Terms               CostTerms
	Cost                float64
}

// goldenNames gives each symbol of the files the parameters whose values it holds, end to end.
func goldenNames(c costProblem) map[string]graph.Params {
	p := c.weights
	unknowns := map[string]*layers.Gaussian{
		"A": p.f.HiddenWeights, "a": p.f.HiddenBias, "B": p.f.Weights, "b": p.f.Bias, "vn": p.vn, "vB": p.vB,
		"C": p.g.HiddenWeights, "c": p.g.HiddenBias, "D": p.g.Weights, "d": p.g.Bias, "vm": p.vm, "vD": p.vD,
	}
	names := map[string]graph.Params{"s": {c.states.Mean, c.states.LogVar}, "rho": {c.states.Rho}}
	for symbol, z := range unknowns {
		names[symbol] = z.Params()
		for _, group := range p.groups {
			if group.members == z {
				names["m_"+symbol], names["v_"+symbol] = group.prior.Centre.Params(), group.prior.LogSD.Params()
			}
		}
	}
	return names
}

func TestCostMatchesGoldenFiles(t *testing.T) {
	for _, name := range []string{"nssm_taylor", "nssm_gauss_hermite"} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile("../../testdata/golden/" + name + ".json")
			if err != nil {
				t.Fatal(err)
			}
			var golden goldenFile
			if err := json.Unmarshal(text, &golden); err != nil {
				t.Fatal(err)
			}
			a := architecture{Outputs: 3, Inputs: 1, States: 2, ObservationHidden: 4, DynamicsHidden: 4, Rule: golden.Moments}
			c := newCostProblem(t, a, golden.Lengths, noGaps, 0)
			c.data.outputs, c.data.inputs = mat.NewDense(len(golden.U), a.Outputs, golden.X), mat.NewDense(len(golden.U), a.Inputs, golden.U)

			gradient, names := map[string][]float64{}, goldenNames(c)
			if len(names) != len(golden.Posterior) {
				t.Fatalf("the model has %d groups of unknowns, and the file %d", len(names), len(golden.Posterior))
			}
			for symbol, params := range names {
				for i, param := range params {
					from, to := i*param.Len(), (i+1)*param.Len()
					if err := param.Set(graph.NewArray(golden.Posterior[symbol][from:to], param.Shape()...)); err != nil {
						t.Fatal(err)
					}
					gradient[param.Name()] = golden.Gradient[symbol][from:to]
				}
			}
			c.checkAgainst(t, golden.Cost, gradient, 1e-10)

			terms, err := c.weights.terms(c.data, c.states)
			if err != nil {
				t.Fatal(err)
			}
			checkCostValue(t, "observations", terms.Observations, golden.Terms.Observations, 1e-10)
			checkCostValue(t, "transitions", terms.Transitions, golden.Terms.Transitions, 1e-10)
			checkCostValue(t, "first states", terms.FirstStates, golden.Terms.FirstStates, 1e-10)
			checkCostValue(t, "priors", terms.Priors, golden.Terms.Priors, 1e-10)
			checkCostValue(t, "entropy", terms.Entropy, golden.Terms.Entropy, 1e-10)
			if math.Abs(terms.Total()-golden.Cost) > 1e-10 {
				t.Errorf("the terms add up to %v, want %v", terms.Total(), golden.Cost)
			}
		})
	}
}
