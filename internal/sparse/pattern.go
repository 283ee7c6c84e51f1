package sparse

import (
	"errors"
	"fmt"
	"slices"
)

const (
	// MaxEntries is the most numbers that a factor may hold: 2 GiB.
	MaxEntries = 1 << 28
	// maxNodes leaves room for the narrowest factor.
	maxNodes = MaxEntries / (narrow + 1)
)

// ErrTooDense reports a pattern whose factor would pass the memory limit.
var ErrTooDense = errors.New("the sparse factor would need more than 2 GiB")

// A Pattern is the set of non-zero places of a symmetric matrix, with the plan for
// its factor. It is never changed, and may be shared.
type Pattern struct {
	n     int
	pairs [][2]int32
	links adjacency

	// Exactly one of these is set.
	band    *band
	general *supernodal
}

// Values are the entries of a symmetric matrix on a pattern.
type Values struct {
	Diagonal    []float64 // one for each node
	OffDiagonal []float64 // one for each pair
}

// NewPattern analyses an n × n matrix whose off-diagonal entries are the given pairs,
// each listed once in either orientation.
func NewPattern(n int, pairs [][2]int) (*Pattern, error) {
	p, err := unplanned(n, pairs)
	if err != nil {
		return nil, err
	}
	if width := p.bandwidth(); width <= maxBandwidth && n <= MaxEntries/(width+1) {
		p.band = newBand(p, width)
		return p, nil
	}
	if p.general, err = newSupernodal(p, MaxEntries); err != nil {
		return nil, fmt.Errorf("%d nodes and %d pairs: %w", n, len(pairs), err)
	}
	return p, nil
}

// unplanned checks the pairs, and returns a pattern with no plan for its factor.
func unplanned(n int, pairs [][2]int) (*Pattern, error) {
	if n < 1 {
		return nil, fmt.Errorf("a pattern needs at least one node, not %d", n)
	}
	if n > maxNodes || len(pairs) > MaxEntries {
		return nil, fmt.Errorf("%d nodes and %d pairs: %w", n, len(pairs), ErrTooDense)
	}
	p := &Pattern{n: n, pairs: make([][2]int32, len(pairs))}
	for k, pair := range pairs {
		i, j := min(pair[0], pair[1]), max(pair[0], pair[1])
		if i < 0 || j >= n {
			return nil, fmt.Errorf("pair %d joins nodes %d and %d, but the nodes are 0 to %d", k, pair[0], pair[1], n-1)
		}
		if i == j {
			return nil, fmt.Errorf("pair %d joins node %d to itself", k, i)
		}
		p.pairs[k] = [2]int32{int32(i), int32(j)}
	}
	p.links = newAdjacency(n, p.pairs)
	return p, p.links.checkDistinct()
}

// Len returns the number of nodes.
func (p *Pattern) Len() int { return p.n }

// Pairs returns the number of off-diagonal pairs.
func (p *Pattern) Pairs() int { return len(p.pairs) }

// FactorLen returns the length of a factor: its entries, and then the log-determinant.
func (p *Pattern) FactorLen() int {
	if p.band != nil {
		return p.n*(p.band.width+1) + 1
	}
	return p.general.entries + 1
}

func (p *Pattern) String() string {
	kind := "general"
	if p.band != nil {
		kind = "band"
	}
	return fmt.Sprintf("%d nodes, %d pairs, %s factor of %d entries", p.n, len(p.pairs), kind, p.FactorLen()-1)
}

func (p *Pattern) bandwidth() int {
	var width int32
	for _, pair := range p.pairs {
		width = max(width, pair[1]-pair[0])
	}
	return int(width)
}

// A link leads to a neighbour, by way of a pair.
type link struct{ node, pair int32 }

// An adjacency lists the links of every node, in the order of the pairs.
type adjacency struct {
	start []int32
	links []link
}

func newAdjacency(n int, pairs [][2]int32) adjacency {
	a := adjacency{start: make([]int32, n+1), links: make([]link, 2*len(pairs))}
	for _, pair := range pairs {
		a.start[pair[0]+1]++
		a.start[pair[1]+1]++
	}
	for i := range n {
		a.start[i+1] += a.start[i]
	}
	next := slices.Clone(a.start)
	for k, pair := range pairs {
		for side, i := range pair {
			a.links[next[i]] = link{pair[1-side], int32(k)}
			next[i]++
		}
	}
	return a
}

func (a adjacency) nodes() int32 { return int32(len(a.start) - 1) }

func (a adjacency) of(i int32) []link { return a.links[a.start[i]:a.start[i+1]] }

func (a adjacency) checkDistinct() error {
	seen := filled(a.nodes(), link{node: none})
	for i := range a.nodes() {
		for _, l := range a.of(i) {
			if first := seen[l.node]; first.node == i {
				return fmt.Errorf("pairs %d and %d both join nodes %d and %d", first.pair, l.pair, i, l.node)
			}
			seen[l.node] = link{i, l.pair}
		}
	}
	return nil
}

// none stands where there is no node, pair or panel.
const none int32 = -1

func filled[T link | int32](n int32, value T) []T { return slices.Repeat([]T{value}, int(n)) }
