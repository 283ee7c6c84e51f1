package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// isSmall reports whether calling a whole-array op would take about as long as its work.
func isSmall(n *op.Node) bool {
	const most = 64
	return n.Prim != nil && !n.Site.Stepwise && !slices.ContainsFunc(append(n.InShapes(), n.Shape), func(s op.Shape) bool { return s.Size() > most })
}

// A smallOps is a step that runs consecutive small ops on registers.
type smallOps struct {
	code        []scalarInstruction
	loads, kept []transfer
}

// A transfer is the registers that stand for some memory of the plan.
type transfer struct {
	slot      slot
	registers []float64
}

func (a *assembler) newSmallOps(nodes []*op.Node) *smallOps {
	s, c, inside := &smallOps{}, newCompiler(), map[*op.Node]bool{}
	nodes = slices.DeleteFunc(slices.Clone(nodes), a.isAlias)
	for _, n := range nodes {
		inside[n] = true
	}
	for _, n := range nodes {
		for _, in := range n.In {
			owner := a.originOf(in).node
			if _, loaded := c.values[owner]; !loaded && owner.Source != nil && owner.Source.Kind == op.Constant {
				c.constant(owner)
			} else if !loaded {
				c.values[owner] = stored{array: c.allocate(owner.Shape.Size())}
				s.loads = append(s.loads, transfer{a.slots[owner], c.values[owner].array})
			}
			c.values[in] = c.values[owner]
		}
		if a.plan.err = c.compile(n); a.plan.err != nil {
			return s
		}
		if a.isReadOutside(n, inside) {
			s.kept = append(s.kept, transfer{a.allocate(n, n.Shape.Size()), c.contiguous(n)})
		}
	}
	s.code = c.code
	return s
}

func (a *assembler) isReadOutside(n *op.Node, inside map[*op.Node]bool) bool {
	return a.isRoot[n] || slices.ContainsFunc(a.users[n], func(user *op.Node) bool {
		return !inside[user] && (!a.isAlias(user) || a.isReadOutside(user, inside))
	})
}

func (s *smallOps) run() error {
	for _, t := range s.loads {
		copyFew(t.registers, *t.slot)
	}
	if err := execute(s.code); err != nil {
		return err
	}
	for _, t := range s.kept {
		copyFew(*t.slot, t.registers)
	}
	return nil
}

func copyFew(dst, src []float64) {
	if len(dst) == 1 {
		dst[0] = src[0]
	} else {
		copy(dst, src)
	}
}
