package layers

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// MomentRule says how a Gaussian passes through the hidden units of a [MomentMLP].
type MomentRule int

const (
	// GaussHermite has tanh units and integrates them at three points.
	GaussHermite MomentRule = iota
	// Taylor has tanh units and expands them about the mean. It is cheaper than
	// GaussHermite, and poor where the variance is large.
	Taylor
	// LinearActivation has units that pass their input on, so the moments are exact.
	LinearActivation
	// Probit has tanh units and integrates them as if they were error functions.
	// It is less exact than GaussHermite where the variance is small, but holds at
	// any variance, which leaves an optimiser no error of quadrature to exploit.
	Probit
	// Cubic has units that cube their input, so the network is a polynomial and the
	// moments are exact. Unlike tanh units they do not level off beyond the data.
	Cubic
)

var momentRuleNames = []string{"gauss-hermite", "taylor", "linear", "probit", "cubic"}

func (r MomentRule) valid() bool { return r >= 0 && int(r) < len(momentRuleNames) }

// String returns "gauss-hermite", "taylor", "linear", "probit" or "cubic".
func (r MomentRule) String() string {
	if !r.valid() {
		return fmt.Sprintf("MomentRule(%d)", int(r))
	}
	return momentRuleNames[r]
}

// MarshalText returns the rule's name.
func (r MomentRule) MarshalText() ([]byte, error) {
	if !r.valid() {
		return nil, fmt.Errorf("layers: unknown %v", r)
	}
	return []byte(r.String()), nil
}

// UnmarshalText sets the rule from its name.
func (r *MomentRule) UnmarshalText(text []byte) error {
	i := slices.Index(momentRuleNames, string(text))
	if i < 0 {
		return fmt.Errorf("layers: unknown moment rule %q: the rules are %q", text, momentRuleNames)
	}
	*r = MomentRule(i)
	return nil
}

// linearise replaces the activation of y ~ N(mean, variance) by a line through
// (mean, value) with the given slope. rest is the variance that the line leaves
// unexplained, nil where the rule has none.
func (r MomentRule) linearise(mean, variance *graph.Node) (value, slope, rest *graph.Node) {
	switch r {
	case Taylor:
		h := mean.Tanh()
		slope = h.Square().Neg().AddConst(1)
		return h.Sub(h.Mul(slope).Mul(variance)), slope, nil
	case LinearActivation:
		return mean, mean.Scale(0).AddConst(1), nil
	case Probit:
		// A sign function leaves 1 − 2/π of its variance unexplained; rest grows to that from order variance².
		shrink := variance.Scale(math.Pi / 2).AddConst(1).Sqrt().Reciprocal()
		h := mean.Mul(shrink).Tanh()
		room := h.Square().Neg().AddConst(1)
		return h, room.Mul(shrink), room.Mul(shrink.AddConst(-1).Square()).Scale(1 - 2/math.Pi)
	case Cubic:
		square := mean.Square()
		return mean.Mul(square.Add(variance.Scale(3))), square.Add(variance).Scale(3), square.Scale(18).Add(variance.Scale(6)).Mul(variance.Square())
	default:
		reach := variance.Scale(3).Sqrt()
		h, above, below := mean.Tanh(), mean.Add(reach).Tanh(), mean.Sub(reach).Tanh()
		bend := above.Add(below).Scale(1.0 / 6).Sub(h.Scale(1.0 / 3))
		return h.Add(bend), above.Sub(below).Scale(0.5).Div(reach), bend.Square().Scale(2)
	}
}
