package engine

import "github.com/seawhip/seawhip/graph/internal/op"

// A laneLoop runs up to a tile of sequences in step, by a plan whose rows are the sequences.
type laneLoop struct {
	plan     *Plan
	sizes    []int      // of the carries
	width    int        // of all of them
	carries  *op.Source // side by side
	next     [][]float64
	inputs   []*op.Source
	captured []*op.Source
}

func newLaneLoop(p op.Scan) (*laneLoop, error) {
	l, b := &laneLoop{}, op.NewBuilder(nil)
	b.At(p.Body.Results[0].Site)
	for _, carry := range p.Body.Args[:p.Carries()] {
		l.sizes, l.width = append(l.sizes, carry.Shape.Size()), l.width+carry.Shape.Size()
	}
	inLanes := func(dims ...int) op.Shape { return op.Shape{Dims: append([]int{lanes}, dims...), Rows: true} }
	l.carries = &op.Source{Kind: op.Parameter}
	args, offset := make([]*op.Node, len(p.Body.Args)), 0
	for i, arg := range p.Body.Args {
		switch source := (&op.Source{Kind: op.Parameter}); {
		case i < p.Carries():
			part := op.Slice{Axis: 1, From: offset, To: offset + l.sizes[i]}
			args[i], offset = b.Leaf(l.carries, inLanes(l.width)).Apply(part).ReshapeTo(inLanes(arg.Shape.Dims...)), part.To
		case i < p.Carries()+p.Inputs:
			args[i], l.inputs = b.Leaf(source, inLanes(arg.Shape.Dims...)), append(l.inputs, source)
		default:
			args[i], l.captured = b.Leaf(source, arg.Shape), append(l.captured, source)
		}
	}
	next := p.Body.OverRows(b.Scalar(0).BroadcastTo(inLanes()), args, p.Carries()+p.Inputs)
	for i := range next {
		next[i] = next[i].ReshapeTo(inLanes(l.sizes[i]))
	}
	root := next[0]
	if len(next) > 1 {
		root = b.Apply(op.Concat{Axis: 1}, next...)
	}
	err := b.Err()
	if err == nil {
		l.plan, err = New([]*op.Node{root}, nil, Once)
	}
	if err != nil {
		return nil, err
	}
	l.carries.Values, l.next = make([]float64, lanes*l.width), [][]float64{make([]float64, lanes*l.width)}
	for i, input := range l.inputs {
		input.Values = make([]float64, args[p.Carries()+i].Shape.Size())
	}
	return l, nil
}

// run takes sequences that are sorted, the longest first. A lane with no sequence left repeats the
// first lane, so that the body sees only values that some step has.
func (l *laneLoop) run(dst []float64, args [][]float64, sequences []op.Sequence) error {
	starts, inputs := args[:len(l.sizes)], args[len(l.sizes):]
	for i, source := range l.captured {
		source.Values = inputs[len(l.inputs)+i]
	}
	for lane, s := range sequences {
		row := l.carries.Values[lane*l.width:]
		for i, start := range starts {
			row = row[copy(row, startOf(start, l.sizes[i], s)):]
		}
	}
	for step := range sequences[0].Length {
		for sequences[len(sequences)-1].Length == step {
			sequences = sequences[:len(sequences)-1]
		}
		repeatFirstLane(l.carries.Values, len(sequences))
		for i, source := range l.inputs {
			size := len(source.Values) / lanes
			for lane, s := range sequences {
				copy(source.Values[lane*size:][:size], inputs[i][s.Row(step)*size:])
			}
			repeatFirstLane(source.Values, len(sequences))
		}
		if err := l.plan.Run(l.next); err != nil {
			return err
		}
		l.carries.Values, l.next[0] = l.next[0], l.carries.Values
		for lane, s := range sequences {
			copy(dst[s.Row(step)*l.width:][:l.width], l.carries.Values[lane*l.width:])
		}
	}
	return nil
}

func repeatFirstLane(rows []float64, live int) {
	size := len(rows) / lanes
	for lane := live; lane < lanes; lane++ {
		copy(rows[lane*size:], rows[:size])
	}
}
