package ccnf

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

const (
	validationFolds = 5
	fewestValidated = 4 * validationFolds // labels
	judgedPatches   = 15                  // fewer would be noisy, and more would be mostly border
	noFold          = -1
)

// dealFolds gives each item, in a seeded order, to the fold that has least so
// far. Large items go first, so that the folds come out even. An item of size 0 has noFold.
func dealFolds(sizes []int, folds int, rng *rand.Rand) []int {
	order := rng.Perm(len(sizes))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	fold, loads := slices.Repeat([]int{noFold}, len(sizes)), make([]int, folds)
	for _, item := range order {
		if sizes[item] > 0 {
			fold[item] = slices.Index(loads, slices.Min(loads))
			loads[fold[item]] += sizes[item]
		}
	}
	return fold
}

// dealRuns is dealFolds for sequences, in runs of neighbours with up to so many
// labels each. Neighbours are often alike: one day and the next, or two views of one thing.
func dealRuns(sizes []int, most int, rng *rand.Rand) []int {
	runOf, totals := make([]int, len(sizes)), []int{0}
	for i, size := range sizes {
		if total := totals[len(totals)-1]; total > 0 && total+size > most {
			totals = append(totals, 0)
		}
		runOf[i] = len(totals) - 1
		totals[runOf[i]] += size
	}
	return take(dealFolds(totals, validationFolds, rng), runOf)
}

// dealPatches is dealFolds for a corpus's nodes, in patches of neighbours with so many labels each.
func dealPatches(c *corpus, y []float64, size int, rng *rand.Rand) []int {
	patchOf, sizes := slices.Repeat([]int{noFold}, len(y)), []int{0}
	for i, t := range c.topologies {
		patch, labels, adjacent := patchOf[c.starts[i]:c.starts[i+1]], y[c.starts[i]:], neighbourLists(t)
		for seed := range t.Nodes {
			// A patch grows breadth first, and goes on from the next free node if it is hemmed in.
			for queue := []int32{int32(seed)}; len(queue) > 0; queue = queue[1:] {
				node, last := queue[0], len(sizes)-1
				if patch[node] != noFold {
					continue
				}
				patch[node], queue = last, append(queue, adjacent[node]...)
				if sizes[last] += countKnown(labels[node : node+1]); sizes[last] == size {
					sizes = append(sizes, 0)
					break
				}
			}
		}
	}
	return take(dealFolds(sizes, validationFolds, rng), patchOf)
}

func neighbourLists(t *layers.Topology) [][]int32 {
	adjacent := make([][]int32, t.Nodes)
	for _, edges := range slices.Concat(t.Similarity, t.Sparsity) {
		for _, e := range edges {
			adjacent[e.From], adjacent[e.To] = append(adjacent[e.From], int32(e.To)), append(adjacent[e.To], int32(e.From))
		}
	}
	return adjacent
}

// without returns y with the labels of one fold missing.
func without(y []float64, foldOf []int, fold int) []float64 {
	y = slices.Clone(y)
	for i, f := range foldOf {
		if f == fold {
			y[i] = math.NaN()
		}
	}
	return y
}

// split divides one target's labels into folds: of whole sequences if there
// are enough of them, and else of nodes.
//
// A node that is held out alone tests a prediction from known neighbours. It
// does not test one from the features, since those neighbours have nearly its
// features and its error: a mean that has only memorised them would do well.
// So there is a second set of folds, made of patches of the graph.
type split struct {
	corpus      *corpus
	whole       *layers.FieldLayout
	y           []float64
	labelled    []int // the sequences that have a label
	byNode      bool
	foldOf      []int // by sequence, or by row; nil if there are no folds
	patchFoldOf []int // by row, if byNode

	mutex   sync.Mutex
	layouts map[layoutKey]func() (*layers.FieldLayout, error)
}

type layoutKey struct {
	fold           int
	heldOut, edges bool
}

// newSplit makes folds, of which so many will be judged, unless that is 0 or
// the labels are too few. whole is the layout of all the corpus.
func newSplit(c *corpus, whole *layers.FieldLayout, y []float64, judged int, rng *rand.Rand) *split {
	s := &split{corpus: c, whole: whole, y: y, layouts: map[layoutKey]func() (*layers.FieldLayout, error){}}
	sizes := make([]int, len(c.topologies))
	for i := range sizes {
		if sizes[i] = countKnown(y[c.starts[i]:c.starts[i+1]]); sizes[i] > 0 {
			s.labelled = append(s.labelled, i)
		}
	}
	labels := countKnown(y)
	if judged == 0 || labels < fewestValidated {
		return s
	}
	patch := max(labels*judged/(validationFolds*judgedPatches), 1)
	if s.byNode = len(s.labelled) < validationFolds || 3*slices.Max(sizes) > labels; s.byNode {
		s.foldOf, s.patchFoldOf = dealPatches(c, y, 1, rng), dealPatches(c, y, patch, rng)
	} else {
		s.foldOf = dealRuns(sizes, patch, rng)
	}
	return s
}

// outside returns the labels that a fit may see, where folds are of nodes.
func (s *split) outside(key fitKey) []float64 {
	if key.Patches {
		return without(s.y, s.patchFoldOf, key.Fold)
	}
	return without(s.y, s.foldOf, key.Fold)
}

// training returns the data outside a fit's fold.
func (s *split) training(key fitKey) (problem, error) {
	edges := key.Mean != EdgeFreeMean
	if key.Fold == noFold || !s.byNode {
		return s.problem(layoutKey{fold: key.Fold, edges: edges}, s.y)
	}
	return s.problem(layoutKey{fold: noFold, edges: edges}, s.outside(key))
}

// heldOut returns the sequences that have labels in a fit's fold, and those of their labels that are outside it.
func (s *split) heldOut(key fitKey) (p problem, given []float64, err error) {
	edges := key.Mean != EdgeFreeMean
	if s.byNode {
		p, err = s.problem(layoutKey{fold: noFold, edges: edges}, s.y)
		return p, s.corpus.pick(s.outside(key), 1, s.labelled), err
	}
	p, err = s.problem(layoutKey{key.Fold, true, edges}, s.y)
	return p, unknown(len(p.y)), err
}

func (s *split) problem(key layoutKey, y []float64) (problem, error) {
	sequences := slices.DeleteFunc(slices.Clone(s.labelled), func(i int) bool {
		return key.fold != noFold && (s.foldOf[i] == key.fold) != key.heldOut
	})
	s.mutex.Lock()
	if s.layouts[key] == nil {
		s.layouts[key] = sync.OnceValues(func() (*layers.FieldLayout, error) {
			if key.edges && len(sequences) == len(s.corpus.topologies) {
				return s.whole, nil
			}
			return s.corpus.layout(sequences, key.edges)
		})
	}
	analyse := s.layouts[key]
	s.mutex.Unlock()
	layout, err := analyse()
	if err != nil {
		return problem{}, err
	}
	features := s.corpus.features()
	x := graph.NewArray(s.corpus.pick(s.corpus.x.Data(), features, sequences), layout.Rows(), features)
	return problem{x, s.corpus.pick(y, 1, sequences), layout}, nil
}
