package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/parallel"
)

// Scan runs a body along sequences. Its result has a row for each step, which holds the
// carries after that step, flattened and side by side. Whatever else a step gives is a
// function of those rows, and is computed for all the steps at once.
//
// Its operands are the sequences' lengths and the steps (see [StepsOf]), and then one for each
// argument of the body: the carries' starts, the inputs, and what the body has captured. A start
// with a row axis has a row for each sequence. The body's results are the next carries.
type Scan struct {
	Body     *Body
	Inputs   int
	Backward bool
}

// The positions of a scan's operands.
const (
	LengthsOperand = iota
	StepsOperand
	FirstArgument
)

func (Scan) String() string { return "Scan" }

// Carries returns the number of carries.
func (p Scan) Carries() int { return len(p.Body.Results) }

// Differentiable implements [Partial].
func (Scan) Differentiable(i int) bool { return i >= FirstArgument }

// BodyFor returns the body for operands of the given shapes.
func (p Scan) BodyFor(in []Shape) (*Body, error) {
	sequences, steps, shapes := in[LengthsOperand].Size(), in[StepsOperand].Size(), slices.Clone(in[FirstArgument:])
	for i, s := range shapes[:p.Carries()+p.Inputs] {
		isStart := i < p.Carries()
		switch {
		case isStart && s.Rows && s.Dims[0] != sequences:
			return nil, fmt.Errorf("Loop.Start[%d] has %d rows, and there must be one for each of %d sequences", i, s.Dims[0], sequences)
		case !isStart && s.Dims[0] != steps:
			return nil, fmt.Errorf("an input has %d rows, and there are %d steps", s.Dims[0], steps)
		case s.Rows || !isStart:
			shapes[i] = Shape{Dims: s.Dims[1:], Rows: p.Body.Args[i].Shape.Rows}
		}
	}
	f, err := p.Body.reshaped(shapes)
	for i := 0; err == nil && i < p.Carries(); i++ {
		if want := p.Body.Args[i].Shape.Dims; !slices.Equal(shapes[i].Dims, want) || !slices.Equal(f.Results[i].Shape.Dims, want) {
			err = errors.New("the shape of a carry cannot follow the data")
		}
	}
	return f, err
}

// Shape implements [Primitive].
func (p Scan) Shape(in []Shape) (Shape, error) {
	_, err := p.BodyFor(in)
	return withRows(in[StepsOperand].Size(), []int{p.offset(p.Carries())}), err
}

// offset returns where carry i begins in a row of the result.
func (p Scan) offset(i int) (offset int) {
	for _, carry := range p.Body.Args[:i] {
		offset += carry.Shape.Size()
	}
	return offset
}

// Arguments points args at what the body reads in one step of a sequence, given the operands'
// values and the rows of the result so far.
func (p Scan) Arguments(f *Body, args, in [][]float64, result []float64, s Sequence, step int) {
	width, offset := p.offset(p.Carries()), 0
	for i, values := range in[FirstArgument:] {
		switch size := f.Args[i].Shape.Size(); {
		case i < p.Carries() && step > 0:
			args[i], offset = result[s.Row(step-1)*width+offset:][:size], offset+size
		case i < p.Carries() && len(values) > size:
			args[i] = values[s.Index*size:][:size]
		case i >= p.Carries() && i < p.Carries()+p.Inputs:
			args[i] = values[s.Row(step)*size:][:size]
		default:
			args[i] = values
		}
	}
}

// Prepare implements [Primitive]. It runs one op at a time; the engine has faster ways.
func (p Scan) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	f, _ := p.BodyFor(in)
	body, args := f.prepare(), make([][]float64, len(f.Args))
	return func(dst []float64, in [][]float64) error {
		err := CheckLengths(in[LengthsOperand], out.Dims[0])
		if err != nil {
			return err
		}
		EachSequence(in[LengthsOperand], p.Backward, func(s Sequence) {
			for step := 0; step < s.Length && err == nil; step++ {
				p.Arguments(f, args, in, dst, s, step)
				next, failure := body(args)
				if failure != nil {
					err = &StepError{s.Row(step), failure}
				}
				row := dst[s.Row(step)*out.Last():]
				for _, carry := range next {
					row = row[copy(row, carry):]
				}
			}
		})
		return err
	}
}

// A Scanned is a node whose primitive is a [Scan].
type Scanned struct {
	*Node
	Scan
}

// Apply returns the scan of the given operands.
func (p Scan) Apply(lengths, steps *Node, args []*Node) Scanned {
	return Scanned{lengths.Apply(p, append([]*Node{steps}, args...)...), p}
}

// split returns each carry's part of an array that is laid out as the result is.
func (s Scanned) split(rows *Node) []*Node {
	return s.unflatten(s.flatParts(rows))
}

func (s Scanned) flatParts(rows *Node) []*Node {
	parts := make([]*Node, s.Carries())
	for i := range parts {
		parts[i] = rows.Apply(Slice{Axis: 1, From: s.offset(i), To: s.offset(i + 1)})
	}
	return parts
}

func (s Scanned) unflatten(parts []*Node) []*Node {
	carries := make([]*Node, len(parts))
	for i, flat := range parts {
		carries[i] = flat.Apply(rowRelabel{inner: Reshape{To: s.Body.Args[i].Shape}})
	}
	return carries
}

func (s Scanned) boundary(mark Mark, backward bool) *Node {
	return s.In[LengthsOperand].Apply(Boundary{Mark: mark, Backward: backward}, s.In[StepsOperand])
}

// After returns the carries after each step.
func (s Scanned) After() []*Node { return s.split(s.Node) }

// Before returns the carries before each step.
func (s Scanned) Before() []*Node {
	lag := Lag{Steps: 1}
	if s.Backward {
		lag.Steps = -1
	}
	return s.Restarted(s.flatParts(s.Node.Apply(lag)))
}

// Restarted returns the carries before each step, given their flattened values after the step
// before. Those are not used where a sequence starts.
func (s Scanned) Restarted(flat []*Node) []*Node {
	carries := s.unflatten(flat)
	for i, previous := range carries {
		start := s.In[FirstArgument+i]
		if start.Shape.Rows {
			start = start.Apply(Gather{}, s.boundary(SequenceOf, false))
		}
		first := lifted{s.boundary(IsFirst, s.Backward), true}.withRank(s.Body.Args[i].Shape.Rank())
		carries[i] = first.Apply(Where{}, start, previous)
	}
	return carries
}

// Final returns the carries after each sequence's last step.
func (s Scanned) Final() []*Node {
	return s.split(s.Node.Apply(Gather{}, s.boundary(FirstRow, !s.Backward)))
}

// Outputs computes, for all the steps, some nodes of the graph in which the body was traced,
// given its placeholders there and its results. Outputs that need no more of the carries than
// their next values read those from the scan, and so don't repeat the step.
func (s Scanned) Outputs(carries, inputs, next, outputs []*Node) []*Node {
	nodes := Sorted(outputs...)
	needed := neededBy(outputs, nodes, func(n *Node) bool { return slices.Contains(next, n) })
	args, values := next, s.After()
	if slices.ContainsFunc(nodes, func(n *Node) bool {
		_, isMacro := n.Prim.(Macro)
		return needed[n] && (isMacro || slices.Contains(carries, n) && !slices.Contains(next, n))
	}) {
		args, values = carries, s.Before()
	}
	f, captured, err := Trace(slices.Concat(args, inputs), outputs)
	if err != nil {
		return s.builder.adoptError(err, len(outputs))
	}
	values = append(values, s.In[FirstArgument+s.Carries():][:s.Inputs]...)
	return f.OverRows(s.In[StepsOperand], append(values, captured...), len(values))
}
