package layers

import (
	"fmt"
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
)

var momentRuleNames = []string{"gauss-hermite", "taylor", "linear"}

func (r MomentRule) valid() bool { return r >= 0 && int(r) < len(momentRuleNames) }

// String returns "gauss-hermite", "taylor" or "linear".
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
	default:
		reach := variance.Scale(3).Sqrt()
		h, above, below := mean.Tanh(), mean.Add(reach).Tanh(), mean.Sub(reach).Tanh()
		bend := above.Add(below).Scale(1.0 / 6).Sub(h.Scale(1.0 / 3))
		return h.Add(bend), above.Sub(below).Scale(0.5).Div(reach), bend.Square().Scale(2)
	}
}
