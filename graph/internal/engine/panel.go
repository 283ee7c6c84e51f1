package engine

import (
	"github.com/seawhip/seawhip/graph/internal/op"
)

// A panelCode runs a stretch's whole-array kernels on a few rows, which stay row-major.
type panelCode []panelOp

type panelOp struct {
	kernel   op.Kernel
	dst      panelArray
	in       []panelArray
	operands [][]float64
	total    bool // it adds its result to the partial sums
	offset   int  // of that result among them
}

// A panelArray is a worker's own memory, or else part of an array of the plan.
type panelArray struct {
	own   []float64
	slot  slot
	width int // of a row; 0 if all of it is meant
}

func (a *panelArray) at(f *frame) []float64 {
	switch {
	case a.slot == nil:
		return a.own
	case a.width == 0:
		return *a.slot
	}
	return (*a.slot)[f.first*a.width:][:f.count*a.width]
}

func (code panelCode) run(f *frame) {
	for i := range code {
		o := &code[i]
		for j := range o.in {
			o.operands[j] = o.in[j].at(f)
		}
		dst := o.dst.at(f)
		if o.total {
			dst = f.bases[partialBase][o.offset:][:o.dst.width]
		}
		if err := o.kernel(dst, o.operands); err != nil {
			f.err = err
		}
	}
}

// panelRows returns how many rows keep the widest array of a panel within the first cache.
// A product with a matrix takes more, as long as they fit the second.
func panelRows(nodes []*op.Node) int {
	const (
		elements, mostElements                    = 2048, 1 << 16
		vectorRows, leastProductRows, productRows = 8, 12, 64
	)
	width, rows := 1, 1
	for _, n := range nodes {
		width = max(width, rowWidth(widestShape(n)))
		if x := n.In[0].Shape; n.Products() > 0 && x.Rows && (!n.Shape.Rows || !n.In[1].Shape.Rows) { // a matrix serves many rows
			served := productRows
			if n.Shape.Last() == 1 {
				served = vectorRows
			}
			rows = max(rows, served*x.Last()/x.Width())
		}
	}
	rows = min(rows, max(mostElements/width, leastProductRows))
	return max(rows, elements/width)
}

// lowerPanels fills in a stretch that runs on panels, and returns what makes each worker's code.
func lowerPanels(a *assembler, s *stretch, nodes []*op.Node) func() instruction {
	partials := map[*op.Node]int{}
	for _, n := range nodes {
		if !n.Shape.Rows {
			partials[n] = s.addTotal(a, n)
		} else if !a.staysInStretch(n) {
			a.allocate(n, n.Shape.Size())
		}
	}
	return func() instruction {
		rows, rest := s.tiling.height, s.tiling.rows%s.tiling.height
		full, last := a.newPanelCode(nodes, partials, rows), panelCode(nil)
		if rest > 0 {
			last = a.newPanelCode(nodes, partials, rest)
		}
		return func(f *frame) {
			if f.count == rows {
				full.run(f)
			} else {
				last.run(f)
			}
		}
	}
}

func (a *assembler) newPanelCode(nodes []*op.Node, partials map[*op.Node]int, rows int) (code panelCode) {
	inPanel := func(s op.Shape) op.Shape {
		if s.Rows {
			return s.With(0, rows)
		}
		return s
	}
	arrays, owners, unread, idle := map[*op.Node]panelArray{}, map[*op.Node]*op.Node{}, map[*op.Node]int{}, map[int][][]float64{}
	for _, n := range nodes {
		o := panelOp{operands: make([][]float64, len(n.In))}
		var shapes []op.Shape
		for _, in := range n.In {
			array, inside := arrays[in]
			if !inside {
				array = panelArray{slot: a.slots[a.originOf(in).node], width: rowWidth(in.Shape)}
			}
			o.in, shapes = append(o.in, array), append(shapes, inPanel(in.Shape))
		}
		switch size := inPanel(n.Shape).Size(); {
		case !n.Shape.Rows:
			o.total, o.offset, o.dst.width = true, partials[n], size
		case !a.staysInStretch(n):
			o.dst = panelArray{slot: a.slots[n], width: n.Shape.Width()}
		case isRelabel(n):
			arrays[n], owners[n] = o.in[0], owners[n.In[0]]
			unread[owners[n]] += len(a.users[n]) - 1
			continue
		case len(idle[size]) > 0:
			last := len(idle[size]) - 1
			o.dst.own, idle[size] = idle[size][last], idle[size][:last]
		default:
			o.dst.own = make([]float64, size)
		}
		if arrays[n] = o.dst; o.dst.own != nil {
			owners[n], unread[n] = n, len(a.users[n])
		}
		for _, in := range n.In {
			if owner := owners[in]; owner != nil {
				if unread[owner]--; unread[owner] == 0 {
					memory := arrays[owner].own
					idle[len(memory)] = append(idle[len(memory)], memory)
				}
			}
		}
		if o.total {
			o.kernel = n.Prim.(op.Additive).PrepareAdding(shapes, n.Shape)
		} else {
			o.kernel = n.Prim.Prepare(shapes, inPanel(n.Shape), nil)
		}
		code = append(code, o)
	}
	return code
}
