package engine

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Up to these sizes, instructions on single numbers are quicker than a kernel.
const (
	maxScalarElements  = 16
	maxScalarFunctions = 2
	maxScalarProducts  = 48
	maxStridedElements = 64
	maxViewElements    = 1024
	minCopyRun         = 8
)

// A stored is where the elements of a node are: contiguous, or in registers that lie anywhere.
type stored struct {
	array []float64
	cells []register
}

func (s stored) at(i int) register {
	if s.cells != nil {
		return s.cells[i]
	}
	return &s.array[i]
}

// A compiler turns nodes into instructions. Every result has memory of its own, and a view is
// only a list of its operand's registers.
type compiler struct {
	code   []scalarInstruction
	waits  bool // each step of a loop waits for the code, so Exp takes the shortest way, whose last bit may differ
	values map[*op.Node]stored
	runs   map[register][]float64 // the contiguous memory from a register on, as far as it is known
	zeros  map[register]bool
	arena  []float64
}

func newCompiler() *compiler {
	return &compiler{values: map[*op.Node]stored{}, runs: map[register][]float64{}, zeros: map[register]bool{}}
}

func (c *compiler) allocate(size int) []float64 {
	const chunk = 512
	if size > len(c.arena) {
		c.arena = make([]float64, max(size, chunk))
	}
	memory := c.arena[:size:size]
	c.arena = c.arena[size:]
	return memory
}

func (c *compiler) emit(in scalarInstruction) register {
	if len(c.code) > 0 {
		in = in.after(c.code[len(c.code)-1].dst)
	}
	c.code = append(c.code, in)
	return in.dst
}

func (c *compiler) emitCall(call func() error) {
	c.emit(scalarInstruction{opcode: opCall, longOperands: &longOperands{call: call}})
}

func (c *compiler) constant(n *op.Node) {
	if c.values[n] = (stored{array: n.Source.Values}); isZeros(n) {
		c.zeros[&n.Source.Values[0]] = true
	}
}

// compile emits a constant, or an op whose operands have their places.
func (c *compiler) compile(n *op.Node) error {
	switch err := CheckSize(n); {
	case err != nil:
		return err
	case n.Source != nil:
		c.constant(n)
	case isRelabel(n):
		c.values[n] = c.values[n.In[0]]
	default:
		if c.values[n] = (stored{cells: c.scalarCells(n)}); c.values[n].cells == nil {
			return c.call(n)
		}
	}
	return nil
}

// call emits an op as a call of its kernel.
func (c *compiler) call(n *op.Node) error {
	dst, in := c.allocate(n.Shape.Size()), make([][]float64, len(n.In))
	c.values[n] = stored{array: dst}
	if _, ok := n.Prim.(op.Identity); ok { // it reads only its operand's shape
		return n.Prim.Prepare(n.InShapes(), n.Shape, nil)(dst, in)
	}
	for i, operand := range n.In {
		in[i] = c.contiguous(operand)
	}
	if p, ok := n.Prim.(op.Elementwise); ok && !op.IsForeign(p) && !slices.ContainsFunc(in, func(a []float64) bool { return len(a) != len(dst) && len(a) != 1 }) {
		for i, operand := range in {
			if len(operand) != len(dst) {
				repeated := c.allocate(len(dst))
				c.emitCall(func() error { kernel.Fill(repeated, operand[0]); return nil })
				in[i] = repeated
			}
		}
		c.emitCall(func() error { p.Map(dst, in); return nil })
		return nil
	}
	run, err := prepare(n, nil)
	c.emitCall(func() error {
		if err := run(dst, in); err != nil {
			return fmt.Errorf("%v: %w", n.Site, err)
		}
		return nil
	})
	return err
}

// contiguous returns a node's elements side by side, and copies them there if it must.
func (c *compiler) contiguous(n *op.Node) []float64 {
	v := c.values[n]
	if v.cells == nil || v.array != nil {
		return v.array
	}
	if v.array = c.runAt(v.cells); len(v.array) < len(v.cells) {
		array := c.allocate(len(v.cells))
		c.copy(array, stored{cells: v.cells})
		v.array = array
	}
	c.values[n] = v
	return v.array
}

// runAt returns the memory of as many of the first cells as lie side by side.
func (c *compiler) runAt(cells []register) []float64 {
	run, length := c.runs[cells[0]], 0
	for length < min(len(run), len(cells)) && cells[length] == &run[length] {
		length++
	}
	return run[:length]
}

func (c *compiler) copy(dst []float64, src stored) {
	for i := 0; i < len(dst); {
		run := src.array
		if run == nil {
			run = c.runAt(src.cells[i:])
		}
		if to := dst[i:]; len(run) >= minCopyRun {
			c.emitCall(func() error { copy(to, run); return nil })
			i += len(run)
		} else {
			c.emit(scalarInstruction{opcode: opCopy, dst: &dst[i], a: src.at(i)})
			i++
		}
	}
}

// cell returns the register of an element, and notes what follows it in memory.
func (c *compiler) cell(s stored, i int) register {
	if s.cells == nil {
		c.runs[&s.array[i]] = s.array[i:]
	}
	return s.at(i)
}

// viewCells finds the registers of a view, or of a join, by running it on the elements' positions.
func (c *compiler) viewCells(n *op.Node) []register {
	var sources []register
	positions, picked := make([][]float64, len(n.In)), make([]float64, n.Shape.Size())
	for i, in := range n.In {
		for j := range in.Shape.Size() {
			positions[i], sources = append(positions[i], float64(len(sources))), append(sources, c.cell(c.values[in], j))
		}
	}
	if n.Prim.Prepare(n.InShapes(), n.Shape, nil)(picked, positions) != nil {
		return nil
	}
	cells := make([]register, len(picked))
	for i, position := range picked {
		cells[i] = sources[int(position)]
	}
	return cells
}

// scalarCells emits a small op as instructions on single numbers. It returns nil for any other.
func (c *compiler) scalarCells(n *op.Node) []register {
	if slices.ContainsFunc(append(n.InShapes(), n.Shape), func(s op.Shape) bool { return s.Size() == 0 || s.Size() > maxViewElements }) {
		return nil
	}
	switch p := n.Prim.(type) {
	case op.Broadcast, op.Transpose:
		if n.Shape.Size() <= maxStridedElements {
			return c.viewCells(n)
		}
	case op.Slice, op.Concat:
		return c.viewCells(n)
	case op.Sum, op.Project, op.Contract, op.BatchMatMul:
		return c.eachElement(n, maxScalarProducts, c.sum)
	case op.Extreme:
		return c.eachElement(n, maxScalarProducts, func(dst register, terms [][]register) register { return c.extreme(dst, terms, p.Least) })
	case op.Arithmetic:
		return c.eachElement(n, maxScalarElements, func(dst register, terms [][]register) register { return c.arithmetic(dst, p, terms[0]) })
	case op.Unary, op.Binary, op.Where:
		if f, ok := scalarFunctions[p]; ok && (f.opcode != opExp || c.waits) {
			return c.eachElement(n, f.most, func(dst register, terms [][]register) register {
				var in [3]register
				copy(in[:], terms[0])
				return c.emit(scalarInstruction{opcode: f.opcode, dst: dst, a: in[0], b: in[1], c: in[2]})
			})
		}
	}
	return nil
}
