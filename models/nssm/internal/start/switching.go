package start

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/models/internal/cdhmm"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// segment finds regimes in the guessed states, by an HMM with one lag. Each guess is made from a window of steps, so
// its noise is correlated in time, and flicker would cost least if the steps were not taken in blocks.
func (s *Sketch) segment(states dense.Matrix, n int, seed uint64) (dense.Matrix, error) {
	guessed := series.Series{X: states, U: s.data.U, Lengths: s.data.Lengths}
	data := cdhmm.NewDesign(guessed, 1).Data(guessed, cdhmm.Floors(states, s.policy.LeastNoise), nil)
	p, err := cdhmm.NewPosterior(cdhmm.Architecture{Regimes: n, Outputs: states.Cols, Regressors: data.W.Cols})
	if err != nil {
		return dense.Matrix{}, err
	}
	p.Chain.Block = max(s.policy.RegimeBlock, s.Dwell.Block(guessed.TypicalLength(), n))
	trainer, err := cdhmm.NewTrainer(p, data, 1)
	if err != nil {
		return dense.Matrix{}, err
	}
	contest := s.policy.Regimes
	contest.Seed = seed
	if _, err := trainer.Best(context.Background(), contest, func(float64) {}); err != nil {
		return dense.Matrix{}, err
	}
	probabilities, _, err := trainer.Infer()
	return probabilities, err
}

// regressSwitching gets the shared output layer and every regime's own terms from one ridge regression.
func (s *Sketch) regressSwitching(p *variational.Posterior, states dense.Matrix, seed uint64) error {
	probabilities, err := s.segment(states, p.Regimes, seed)
	if err != nil {
		return err
	}
	_, g := p.Networks()
	hidden, own := g.Hidden(), 1 // [z; 1], or 1 alone
	if p.DynamicsLinear {
		own = g.Outer.Cols - hidden
	}
	shared, features, step := make([]float64, g.Outer.Cols), make([]float64, hidden+p.Regimes*own), make([]float64, p.States)
	eachStep := func(visit func(weights []float64)) {
		for _, rows := range s.Spans() {
			for t := rows.From + 1; t < rows.To; t++ {
				g.Features(shared, states.Row(t-1), s.data.U.Row(t-1))
				copy(features, shared[:hidden])
				for i, weight := range probabilities.Row(t) {
					floats.ScaleTo(features[hidden+i*own:][:own], weight, shared[len(shared)-own:])
				}
				floats.SubTo(step, states.Row(t), states.Row(t-1))
				visit(probabilities.Row(t))
			}
		}
	}
	r := regression.New(len(features), p.States)
	eachStep(func([]float64) {
		row, targets := r.Next()
		copy(row, features)
		copy(targets, step)
	})
	weights, pooled, err := r.Solve(func(j int) float64 {
		if j < hidden {
			return s.policy.CollinearPenalty.on(r.Rows())
		}
		return s.policy.LinearPenalty
	})
	if err != nil {
		return err
	}
	squares, mass := dense.New(p.Regimes, p.States), make([]float64, p.Regimes)
	eachStep(func(chances []float64) {
		for k := range step {
			step[k] -= dense.Dot(features, weights.Row(k))
		}
		floats.Mul(step, step)
		floats.Add(mass, chances)
		for i, chance := range chances {
			dense.AddScaled(squares.Row(i), chance, step)
		}
	})
	var drift, linear, logSD []float64
	for i := range p.Regimes {
		for k := range p.States {
			terms := weights.Row(k)[hidden+i*own:][:own]
			linear, drift = append(linear, terms[:own-1]...), append(drift, terms[own-1])
			logSD = append(logSD, math.Log(max(math.Sqrt((squares.At(i, k)+pooled[k])/(mass[i]+1)), s.policy.LeastNoise)))
		}
	}
	set := func(param *graph.Param, values []float64) error {
		return param.Set(graph.NewArray(values, param.Shape()...))
	}
	if p.DynamicsLinear {
		err = set(p.Switching.Linear.Mean, linear)
	}
	return errors.Join(err, set(p.G.Weights.Mean, weights.Block(0, 0, p.States, hidden).Clone().Data), set(p.Switching.Drift.Mean, drift),
		set(p.ProcessLogSD.Mean, logSD), p.Switching.Chain.Observe(probabilities, dense.Matrix{}, s.data.Lengths))
}
