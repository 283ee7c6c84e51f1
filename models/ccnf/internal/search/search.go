// Package search chooses the CCNF's settings by validation inside the training data, and fits them.
// Its constants, and those of the packages below it, are in policy.go.
package search

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/enum"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// maxGateWeights bounds features × gates × fits, for one target.
const maxGateWeights = 50_000_000

// Mean has the values of ccnf.Mean.
type Mean int

// The means.
const (
	AutoMean Mean = iota
	FieldMean
	SmoothedMean
	EdgeFreeMean
)

// MeanNames spells the means.
func MeanNames[T ~int]() enum.Names[T] {
	return enum.Names[T]{"auto", "field", "smoothed", "edge-free"}
}

// Options holds what the user has fixed, as in ccnf.Config.
type Options struct {
	Gates, Restarts, Iterations int
	CCRF, Quick                 bool
	Mean                        Mean
	Alpha, Beta, Theta          *float64 // the penalties
	Seed                        uint64
}

// penalty converts λα and λβ to the model's units, and takes λθ as given.
func (o *Options) penalty(theta float64) field.Penalty {
	// A precision goes with the inverse square of the scale, and the penalty with its square.
	const ratio = labelShare / paperShare
	convert := func(lambda *float64) float64 {
		if lambda == nil {
			return 0
		}
		return *lambda * ratio * ratio * ratio * ratio
	}
	return field.Penalty{Alpha: convert(o.Alpha), Beta: convert(o.Beta), Theta: theta}
}

// Data is what a search learns from, in the user's units.
type Data struct {
	Batch  *field.Batch // the search scales its features in place
	Types  edges.Types
	Names  []string    // of the targets
	Labels [][]float64 // by target, stacked
}

// Search chooses and fits the model of each target, side by side.
type Search struct {
	Features field.FeatureScaling
	Degrees  []float64 // each edge type's mean degree

	run      *fit.Run
	options  Options
	types    edges.Types
	width    int // the number of features
	sample   *field.FeatureSample
	budget   budget
	targets  []*targetSearch
	recorded func() // is called when a fit has come further

	mutex sync.Mutex // guards each target's state
}

// targetSearch is the search for one target. Every step follows from the seed and from the fits
// before it, so a resumed search replays itself, and finds finished fits where it would have trained.
type targetSearch struct {
	*Search
	name    string
	labels  int
	scaling field.TargetScaling
	split   *folds.Split
	starter field.Starter

	spent   float64 // the work of the fits asked for so far
	charged map[Key]bool

	state
}

// New prepares a search. From then on it has a model, however poor.
func New(run *fit.Run, data Data, options Options) (*Search, error) {
	b := data.Batch
	whole, err := b.Layout(sequence.Indices(len(b.Topologies)), true)
	if err != nil {
		return nil, err
	}
	s := &Search{
		Features: field.NewFeatureScaling(b.X, options.CCRF), Degrees: edges.Degrees(b.Topologies),
		run: run, options: options, types: data.Types, width: b.Features(),
	}
	s.Features.Apply(b.X)
	s.sample, s.budget = field.NewFeatureSample(b.X, metricOptions), newBudget(whole, s.width, &options)
	for i, name := range data.Names {
		t, err := s.newTarget(name, data.Labels[i], b, whole)
		if err != nil {
			return nil, err
		}
		s.targets = append(s.targets, t)
	}
	return s, nil
}

func (s *Search) newTarget(name string, y []float64, b *field.Batch, whole *layers.FieldLayout) (*targetSearch, error) {
	scaling, err := field.NewTargetScaling(name, y, labelShare, s.types.Sparsity() > 0)
	if err != nil {
		return nil, err
	}
	y = scaling.Scaled(y)
	t := &targetSearch{Search: s, name: name, labels: tabular.CountPresent(y), scaling: scaling, charged: map[Key]bool{}}
	t.split = folds.NewSplit(b, whole, y, folds.Options{
		Folds: foldCount, Judged: s.budget.judged, FewestLabels: fewestValidated, JudgedPatches: judgedPatches, FewestShares: fewestShares,
	}, rand.New(rand.NewPCG(s.options.Seed, 0)))
	t.starter = field.NewStarter(b.X, y, scaling, field.StartOptions{
		Degrees: s.Degrees, Similarity: s.types.Similarity, CCRF: s.options.CCRF, EdgeRatio: startingEdgeRatio,
	})
	usual := s.usualSetting()
	if !s.fitsInMemory(usual.Gates) {
		return nil, fmt.Errorf("%d fits of %d gates on %d features pass the limit of %d weights", s.averaged(), usual.Gates, s.width, maxGateWeights)
	}
	t.fits, t.provisional = map[Key]*Fit{}, &Fit{Weights: t.start(Key{usual, folds.None, 0})}
	return t, nil
}

// averaged is about how many fits the model will average.
func (s *Search) averaged() int { return cmp.Or(s.options.Restarts, mostAveraged) }

func (s *Search) fitsInMemory(gates int) bool { return s.width*gates*s.averaged() <= maxGateWeights }

// Run searches until it is done or ctx ends. It calls recorded, perhaps concurrently, whenever [Search.Fits] has changed.
func (s *Search) Run(ctx context.Context, recorded func()) error {
	s.recorded = recorded
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range s.targets {
		group.Go(func() error {
			gradient, err := s.run.CheckGradient(ctx, t.usualObjective)
			if err != nil {
				return fmt.Errorf("target %q: %w", t.name, err)
			}
			err = t.choose(ctx)
			s.mutex.Lock()
			defer s.mutex.Unlock()
			t.gradient, t.finished = gradient, err == nil
			return err
		})
	}
	return group.Wait()
}

// UsualObjective compiles the cost of the first target's first setting, on all the data and at its start.
func (s *Search) UsualObjective() (*graph.Objective, error) { return s.targets[0].usualObjective() }

func (t *targetSearch) usualObjective() (*graph.Objective, error) {
	key := Key{t.usualSetting(), folds.None, 0}
	f, err := t.compile(key, t.start(key))
	if err != nil {
		return nil, err
	}
	return f.objective, nil
}
