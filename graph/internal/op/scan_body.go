package op

import (
	"fmt"
	"slices"
)

// Placeholder is the kind of a leaf that stands for an argument of a [Body], and has no values.
const Placeholder = Parameter + 1

// A Body is a function: a graph of its own, from placeholders to results. It is never changed.
// Its only other leaves are constants.
type Body struct {
	Args, Results []*Node
}

// Placeholder returns a new leaf for an argument.
func (b *Builder) Placeholder(name string, shape Shape) *Node {
	return b.Leaf(&Source{Name: name, Kind: Placeholder}, shape)
}

func (b *Builder) placeholders(shapes []Shape) []*Node {
	args := make([]*Node, len(shapes))
	for i, s := range shapes {
		args[i] = b.Placeholder("argument", s)
	}
	return args
}

// Trace returns the function from some nodes to others. Whatever else the results need is
// captured: it is returned, and becomes further arguments. So are constants, which may be differentiated by.
func Trace(args, results []*Node) (f *Body, captured []*Node, err error) {
	nodes, b := Sorted(results...), NewBuilder(nil)
	b.At(Site{})
	f = &Body{Args: b.placeholders(shapesOf(args))}
	inside, copies := insideOf(nodes, args), map[*Node]*Node{}
	for i, arg := range slices.Backward(args) {
		copies[arg] = f.Args[i]
	}
	copyOf := func(n *Node) *Node {
		if copies[n] == nil {
			copies[n] = b.Placeholder("argument", n.Shape)
			f.Args, captured = append(f.Args, copies[n]), append(captured, n)
		}
		return copies[n]
	}
	needed := neededBy(results, nodes, func(n *Node) bool { return !inside[n] || copies[n] != nil })
	for _, n := range nodes {
		if needed[n] && inside[n] && copies[n] == nil {
			b.At(n.Site)
			copies[n] = b.Apply(n.Prim, mapNodes(n.In, copyOf)...)
		}
	}
	f.Results = mapNodes(results, copyOf)
	return f, captured, b.err
}

// insideOf marks the sorted nodes that depend on the arguments. A macro among them also needs
// every path from its operands, as a gradient with respect to an outer node does.
func insideOf(nodes, args []*Node) map[*Node]bool {
	inside, opens := map[*Node]bool{}, map[*Node]bool{}
	for _, arg := range args {
		inside[arg] = true
	}
	for grown := true; grown; {
		grown = false
		for _, n := range nodes {
			inside[n] = inside[n] || slices.ContainsFunc(n.In, func(in *Node) bool { return inside[in] || opens[in] })
			if _, isMacro := n.Prim.(Macro); isMacro && inside[n] {
				for _, in := range n.In {
					grown, opens[in] = grown || !opens[in], true
				}
			}
		}
	}
	return inside
}

// neededBy marks the sorted nodes that the results read, looking no further than where stop says.
func neededBy(results, nodes []*Node, stop func(*Node) bool) map[*Node]bool {
	needed := map[*Node]bool{}
	for _, n := range results {
		needed[n] = true
	}
	for _, n := range slices.Backward(nodes) {
		if needed[n] && !stop(n) {
			for _, in := range n.In {
				needed[in] = true
			}
		}
	}
	return needed
}

func mapNodes(nodes []*Node, f func(*Node) *Node) []*Node {
	mapped := make([]*Node, len(nodes))
	for i, n := range nodes {
		mapped[i] = f(n)
	}
	return mapped
}

// Call builds the function's results in b, on the given arguments.
func (f *Body) Call(b *Builder, args []*Node) []*Node {
	bound := map[*Node]*Node{}
	for i, arg := range f.Args {
		bound[arg] = args[i]
	}
	return b.Rewrite(f.Results, func(old *Node, in []*Node) *Node {
		if arg := bound[old]; arg != nil {
			return arg
		}
		return b.Copy(old, in)
	})
}

// reshaped returns the function for arguments of other shapes.
func (f *Body) reshaped(shapes []Shape) (*Body, error) {
	if slices.EqualFunc(shapesOf(f.Args), shapes, Shape.Equal) {
		return f, nil
	}
	b := NewBuilder(nil)
	args := b.placeholders(shapes)
	results := f.Call(b, args)
	return &Body{args, results}, b.err
}

// prepare returns a function that computes the results one op at a time, in memory of its own.
func (f *Body) prepare() func(args [][]float64) ([][]float64, error) {
	nodes := Sorted(slices.Concat(f.Args, f.Results)...)
	position, values := map[*Node]int{}, make([][]float64, len(nodes))
	kernels, operands := make([]Kernel, len(nodes)), make([][][]float64, len(nodes))
	for i, n := range nodes {
		if position[n] = i; n.Source != nil {
			values[i] = n.Source.Values
			continue
		}
		values[i], operands[i] = make([]float64, n.Shape.Size()), make([][]float64, len(n.In))
		kernels[i] = n.Prim.Prepare(n.InShapes(), n.Shape, nil)
	}
	results := make([][]float64, len(f.Results))
	read := func(into [][]float64, nodes []*Node) [][]float64 {
		for i, n := range nodes {
			into[i] = values[position[n]]
		}
		return into
	}
	return func(args [][]float64) ([][]float64, error) {
		for i, arg := range f.Args {
			values[position[arg]] = args[i]
		}
		for i, n := range nodes {
			if n.Source != nil {
				continue
			}
			if err := kernels[i](values[i], read(operands[i], n.In)); err != nil {
				return nil, fmt.Errorf("%v: %w", n.Site, err)
			}
		}
		return read(results, f.Results), nil
	}
}

// Contains reports whether an op of the graph, or of a body within it, matches.
func Contains(roots []*Node, match func(Primitive, Site) bool) bool {
	var matches func(p Primitive, site Site) bool
	matches = func(p Primitive, site Site) bool {
		switch p := p.(type) {
		case Scan:
			return Contains(p.Body.Results, match)
		case EachRow:
			return matches(p.prim, site)
		}
		return p != nil && match(p, site)
	}
	return slices.ContainsFunc(Sorted(roots...), func(n *Node) bool { return matches(n.Prim, n.Site) })
}

// IsForeign reports whether a primitive runs a user's code.
func IsForeign(p Primitive) bool {
	_, ok := p.(interface{ Foreign() })
	return ok
}

// IsSerial reports whether a primitive runs a user's code that need not be safe for concurrent use.
func IsSerial(p Primitive, _ Site) bool {
	_, maps := p.(Elementwise)
	return IsForeign(p) && !maps
}
