package variational

import (
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// farthestState holds a run that cubic dynamics would take to infinity. The states have about unit variance.
const farthestState = 30

// ErrorAhead compiles the cost of running the dynamics without noise for so many steps. It freezes all but the
// means of the weights. The runs start from the given states, and each step is in two of them.
//
// It is the likelihood of those errors at their best variance, with the priors. Their entropy is constant, but brings the metric.
func (p *Posterior) ErrorAhead(data series.Series, states dense.Matrix, steps int) (*graph.Objective, error) {
	var windows []series.Span
	var starts []float64
	for _, rows := range data.Spans() {
		for t := rows.From; t < rows.To; t += max(steps/2, 1) {
			windows, starts = append(windows, series.Span{From: t, To: min(t+steps, rows.To)}), append(starts, states.Row(t)...)
		}
	}
	runs, g := data.Take(windows), graph.New()
	loop := graph.Loop{Start: []*graph.Node{g.Data("starts", dense.View(starts, len(windows), p.States).Gonum())}, Lengths: g.Indices("lengths", runs.Lengths)}
	if p.Inputs > 0 {
		loop.Inputs = []*graph.Node{g.Data("inputs", runs.U.Gonum())}
	} else {
		loop.Steps = runs.X.Rows
	}
	run := graph.Scan(loop, func(carry, in []*graph.Node) (next, out []*graph.Node) {
		z := graph.Concat(0, slices.Concat(carry, in)...)
		return []*graph.Node{carry[0].Add(atMeanWeights(p.G, z)).Clip(-farthestState, farthestState)}, []*graph.Node{z}
	})
	values, mask := observations(runs.X)
	squares := atMeanWeights(p.F, run.Output(0)).Sub(g.Data("outputs", values)).Square().Mul(g.Data("observed", mask)).Sum(0)
	// The errors of a run are alike, so they count as half as many as there are values.
	count := float64(tabular.CountPresent(data.X.Data)) / float64(p.Outputs) / 2
	cost := squares.AddConst(count * p.NoiseFloor * p.NoiseFloor).Log().Sum().Scale(count / 2)

	for _, net := range []*layers.MomentMLP{p.F, p.G} {
		for _, z := range []*layers.Gaussian{net.HiddenWeights, net.HiddenBias, net.Weights, net.Bias, net.Linear} {
			if z != nil {
				z.LogVar.Freeze()
			}
		}
	}
	slices.Concat(p.NoiseLogSD.Params(), p.ProcessLogSD.Params(), p.hyperParams()).Freeze()
	return graph.Compile(cost.Add(p.priorCost(g)).Sub(p.entropy(g)))
}

func atMeanWeights(net *layers.MomentMLP, z *graph.Node) *graph.Node {
	g := z.Graph()
	out := g.Param(net.Bias.Mean)
	if net.Linear != nil {
		out = z.MatMul(g.Param(net.Linear.Mean).T()).Add(out)
	}
	if net.Weights == nil {
		return out
	}
	units := z.MatMul(g.Param(net.HiddenWeights.Mean).T()).Add(g.Param(net.HiddenBias.Mean))
	if net.Rule == layers.Cubic {
		units = units.Square().Mul(units)
	} else {
		units = units.Tanh()
	}
	return units.MatMul(g.Param(net.Weights.Mean).T()).Add(out)
}
