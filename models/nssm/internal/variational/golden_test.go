package variational

import (
	"encoding/json"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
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
	Terms               struct {
		Observations, Transitions float64
		FirstStates               float64 `json:"first_states"`
		Priors, Entropy           float64
	}
	Cost float64
}

// goldenNames gives each symbol of the files the parameters whose values it holds, end to end.
func goldenNames(c costProblem) map[string]graph.Params {
	p := c.weights
	unknowns := map[string]*layers.Gaussian{
		"A": p.F.HiddenWeights, "a": p.F.HiddenBias, "B": p.F.Weights, "b": p.F.Bias, "vn": p.NoiseLogSD, "vB": p.vB,
		"C": p.G.HiddenWeights, "c": p.G.HiddenBias, "D": p.G.Weights, "d": p.G.Bias, "vm": p.ProcessLogSD, "vD": p.vD,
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
			text, err := os.ReadFile("../../../../testdata/golden/" + name + ".json")
			if err != nil {
				t.Fatal(err)
			}
			var golden goldenFile
			if err := json.Unmarshal(text, &golden); err != nil {
				t.Fatal(err)
			}
			a := Architecture{Outputs: 3, Inputs: 1, States: 2, ObservationHidden: 4, DynamicsHidden: 4, Rule: golden.Moments}
			c := newCostProblem(t, a, golden.Lengths, noGaps, 0)
			c.data.X, c.data.U = dense.View(golden.X, len(golden.U), a.Outputs), dense.View(golden.U, len(golden.U), a.Inputs)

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

			terms, err := c.weights.Terms(c.data, c.states)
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
