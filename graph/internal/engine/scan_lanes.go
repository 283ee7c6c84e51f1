package engine

import (
	"errors"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A scan of many sequences becomes part of a stretch, whose tiles are its steps and whose lanes
// are its sequences. The body's ops join the graph, so they merge with those of the outputs and
// of the derivative, and what comes before and after the loop runs on the same tile.

// With fewer lanes in use than this, on average, it is quicker to run each sequence on registers.
const minLanes = 24

// previous is what the tile before has given to the feedback with the same id. Where a sequence starts, it is arbitrary.
type previous struct {
	onlyTiled
	id, rows, width int
	backward        bool
}

// feedback hands its first operand to the next tile. Its second is the previous node that receives it.
type feedback struct{ onlyTiled }

type onlyTiled struct{}

func (onlyTiled) String() string { return "Scan" }

func (onlyTiled) Prepare([]op.Shape, op.Shape, *parallel.Pool) op.Kernel {
	return func([]float64, [][]float64) error { return errors.New("engine: a carry has left its stretch") }
}

func (onlyTiled) Grad(_ int, out, _ *op.Node) *op.Node {
	return out.Builder().Fail(errors.New("engine: a plan has no derivative"))
}

func (p previous) Shape([]op.Shape) (op.Shape, error) {
	return op.Shape{Dims: []int{p.rows, p.width}, Rows: true}, nil
}

func (feedback) Shape(in []op.Shape) (op.Shape, error) { return in[1], nil }

// A division is the lengths that a plan's tiles were laid out for.
type division struct {
	node    *op.Node
	lengths []float64
	tiling  *tiling // nil if the sequences run on registers
}

func (d *division) isStale() bool {
	return d.node.Source != nil && !slices.Equal(d.lengths, d.node.Source.Values)
}

// knownLengths returns the values of a node, if it is data or constant.
func knownLengths(n *op.Node) []float64 {
	if _, repeats := n.Prim.(op.RepeatRows); repeats && n.In[0].Source != nil && n.In[0].Source.Kind == op.Constant {
		return slices.Repeat(n.In[0].Source.Values, n.Shape.Size()/n.In[0].Shape.Size())
	}
	if n.Source == nil || n.Source.Kind == op.Parameter {
		return nil
	}
	return slices.Clone(n.Source.Values)
}

// divisions are by number of rows, since stretches of one length share their tiles.
type divisions map[int]*division

// suitsLanes reports whether a scan can run on the lanes of a tile, and is quicker there.
func (ds divisions) suitsLanes(n *op.Node) bool {
	rows, lengths := n.Shape.Dims[0], n.In[op.LengthsOperand]
	for isRelabel(lengths) {
		lengths = lengths.In[0]
	}
	if lengths.Shape.Size() < minLanes || rows < minTiledRows || !carriesOnTiles(n) {
		return false
	}
	if ds[rows] == nil && knownLengths(lengths) != nil {
		d := &division{node: lengths, lengths: knownLengths(lengths)}
		if ds[rows] = d; op.CheckLengths(d.lengths, rows) == nil {
			if t := sequenceTiling(d.lengths, rows); rows/t.count >= minLanes {
				d.tiling = t
			}
		}
	}
	return ds[rows] != nil && ds[rows].node == lengths && ds[rows].tiling != nil
}

func isRelabel(n *op.Node) bool {
	_, ok := n.Prim.(op.Relabel)
	return ok
}

// carriesOnTiles reports whether all that a scan's step computes from its carries has instructions.
func carriesOnTiles(n *op.Node) bool {
	b := op.NewBuilder(nil)
	b.At(n.Site)
	in := make([]*op.Node, len(n.In))
	for i, operand := range n.In {
		in[i] = b.Placeholder("operand", operand.Shape)
	}
	_, _, feedbacks := inline(b.Apply(n.Prim, in...), 0)
	if b.Err() != nil {
		return false
	}
	carried := map[*op.Node]bool{}
	for _, n := range op.Sorted(simplify(feedbacks, len(feedbacks))...) {
		_, starts := n.Prim.(previous)
		if carried[n] = starts || slices.ContainsFunc(n.In, func(in *op.Node) bool { return carried[in] }); carried[n] && (!isTiled(n) || !n.Shape.Rows) {
			return false
		}
	}
	return true
}

// inline builds a scan's body beside it. For each carry it returns, flattened, the value in
// the tile before and in this one, and the feedback from the one to the other.
func inline(n *op.Node, firstID int) (before, after, feedbacks []*op.Node) {
	b, s := n.Builder(), op.Scanned{Node: n, Scan: n.Prim.(op.Scan)}
	s.Body, _ = s.BodyFor(n.InShapes())
	for i, carry := range s.Body.Args[:s.Carries()] {
		before = append(before, b.Apply(previous{id: firstID + i, rows: n.Shape.Dims[0], width: carry.Shape.Size(), backward: s.Backward}))
	}
	args := append(s.Restarted(before), n.In[op.FirstArgument+s.Carries():]...)
	for i, next := range s.Body.OverRows(n.In[op.StepsOperand], args, s.Carries()+s.Inputs) {
		after = append(after, next.ReshapeTo(before[i].Shape))
		feedbacks = append(feedbacks, after[i].Apply(feedback{}, before[i]))
	}
	return before, after, feedbacks
}

// rewriteScans puts each scan on lanes, or else hoists what it can out of the loop. It appends the feedbacks to the roots.
func rewriteScans(roots []*op.Node, mode Mode) ([]*op.Node, divisions, error) {
	nodes, ds := op.Sorted(roots...), divisions{}
	if !slices.ContainsFunc(nodes, func(n *op.Node) bool { _, ok := n.Prim.(op.Scan); return ok }) {
		return roots, ds, nil
	}
	b, varies := op.NewBuilder(nil), varying(nodes)
	var feedbacks []*op.Node
	lagged := map[*op.Node][]*op.Node{} // by the scan as it was
	roots = b.Rewrite(roots, func(old *op.Node, in []*op.Node) *op.Node {
		switch p := old.Prim.(type) {
		case op.Scan:
			if (varies[old] || mode == Once) && ds.suitsLanes(old) {
				before, after, fed := inline(b.Copy(old, in), len(feedbacks))
				lagged[old], feedbacks = before, append(feedbacks, fed...)
				return b.Apply(op.Concat{Axis: 1}, after...)
			}
			p.Body, _ = p.BodyFor(old.InShapes())
			return hoisted(p, in[op.LengthsOperand], in[op.StepsOperand], in[op.FirstArgument:])
		case op.Lag: // only [op.Scanned.Before] lags a scan itself
			if before := lagged[old.In[0]]; before != nil {
				return b.Apply(op.Concat{Axis: 1}, before...)
			}
		case op.Slice:
			if part := partOf(in[0], p); part != nil {
				return part
			}
		}
		return b.Copy(old, in)
	})
	return append(roots, feedbacks...), ds, b.Err()
}

// partOf returns the operand of a join that a slice takes, if it takes just one.
func partOf(joined *op.Node, p op.Slice) *op.Node {
	if concat, ok := joined.Prim.(op.Concat); !ok || concat.Axis != p.Axis || p.Axis == 0 {
		return nil
	}
	from, to := p.Bounds(joined.Shape)
	for _, part := range joined.In {
		length := part.Shape.Dims[p.Axis]
		if from == 0 && to == length {
			return part
		}
		from, to = from-length, to-length
	}
	return nil
}
