package variational

import (
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/regimes/regimestest"
)

func TestSwitchingCostMatchesGoldenFile(t *testing.T) {
	golden := expect.JSON[regimestest.Golden](t, "../../../../testdata/golden/nssm_switching.json")
	a := Architecture{Outputs: 3, Inputs: 1, States: 2, ObservationHidden: 4, DynamicsHidden: 4, DynamicsLinear: true, Regimes: 3}
	c := newCostProblem(t, a, golden.Lengths, noGaps, 0)
	c.data.X, c.data.U = dense.View(golden.X, 8, 3), dense.View(golden.U, 8, 1)
	p, symbols := c.weights, goldenNames(c)
	symbols["L"] = p.Switching.Linear.Params()
	for _, group := range p.groups {
		if symbol, ok := map[*layers.Gaussian]string{p.Switching.Drift: "d", p.vLg: "vL"}[group.members]; ok {
			symbols[symbol], symbols["m_"+symbol], symbols["v_"+symbol] = group.members.Params(), group.prior.Centre.Params(), group.prior.LogSD.Params()
		}
	}
	golden.Set(t, p.Switching.Chain, symbols)
	golden.CheckObjective(t, expect.Must(p.Objective(c.data, c.states))(t), symbols)
	nodes := p.cost(graph.New(), c.data, c.states)
	golden.CheckChain(t, p.Switching.Chain, nodes.regimeCosts, nodes.chain)
}

func TestOneRegimeIsThePlainModel(t *testing.T) {
	for _, linear := range []bool{false, true} {
		a := Architecture{Outputs: 3, Inputs: 1, States: 2, ObservationHidden: 4, DynamicsHidden: 3, DynamicsLinear: linear, ProcessFloor: 0.1}
		c := newCostProblem(t, a, []int{5, 3}, noGaps, 0)
		a.Regimes = 1
		one := NewPosterior(a, 0)
		from := c.weights.Params()
		for _, param := range one.Params() {
			if param.Name()[:7] != "regimes" { // The others come in the same order.
				expect.NoError(t, param.Set(from[0].Value()))
				from = from[1:]
			}
		}
		want, got := expect.Must(c.weights.Terms(c.data, c.states))(t), expect.Must(one.Terms(c.data, c.states))(t)
		expect.Near(t, "transitions and total", []float64{got.Transitions, got.Total()}, []float64{want.Transitions, want.Total()}, 1e-10)
	}
}
