package op

// Linker is implemented by a primitive whose result reads few elements of an operand, in a way
// that its subscripts do not tell.
type Linker interface {
	// Links visits each element of the result with each that it reads of operand i, by their
	// offsets. It reports whether it can do so for that operand.
	Links(i int, in []Shape, out Shape, visit func(result, operand int)) bool
}

// Links implements [Linker].
func (p sparseMulVec) Links(i int, _ []Shape, out Shape, visit func(result, operand int)) bool {
	for first := 0; i == vectorsOperand && first < out.Size(); first += p.pattern.Len() {
		for node := range p.pattern.Len() {
			visit(first+node, first+node)
		}
		for k := range p.pattern.Pairs() {
			a, b := p.pattern.Pair(k)
			visit(first+a, first+b)
			visit(first+b, first+a)
		}
	}
	return i == vectorsOperand
}

// Links implements [Linker], between a signal and its convolution.
func (p Convolution) Links(i int, in []Shape, out Shape, visit func(result, operand int)) bool {
	if i != 0 || p.result != convolved && p.result != signal {
		return false
	}
	y, x, w := arrange(p.result, out, in)
	link := visit
	if p.result == signal {
		link = func(y, x int) { visit(x, y) }
	}
	positions, length := y.Dims[y.Rank()-2], x.Dims[x.Rank()-2]
	for at := range y.Size() {
		stack, t := at/y.Last()/positions, at/y.Last()%positions
		for tap := range w.Dims[0] {
			for s, channel := t*p.Stride+tap*p.Dilation-p.Before, 0; s >= 0 && s < length && channel < x.Last(); channel++ {
				link(at, (stack*length+s)*x.Last()+channel)
			}
		}
	}
	return true
}
