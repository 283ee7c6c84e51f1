package engine

import "github.com/seawhip/seawhip/graph/internal/op"

// A registerLoop runs the steps of one sequence at a time.
type registerLoop struct {
	code                      []scalarInstruction
	carries, inputs, captured [][]float64
	state                     []float64  // the carries, side by side
	next                      []register // their next values, unless the code copies them
	row                       int
}

// newRegisterLoop compiles the results of a scan's body, after they have been optimised.
func newRegisterLoop(p op.Scan, results []*op.Node) (*registerLoop, error) {
	l, c, width := &registerLoop{}, newCompiler(), 0
	c.waits = true
	for _, carry := range results {
		width += carry.Shape.Size()
	}
	l.state = c.allocate(width)
	memory, rest := map[*op.Source][]float64{}, l.state
	for i, arg := range p.Body.Args {
		switch size := arg.Shape.Size(); {
		case i < p.Carries():
			memory[arg.Source], rest = rest[:size], rest[size:]
			l.carries = append(l.carries, memory[arg.Source])
		case i < p.Carries()+p.Inputs:
			memory[arg.Source] = c.allocate(size)
			l.inputs = append(l.inputs, memory[arg.Source])
		default:
			memory[arg.Source] = c.allocate(size)
			l.captured = append(l.captured, memory[arg.Source])
		}
	}
	for _, n := range op.Sorted(results...) {
		if n.Source != nil && n.Source.Kind == op.Placeholder {
			c.values[n] = stored{array: memory[n.Source]}
		} else if err := c.compile(n); err != nil {
			return nil, err
		}
	}
	l.advance(c, results)
	l.code = c.code
	return l, nil
}

// advance makes the results the next carries. One may well be another's present value.
func (l *registerLoop) advance(c *compiler, results []*op.Node) {
	if len(l.state) >= minCopyRun {
		next := make([]stored, len(results))
		for i, n := range results {
			if next[i] = c.values[n]; n.Prim == nil || n.IsView() || next[i].cells != nil {
				array := c.allocate(n.Shape.Size())
				c.copy(array, next[i])
				next[i] = stored{array: array}
			}
		}
		for i, carry := range l.carries {
			c.copy(carry, next[i])
		}
		return
	}
	for _, n := range results {
		for i := range n.Shape.Size() {
			next := c.values[n].at(i)
			for j := range l.next {
				if next == &l.state[j] {
					next = c.emit(scalarInstruction{opcode: opCopy, dst: &c.allocate(1)[0], a: next})
				}
			}
			l.next = append(l.next, next)
		}
	}
}

func (l *registerLoop) loadCaptured(args [][]float64) {
	for i, values := range args[len(l.carries)+len(l.inputs):] {
		copy(l.captured[i], values)
	}
}

// run writes a sequence's rows of dst.
func (l *registerLoop) run(dst []float64, args [][]float64, s op.Sequence) error {
	if err := l.runSteps(dst, args, s); err != nil {
		return &op.StepError{Row: l.row, Err: err}
	}
	return nil
}

func (l *registerLoop) runSteps(dst []float64, args [][]float64, s op.Sequence) (err error) {
	defer op.Recover(&err)
	for i, carry := range l.carries {
		copy(carry, startOf(args[i], len(carry), s))
	}
	inputs, width := args[len(l.carries):][:len(l.inputs)], len(l.state)
	for step := range s.Length {
		row := s.Row(step)
		l.row = row
		for i, input := range l.inputs {
			copyFew(input, inputs[i][row*len(input):])
		}
		if err := execute(l.code); err != nil {
			return err
		}
		result, state := dst[row*width:][:width], l.state
		if l.next == nil {
			copy(result, state)
		}
		for i, next := range l.next {
			state[i], result[i] = *next, *next
		}
	}
	return nil
}

// startOf returns a sequence's row of a carry's start, which may be shared by all.
func startOf(start []float64, size int, s op.Sequence) []float64 {
	if len(start) == size {
		return start
	}
	return start[s.Index*size:][:size]
}
