package cdhmm

import (
	"cmp"
	"context"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/optim"
)

// A Trainer is a posterior's cost on some data, compiled once for any number of starts.
type Trainer struct {
	*Posterior
	Objective *graph.Objective

	data     Data
	nodes    costNodes
	inferred *graph.Node // γ and then N, so that one pass gives both
	threads  int
}

// NewTrainer compiles the cost, with its metric, for the chain's present block and price.
func NewTrainer(p *Posterior, data *Data, threads int) (r *Trainer, err error) {
	r = &Trainer{Posterior: p, data: *data, nodes: p.cost(graph.New(), data), threads: threads}
	r.inferred = graph.Concat(0, r.nodes.chain.Smoothed.Reshape(data.Y.Rows*p.Regimes), r.nodes.chain.Moves.Reshape(-1))
	if r.Objective, err = graph.Compile(r.nodes.total()); err != nil {
		return nil, err
	}
	r.Objective.SetThreads(threads)
	return r, nil
}

// Count changes which cells count.
func (r *Trainer) Count(counts dense.Matrix) error {
	r.data.Counts = counts
	return r.Objective.SetData(graph.Feed{r.nodes.counts: counts.Gonum()})
}

// Position returns the parameters, as the objective's SetPosition takes them.
func (r *Trainer) Position() []float64 {
	x := make([]float64, r.Objective.Dim())
	r.Objective.Position(x)
	return x
}

// Infer returns each step's probabilities γ, and the expected moves N.
func (r *Trainer) Infer() (probabilities, moves dense.Matrix, err error) {
	both, err := r.Objective.EvalAt(r.inferred, r.Position())
	if err != nil {
		return probabilities, moves, err
	}
	all := dense.View(both.Data(), r.data.Y.Rows+r.Regimes, r.Regimes)
	return all.Span(0, r.data.Y.Rows), all.Span(r.data.Y.Rows, all.Rows), nil
}

// StepCosts returns the cost of each step in each regime, which knows no labels.
func (p *Posterior) StepCosts(data *Data) (dense.Matrix, error) {
	costs, err := p.stepCosts(data, graph.New().Data("counts", data.Counts.Gonum())).Eval(nil)
	if err != nil {
		return dense.Matrix{}, err
	}
	return dense.View(costs.Data(), data.Y.Rows, p.Regimes), nil
}

// PriceChanges raises the price of a change until regimes last about as long as they were said to.
func (p *Posterior) PriceChanges(dwell regimes.Dwell, data *Data) error {
	if dwell == 0 || p.LeftToRight {
		return nil
	}
	costs, err := p.StepCosts(data)
	if err == nil {
		p.Chain.Price, err = dwell.Price(p.Chain.Markov(), costs, data.Lengths, p.Outputs)
	}
	return err
}

const (
	// longestStep is the most that a parameter moves in an iteration.
	longestStep = 2
	// A fit has settled when so many iterations together gain less than its tolerance.
	settlingIterations = 5
)

// Minimise trains until the cost settles to within some nats, and returns it. If ctx ends first, it returns that error.
func (r *Trainer) Minimise(ctx context.Context, iterations int, nats float64, report func(cost float64)) (cost float64, settled bool, err error) {
	var curve []float64
	result, err := optim.Minimize(ctx, r.Objective, &optim.LBFGS{MaxStep: longestStep}, &optim.Settings{
		Iterations: iterations, Threads: r.threads, SkipCurvature: true,
		Callback: func(p optim.Progress) error {
			report(p.Cost)
			if curve = append(curve, p.Cost); len(curve) > settlingIterations && curve[len(curve)-1-settlingIterations]-p.Cost < nats {
				return optim.ErrStop
			}
			return nil
		},
	})
	if result == nil {
		return 0, false, cmp.Or(ctx.Err(), err)
	}
	return result.Cost, result.Status != optim.IterationLimit, cmp.Or(ctx.Err(), err)
}
