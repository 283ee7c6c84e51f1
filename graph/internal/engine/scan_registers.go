package engine

import "github.com/seawhip/seawhip/graph/internal/op"

// A registerLoop runs the steps of one sequence at a time.
type registerLoop struct {
	sizes    []int       // of the carries
	state    []float64   // the carries, side by side
	captured [][]float64 // copies of what the body has captured
	one      *steps
	several  *steps // nil if the body is so large that the loop around it costs little
}

// steps is the code of some consecutive steps. Their inputs and results are in the order of their rows.
type steps struct {
	count   int
	code    []scalarInstruction
	inputs  [][]float64
	widths  []int // of the inputs
	results []register
}

// newRegisterLoop compiles the results of a scan's body, after they have been optimised.
func newRegisterLoop(p op.Scan, results []*op.Node) (l *registerLoop, err error) {
	const unrolled, mostElements = 10, 100
	l, nodes, width, elements := &registerLoop{}, op.Sorted(results...), 0, 0
	for _, carry := range results {
		l.sizes, width = append(l.sizes, carry.Shape.Size()), width+carry.Shape.Size()
	}
	l.state = make([]float64, width)
	for _, arg := range p.Body.Args[p.Carries()+p.Inputs:] {
		l.captured = append(l.captured, make([]float64, arg.Shape.Size()))
	}
	for _, n := range nodes {
		if n.Prim != nil && !n.IsView() {
			elements += n.Shape.Size()
		}
	}
	if l.one, err = l.compile(p, nodes, results, 1); err == nil && elements <= mostElements && !op.Contains(results, op.IsSerial) {
		l.several, err = l.compile(p, nodes, results, unrolled)
	}
	return l, err
}

func (l *registerLoop) compile(p op.Scan, nodes, results []*op.Node, count int) (*steps, error) {
	s, c, args := &steps{count: count, results: make([]register, count*len(l.state))}, newCompiler(), map[*op.Source]stored{}
	c.waits = true
	carries, inputs, rest := p.Body.Args[:p.Carries()], p.Body.Args[p.Carries():][:p.Inputs], l.state
	for i, carry := range carries {
		args[carry.Source], rest = stored{array: rest[:l.sizes[i]]}, rest[l.sizes[i]:]
	}
	for _, input := range inputs {
		s.inputs, s.widths = append(s.inputs, c.allocate(count*input.Shape.Size())), append(s.widths, input.Shape.Size())
	}
	for i, arg := range p.Body.Args[p.Carries()+p.Inputs:] {
		args[arg.Source] = stored{array: l.captured[i]}
	}
	for row := range count {
		if p.Backward {
			row = count - 1 - row
		}
		for i, input := range inputs {
			args[input.Source] = stored{array: s.inputs[i][row*s.widths[i]:][:s.widths[i]]}
		}
		for _, n := range nodes {
			if arg, ok := args[n.Source]; ok {
				c.values[n] = arg
			} else if err := c.compile(n); err != nil {
				return nil, err
			}
		}
		cells := s.results[row*len(l.state):][:0]
		for i, carry := range carries {
			args[carry.Source] = c.values[results[i]]
			for j := range l.sizes[i] {
				cells = append(cells, args[carry.Source].at(j))
			}
		}
	}
	s.code = c.code
	return s, nil
}

func (l *registerLoop) loadCaptured(args [][]float64) {
	for i, values := range args[len(args)-len(l.captured):] {
		copy(l.captured[i], values)
	}
}

// run writes a sequence's rows of dst. Steps that fail together are taken again one by one.
func (l *registerLoop) run(dst []float64, args [][]float64, s op.Sequence) error {
	rest, step := l.state, 0
	for i, size := range l.sizes {
		start := args[i]
		if len(start) != size { // it has a row for each sequence
			start = start[s.Index*size:]
		}
		rest = rest[copy(rest, start[:size]):]
	}
	if l.several != nil {
		_ = l.advance(l.several, dst, args[len(l.sizes):], s, &step)
	}
	if err := l.advance(l.one, dst, args[len(l.sizes):], s, &step); err != nil {
		return &op.StepError{Row: s.Row(step), Err: err}
	}
	return nil
}

// advance runs the code for as long as the sequence has enough steps left, and counts them.
func (l *registerLoop) advance(code *steps, dst []float64, inputs [][]float64, s op.Sequence, step *int) (err error) {
	defer op.Recover(&err)
	for width := len(l.state); *step+code.count <= s.Length; *step += code.count {
		last := s.Row(*step + code.count - 1)
		first := min(s.Row(*step), last)
		for i, input := range code.inputs {
			copyFew(input, inputs[i][first*code.widths[i]:])
		}
		if err := execute(code.code); err != nil {
			return err
		}
		rows := dst[first*width:][:len(code.results)]
		for i, result := range code.results {
			rows[i] = *result
		}
		copyFew(l.state, dst[last*width:])
	}
	return nil
}
