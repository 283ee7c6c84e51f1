package search

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// bestAutoregression tries orders that double, while the data have enough rows for them. It returns nil if there are too many outputs.
func (t *task) bestAutoregression() (best *finalist, err error) {
	data := t.standard
	for order := 1; order <= mostOrder && order*data.X.Cols <= mostLaggedStates; order *= 2 {
		width := order*data.X.Cols + (order+1)*data.U.Cols + 1
		if order > 1 && (rowsPerCoefficient*width > data.ObservedSteps() || 2*order > data.TypicalLength()) {
			break
		}
		f, err := t.autoregression(order)
		if err != nil {
			return nil, err
		}
		if t.validated(f); best == nil || f.error < best.error {
			best = f
		}
	}
	return best, nil
}

// autoregression predicts a step from the outputs of the last few, their inputs and its own. It is a linear network in
// observer form: with x(t) = Σ A_j x(t−j) + Σ B_j u(t−j) + B_0 u(t) + c + noise, the first block of states is x(t) − B_0 u(t),
// and block j holds what the steps so far add to x(t+j−1).
func (t *task) autoregression(order int) (*finalist, error) {
	data := t.standard
	outputs, inputs, states := data.X.Cols, data.U.Cols, order*data.X.Cols
	filled, r := data.Interpolated(), regression.New(states+(order+1)*inputs+1, outputs)
	for _, rows := range data.Spans() {
		for step := rows.From + order; step < rows.To; step++ {
			if tabular.AnyPresent(data.X.Row(step)) {
				features, targets := r.Next()
				rows.Window(features[:0], filled, step, 1, order, -1)
				rows.Window(features[:states], data.U, step, 0, order, -1)
				features[len(features)-1] = 1
				copy(targets, filled.Row(step))
			}
		}
	}
	weights, residual, err := r.Solve(regression.Uniform(autoregressionPenalty))
	if err != nil {
		return nil, err
	}
	direct := weights.Block(0, states, outputs, inputs)
	observation, dynamics := dense.New(outputs, states+inputs), dense.New(states, states+inputs)
	observation.AddDiagonal(1)
	observation.Block(0, states, outputs, inputs).CopyFrom(direct)
	for j := range order {
		lag, block := weights.Block(0, j*outputs, outputs, outputs), dynamics.Span(j*outputs, (j+1)*outputs)
		block.Block(0, 0, outputs, outputs).CopyFrom(lag)
		if driven := block.Block(0, states, outputs, inputs); inputs > 0 {
			driven.CopyFrom(weights.Block(0, states+(j+1)*inputs, outputs, inputs))
			driven.Mul(lag, direct, 1)
		}
		if j+1 < order {
			block.Block(0, (j+1)*outputs, outputs, outputs).AddDiagonal(1)
		}
	}
	dynamics.AddDiagonal(-1) // a network gives the change of state

	bias, shocks := make([]float64, states), slices.Repeat([]float64{exactSD}, states)
	// Each coefficient that is fitted takes a row's worth from the errors, and adds as much to a forecast's.
	free := float64(max(r.Rows()-weights.Cols, 1))
	for k, variance := range residual {
		bias[k] = weights.At(k, weights.Cols-1)
		shocks[k] = max(math.Sqrt(variance*float64(r.Rows()+weights.Cols)/free), noiseFloor)
	}
	p := variational.NewPosterior(variational.Architecture{Outputs: outputs, Inputs: inputs, States: states, ObservationLinear: true, DynamicsLinear: true}, 0)
	known := 2 * math.Log(exactSD*exactSD)
	err = errors.Join(
		p.F.Linear.Set(observation.Data, known), p.F.Bias.Set(make([]float64, outputs), known),
		p.G.Linear.Set(dynamics.Data, known), p.G.Bias.Set(bias, known),
		p.NoiseLogSD.Mean.Set(logarithms(slices.Repeat([]float64{noiseFloor}, outputs))), p.ProcessLogSD.Mean.Set(logarithms(shocks)),
	)

	// No block's states are larger than the outputs times the coefficients, so that bounds their start and their fence.
	reach := floats.Norm(t.all.Interpolated().Data, math.Inf(1)) * (1 + floats.Norm(weights.Data, math.Inf(1)))
	opening := dense.New(states, states)
	opening.AddDiagonal(reach * reach)
	return &finalist{order: order, member: &trained.Member{
		Kind: trained.Autoregression, Form: fmt.Sprintf("order %d", order), Posterior: p, Weight: 1, PathNoise: 1,
		Summary: variational.Summary{Steps: data.X.Rows, States: variational.Usage{InUse: states, Total: states}},
		Visited: ssm.Box{Centre: make([]float64, states), Radius: slices.Repeat([]float64{2 * reach}, states)},
		Regions: mixture.Mixture{{Weight: 1, Mean: make([]float64, states), Cov: opening.Data}},
	}}, err
}
