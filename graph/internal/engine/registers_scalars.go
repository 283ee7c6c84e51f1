package engine

import (
	"math"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// scalarFunctions are the element-wise ops that have an opcode, and the most elements for which it is used.
var scalarFunctions = map[op.Primitive]struct {
	opcode
	most int
}{
	op.Div:     {opDiv, maxScalarElements},
	op.Maximum: {opMax, maxScalarElements},
	op.AtLeast: {opMax, maxScalarElements},
	op.Minimum: {opMin, maxScalarElements},
	op.Less:    {opLess, maxScalarElements},
	op.Where{}: {opWhere, maxScalarElements},
	op.Abs:     {opAbs, maxScalarElements},
	op.Sqrt:    {opSqrt, maxScalarFunctions},
	op.Exp:     {opExp, maxScalarFunctions},
}

// eachElement emits each element of an op from its terms, by the op's subscripts. A term holds one
// register of each operand. It returns nil if there would be more than so many terms in all.
func (c *compiler) eachElement(n *op.Node, most int, emit func(dst register, terms [][]register) register) []register {
	subscripts, space := n.Subscripts(), op.Shape{Dims: append([]int{}, n.Shape.Dims...)}
	for i, labels := range subscripts {
		for axis, label := range labels {
			if label == op.Mixed {
				return nil
			}
			for label >= space.Rank() {
				space.Dims = append(space.Dims, 1)
			}
			space.Dims[label] = max(space.Dims[label], n.In[i].Shape.Dims[axis])
		}
	}
	if space.Size() > most {
		return nil
	}
	terms := make([][]register, space.Size())
	for k := range terms {
		position := space.Position(k)
		for i, in := range n.In {
			offset := 0
			for axis, stride := range op.Stretch(in.Shape.Dims, op.Strides(in.Shape.Dims), in.Shape.Rank()) {
				offset += stride * position[subscripts[i][axis]]
			}
			terms[k] = append(terms[k], c.values[in].at(offset))
		}
	}
	dst := stored{array: c.allocate(n.Shape.Size())}
	cells, each := make([]register, len(dst.array)), len(terms)/len(dst.array)
	for i := range cells {
		cells[i] = emit(c.cell(dst, i), terms[i*each:(i+1)*each])
	}
	return cells
}

// sum adds up terms that are all single numbers, or all products of two.
func (c *compiler) sum(dst register, terms [][]register) register {
	first := terms[0]
	in := scalarInstruction{opcode: opSum, dst: dst, a: first[0], b: first[len(first)-1], longOperands: &longOperands{}}
	for _, term := range terms[1:] {
		in.terms = append(in.terms, [2]register{term[0], term[len(term)-1]})
	}
	switch products := len(first) == 2; {
	case products && len(terms) == 1:
		in.opcode = opMul
	case products:
		in.opcode = opDot
	case len(terms) == 1:
		return in.a
	}
	return c.emit(in)
}

func (c *compiler) extreme(dst register, terms [][]register, least bool) register {
	best, code := terms[0][0], opMax
	if least {
		code = opMin
	}
	for _, term := range terms[1:] {
		best = c.emit(scalarInstruction{opcode: code, dst: dst, a: best, b: term[0]})
	}
	return best
}

// arithmetic picks the shortest instruction that rounds as the kernels do.
func (c *compiler) arithmetic(dst register, p op.Arithmetic, operands []register) register {
	number := func(v float64) register { return &append(c.allocate(1)[:0], v)[0] }
	in := scalarInstruction{dst: dst, a: operands[0], alpha: p.Alpha, beta: p.Beta}
	if p.Product {
		in.b = operands[1]
	}
	switch last := operands[len(operands)-1]; {
	case p.Addend && (!c.zeros[last] || math.IsNaN(0*p.Beta)):
		in.c = last
	case !p.Addend && p.Beta != 0:
		in.c, in.beta = number(p.Beta), 1
	}
	if in.b == nil && in.c != nil && c.zeros[in.a] && !math.IsNaN(0*in.alpha) {
		in.a, in.alpha, in.c = in.c, in.beta, nil
	}
	if in.b == nil && in.c != nil && in.alpha == 1 && in.beta != 1 {
		in.a, in.c, in.alpha, in.beta = in.c, in.a, in.beta, 1
	}
	if in.b == nil && in.alpha != 1 && (in.c == nil || in.beta == 1 && in.alpha != -1) {
		in.b, in.alpha = number(in.alpha), 1
	}
	switch {
	case in.b == nil && in.c == nil:
		return in.a
	case in.b == nil && in.beta == 1 && in.alpha == 1:
		in.opcode, in.b = opAdd, in.c
	case in.b == nil && in.beta == 1:
		in.opcode, in.a, in.b = opSub, in.c, in.a
	case in.b == nil:
		in.opcode = opLinear
	case in.c == nil && in.alpha == 1:
		in.opcode = opMul
	case in.c == nil:
		in.opcode, in.c, in.beta = opArithmetic, number(0), -1
	case in.alpha == 1 && in.beta == 1:
		in.opcode = opMulAdd
	default:
		in.opcode = opArithmetic
	}
	return c.emit(in)
}
