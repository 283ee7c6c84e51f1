package ccnf

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/layers"
)

// Fit trains a CCNF on the labels of some sequences. Missing labels are
// integrated out. The same data, settings and seed give the same model, on any
// number of cores. If ctx ends first, Fit returns the best model so far, with
// a nil error and a [Result.Status] that says so.
func Fit(ctx context.Context, sequences []Sequence, config Config) (*Model, *Result, error) {
	job, err := sequenceJob(sequences, config)
	if err != nil {
		return nil, nil, err
	}
	return job.fit(ctx)
}

// job is a request to fit, in checked form.
type job struct {
	config    Config
	sequences []Sequence
	names     []string    // of the targets
	labels    [][]float64 // by target, stacked
	schema    *schema     // nil without a table
	notes     []string
}

func sequenceJob(sequences []Sequence, config Config) (*job, error) {
	types := config.edgeTypes()
	if err := errors.Join(config.check(), types.check()); err != nil {
		return nil, err
	}
	if _, err := checkShapes(sequences, 0); err != nil {
		return nil, err
	}
	var notes []string
	for _, e := range types.all {
		if e.links != nil {
			if err := e.links.checkNodes(sequences, linkNumber); err != nil {
				return nil, fmt.Errorf("edges %q: %w", e, err)
			}
			notes = append(notes, e.links.noteIdle(sequences, e.linkPlace)...)
		}
	}
	y, err := stackLabels(sequences)
	return &job{config: config, sequences: sequences, names: []string{"y"}, labels: [][]float64{y}, notes: notes}, err
}

// run is what the searches for several targets share.
type run struct {
	config   *Config
	types    edgeTypes
	shell    Model // the model, but for its targets
	sample   *featureSample
	budget   budget
	searches []*search
	cores    int
	slots    *semaphore.Weighted // one for each core

	mutex      sync.Mutex // guards what follows, and each search's standing
	iterations int
	checkpoint checkpointing
}

var errTimeLimit = errors.New("the time limit has passed")

func (j *job) fit(ctx context.Context) (*Model, *Result, error) {
	if j.config.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, j.config.TimeLimit, errTimeLimit)
		defer cancel()
	}
	r, err := j.prepare()
	if err != nil {
		return nil, nil, err
	}
	resumed, err := r.resume()
	if err != nil {
		return nil, nil, err
	}
	result := &Result{Notes: slices.Concat(j.notes, resumed)}
	switch err := r.searchAll(ctx); {
	case err == nil:
	case ctx.Err() == nil || !errors.Is(err, ctx.Err()):
		return nil, nil, err
	case errors.Is(context.Cause(ctx), errTimeLimit):
		result.Status = TimeLimit
	default:
		result.Status = Cancelled
	}
	if err := r.save(); err != nil {
		result.Notes = append(result.Notes, fmt.Sprintf("The last checkpoint was not written: %v", err))
	}
	model := r.model()
	for i, s := range r.searches {
		result.Targets = append(result.Targets, model.targets[i].Training.clone())
		result.Targets[i].Gradient = s.gradient
		result.Notes = append(result.Notes, s.notes()...)
	}
	return model, result, nil
}

func (j *job) prepare() (*run, error) {
	r := &run{config: &j.config, types: j.config.edgeTypes(), cores: runtime.GOMAXPROCS(0)}
	r.slots = semaphore.NewWeighted(int64(r.cores))
	c, err := stack(j.sequences, 0, r.types)
	if err != nil {
		return nil, err
	}
	whole, err := c.layout(indices(len(j.sequences)), true)
	if err != nil {
		return nil, err
	}
	if r.checkpoint.fingerprint, err = j.fingerprint(c); err != nil {
		return nil, err
	}
	r.shell = Model{types: r.types, degrees: degrees(c.topologies), features: newFeatureScaling(c.x, j.config.CCRF), schema: j.schema}
	r.shell.features.apply(c.x)
	r.sample, r.budget = newFeatureSample(c.x), newBudget(whole, c.features(), r.config)
	for i, name := range j.names {
		s, err := r.newSearch(name, j.labels[i], c, whole)
		if err != nil {
			return nil, err
		}
		r.searches = append(r.searches, s)
	}
	return r, nil
}

func (r *run) newSearch(name string, y []float64, c *corpus, whole *layers.FieldLayout) (*search, error) {
	scaling, err := newTargetScaling(name, y, r.types.sparsity() > 0)
	if err != nil {
		return nil, err
	}
	y = scaling.scaled(y)
	s := &search{
		run: r, name: name, scaling: scaling, charged: map[fitKey]bool{},
		split:   newSplit(c, whole, y, r.budget.probed, rand.New(rand.NewPCG(r.config.Seed, 0))),
		starter: newStarter(c.x, y, scaling, r.shell.degrees, r.config),
	}
	usual := s.usualSetting()
	if !s.fitsInMemory(usual.Gates) {
		return nil, fmt.Errorf("%d fits of %d gates on %d features pass the limit of %d weights", s.averaged(), usual.Gates, c.features(), maxGateWeights)
	}
	s.fits, s.draft = map[fitKey]*fit{}, &fit{weights: s.start(fitKey{usual, noFold, 0})}
	return s, nil
}

func (s *search) fitsInMemory(gates int) bool {
	return s.sample.width*gates*s.averaged() <= maxGateWeights
}

func (r *run) searchAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range r.searches {
		group.Go(func() error {
			if err := s.checkGradient(ctx); err != nil {
				return err
			}
			err := s.choose(ctx)
			r.mutex.Lock()
			defer r.mutex.Unlock()
			s.finished = err == nil
			return err
		})
	}
	return group.Wait()
}

func (s *search) checkGradient(ctx context.Context) error {
	if !s.config.CheckGradient {
		return nil
	}
	key := fitKey{s.usualSetting(), noFold, 0}
	objective, _, err := s.objective(key, s.start(key))
	if err != nil {
		return err
	}
	if s.gradient, err = gradcheck.CheckContext(ctx, objective, &gradcheck.Settings{Seed: s.config.Seed}); err != nil {
		return fmt.Errorf("checking the gradient for %q: %w", s.name, err)
	}
	return nil
}

// sideBySide does n tasks, with no more at once, over all targets, than there are cores.
func (r *run) sideBySide(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	group, inner := errgroup.WithContext(ctx)
	for i := range n {
		if r.slots.Acquire(inner, 1) != nil {
			break
		}
		group.Go(func() error {
			defer r.slots.Release(1)
			return task(inner, i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// threadsFor shares the cores among so many fits for each target.
func (r *run) threadsFor(fits int) int { return max(r.cores/(fits*len(r.searches)), 1) }

// model returns the best model so far. The caller holds the mutex, or no search is running.
func (r *run) model() *Model {
	m := r.shell
	for _, s := range r.searches {
		m.targets = append(m.targets, s.outcome())
	}
	return &m
}
