package variational

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// The cost's changes must be those of runs of the networks that prediction uses.
func TestErrorAheadIsThatOfPlainRuns(t *testing.T) {
	const steps = 4
	for _, name := range []string{"thesis", "everything", "only linear"} {
		a := costForms[name]
		for _, a.Rule = range []layers.MomentRule{layers.Probit, layers.Cubic} {
			c := newCostProblem(t, a, []int{9, 1, 6}, missingCells, 3)
			states := dense.View(c.states.Mean.Value().Data(), c.data.X.Rows, a.States)
			f, g := c.weights.Networks()
			apply := func(dst []float64, n *ssm.Network, s, u []float64) {
				features := make([]float64, n.Outer.Cols)
				n.Features(features, s, u)
				n.Outer.Apply(dst, features)
			}
			count := float64(tabular.CountPresent(c.data.X.Data)) / float64(a.Outputs) / 2
			byHand := func() (cost float64) {
				squares, x := make([]float64, a.Outputs), make([]float64, a.Outputs)
				for _, rows := range c.data.Spans() {
					for from := rows.From; from < rows.To; from += steps / 2 {
						s := slices.Clone(states.Row(from))
						for step := from; step < min(from+steps, rows.To); step++ {
							apply(x, f, s, c.data.U.Row(step))
							for k, v := range c.data.X.Row(step) {
								if !math.IsNaN(v) {
									squares[k] += (v - x[k]) * (v - x[k])
								}
							}
							apply(s, g, s, c.data.U.Row(step))
							for k, v := range s {
								s[k] = min(max(v, -farthestState), farthestState)
							}
						}
					}
				}
				for _, sum := range squares {
					cost += count / 2 * math.Log(sum+count*a.NoiseFloor*a.NoiseFloor)
				}
				return cost
			}
			var gaps []float64 // which are the priors
			for range 2 {
				floats.Scale(0.3, states.Data)
				objective := expect.Must(c.weights.ErrorAhead(c.data, states, steps))(t)
				at := make([]float64, objective.Dim())
				objective.Position(at)
				gaps = append(gaps, expect.Must(objective.Evaluate(at, nil))(t)-byHand())
			}
			checkCostValue(t, fmt.Sprint(name, a.Rule), gaps[0], gaps[1], 1e-10)
		}
	}
}
