package search

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/optim"
)

// Setting is what the search chooses. Mean also says which cost is minimised.
type Setting struct {
	Mean    Mean
	Gates   int
	Theta   float64
	Patches bool // its folds are patches of nodes
}

// Key names one fit of a search, and with the seed decides all of it.
type Key struct {
	Setting
	Fold  int // the fold that it leaves out
	Start int
}

func (k Key) fold() folds.Fold { return folds.Fold{Index: k.Fold, Patches: k.Patches} }

// Fit is the state of a fit between two cycles. It is never changed in place.
type Fit struct {
	Evaluations int
	Finished    bool
	Weights     *field.Weights
	Curve       []float64 // the cost for each label, after each iteration
}

// start draws a fit's starting weights. Settings that are compared get the same draws, as far as their sizes allow.
func (t *targetSearch) start(key Key) *field.Weights {
	stream := uint64(key.Fold+2)<<32 | uint64(key.Start)
	return t.starter.Draw(key.Gates, key.Mean != EdgeFreeMean, rand.New(rand.NewPCG(t.options.Seed, stream)))
}

// compiled is the cost that a fit minimises.
type compiled struct {
	objective *graph.Objective
	network   *field.Network
	metric    *field.Metric
	labels    int
}

func (t *targetSearch) compile(key Key, w *field.Weights) (*compiled, error) {
	p, err := t.split.Training(key.fold(), key.Mean != EdgeFreeMean)
	if err != nil {
		return nil, err
	}
	c, lambda := &compiled{network: w.Network(t.scaling), labels: tabular.CountPresent(p.Y)}, t.options.penalty(key.Theta)
	c.metric = field.NewMetric(c.network, t.sample, lambda, c.labels)
	cost, g := c.network.Cost, graph.New()
	if key.Mean == SmoothedMean {
		cost = c.network.SquaredErrorCost
	}
	g.AddMetric(c.metric)
	c.objective, err = graph.Compile(cost(g, p, lambda))
	return c, err
}

// train carries a fit on to its end, or until ctx ends.
func (t *targetSearch) train(ctx context.Context, key Key, threads int) error {
	f := t.current(key)
	if f.Finished {
		return nil
	}
	c, err := t.compile(key, f.Weights)
	if err != nil {
		return err
	}
	c.objective.SetThreads(threads)
	for !f.Finished {
		if f, err = t.cycle(ctx, key, f, c); err != nil {
			return fmt.Errorf("fitting %q: %w", t.name, err)
		}
		if t.offerProvisional(key, f); ctx.Err() != nil {
			return ctx.Err()
		}
		t.record(key, f)
		t.recorded()
	}
	return nil
}

func (t *targetSearch) cycle(ctx context.Context, key Key, before *Fit, c *compiled) (*Fit, error) {
	if err := c.network.Set(before.Weights); err != nil {
		return nil, err
	}
	c.metric.Measure(before.Weights)
	done, most := len(before.Curve), t.budget.iterations
	after := &Fit{Curve: slices.Clone(before.Curve)}
	work := t.budget.evaluation(key.Setting)
	result, err := optim.Minimize(ctx, c.objective, &optim.LBFGS{Memory: longestCycle, MaxStep: longestStep}, &optim.Settings{
		SkipCurvature: true,
		Threads:       1, // there are few parameters
		Iterations:    min(max(int(float64(done)*cycleGrowth), firstCycle), longestCycle, most-done),
		Callback: func(p optim.Progress) error {
			after.Curve = append(after.Curve, p.Cost/float64(c.labels)+math.Log(t.scaling.Width))
			t.report(key, after.Curve[len(after.Curve)-1], work)
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	after.Weights, after.Evaluations = c.network.Weights(), before.Evaluations+result.Evaluations
	now, rigid := len(after.Curve), after.Weights.LimitEdges(t.Degrees, stiffest)
	after.Finished = rigid || now >= most || now == done || result.Status.Converged()
	if t.options.Iterations == 0 && now >= fewestIterations && done > 0 {
		after.Finished = after.Finished || after.Curve[done-1]-after.Curve[now-1] < leastGain*float64(now-done)
	}
	return after, nil
}
