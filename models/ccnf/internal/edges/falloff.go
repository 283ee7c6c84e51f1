package edges

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// Falloff gives a knn edge of length r the weight Gain / (1 + (r / Radius)²): the inverse
// square of the distance, which stays finite for nodes on one spot.
type Falloff struct{ Radius, Gain float64 }

func (f Falloff) weight(length float64) float64 {
	return f.Gain / (1 + (length/f.Radius)*(length/f.Radius))
}

// HasFalloff reports whether the edges of any type can weigh by distance.
func (t Types) HasFalloff() bool {
	return slices.ContainsFunc(t.All, func(e Type) bool { return e.Rule.Falloff != Falloff{} })
}

// WithFalloff measures the knn types on some sequences and their graphs. The radius is the given share
// of the median edge, and the gain makes the mean weight 1, so that the mean degrees stay as they are.
func (t Types) WithFalloff(sequences []sequence.Sequence, topologies []*layers.Topology, share float64) Types {
	t.All = slices.Clone(t.All)
	for k, e := range t.All {
		if e.Rule.Kind != KNN {
			continue
		}
		var lengths []float64
		for i, topology := range topologies {
			lengths = append(lengths, e.Rule.lengths(&sequences[i], listsOf(topology)[k])...)
		}
		slices.Sort(lengths)
		apart := slices.DeleteFunc(slices.Clone(lengths), func(r float64) bool { return r == 0 })
		if len(apart) == 0 || lengths[0] == lengths[len(lengths)-1] {
			continue
		}
		f, total := Falloff{Radius: share * apart[len(apart)/2], Gain: 1}, 0.0
		for _, r := range lengths {
			total += f.weight(r)
		}
		f.Gain = float64(len(lengths)) / total
		t.All[k].Rule.Falloff = f
	}
	return t
}

// Weighed returns the sequences' graphs with each type's falloff applied.
func (t Types) Weighed(sequences []sequence.Sequence, topologies []*layers.Topology) []*layers.Topology {
	weighed := make([]*layers.Topology, len(topologies))
	for i, topology := range topologies {
		if i > 0 && topology == topologies[i-1] {
			weighed[i] = weighed[i-1]
			continue
		}
		lists := listsOf(topology)
		for k, e := range t.All {
			if e.Rule.Falloff == (Falloff{}) {
				continue
			}
			lists[k] = slices.Clone(lists[k])
			for j, r := range e.Rule.lengths(&sequences[i], lists[k]) {
				lists[k][j].Weight = e.Rule.Falloff.weight(r)
			}
		}
		weighed[i] = &layers.Topology{Nodes: topology.Nodes, Similarity: lists[:t.Similarity], Sparsity: lists[t.Similarity:]}
	}
	return weighed
}

func listsOf(t *layers.Topology) [][]layers.Edge { return slices.Concat(t.Similarity, t.Sparsity) }

func (r Rule) lengths(s *sequence.Sequence, list []layers.Edge) []float64 {
	points, lengths := s.Points(), make([]float64, len(list))
	for i, e := range list {
		for _, c := range r.Columns {
			lengths[i] = math.Hypot(lengths[i], points.At(e.From, c)-points.At(e.To, c))
		}
	}
	return lengths
}
