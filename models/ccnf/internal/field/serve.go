package field

import (
	"hash/maphash"
	"math"
	"slices"
	"sync"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Sizes are counts of numbers, roughly.
const (
	keptSize = 1 << 22 // of all that one server keeps
	planSize = 1 << 13 // of a predictor's expression graph and plan, whatever its data
	// A predictor that would push out more than this share is not kept. Its arithmetic outweighs building it.
	largestShare = 8
)

// A predictor predicts from the features alone, for one list of graphs. Only the mean depends on the features.
type predictor struct {
	topologies []*layers.Topology
	network    *Network
	x, mean    *graph.Node
	width      []float64 // each node's sd, in the model's units
	size       int
}

func (p *Part) newPredictor(t *Target) (*predictor, error) {
	w := t.Predictor()
	problem, err := p.Problem(w)
	if err != nil {
		return nil, err
	}
	made := &predictor{network: w.Network(t.Scaling)}
	made.x = graph.New().Data("x", made.network.input(problem.X))
	made.mean = made.network.densityGiven(made.x, problem.Layout).Mean()
	if made.width, err = p.unaidedWidths(t, problem.Layout.Rows()); err != nil {
		return nil, err
	}
	rows, inputs := problem.X.Dims()
	_, factor := problem.Layout.FactorSize()
	made.size = planSize + 2*len(w.Theta) + 2*rows*(inputs+len(w.Alpha)) + 4*factor
	return made, nil
}

// unaidedWidths returns each node's sd with no label given. The marginals of a field with several
// scales tell only of the size and the border of the graph, so all its nodes get the held-out error.
func (p *Part) unaidedWidths(t *Target, rows int) ([]float64, error) {
	if t.Gaps.Unaided > 0 {
		return slices.Repeat([]float64{t.Gaps.Unaided}, rows), nil
	}
	values, err := p.evaluate(t, func(d *layers.FieldDensity) []*graph.Node { return []*graph.Node{d.Variance()} })
	if err != nil {
		return nil, err
	}
	for i, variance := range values[0] {
		values[0][i] = t.Gaps.limit(math.Sqrt(variance) * t.Spread)
	}
	return values[0], nil
}

func (p *predictor) predict(part *Part, t *Target, feed graph.Feed) (*Prediction, error) {
	centre, err := t.evaluate(feed, p.mean)
	if err != nil {
		return nil, err
	}
	width := part.widen(p.width, t.Predictor(), t.Scaling, t.Gaps.UnaidedDoubt)
	return t.restore(centre[0], width, part.beyond(t, nil, len(width)), tabular.Missing(len(width)))
}

// Predict predicts from the features alone.
func (p *Part) Predict(t *Target) (*Prediction, error) {
	made, err := p.newPredictor(t)
	if err != nil {
		return nil, err
	}
	return made.predict(p, t, nil)
}

// A Server keeps what one target's predictions have built for small graphs, so that another on
// the same graphs costs little more than its gates. It is safe for concurrent use, and the zero value is ready.
type Server struct {
	kept sync.Map // of *predictor, by the hash of its graphs

	mutex sync.Mutex // guards changes to kept, and size
	size  int
}

// PredictEither is [Part.PredictEither] for a whole batch. The target must always be the same.
func (s *Server) PredictEither(b *Batch, t *Target, y []float64) (*Prediction, error) {
	if y != nil {
		return b.whole.PredictGiven(t, y)
	}
	// Weighed edges still tell which nodes are joined, so they stand for the plain ones too.
	topologies := b.topologies(t.Field.Form.DistanceWeights || t.Predictor().Form.DistanceWeights)
	key, edges := hashGraphs(topologies)
	found, _ := s.kept.Load(key)
	p, _ := found.(*predictor)
	if p == nil || !slices.EqualFunc(p.topologies, topologies, sameGraph) {
		var err error
		if p, err = b.whole.newPredictor(t); err != nil {
			return nil, err
		}
		p.topologies, p.size = topologies, p.size+3*edges
		s.keep(key, p)
	}
	return p.predict(b.whole, t, graph.Feed{p.x: p.network.input(b.Inputs(t.Predictor().Form))})
}

// keep makes room by dropping predictors in no particular order, which unlike
// dropping the oldest still helps a caller that goes round more graphs than fit.
func (s *Server) keep(key uint64, p *predictor) {
	if p.size > keptSize/largestShare {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for other, dropped := range s.kept.Range {
		if s.size+p.size <= keptSize {
			break
		}
		s.kept.Delete(other)
		s.size -= dropped.(*predictor).size
	}
	if _, taken := s.kept.LoadOrStore(key, p); !taken {
		s.size += p.size
	}
}

var graphSeed = maphash.MakeSeed()

// hashGraphs also counts the edges.
func hashGraphs(topologies []*layers.Topology) (sum uint64, edges int) {
	var hash maphash.Hash
	hash.SetSeed(graphSeed)
	for i, t := range topologies {
		if maphash.WriteComparable(&hash, t.Nodes); i > 0 && t == topologies[i-1] {
			continue
		}
		for _, list := range slices.Concat(t.Similarity, t.Sparsity) {
			edges += len(list)
			for _, e := range list {
				maphash.WriteComparable(&hash, [2]uint64{uint64(e.From)<<32 | uint64(e.To), math.Float64bits(e.Weight)})
			}
		}
	}
	return hash.Sum64(), edges
}

func sameGraph(a, b *layers.Topology) bool {
	return a.Nodes == b.Nodes && slices.EqualFunc(a.Similarity, b.Similarity, slices.Equal) && slices.EqualFunc(a.Sparsity, b.Sparsity, slices.Equal)
}
