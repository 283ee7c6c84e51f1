package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/internal/bridge"
	"github.com/seawhip/seawhip/graph/internal/op"
)

// SampleSettings adjusts [Sample]. The zero value, like a nil pointer, runs four chains of
// 1,000 draws, each after 1,000 of warm-up.
type SampleSettings struct {
	// Chains run in parallel, unless the cost has a [graph.Op], which may keep state. Zero means 4.
	Chains int
	// Warmup and Draws are the iterations of each chain that tune it, and that are kept. Zero means 1,000.
	Warmup, Draws int
	// Seed fixes the draws, whatever the number of threads.
	Seed uint64
	// Dense has the metric learn the parameters' correlations, and not just their scales.
	// It pays where they are strong, for up to some hundreds of values.
	Dense bool
	// Acceptance, below 1, is what the step is tuned to. Zero means 0.8. More gives shorter steps,
	// and fewer divergences. Those in the warm-up raise it, to 0.96 at most.
	Acceptance float64
	// MaxDepth limits a trajectory to 2^MaxDepth steps. Zero means 10.
	MaxDepth int
	// Jitter is how far each raw value may be moved at random for a chain's start.
	// Zero means 1, and a negative value starts every chain at the parameters' values.
	Jitter float64
	// Level is the probability within the summary's intervals. Zero means 0.95.
	Level float64
	// Progress, if not nil, is told of each iteration that any chain completes, one call at a time.
	Progress func(done, total int)
}

const (
	maxDrawn = 1 << 28 // numbers in all the draws: 2 GiB
	maxDense = 2048    // values in a matrix whose eigenvectors are needed
)

func (s *SampleSettings) withDefaults(dim int) (*SampleSettings, error) {
	var c SampleSettings
	if s != nil {
		c = *s
	}
	c.Chains, c.Warmup, c.Draws, c.MaxDepth = cmp.Or(c.Chains, 4), cmp.Or(c.Warmup, 1000), cmp.Or(c.Draws, 1000), cmp.Or(c.MaxDepth, 10)
	c.Acceptance, c.Jitter, c.Level = cmp.Or(c.Acceptance, 0.8), max(cmp.Or(c.Jitter, 1), 0), cmp.Or(c.Level, defaultLevel)
	switch {
	case min(c.Chains, c.Warmup, c.Draws) < 0:
		return nil, fmt.Errorf("SampleSettings.Chains, Warmup and Draws are %d, %d and %d, and none may be negative", c.Chains, c.Warmup, c.Draws)
	case c.MaxDepth < 0 || c.MaxDepth > 20:
		return nil, fmt.Errorf("SampleSettings.MaxDepth is %d, and must be from 1 to 20", c.MaxDepth)
	case !finite(c.Jitter):
		return nil, fmt.Errorf("SampleSettings.Jitter is %v", c.Jitter)
	case float64(c.Chains)*float64(c.Draws)*float64(dim) > maxDrawn:
		return nil, fmt.Errorf("%d chains of %d draws of %d values are past the limit of %d numbers", c.Chains, c.Draws, dim, maxDrawn)
	case c.Dense && dim > maxDense:
		return nil, fmt.Errorf("SampleSettings.Dense is for up to %d values, and there are %d", maxDense, dim)
	}
	return &c, errors.Join(checkProbability("SampleSettings.Acceptance", c.Acceptance), checkProbability("SampleSettings.Level", c.Level))
}

// Sample draws the free parameters from the density exp(−cost), by the no-U-turn sampler.
// That is a density of the constrained values: the constraints' Jacobians are added here, and a
// parameter with no prior is uniform on its support. The parameters keep their values.
//
// If the context ends, its error comes with the draws that all chains have made, if any.
func Sample(ctx context.Context, cost *graph.Node, settings *SampleSettings) (*Posterior, error) {
	plain, err := compile(cost)
	if err != nil {
		return nil, err
	}
	if settings, err = settings.withDefaults(plain.Dim()); err != nil {
		return nil, err
	}
	run := &sampling{settings: settings, cost: withJacobians(cost, plain.Params())}
	chains := make([]*chain, settings.Chains)
	group, groupCtx := errgroup.WithContext(ctx)
	if op.Contains([]*op.Node{bridge.Inner(cost)}, op.IsSerial) {
		group.SetLimit(1)
	}
	for i := range chains {
		chains[i] = &chain{}
		group.Go(func() error {
			if err := run.fill(groupCtx, chains[i], i); err != nil {
				return fmt.Errorf("chain %d: %w", i, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	draws := len(slices.MinFunc(chains, func(a, b *chain) int { return len(a.energies) - len(b.energies) }).energies)
	if draws == 0 {
		return nil, context.Cause(ctx)
	}
	p, err := newPosterior(cost, plain, chains, draws, settings)
	if err == nil && draws < settings.Draws {
		err = context.Cause(ctx)
	}
	return p, err
}

// A sampling is what the chains of one run share.
type sampling struct {
	settings *SampleSettings
	cost     *graph.Node // of the raw values

	reporting sync.Mutex
	done      int
}

// A chain is what one sampler gave after its warm-up.
type chain struct {
	raw         []float64 // the draws, end to end
	energies    []float64
	transitions []transition
	gradients   int // with those of the warm-up
}

// fill runs the chain with some number, which with the seed decides all that it does.
func (r *sampling) fill(ctx context.Context, c *chain, number int) error {
	objective, err := graph.Compile(r.cost)
	if err != nil {
		return err
	}
	objective.SetThreads(max(runtime.GOMAXPROCS(0)/r.settings.Chains, 1))
	s := newNUTS(objective, rand.New(rand.NewPCG(r.settings.Seed, uint64(number))))
	if err := s.begin(r.settings.Jitter); err != nil {
		return err
	}
	tuning, err := newWarmup(s, r.settings)
	c.raw = make([]float64, 0, r.settings.Draws*objective.Dim())
	for i := -r.settings.Warmup; i < r.settings.Draws && err == nil && ctx.Err() == nil; i++ {
		t := s.advance(r.settings.MaxDepth)
		if err = s.err; i >= 0 {
			c.raw, c.energies, c.transitions = append(c.raw, s.current.x...), append(c.energies, s.current.energy()), append(c.transitions, t)
		} else if err == nil {
			err = tuning.learn(t)
		}
		r.report()
	}
	c.gradients = s.gradients
	return err
}

func (r *sampling) report() {
	if s := r.settings; s.Progress != nil {
		r.reporting.Lock()
		defer r.reporting.Unlock()
		r.done++
		s.Progress(r.done, s.Chains*(s.Warmup+s.Draws))
	}
}

// begin puts the chain at a random point near the parameters' values. The distance shrinks until
// the cost there is not absurd, as it would be for the coefficient of a column in large units.
func (s *nuts) begin(jitter float64) error {
	const tries = 60
	given := make([]float64, s.objective.Dim())
	s.objective.Position(given)
	cost, err := s.objective.Evaluate(given, s.current.gradient)
	if err != nil {
		return fmt.Errorf("at the start, %w", err)
	}
	for range tries {
		for i, v := range given {
			s.current.x[i] = v + jitter*(2*s.Float64()-1)
		}
		if s.evaluate(s.current); s.current.cost < cost+10*float64(len(given)) {
			return nil
		}
		jitter /= 2
	}
	copy(s.current.x, given)
	s.evaluate(s.current)
	return s.err
}
