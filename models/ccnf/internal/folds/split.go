package folds

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Options holds the constants of a [Split].
type Options struct {
	Folds         int
	Judged        int  // the first so many folds are those on which settings are compared
	FewestLabels  int  // with fewer there are no folds
	JudgedPatches int  // the patches in all the judged folds
	Runs          int  // of sequences, in all the folds
	ShortRuns     bool // a run has instead the size of a patch, as in the checkpoints of the first release
	FewestShares  int  // folds are of sequences only if the labels are at least so many times the largest one's
	HolesInFold   int  // a hole is cut so that a fold has room for at least so many
	DeepestBall   int  // the depth to which intervals are calibrated where the data have no holes
}

// Scheme says what the folds are made of.
type Scheme int

// The schemes.
const (
	Usual   Scheme = iota // whole sequences if there are enough of them, and else single nodes
	Patches               // large patches of the graph
	Holes                 // copies of the holes in the training labels
)

// Fold names the labels that a fit leaves out.
type Fold struct {
	Index  int // or None
	Scheme Scheme
}

// Split divides one target's labels into folds: of whole sequences if there
// are enough of them, and else of nodes. Its methods take a column over the whole batch.
//
// A node that is held out alone tests a prediction from known neighbours, and copies of the real
// holes test the filling of those. Neither tests a prediction from the features, since the neighbours
// have nearly its features and its error: a mean that has only memorised them would do well. Patches do.
type Split struct {
	batch    *field.Batch
	labelled *field.Part // the sequences that have a label
	byNode   bool

	hidden          [Holes + 1][][]int // by scheme and fold: the rows that are held out; nil without folds
	gaps            [][]int            // layouts of further labels to withhold: copies of the holes, or balls; nil if the folds are deep enough
	inside, outside []*field.Part      // by fold, if the folds are of sequences
}

// NewSplit makes folds, unless none is to be judged or the labels are too few.
func NewSplit(b *field.Batch, y []float64, options Options, rng *rand.Rand) *Split {
	sizes := make([]int, len(b.Topologies))
	for i := range sizes {
		sizes[i] = tabular.CountPresent(y[b.Starts[i]:b.Starts[i+1]])
	}
	sequences := slices.DeleteFunc(sequence.Indices(len(sizes)), func(i int) bool { return sizes[i] == 0 })
	s, labels := &Split{batch: b, labelled: b.Part(sequences)}, tabular.CountPresent(y)
	if options.Judged == 0 || labels < options.FewestLabels {
		return s
	}
	patch := max(labels*options.Judged/(options.Folds*options.JudgedPatches), 1)
	if s.byNode = b.Anywhere(len(sequences) < options.Folds || options.FewestShares*slices.Max(sizes) > labels); s.byNode {
		s.hidden[Usual] = members(dealPatches(b, y, 1, options.Folds, rng), options.Folds)
		s.hidden[Patches] = members(dealPatches(b, y, patch, options.Folds, rng), options.Folds)
	} else {
		runOf, totals := shortRuns(sizes, patch)
		if !options.ShortRuns {
			runOf, totals = longRuns(b, sizes, options.Runs, options.Folds)
		}
		foldOf := sequence.Take(Deal(totals, options.Folds, rng), runOf)
		for fold := range options.Folds {
			s.inside = append(s.inside, b.Part(slices.DeleteFunc(slices.Clone(sequences), func(i int) bool { return foldOf[i] != fold })))
			s.outside = append(s.outside, b.Part(slices.DeleteFunc(slices.Clone(sequences), func(i int) bool { return foldOf[i] == fold })))
		}
	}
	if len(b.Types.All) > 0 {
		s.makeGaps(y, options, rng)
	}
	return s
}

func members(foldOf []int, folds int) [][]int {
	rows := make([][]int, folds)
	for row, fold := range foldOf {
		if fold != None {
			rows[fold] = append(rows[fold], row)
		}
	}
	return rows
}

func (s *Split) makeGaps(y []float64, options Options, rng *rand.Rand) {
	adjacent, largest := s.batch.Whole().Adjacency(), max(len(y)/(options.Folds*options.HolesInFold), 1)
	labelled := slices.DeleteFunc(sequence.Indices(len(y)), func(i int) bool { return math.IsNaN(y[i]) })
	shapes := holeShapes(adjacent, adjacent.Depths(y), largest)
	hasHoles := !s.batch.Anywhere(len(shapes) == 0)
	if !hasHoles {
		shapes = balls(adjacent, labelled, options.DeepestBall, largest, rng)
	}
	if s.gaps = scatter(adjacent, shapes, labelled, options.Folds, rng); hasHoles && s.byNode {
		// On a map a copy may land among closer sites, where it is less deep, so balls are withheld as well.
		if s.hidden[Holes], s.gaps = s.gaps, nil; s.batch.Types.OnOneMap() {
			s.gaps = scatter(adjacent, balls(adjacent, labelled, options.DeepestBall, largest, rng), labelled, options.Folds, rng)
		}
	}
}

// Validates reports whether there are folds.
func (s *Split) Validates() bool { return s.byNode || s.inside != nil }

// ByNode reports whether the folds are of nodes.
func (s *Split) ByNode() bool { return s.byNode }

// FieldScheme returns the scheme on which a field is judged.
func (s *Split) FieldScheme() Scheme {
	if s.hidden[Holes] != nil {
		return Holes
	}
	return Usual
}

func hide(y []float64, rows []int) []float64 {
	y = slices.Clone(y)
	for _, row := range rows {
		y[row] = math.NaN()
	}
	return y
}

// Training returns the sequences that have labels outside a fold, and those labels.
func (s *Split) Training(f Fold, y []float64) (*field.Part, []float64) {
	switch {
	case f.Index == None:
		return s.labelled, s.labelled.Pick(y)
	case s.byNode:
		return s.labelled, s.labelled.Pick(hide(y, s.hidden[f.Scheme][f.Index]))
	}
	return s.outside[f.Index], s.outside[f.Index].Pick(y)
}

// Test is some labels that a fit has not seen, and those that are given when it predicts them. Both are NaN elsewhere.
type Test struct {
	*field.Part
	Scored, Given []float64
}

// HeldOut returns a fold's labels. Those outside it are given.
func (s *Split) HeldOut(f Fold, y []float64) Test {
	if !s.byNode {
		scored := s.inside[f.Index].Pick(y)
		return Test{s.inside[f.Index], scored, tabular.Missing(len(scored))}
	}
	scored, rows := tabular.Missing(len(y)), s.hidden[f.Scheme][f.Index]
	for _, row := range rows {
		scored[row] = y[row]
	}
	return Test{s.labelled, s.labelled.Pick(scored), s.labelled.Pick(hide(y, rows))}
}

// InGaps returns tests of a fold's labels inside gaps like the real ones. Unless the fold is made of those, further
// labels are withheld so that some of the fold's lie deep in a gap, in so many layouts.
func (s *Split) InGaps(f Fold, y []float64, layouts int) (tests []Test) {
	test := s.HeldOut(f, y)
	if s.byNode && len(s.batch.Types.All) > 0 {
		tests = append(tests, test)
	}
	for i := range min(layouts, len(s.gaps)) {
		given := test.Pick(hide(y, s.gaps[(f.Index+i)%len(s.gaps)]))
		deep := Test{test.Part, slices.Clone(test.Scored), given}
		for row, label := range given {
			if !math.IsNaN(label) {
				deep.Scored[row] = math.NaN()
			}
			if s.byNode && math.IsNaN(test.Given[row]) {
				given[row] = math.NaN()
			}
		}
		tests = append(tests, deep)
	}
	return tests
}
