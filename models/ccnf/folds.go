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

// dealNodes is dealFolds for the nodes that have a label.
func dealNodes(y []float64, folds int, rng *rand.Rand) []int {
	sizes := make([]int, len(y))
	for i := range y {
		sizes[i] = countKnown(y[i : i+1])
	}
	return dealFolds(sizes, folds, rng)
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
type split struct {
	corpus   *corpus
	y        []float64
	labelled []int // the sequences that have a label
	byNode   bool
	foldOf   []int // by sequence, or by row; nil if there are no folds

	mutex   sync.Mutex
	layouts map[layoutKey]func() (*layers.FieldLayout, error)
}

type layoutKey struct {
	fold           int
	heldOut, edges bool
}

// newSplit makes folds if asked to, and if there are labels enough. whole is the layout of all the corpus.
func newSplit(c *corpus, whole *layers.FieldLayout, y []float64, validate bool, rng *rand.Rand) *split {
	s := &split{corpus: c, y: y, layouts: map[layoutKey]func() (*layers.FieldLayout, error){}}
	sizes := make([]int, len(c.topologies))
	for i := range sizes {
		if sizes[i] = countKnown(y[c.starts[i]:c.starts[i+1]]); sizes[i] > 0 {
			s.labelled = append(s.labelled, i)
		}
	}
	if len(s.labelled) == len(sizes) {
		s.layouts[layoutKey{fold: noFold, edges: true}] = func() (*layers.FieldLayout, error) { return whole, nil }
	}
	labels := countKnown(y)
	if !validate || labels < fewestValidated {
		return s
	}
	if s.byNode = len(s.labelled) < validationFolds || 3*slices.Max(sizes) > labels; s.byNode {
		s.foldOf = dealNodes(y, validationFolds, rng)
	} else {
		s.foldOf = dealFolds(sizes, validationFolds, rng)
	}
	return s
}

// training returns the data outside a fold, which may be noFold.
func (s *split) training(fold int, edges bool) (problem, error) {
	if fold == noFold || !s.byNode {
		return s.problem(layoutKey{fold: fold, edges: edges}, s.y)
	}
	return s.problem(layoutKey{fold: noFold, edges: edges}, without(s.y, s.foldOf, fold))
}

// heldOut returns the sequences that have labels in a fold, and those of their labels that are outside it.
func (s *split) heldOut(fold int, edges bool) (p problem, given []float64, err error) {
	if s.byNode {
		p, err = s.training(noFold, edges)
		return p, s.corpus.pick(without(s.y, s.foldOf, fold), 1, s.labelled), err
	}
	p, err = s.problem(layoutKey{fold, true, edges}, s.y)
	return p, unknown(len(p.y)), err
}

func (s *split) problem(key layoutKey, y []float64) (problem, error) {
	sequences := slices.DeleteFunc(slices.Clone(s.labelled), func(i int) bool {
		return key.fold != noFold && (s.foldOf[i] == key.fold) != key.heldOut
	})
	s.mutex.Lock()
	if s.layouts[key] == nil {
		s.layouts[key] = sync.OnceValues(func() (*layers.FieldLayout, error) { return s.corpus.layout(sequences, key.edges) })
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
