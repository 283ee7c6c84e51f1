// Package search chooses the CCNF's settings by validation inside the training data, and fits them.
// Its constants, and those of the packages below it, are in policy.go.
package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/enum"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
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
	On, Off                     field.Form // the parts that the model must have, and must not, but for what Data.Logs fixes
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
	Batch  *field.Batch // the search fills and scales its features in place
	Names  []string     // of the targets
	Labels [][]float64  // by target, stacked
	Logs   []bool       // by target: whether it is on the log scale; nil: chosen
	Table  bool         // a feature may be missing
}

// Search chooses and fits the model of each target, side by side.
type Search struct {
	Features field.Features
	Types    edges.Types // with what the training data say of them

	run       *fit.Run
	options   Options
	batch     *field.Batch
	samples   map[field.Form]func() *field.FeatureSample // by the form's inputs
	budget    budget
	shortRuns bool
	targets   []*targetSearch
	idle      []string      // notes on parts that were asked for and cannot act
	cores     int           // that can work at once
	iterated  func(Setting) // is called after each iteration; see inStep
	recorded  func()        // is called when a fit has come further

	mutex sync.Mutex // guards each target's state
}

// targetSearch is the search for one target. Every step follows from the seed and from the fits
// before it, so a resumed search replays itself, and finds finished fits where it would have trained.
type targetSearch struct {
	*Search
	name        string
	labels      int
	nonNegative bool
	spacings    edges.Spacings
	span        field.Span // without slopes
	split       *folds.Split
	scales      map[bool]*scale // by whether it is the log scale; only those that may be used
	starts      int             // the fits to each judged fold

	spent   float64 // the work of the fits asked for so far, but for those that choose the form
	charged map[Key]bool
	origins map[Key]origin
	steps   []step // the one that is being taken, and those after it
	ahead   lookahead

	state
}

// scale is a target's labels in the model's units.
type scale struct {
	field.TargetScaling
	y        []float64
	starter  field.Starter
	logSlope float64 // the mean over the labels
}

// New prepares a search. From then on it has a model, however poor.
func New(run *fit.Run, data Data, options Options) (*Search, error) {
	b := data.Batch
	var fill *field.FillOptions
	if data.Table {
		fill = &fillOptions
	}
	if !options.Off.DistanceWeights {
		b.MeasureFalloff(falloffRadius)
	}
	s := &Search{Features: field.NewFeatures(b, options.CCRF, fill), Types: b.Types, run: run, options: options, batch: b, iterated: func(Setting) {}}
	s.cores = min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	s.limitForms()
	s.samples = map[field.Form]func() *field.FeatureSample{}
	for _, form := range []field.Form{{}, {Indicators: true}, {Neighbourhood: true}, {Indicators: true, Neighbourhood: true}} {
		s.samples[form] = sync.OnceValue(func() *field.FeatureSample { return field.NewFeatureSample(b, form, metricOptions) })
	}
	var err error
	if s.budget, err = newBudget(b, &s.Features, &s.options); err != nil {
		return nil, err
	}
	for i := range data.Names {
		t, err := s.newTarget(data, i)
		if err != nil {
			return nil, err
		}
		s.targets = append(s.targets, t)
	}
	return s, nil
}

func (s *Search) newTarget(data Data, i int) (*targetSearch, error) {
	name, y := data.Names[i], data.Labels[i]
	sampleX, sample := s.batch.LabelSample(y)
	least, _, err := field.LabelRange(name, sample)
	if err != nil {
		return nil, err
	}
	t := &targetSearch{
		Search: s, name: name, labels: int(s.batch.Total(float64(tabular.CountPresent(y)))), nonNegative: least >= 0, starts: 2,
		scales: map[bool]*scale{}, charged: map[Key]bool{}, origins: map[Key]origin{},
	}
	t.span, t.split = field.NewSpan(s.batch, y), s.newSplit(y)
	t.spacings = field.Pool(s.batch, edges.NewSpacings(s.batch.Topologies, len(s.Types.All), y), edges.Spacings.Closer)
	// One graph gets one fit to each fold if fits are dear, and also if every fold is judged, which evens out the starts already.
	if t.split.ByNode() && (s.budget.scarce || s.budget.judged == foldCount) {
		t.starts = 1
	}
	log, err := tabular.NewLog(sample)
	switch asked := data.Logs != nil && data.Logs[i]; {
	case asked && err != nil:
		return nil, fmt.Errorf("Columns.Log: target %q: %w", name, err)
	case asked:
		t.scales[true] = t.newScale(y, sampleX, sample, log)
	case data.Logs == nil && err == nil && t.split.Validates() && s.maySuitLog(sample, log):
		t.scales[true] = t.newScale(y, sampleX, sample, log)
		fallthrough
	default:
		t.scales[false] = t.newScale(y, sampleX, sample, tabular.Log{})
	}
	usual := t.usualSetting()
	if !s.fitsInMemory(usual) {
		return nil, fmt.Errorf("%d fits of %d gates on %d features pass the limit of %d weights",
			s.averaged(), usual.Gates, s.Features.Width(usual.Form), maxGateWeights)
	}
	if s.inParts() {
		s.samples[usual.Form.Inputs()]() // see deal
	}
	t.fits, t.provisional = map[Key]*Fit{}, &Fit{Weights: t.draw(Key{usual, folds.None, 0})}
	return t, nil
}

func (s *Search) newSplit(y []float64) *folds.Split {
	return folds.NewSplit(s.batch, y, folds.Options{
		Folds: foldCount, Judged: s.budget.judged, FewestLabels: fewestValidated, JudgedPatches: judgedPatches, FewestShares: fewestShares,
		Runs: sequenceRuns, ShortRuns: s.shortRuns, HolesInFold: holesInFold, DeepestBall: deepestBall,
	}, rand.New(rand.NewPCG(s.options.Seed, 0)))
}

// UseShortRuns deals the folds as the first release did, so that the fits in its checkpoints have not seen their held-out labels.
func (s *Search) UseShortRuns() {
	s.shortRuns = true
	for _, t := range s.targets {
		t.split = s.newSplit(t.scales[t.usualSetting().Form.Log].y)
	}
}

// ShortRuns reports whether [Search.UseShortRuns] was called.
func (s *Search) ShortRuns() bool { return s.shortRuns }

func (t *targetSearch) newScale(y []float64, sampleX *graph.Array, sample []float64, log tabular.Log) *scale {
	scaling := field.NewTargetScaling(sample, labelShare, t.Types.Sparsity() > 0, log)
	c := &scale{TargetScaling: scaling, y: scaling.Scaled(y)}
	sample = scaling.Scaled(sample)
	c.logSlope = scaling.LogSlope(stat.Mean(present(sample), nil))
	c.starter = field.NewStarter(sampleX, sample, scaling, field.StartOptions{
		Features: &t.Features, Similarity: t.Types.Similarity, CCRF: t.options.CCRF,
		EdgeRatio: startingEdgeRatio, NewTerm: newTermShare, Spacings: t.spacings, SpacedDecay: spacedDecay,
	})
	return c
}

func present(y []float64) []float64 { return slices.DeleteFunc(slices.Clone(y), math.IsNaN) }

// averaged is about how many fits the model will average.
func (s *Search) averaged() int { return cmp.Or(s.options.Restarts, mostAveraged) }

func (s *Search) fitsInMemory(setting Setting) bool {
	return s.Features.Width(setting.Form)*setting.Gates*s.averaged() <= maxGateWeights
}

// Run searches until it is done or ctx ends. It calls recorded, perhaps concurrently, whenever [Search.Fits] has changed.
func (s *Search) Run(ctx context.Context, recorded func()) error {
	s.recorded = recorded
	sideBySide := len(s.targets)
	if s.inParts() {
		var release context.CancelFunc
		ctx, release = s.inStep(ctx)
		defer release()
		sideBySide = 1
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sideBySide)
	for _, t := range s.targets {
		ctx := fit.Branch(ctx)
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
	f, err := t.compile(prospect{Key: key}, t.draw(key))
	if err != nil {
		return nil, err
	}
	return f.objective, nil
}
