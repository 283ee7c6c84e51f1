package layers

import (
	"fmt"

	"github.com/seawhip/seawhip/graph"
)

// Propagation is the output of a [MomentMLP], linearised about its uncertain inputs x:
//
//	f ≈ Mean + J (x − x̄) + noise owed to the weights,    J = B̄ diag(φ′) Ā + L̄
//
// Its methods add to the graph only what they need.
type Propagation struct {
	Mean *graph.Node // rows × out

	in, out       int            // uncertain inputs, outputs
	inputVar      *graph.Node    // rows × in
	slope         *graph.Node    // φ′: rows × hidden; nil without a hidden layer
	hiddenWeights *graph.Node    // Ā: hidden × in
	weights       *graph.Node    // B̄: out × hidden
	linear        *graph.Node    // L̄: out × in; nil without a linear term
	diagonal      *graph.Node    // added to J's diagonal: rows × in, or nil
	weightVar     []varianceTerm // with biasVar, the variance owed to the weights
	biasVar       *graph.Node
	failed        bool // the graph has recorded a mistake, and Mean stands for every result
}

// varianceTerm is the product rows · tableᵀ, kept as its factors.
type varianceTerm struct{ rows, table *graph.Node }

// AddDiagonal returns the propagation of f + d ⊙ (x − x̄), which has the same
// mean and the Jacobian J + diag(d). It is how a [MarkovChain]'s dependence on
// its previous state enters. d is rows × out, and out must equal the number of
// uncertain inputs.
func (p *Propagation) AddDiagonal(d *graph.Node) *Propagation {
	if !p.failed && p.in != p.out {
		err := fmt.Errorf("layers: AddDiagonal needs a square Jacobian, not %d outputs × %d uncertain inputs", p.out, p.in)
		return &Propagation{Mean: p.Mean.Graph().Fail(err), failed: true}
	}
	shifted := *p
	shifted.diagonal = addPresent(p.diagonal, d)
	return &shifted
}

// Jacobian returns J: rows × out × uncertain inputs.
func (p *Propagation) Jacobian() *graph.Node {
	if p.failed {
		return p.Mean
	}
	var jacobian *graph.Node
	if p.slope != nil {
		// All the rows' Jacobians are one product of φ′ with the table B̄_ki Ā_ij.
		table := p.weights.T().ExpandDims(2).Mul(p.hiddenWeights.ExpandDims(1))
		jacobian = p.slope.MatMul(table.Reshape(-1, p.out*p.in)).Reshape(-1, p.out, p.in)
	} else {
		jacobian = p.inputVar.Scale(0).ExpandDims(1)
	}
	jacobian = addPresent(jacobian, p.linear)
	if p.diagonal != nil {
		jacobian = jacobian.Add(p.diagonal.ExpandDims(1).Mul(identityNode(p.Mean.Graph(), p.in)))
	}
	return jacobian
}

// WeightVariance returns the part of the output's variance that is owed to the weights: rows × out.
func (p *Propagation) WeightVariance() *graph.Node {
	if p.failed {
		return p.Mean
	}
	var sum *graph.Node
	for _, term := range p.weightVar {
		sum = addPresent(sum, term.rows.MatMul(term.table.T()))
	}
	return sum.Add(p.biasVar)
}

// Moments returns the output's mean and its whole variance.
func (p *Propagation) Moments() Moments {
	if p.failed {
		return Moments{Mean: p.Mean}
	}
	fromInputs := p.Jacobian().Square().Mul(p.inputVar.ExpandDims(1)).Sum(2)
	return Moments{Mean: p.Mean, Var: p.WeightVariance().Add(fromInputs)}
}

// Cost returns the expected negative log density of target ~ N(f, exp 2·logSD),
// summed over the cells where mask is 1. target is rows × out and independent
// of f, and logSD has one element for each output.
//
// mask is rows × out, or rows × 1 to keep or drop whole rows. The second form is
// several times cheaper, since no single output's variance is then needed.
func (p *Propagation) Cost(target, logSD Moments, mask *graph.Node) *graph.Node {
	if p.failed {
		return p.Mean
	}
	if shape := mask.Shape(); len(shape) != 2 || (shape[1] != 1 && shape[1] != p.out) {
		return mask.Graph().Fail(fmt.Errorf("layers: the mask must be rows × 1 or rows × %d, not %v", p.out, shape))
	}
	if shape := logSD.Mean.Shape(); len(shape) != 1 || shape[0] != p.out {
		return mask.Graph().Fail(fmt.Errorf("layers: logSD must be a vector of %d, not %v", p.out, shape))
	}
	// What is the same in every row is costed once, and multiplied by the count of cells.
	square, everyRow := target.Mean.Sub(p.Mean).Square(), mask.Graph().Scalar(0)
	switch {
	case target.Var == nil:
	case target.Var.HasRows():
		square = square.Add(target.Var)
	default:
		everyRow = target.Var
	}
	precision := logSD.precision()
	var weighted *graph.Node
	if mask.Shape()[1] == 1 {
		weighted = square.MatMul(precision).Add(p.weightedVariance(precision)).Mul(mask.Reshape(-1))
		everyRow = everyRow.Add(p.biasVar)
	} else {
		weighted = square.Add(p.Moments().Var).Mul(mask).MatMul(precision)
	}
	return weighted.Sum().Scale(0.5).Add(GaussianCost(everyRow, logSD).Mul(mask.Sum(0)).Sum())
}

func identityNode(g *graph.Graph, n int) *graph.Node {
	eye := graph.NewArray(nil, n, n)
	for i := range n {
		eye.Data()[i*n+i] = 1
	}
	return g.Const(eye)
}
