package ccnf

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// Sequence is a set of nodes whose outputs depend on each other: a chain, a
// grid or any graph. Only X is always needed; the fields after Y serve the
// edge types that name them.
type Sequence struct {
	Name string     // for messages, and for [Link.Sequence]
	X    mat.Matrix // nodes × features
	Y    []float64  // each node's label; NaN marks a missing one, and nil means that all are

	Steps       []int      // for [Lag]: each node's step, increasing; nil: 0, 1, 2, …
	Cells       [][2]int   // for the grid types: each node's row and column
	Nodes       []string   // for [Links]: each node's name; nil: "0", "1", "2", …
	Coordinates mat.Matrix // for [KNN] and [RBF]: a row for each node; nil: X
	Edges       [][]Edge   // for [Own]
}

func (s *Sequence) len() int { return rowsOf(s.X) }

func rowsOf(m mat.Matrix) int {
	if dense, ok := m.(*mat.Dense); m == nil || ok && dense == nil {
		return 0
	}
	n, _ := m.Dims()
	return n
}

func (s *Sequence) node(i int) string {
	if s.Nodes == nil {
		return strconv.Itoa(i)
	}
	return s.Nodes[i]
}

func (s *Sequence) coordinates() mat.Matrix {
	if s.Coordinates == nil {
		return s.X
	}
	return s.Coordinates
}

func (s *Sequence) describe(index int) string {
	if s.Name != "" {
		return fmt.Sprintf("sequence %q", s.Name)
	}
	return fmt.Sprintf("sequence %d", index)
}

func (s *Sequence) checkShapes(features int) error {
	n := s.len()
	if n == 0 {
		return errors.New("it has no nodes")
	}
	if _, width := s.X.Dims(); width != features || width == 0 {
		return fmt.Errorf("it has %d features, want %d", width, max(features, 1))
	}
	for _, field := range []struct {
		name   string
		given  bool
		length int
	}{
		{"Y", s.Y != nil, len(s.Y)}, {"Steps", s.Steps != nil, len(s.Steps)}, {"Cells", s.Cells != nil, len(s.Cells)},
		{"Nodes", s.Nodes != nil, len(s.Nodes)}, {"Coordinates", true, rowsOf(s.coordinates())},
	} {
		if field.given && field.length != n {
			return fmt.Errorf("its X has %d rows, but %s has %d", n, field.name, field.length)
		}
	}
	return nil
}

// checkKeys refuses a step, a cell or a name that stands twice.
func (s *Sequence) checkKeys() error {
	outside := func(v int) bool { return v < -maxCoordinate || v > maxCoordinate }
	if i := slices.IndexFunc(s.Steps, outside); i >= 0 {
		return fmt.Errorf("node %d is at step %d, which is too far from 0", i, s.Steps[i])
	}
	for i := 1; i < len(s.Steps); i++ {
		if s.Steps[i] <= s.Steps[i-1] {
			return fmt.Errorf("node %d is at step %d, after step %d; steps must increase, and none may be repeated", i, s.Steps[i], s.Steps[i-1])
		}
	}
	if i := slices.IndexFunc(s.Cells, func(c [2]int) bool { return outside(c[0]) || outside(c[1]) }); i >= 0 {
		return fmt.Errorf("node %d is in cell %v, which is too far from 0", i, s.Cells[i])
	}
	if i, j, found := repeated(s.Cells); found {
		return fmt.Errorf("cell %v is repeated: nodes %d and %d", s.Cells[i], i, j)
	}
	if i, j, found := repeated(s.Nodes); found {
		return fmt.Errorf("node %q is repeated: rows %d and %d", s.Nodes[i], i, j)
	}
	return nil
}

// repeated finds the first key that stands twice, at i and j.
func repeated[K comparable](keys []K) (i, j int, found bool) {
	seen := make(map[K]int, len(keys))
	for j, key := range keys {
		if i, found := seen[key]; found {
			return i, j, true
		}
		seen[key] = j
	}
	return 0, 0, false
}

// usable reports whether v is a number that is safe to square.
func usable(v float64) bool { return math.Abs(v) <= maxMagnitude }

// corpus is a set of sequences, stacked.
type corpus struct {
	x          *graph.Array // rows × features
	starts     []int        // each sequence's first row, and then the number of rows
	topologies []*layers.Topology
}

// checkShapes checks that all sequences have so many features, and returns the
// number. With features 0 the first sequence sets it.
func checkShapes(sequences []Sequence, features int) (int, error) {
	if len(sequences) == 0 {
		return 0, errors.New("there are no sequences")
	}
	if features == 0 && sequences[0].len() > 0 {
		_, features = sequences[0].X.Dims()
	}
	for i, s := range sequences {
		if err := s.checkShapes(features); err != nil {
			return 0, fmt.Errorf("%s: %w", s.describe(i), err)
		}
	}
	return features, nil
}

// stack checks the sequences, copies their features and builds their graphs.
func stack(sequences []Sequence, features int, types edgeTypes) (*corpus, error) {
	features, err := checkShapes(sequences, features)
	if err != nil {
		return nil, err
	}
	c := &corpus{starts: []int{0}}
	for _, s := range sequences {
		c.starts = append(c.starts, c.rows()+s.len())
	}
	c.x = graph.NewArray(nil, c.rows(), features)
	for i, s := range sequences {
		values := c.x.Data()[c.starts[i]*features : c.starts[i+1]*features]
		mat.NewDense(s.len(), features, values).Copy(s.X)
		if at := slices.IndexFunc(values, func(v float64) bool { return !usable(v) }); at >= 0 {
			return nil, fmt.Errorf("%s, node %d: feature %d is %v; a feature must be a number within ±%g",
				s.describe(i), at/features, at%features, values[at], maxMagnitude)
		}
	}
	c.topologies, err = types.topologies(sequences)
	return c, err
}

// stackLabels joins the labels of sequences whose shapes are checked.
func stackLabels(sequences []Sequence) ([]float64, error) {
	var y []float64
	for i, s := range sequences {
		if at := slices.IndexFunc(s.Y, func(v float64) bool { return !usable(v) && !math.IsNaN(v) }); at >= 0 {
			return nil, fmt.Errorf("%s, node %d: the label is %v; a label must be within ±%g", s.describe(i), at, s.Y[at], maxMagnitude)
		}
		if y = append(y, s.Y...); s.Y == nil {
			y = append(y, unknown(s.len())...)
		}
	}
	return y, nil
}

func unknown(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

func countKnown(y []float64) (n int) {
	for _, v := range y {
		if !math.IsNaN(v) {
			n++
		}
	}
	return n
}

func (c *corpus) rows() int     { return c.starts[len(c.starts)-1] }
func (c *corpus) features() int { return c.x.Shape()[1] }

// pick returns the rows of the given sequences, in increasing order, from values that are width to a row.
func (c *corpus) pick(values []float64, width int, sequences []int) []float64 {
	if len(sequences) == len(c.topologies) {
		return values
	}
	rows := 0
	for _, i := range sequences {
		rows += c.topologies[i].Nodes
	}
	picked := make([]float64, 0, rows*width)
	for _, i := range sequences {
		picked = append(picked, values[c.starts[i]*width:c.starts[i+1]*width]...)
	}
	return picked
}

// layout analyses the graphs of the given sequences, or of their nodes alone.
func (c *corpus) layout(sequences []int, edges bool) (*layers.FieldLayout, error) {
	topologies, bare := make([]*layers.Topology, len(sequences)), map[int]*layers.Topology{}
	for i, sequence := range sequences {
		t := c.topologies[sequence]
		if !edges {
			if bare[t.Nodes] == nil {
				bare[t.Nodes] = &layers.Topology{Nodes: t.Nodes}
			}
			t = bare[t.Nodes]
		}
		topologies[i] = t
	}
	layout, err := layers.NewFieldLayout(topologies...)
	if errors.Is(err, graph.ErrTooDense) {
		return nil, fmt.Errorf("%w; use fewer long-range edges, or cut the graph into smaller sequences", err)
	}
	return layout, err
}

// indices returns 0, 1, …, n−1.
func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
