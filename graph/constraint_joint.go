package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// These constraints tie together the elements along the last axis, or for a factor the last two.
// Any axes before those make a stack.
var (
	// Simplex keeps two or more elements positive, with a sum of 1. It has one raw value fewer:
	// each says what share of the remainder its element takes.
	Simplex = Constraint{joint: simplex}
	// Ordered keeps the elements increasing. Its raw values are the first and the logarithms of the gaps.
	Ordered = Constraint{joint: increasing}
	// PositiveOrdered keeps them increasing, and above 0.
	PositiveOrdered = Constraint{joint: positiveIncreasing}
	// CholeskyCovariance keeps a square matrix L lower triangular with a positive diagonal, so
	// that L Lᵀ is a covariance. Its raw values are that triangle, with the diagonal's logarithm.
	CholeskyCovariance = Constraint{joint: choleskyCovariance}
	// CholeskyCorrelation also gives each row of L the length 1, so that L Lᵀ is a correlation
	// matrix. Its raw values are the inverse tanh of partial correlations, one for each pair.
	CholeskyCorrelation = Constraint{joint: choleskyCorrelation}
)

// A jointKind names a constraint that ties elements together. Parameter files hold these names.
type jointKind string

const (
	simplex             jointKind = "simplex"
	increasing          jointKind = "ordered"
	positiveIncreasing  jointKind = "positive ordered"
	choleskyCovariance  jointKind = "Cholesky covariance"
	choleskyCorrelation jointKind = "Cholesky correlation"
)

// unitTolerance lets a sum or a length of 1 be given to six decimals.
const unitTolerance = 1e-5

func (k jointKind) isFactor() bool { return k == choleskyCovariance || k == choleskyCorrelation }

func (k jointKind) rawShape(s op.Shape) (op.Shape, error) {
	last, least := s.Rank()-1, 1
	if k == simplex || k == choleskyCorrelation {
		least = 2
	}
	switch {
	case k.isFactor() && (last < 1 || s.Dims[last-1] != s.Last()):
		return s, errors.New("a Cholesky factor is a square matrix, or a stack of them")
	case last < 0 || s.Last() < least || s.Size() == 0:
		return s, fmt.Errorf("the constraint %q needs a last axis of length %d or more", k, least)
	case k.isFactor():
		side := s.Last() + 1 - least
		return op.Shape{Dims: s.Dims[:last]}.With(last-1, side*(side+1)/2), nil
	}
	return s.With(last, s.Last()+1-least), nil
}

// onElement returns the bounds of what the raw value at a position of the last axis stands for.
func (k jointKind) onElement(position int) Constraint {
	switch {
	case k == simplex:
		return Interval(0, 1)
	case k == choleskyCorrelation:
		return Interval(-1, 1)
	case k == increasing && position == 0, k == choleskyCovariance && !endsRow(position):
		return Constraint{}
	}
	return Positive
}

// transform returns the constrained value, and terms whose sum is the log-Jacobian.
func (k jointKind) transform(raw *Node) (value, logJacobian *Node) {
	switch k {
	case simplex:
		logs := breakStick(raw)
		return logs.Exp(), logs
	case increasing:
		gaps := raw.Slice(-1, 1, End)
		return Concat(-1, raw.Slice(-1, 0, 1), gaps.Exp()).CumSum(-1), gaps
	case positiveIncreasing:
		return raw.Exp().CumSum(-1), raw
	case choleskyCovariance:
		return covarianceFactor(raw)
	}
	return correlationFactor(raw)
}

// breakStick returns the logarithms of a simplex. Raw zeros give equal shares.
func breakStick(raw *Node) *Node {
	shape := raw.node.Shape
	even := make([]float64, shape.Last())
	for i := range even {
		even[i] = math.Log(float64(len(even) - i))
	}
	odds := raw.Sub(raw.graph.Const(Vector(even)))
	zero := raw.graph.Const(NewArray(nil, shape.With(shape.Rank()-1, 1).Dims...))
	taken, left := odds.Neg().Softplus(), odds.Softplus().CumSum(-1)
	return Concat(-1, taken, zero).Add(Concat(-1, zero, left)).Neg()
}

// value computes the constrained value, which is NaN where the raw values are not finite.
func (k jointKind) value(raw *Array, shape op.Shape) *Array {
	node, _ := k.transform(New().Const(raw))
	value, err := node.Eval(nil)
	if err != nil {
		return NewArray(slices.Repeat([]float64{math.NaN()}, shape.Size()), shape.Dims...)
	}
	return value
}

// raw is the inverse of value.
func (k jointKind) raw(a *Array) ([]float64, error) {
	if _, err := k.rawShape(a.shape); err != nil {
		return nil, err
	}
	var raw []float64
	for at, length := 0, a.shape.Last(); at < len(a.data); at += length {
		row, diagonal := a.data[at:at+length], at/length%length
		if i, want := k.flaw(row, diagonal); want != "" {
			return nil, fmt.Errorf("%s is %g, and must %s", a.element(at+i), row[i], want)
		}
		raw = k.appendRaw(raw, row, diagonal)
	}
	if !kernel.AllFinite(raw) {
		return nil, errors.New("the values are too far apart")
	}
	return raw, nil
}

// flaw returns the first element of a row that breaks the constraint, and what it must do.
func (k jointKind) flaw(row []float64, diagonal int) (int, string) {
	var sum, squares float64
	for i, v := range row {
		sum, squares = sum+v, squares+v*v
		switch {
		case v <= 0 && (k == simplex || k == positiveIncreasing || k.isFactor() && i == diagonal):
			return i, "be positive"
		case (k == increasing || k == positiveIncreasing) && i > 0 && v <= row[i-1]:
			return i, "be above the one before it"
		case k.isFactor() && i > diagonal && v != 0:
			return i, "be 0: give the lower triangular factor, and not the matrix itself"
		}
	}
	switch {
	case k == simplex && math.Abs(sum-1) > unitTolerance:
		return len(row) - 1, fmt.Sprintf("bring the sum to 1, not %g", sum)
	case k == choleskyCorrelation && math.Abs(squares-1) > unitTolerance:
		return diagonal, fmt.Sprintf("bring its row's length to 1, not %g", math.Sqrt(squares))
	}
	return 0, ""
}

func (k jointKind) appendRaw(raw, row []float64, diagonal int) []float64 {
	own := slices.Clone(row)
	switch k {
	case simplex:
		own = own[:len(row)-1]
		rest := 0.0
		for i := range slices.Backward(own) {
			rest += row[i+1]
			own[i] = math.Log(row[i]) - math.Log(rest) + math.Log(float64(len(own)-i))
		}
	case choleskyCovariance:
		own = append(own[:diagonal], math.Log(row[diagonal]))
	case choleskyCorrelation:
		own = own[:diagonal]
		rest := 0.0
		for i := range slices.Backward(own) {
			rest = math.Hypot(rest, row[i+1])
			own[i] = math.Asinh(row[i] / rest)
		}
	default:
		for i := 1; i < len(row); i++ {
			own[i] = math.Log(row[i] - row[i-1])
		}
		if k == positiveIncreasing {
			own[0] = math.Log(row[0])
		}
	}
	return append(raw, own...)
}
