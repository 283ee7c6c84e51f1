package search

import (
	"context"
	"fmt"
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
	Mean   Mean
	Gates  int
	Theta  float64
	Scheme folds.Scheme
	Form   field.Form
}

// Key names one fit of a search, and with the seed decides all of it.
type Key struct {
	Setting
	Fold  int // the fold that it leaves out
	Start int
}

func (k Key) fold() folds.Fold { return folds.Fold{Index: k.Fold, Scheme: k.Scheme} }

// Fit is the state of a fit between two cycles. It is never changed in place.
type Fit struct {
	Evaluations int
	Finished    bool
	Weights     *field.Weights
	Curve       []float64 // the cost for each label, after each iteration
}

// draw draws starting weights. Settings that are compared get the same draws, as far as their sizes allow.
func (t *targetSearch) draw(key Key) *field.Weights {
	stream := uint64(key.Fold+2)<<32 | uint64(key.Start)
	return t.scales[key.Form.Log].starter.Draw(key.Form, key.Gates, key.Mean != EdgeFreeMean, rand.New(rand.NewPCG(t.options.Seed, stream)))
}

// origin is a start that owes something to an earlier fit.
type origin struct {
	weights *field.Weights
	warm    bool // the gates are trained already
}

// warm reports whether a setting's fits can start from another's. The paper's field
// is tuned from nothing each time: its gates and edges settle together, and stay where they are.
func warm(next, from Setting) bool {
	return next.Mean == from.Mean && next.Gates == from.Gates && next.Scheme == from.Scheme &&
		next.Form.Log == from.Form.Log && next.Form.Residual == from.Form.Residual && (next.Form != from.Form || next.Form.Residual)
}

// startFrom has some fits start from what they can use of a candidate's. Trained gates
// pass only to a fit of the same fold, for on another they would have seen its held-out labels.
func (t *targetSearch) startFrom(c *candidate, keys []Key) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, key := range keys {
		switch same := (Key{c.Setting, key.Fold, key.Start}); {
		case t.charged[key]:
		case warm(key.Setting, c.Setting) && slices.Contains(c.members, same):
			t.origins[key] = origin{t.scales[key.Form.Log].starter.Adapt(t.fits[same].Weights, key.Form), true}
		case key.Form == c.Form && key.Form.Residual:
			t.origins[key] = origin{t.draw(key).WithFieldOf(t.fits[c.members[0]].Weights), false}
		}
	}
}

// compiled is the cost that a fit minimises.
type compiled struct {
	objective *graph.Objective
	total     optim.Objective // over all parts of the data
	network   *field.Network
	metric    *field.Metric
	labels    int
	fewest    int // iterations
}

func (t *targetSearch) compile(key Key, w *field.Weights) (*compiled, error) {
	scale := t.scales[key.Form.Log]
	part, y := t.split.Training(key.fold(), scale.y)
	p, err := part.Problem(w)
	if err != nil {
		return nil, err
	}
	p.Y = y
	c := &compiled{network: w.Network(scale.TargetScaling), labels: int(t.batch.Total(float64(tabular.CountPresent(y)))), fewest: fewestIterations}
	lambda := t.options.penalty(key.Theta)
	c.metric = field.NewMetric(c.network, t.samples[key.Form.Inputs()](), lambda, c.labels)
	if t.batch.Team.Rank() > 0 {
		lambda = field.Penalty{} // it counts once
	}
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
	if t.origins[key].warm {
		c.fewest = fewestWarmIterations
	}
	c.objective.SetThreads(threads)
	if c.total, err = t.overParts(c.objective); err != nil {
		return err
	}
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
	result, err := optim.Minimize(ctx, c.total, &optim.LBFGS{Memory: longestCycle, MaxStep: longestStep}, &optim.Settings{
		SkipCurvature: true,
		Threads:       1, // there are few parameters
		Iterations:    min(max(int(float64(done)*cycleGrowth), firstCycle), longestCycle, most-done),
		Callback: func(p optim.Progress) error {
			after.Curve = append(after.Curve, p.Cost/float64(c.labels)+t.scales[key.Form.Log].logSlope)
			t.report(key, after.Curve[len(after.Curve)-1], work)
			t.keepStep()
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	after.Weights, after.Evaluations = field.Common(t.batch, c.network.Weights()), before.Evaluations+result.Evaluations
	now, rigid := len(after.Curve), after.Weights.LimitEdges(t.Features.Degrees, stiffest)
	after.Finished = rigid || now >= most || now == done || result.Status.Converged()
	if t.options.Iterations == 0 && now >= c.fewest && done > 0 {
		after.Finished = after.Finished || after.Curve[done-1]-after.Curve[now-1] < leastGain*float64(now-done)
	}
	return after, nil
}

// trainAll finishes some fits, and charges their work to the budget.
func (t *targetSearch) trainAll(ctx context.Context, keys []Key) error {
	if err := t.deal(ctx, keys); err != nil {
		return err
	}
	for _, key := range keys {
		if !t.charged[key] {
			t.charged[key] = true
			t.spent += float64(t.current(key).Evaluations) * t.budget.evaluation(key.Setting)
		}
	}
	return nil
}
