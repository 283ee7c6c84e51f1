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

// origin says what a fit's start owes to an earlier fit. The zero value is nothing.
type origin struct {
	source Key
	warm   bool // it has the source's gates, and not only its field
}

// warm reports whether a setting's fits can start from another's. The paper's field
// is tuned from nothing each time: its gates and edges settle together, and stay where they are.
// So is another mean, which is cheap, and would gain as much from the longer training as from a further input.
func warm(next, from Setting) bool {
	return next.Mean == FieldMean && from.Mean == FieldMean && next.Gates == from.Gates && next.Scheme == from.Scheme &&
		next.Form.Log == from.Form.Log && next.Form.Residual == from.Form.Residual && (next.Form != from.Form || next.Form.Residual)
}

// originOf returns what a fit can use of a candidate's, which may be nil. Trained gates
// pass only to a fit of the same fold, for on another they would have seen its held-out labels.
func originOf(key Key, c *candidate) origin {
	if c == nil {
		return origin{}
	}
	if same := (Key{c.Setting, key.Fold, key.Start}); warm(key.Setting, c.Setting) && slices.Contains(c.members, same) {
		return origin{same, true}
	}
	if key.Form == c.Form && key.Form.Residual {
		return origin{c.members[0], false}
	}
	return origin{}
}

// startFrom has those of some fits that are yet to be made start from a candidate's.
func (t *targetSearch) startFrom(c *candidate, keys []Key) {
	for _, key := range keys {
		if !t.charged[key] {
			t.origins[key] = originOf(key, c)
		}
	}
}

// start returns a fit before its first iteration.
func (t *targetSearch) start(p prospect) *Fit {
	switch {
	case p.warm:
		return &Fit{Weights: t.scales[p.Form.Log].starter.Adapt(t.recordOf(p.source).Weights, p.Form)}
	case p.origin != origin{}:
		return &Fit{Weights: t.draw(p.Key).WithFieldOf(t.recordOf(p.source).Weights)}
	}
	return &Fit{Weights: t.draw(p.Key)}
}

// compiled is the cost that a fit minimises.
type compiled struct {
	objective *graph.Objective
	total     optim.Objective // over all parts of the data
	network   *field.Network
	metric    *field.Metric
	labels    int
	fewest    int // iterations
	threads   int
}

// useThreads never takes any away, since a change has the cost planned again.
func (c *compiled) useThreads(threads int) {
	if threads > c.threads {
		c.threads = threads
		c.objective.SetThreads(threads)
	}
}

func (t *targetSearch) compile(key prospect, w *field.Weights) (*compiled, error) {
	scale := t.scales[key.Form.Log]
	part, y := t.split.Training(key.fold(), scale.y)
	p, err := part.Problem(w)
	if err != nil {
		return nil, err
	}
	p.Y = y
	c := &compiled{network: w.Network(scale.TargetScaling), labels: int(t.batch.Total(float64(tabular.CountPresent(y)))), fewest: fewestIterations}
	if key.warm {
		c.fewest = fewestWarmIterations
	}
	lambda := t.options.penalty(key.Theta)
	c.metric = field.NewMetric(c.network, t.samples[key.Form.Inputs()](), lambda, c.labels, t.spacings)
	if t.batch.Team.Rank() > 0 {
		lambda = field.Penalty{} // it counts once
	}
	cost, g := c.network.Cost, graph.New()
	if key.Mean == SmoothedMean {
		cost = c.network.SquaredErrorCost
	}
	g.AddMetric(c.metric)
	if c.objective, err = graph.Compile(cost(g, p, lambda)); err != nil {
		return nil, err
	}
	c.total = c.objective
	return c, nil
}

// train carries a fit on to its end, or until ctx ends. It begins with no more than so many threads.
func (t *targetSearch) train(ctx context.Context, key Key, threads int) (err error) {
	guessed, leave := t.occupy(key)
	defer leave()
	p, f, work := prospect{key, t.origins[key]}, t.recordOf(key), t.budget.evaluation(key.Setting)
	report := func(cost float64) { t.report(key, cost, work) }
	var c *compiled
	if guessed != nil && guessed.fit != nil {
		f, c = guessed.fit, guessed.cost
		for _, cost := range f.Curve {
			report(cost)
		}
		t.keep(key, f)
	} else if f == nil {
		f = t.start(p)
	}
	if f.Finished {
		return nil
	}
	if c == nil {
		if c, err = t.compile(p, f.Weights); err != nil {
			return err
		}
	}
	c.useThreads(min(threads, t.threads(key.Setting)))
	if c.total, err = t.overParts(c.objective); err != nil {
		return err
	}
	for ; !f.Finished; c.useThreads(t.threads(key.Setting)) {
		if f, err = t.cycle(ctx, key, f, c, report); err != nil {
			return fmt.Errorf("fitting %q: %w", t.name, err)
		}
		if ctx.Err() != nil {
			t.offerProvisional(key, f)
			return ctx.Err()
		}
		t.keep(key, f)
	}
	return nil
}

// cycle passes the cost after each iteration to report.
func (t *targetSearch) cycle(ctx context.Context, key Key, before *Fit, c *compiled, report func(float64)) (*Fit, error) {
	if err := c.network.Set(before.Weights); err != nil {
		return nil, err
	}
	c.metric.Measure(before.Weights)
	done, most := len(before.Curve), t.budget.iterations
	after := &Fit{Curve: slices.Clone(before.Curve)}
	result, err := optim.Minimize(ctx, c.total, &optim.LBFGS{Memory: longestCycle, MaxStep: longestStep}, &optim.Settings{
		SkipCurvature: true,
		Threads:       1, // there are few parameters
		Iterations:    min(max(int(float64(done)*cycleGrowth), firstCycle), longestCycle, most-done),
		Callback: func(p optim.Progress) error {
			after.Curve = append(after.Curve, p.Cost/float64(c.labels)+t.scales[key.Form.Log].logSlope)
			report(after.Curve[len(after.Curve)-1])
			t.iterated(key.Setting)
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
			t.spent += float64(t.recordOf(key).Evaluations) * t.budget.evaluation(key.Setting)
		}
	}
	return nil
}
