package engine

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// causeInScan runs a scan's body on the steps up to the first that is at fault, and returns the
// cause: an op of the body, or one that went wrong before the scan.
func (d *diagnosis) causeInScan(n *op.Node, value []float64, in [][]float64) *fault {
	const lookBack = 100 // steps, for the infinity that a NaN came from
	p, width := n.Prim.(op.Scan), n.Shape.Last()
	f, _ := p.BodyFor(n.InShapes())
	isWrong := isNotFinite
	if slices.ContainsFunc(value, math.IsNaN) {
		isWrong = math.IsNaN
	}
	var sequence op.Sequence
	last := -1
	op.EachSequence(in[op.LengthsOperand], p.Backward, func(s op.Sequence) {
		for step := 0; last < 0 && step < s.Length; step++ {
			if slices.ContainsFunc(value[s.Row(step)*width:][:width], isWrong) {
				sequence, last = s, step
			}
		}
	})
	args, causes := make([][]float64, len(f.Args)), make([]*fault, len(f.Args))
	for i, operand := range n.In[op.FirstArgument:] {
		causes[i] = d.causes[operand]
	}
	var next [][]float64
	for step := max(last-lookBack, 0); step <= last; step++ {
		p.Arguments(f, args, in, value, sequence, step)
		inner := &diagnosis{sources: map[*op.Source][]float64{}, causes: map[*op.Node]*fault{}}
		for i, arg := range f.Args {
			if inner.sources[arg.Source] = args[i]; slices.ContainsFunc(args[i], isNotFinite) {
				inner.causes[arg] = causes[i]
			}
		}
		var err error
		if next, err = inner.run(f.Results); err != nil {
			return nil
		}
		for i, result := range f.Results {
			if causes[i] = inner.causes[result]; causes[i] != nil {
				causes[i].inStep(n, sequence.Row(step), d)
			}
		}
	}
	if i := slices.IndexFunc(next, func(carry []float64) bool { return slices.ContainsFunc(carry, isWrong) }); i >= 0 {
		return causes[i]
	}
	return nil
}

// inStep notes the step of a fault that arose within a scan, unless it has been noted.
func (f *fault) inStep(scan *op.Node, row int, outer *diagnosis) {
	if f.scan != scan && !slices.ContainsFunc(scan.In, func(in *op.Node) bool { return outer.causes[in] == f }) {
		f.scan, f.steps = scan, append([]int{row}, f.steps...)
	}
}

// findStep adds the step to the error of an op that ran over all the steps of a scan.
func findStep(n *op.Node, in [][]float64, err error) error {
	if _, known := err.(*op.StepError); known || !n.Site.Stepwise || !n.IsRowLocal() { //nolint:errorlint // a wrapped one is an inner scan's
		return err
	}
	shapes, row := n.InShapes(), slices.Clone(in)
	for i, s := range shapes {
		if s.Rows {
			shapes[i] = op.Shape{Dims: s.Dims[1:]}
		}
	}
	out, failure := n.Prim.Shape(shapes)
	if failure != nil {
		return err
	}
	kernel, dst := guarded(n.Prim.Prepare(shapes, out, nil)), make([]float64, out.Size())
	for step := range n.Shape.Dims[0] {
		for i, operand := range n.In {
			if size := shapes[i].Size(); operand.Shape.Rows {
				row[i] = in[i][step*size:][:size]
			}
		}
		if failure := kernel(dst, row); failure != nil {
			return &op.StepError{Row: step, Err: failure}
		}
	}
	return err
}
