package folds

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Split divides one target's labels into folds: of whole sequences if there
// are enough of them, and else of nodes.
//
// A node that is held out alone tests a prediction from known neighbours. It
// does not test one from the features, since those neighbours have nearly its
// features and its error: a mean that has only memorised them would do well.
// So there is a second set of folds, made of patches of the graph.
type Split struct {
	batch       *field.Batch
	whole       *layers.FieldLayout
	labels      []float64
	labelled    []int // the sequences that have a label
	byNode      bool
	foldOf      []int // by sequence, or by row; nil if there are no folds
	patchFoldOf []int // by row, if byNode

	mutex   sync.Mutex
	layouts map[layoutKey]func() (*layers.FieldLayout, error)
}

// Options holds the constants of a [Split].
type Options struct {
	Folds         int
	Judged        int // the first so many folds are those on which settings are compared
	FewestLabels  int // with fewer there are no folds
	JudgedPatches int // the patches, or runs of sequences, in all the judged folds
	FewestShares  int // folds are of sequences only if the labels are at least so many times the largest one's
}

// Fold names the labels that a fit leaves out.
type Fold struct {
	Index   int  // or None
	Patches bool // of the folds that are made of patches
}

// Validates reports whether there are folds.
func (s *Split) Validates() bool { return s.foldOf != nil }

// ByNode reports whether the folds are of nodes.
func (s *Split) ByNode() bool { return s.byNode }

type layoutKey struct {
	fold          int
	inside, edges bool
}

// NewSplit makes folds, unless none is to be judged or
// the labels are too few. whole is the layout of all the batch.
func NewSplit(b *field.Batch, whole *layers.FieldLayout, y []float64, options Options, rng *rand.Rand) *Split {
	s := &Split{batch: b, whole: whole, labels: y, layouts: map[layoutKey]func() (*layers.FieldLayout, error){}}
	sizes := make([]int, len(b.Topologies))
	for i := range sizes {
		if sizes[i] = tabular.CountPresent(y[b.Starts[i]:b.Starts[i+1]]); sizes[i] > 0 {
			s.labelled = append(s.labelled, i)
		}
	}
	labels := tabular.CountPresent(y)
	if options.Judged == 0 || labels < options.FewestLabels {
		return s
	}
	patch := max(labels*options.Judged/(options.Folds*options.JudgedPatches), 1)
	if s.byNode = len(s.labelled) < options.Folds || options.FewestShares*slices.Max(sizes) > labels; s.byNode {
		s.foldOf, s.patchFoldOf = dealPatches(b, y, 1, options.Folds, rng), dealPatches(b, y, patch, options.Folds, rng)
	} else {
		s.foldOf = dealRuns(sizes, patch, options.Folds, rng)
	}
	return s
}

// outside returns the labels that a fit may see, where folds are of nodes.
func (s *Split) outside(key Fold) []float64 {
	if key.Patches {
		return Without(s.labels, s.patchFoldOf, key.Index)
	}
	return Without(s.labels, s.foldOf, key.Index)
}

// Training returns the data outside a fit's fold.
func (s *Split) Training(key Fold, withEdges bool) (field.Problem, error) {
	if key.Index == None || !s.byNode {
		return s.subset(layoutKey{fold: key.Index, edges: withEdges}, s.labels)
	}
	return s.subset(layoutKey{fold: None, edges: withEdges}, s.outside(key))
}

// HeldOut returns the sequences that have labels in a fit's fold, and those of their labels that are outside it.
func (s *Split) HeldOut(key Fold, withEdges bool) (p field.Problem, given []float64, err error) {
	if s.byNode {
		p, err = s.subset(layoutKey{fold: None, edges: withEdges}, s.labels)
		return p, s.batch.Pick(s.outside(key), 1, s.labelled), err
	}
	p, err = s.subset(layoutKey{key.Index, true, withEdges}, s.labels)
	return p, tabular.Missing(len(p.Y)), err
}

func (s *Split) subset(key layoutKey, y []float64) (field.Problem, error) {
	sequences := slices.DeleteFunc(slices.Clone(s.labelled), func(i int) bool {
		return key.fold != None && (s.foldOf[i] == key.fold) != key.inside
	})
	s.mutex.Lock()
	if s.layouts[key] == nil {
		s.layouts[key] = sync.OnceValues(func() (*layers.FieldLayout, error) {
			if key.edges && len(sequences) == len(s.batch.Topologies) {
				return s.whole, nil
			}
			return s.batch.Layout(sequences, key.edges)
		})
	}
	analyse := s.layouts[key]
	s.mutex.Unlock()
	layout, err := analyse()
	if err != nil {
		return field.Problem{}, err
	}
	features := s.batch.Features()
	x := graph.NewArray(s.batch.Pick(s.batch.X.Data(), features, sequences), layout.Rows(), features)
	return field.Problem{X: x, Y: s.batch.Pick(y, 1, sequences), Layout: layout}, nil
}
