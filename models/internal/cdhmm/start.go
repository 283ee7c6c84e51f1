package cdhmm

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/regimes"
)

// sweeps is how often a start alternates between the regressions and the probabilities.
const sweeps = 6

// Start sets the posterior from a guess at the regimes. Starts with other indices guess in other ways.
func (r *Trainer) Start(ctx context.Context, seed uint64, index int) error {
	pooled, err := r.pool()
	if err != nil {
		return err
	}
	return r.startFrom(ctx, pooled, r.guess(pooled, rand.New(rand.NewPCG(seed, uint64(index))), index))
}

func (r *Trainer) startFrom(ctx context.Context, pooled pooledFit, path []int) (err error) {
	probabilities := dense.New(r.data.Y.Rows, r.Regimes)
	for t, regime := range path {
		if regime != regimes.Unknown {
			probabilities.Row(t)[regime] = 1
		}
	}
	var moves dense.Matrix
	earlier := slices.Repeat([]dense.Matrix{pooled.weights}, r.Regimes)
	for sweep := 1; ; sweep++ {
		if err := cmp.Or(r.estimate(probabilities, pooled, earlier), r.Chain.Observe(probabilities, moves, r.data.Lengths)); err != nil {
			return err
		}
		if sweep == sweeps || r.Regimes == 1 || ctx.Err() != nil {
			return r.fitPriors()
		}
		if probabilities, moves, err = r.Infer(); err != nil {
			return err
		}
	}
}

// repair starts afresh from the present regimes, but gives up one of the two that would be missed least, and splits
// another. A start often spends two regimes on one thing and one on two, and no small step leads out of that.
func (r *Trainer) repair(ctx context.Context, seed uint64, index int) error {
	pooled, err := r.pool()
	if err != nil {
		return err
	}
	probabilities, _, err := r.Infer()
	if err != nil {
		return err
	}
	costs, err := r.Objective.EvalAt(r.nodes.steps, r.Position())
	if err != nil {
		return err
	}
	// instead holds what each regime's steps would cost in every other.
	n, path := r.Regimes, make([]int, r.data.Y.Rows)
	instead, missed, order := dense.New(n, n), make([]float64, n), make([]int, n)
	instead.TMul(probabilities, dense.View(costs.Data(), len(path), n), 0)
	for i := range n {
		own := instead.At(i, i)
		instead.Row(i)[i] = math.Inf(1)
		missed[i] = slices.Min(instead.Row(i)) - own
	}
	floats.Argsort(missed, order)
	random, spare := rand.New(rand.NewPCG(seed, uint64(index))), order[index%2]
	for t := range path {
		if path[t] = floats.MaxIdx(probabilities.Row(t)); path[t] == spare {
			path[t] = floats.MinIdx(instead.Row(spare))
		}
	}
	split := path[random.IntN(len(path))]
	for t, half := range r.cluster(r.describe(pooled, index), 2, random, func(t int) bool { return path[t] == split }) {
		if half == 1 {
			path[t] = spare
		}
	}
	return r.startFrom(ctx, pooled, path)
}

// A Contest is some starts, and then some repairs of the best so far.
type Contest struct {
	Seed            uint64
	First           int // the index of the first start
	Starts, Repairs int
	// Each is trained this long, or until it settles to within Nats.
	Iterations int
	Nats       float64
}

// Best leaves the posterior at the winner of a contest, and returns its cost.
func (r *Trainer) Best(ctx context.Context, c Contest, report func(cost float64)) (least float64, err error) {
	if r.Regimes < 3 || r.LeftToRight || r.data.Labels != nil {
		c.Repairs = 0
	}
	if r.Regimes == 1 {
		c.Starts = 1
	}
	var best []float64
	for i := range c.Starts + c.Repairs {
		start := r.Start
		if i >= c.Starts {
			start = r.repair
		}
		if err := start(ctx, c.Seed, c.First+i); err != nil {
			return 0, err
		}
		cost, _, err := r.Minimise(ctx, c.Iterations, c.Nats, report)
		if err != nil {
			return 0, err
		}
		if i == 0 || cost < least {
			best, least = r.Position(), cost
		}
		r.Objective.SetPosition(best)
	}
	return least, nil
}
