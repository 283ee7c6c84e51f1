package ccnf

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

// setting is what the search chooses. Mean also says which cost is minimised.
type setting struct {
	Mean    Mean    `json:"mean"`
	Gates   int     `json:"gates"`
	Theta   float64 `json:"penalty"`
	Patches bool    `json:"patches,omitempty"` // its folds are patches of nodes
}

// fitKey names one fit of a search, and with the seed decides all of it.
type fitKey struct {
	setting
	Fold  int `json:"fold"` // the fold that it leaves out
	Start int `json:"start"`
}

// fit is the state of a fit between two legs. It is never changed in place.
type fit struct {
	Evaluations int  `json:"evaluations"`
	Finished    bool `json:"finished"`
	weights     *weights
	curve       []float64 // the cost for each label, after each iteration
}

const (
	// A fit runs in legs. Each measures the metric anew and starts L-BFGS afresh,
	// so the weights are all that a checkpoint needs. The first are short, as the gates still move fast.
	firstLeg, longestLeg = 10, 30
	// A fit has finished when, after the first few legs, one gains less than this in each iteration, for each label.
	fewestIterations, leastGain = 50, 1e-4
	// longestStep keeps a trial step from throwing a weight, which is on a log scale, far out.
	longestStep = 3
)

// start draws a fit's starting weights. Settings that are compared get the same draws, as far as their sizes allow.
func (s *search) start(key fitKey) *weights {
	stream := uint64(key.Fold+2)<<32 | uint64(key.Start)
	return s.starter.draw(key.Gates, key.Mean != EdgeFreeMean, rand.New(rand.NewPCG(s.config.Seed, stream)))
}

// objective compiles the cost that a fit minimises.
func (s *search) objective(key fitKey, w *weights) (*graph.Objective, *metric, error) {
	p, err := s.split.training(key)
	if err != nil {
		return nil, nil, err
	}
	m := &metric{
		network: w.network(s.scaling), sample: s.sample,
		lambda: s.config.Penalty.inModelUnits(key.Theta), labels: float64(countKnown(p.y)),
	}
	cost, g := m.network.cost, graph.New()
	if key.Mean == SmoothedMean {
		cost = m.network.squaredErrorCost
	}
	g.AddMetric(m)
	objective, err := graph.Compile(cost(g, p, m.lambda))
	return objective, m, err
}

// train carries a fit on to its end, or until ctx ends.
func (s *search) train(ctx context.Context, key fitKey, threads int) error {
	state := s.state(key)
	if state.Finished {
		return nil
	}
	objective, m, err := s.objective(key, state.weights)
	if err != nil {
		return err
	}
	objective.SetThreads(threads)
	for !state.Finished {
		next, err := s.leg(ctx, key, state, objective, m)
		if err != nil {
			return fmt.Errorf("fitting %q: %w", s.name, err)
		}
		if ctx.Err() != nil {
			s.offerDraft(key, next)
			return ctx.Err()
		}
		if err := s.record(key, next); err != nil {
			return err
		}
		state = next
	}
	return nil
}

func (s *search) leg(ctx context.Context, key fitKey, before *fit, objective *graph.Objective, m *metric) (*fit, error) {
	if err := m.network.set(before.weights); err != nil {
		return nil, err
	}
	m.measure(before.weights)
	done, most := len(before.curve), s.budget.iterations
	after := &fit{curve: slices.Clone(before.curve)}
	work := s.budget.evaluation(key.setting)
	result, err := optim.Minimize(ctx, objective, &optim.LBFGS{Memory: longestLeg, MaxStep: longestStep}, &optim.Settings{
		Threads:    1, // there are few parameters
		Iterations: min(max(done*3/2, firstLeg), longestLeg, most-done),
		Callback: func(p optim.Progress) error {
			after.curve = append(after.curve, p.Cost/m.labels+math.Log(s.scaling.Width))
			s.report(key, after.curve[len(after.curve)-1], work)
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	after.weights, after.Evaluations = m.network.weights(), before.Evaluations+result.Evaluations
	now, rigid := len(after.curve), after.weights.limitEdges(s.shell.degrees)
	after.Finished = rigid || now >= most || now == done || result.Status.Converged()
	if s.config.Iterations == 0 && now >= fewestIterations && done > 0 {
		after.Finished = after.Finished || after.curve[done-1]-after.curve[now-1] < leastGain*float64(now-done)
	}
	return after, nil
}
