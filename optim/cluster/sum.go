package cluster

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/optim"
)

// SumOptions says how the ranks' objectives fit together. With the zero value, like nil, all parameters are shared.
type SumOptions struct {
	// Local names the parameters that belong to this rank alone, as a sequence's states do. Their sizes
	// may differ between ranks. The objective must be an [optim.Locator], as a compiled graph is.
	Local []string
	// LocalElements does the same by places in the flat vector.
	LocalElements []int
	// Penalty is a cost of shared parameters that counts once, however many ranks there are. Its parameters are
	// found by name if it and the objective are both Locators. Otherwise its vector is all the shared elements.
	Penalty optim.Objective
}

type mark = ranks.Mark

// An Objective is a cost summed over the ranks. Its flat vector is that of the rank's own objective.
//
// All ranks must call Evaluate together. [optim.Minimize] does, and has them agree on every step, limit,
// interruption and error. Another optimiser needs [Objective.Dot] for its inner products if any parameter is local.
type Objective struct {
	mark
	team   *ranks.Team
	own    optim.Objective
	shared []int // the places of the shared elements
	metric optim.Metric

	penalty             optim.Objective // nil but on rank 0
	penalised           []int           // the places of its elements
	penaltyX, penaltyDx []float64

	message []float64
}

// Sum returns the sum of every rank's own objective. The shared parameters must come in one order on all, and start at rank 0's values.
func Sum(w *World, own optim.Objective, options *SumOptions) (*Objective, error) {
	if options == nil {
		options = &SumOptions{}
	}
	o := &Objective{team: w.team(), own: own}
	err := o.team.Agree(o.layOut(options))
	if err == nil {
		err = o.join()
	}
	if err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	return o, nil
}

// Dim returns the number of shared parameters, and this rank's local ones.
func (o *Objective) Dim() int { return o.own.Dim() }

// Position copies the current parameters into x.
func (o *Objective) Position(x []float64) { o.own.Position(x) }

// SetPosition copies x into the parameters.
func (o *Objective) SetPosition(x []float64) { o.own.SetPosition(x) }

// Evaluate returns the whole cost and, unless grad is nil, its gradient. An error on one rank is returned on all.
func (o *Objective) Evaluate(x, grad []float64) (float64, error) {
	cost, err := o.ownCost(x, grad)
	sums, unfinite := o.message[:1], [1]float64{}
	if grad != nil {
		sums = o.message
	}
	if clear(sums); err == nil {
		sums[0] = cost
		take(sums[1:], grad, o.shared[:len(sums)-1])
	}
	// A shorter step mends a value that is not finite, so that must not hide another rank's real error.
	tooFar := err
	if errors.Is(err, optim.ErrNotFinite) {
		unfinite[0], err = 1, nil
	}
	if err := o.team.Combine(sums, unfinite[:], err); err != nil {
		return math.NaN(), err
	}
	if unfinite[0] > 0 {
		return math.NaN(), o.team.Agree(tooFar)
	}
	if !kernel.AllFinite(sums) {
		return math.NaN(), fmt.Errorf("the sum over the ranks is %w", optim.ErrNotFinite)
	}
	put(grad, sums[1:], o.shared[:len(sums)-1])
	return sums[0], nil
}

func (o *Objective) ownCost(x, grad []float64) (float64, error) {
	cost, err := o.own.Evaluate(x, grad)
	if err == nil && !kernel.AllFinite(grad) {
		err = fmt.Errorf("the gradient is %w", optim.ErrNotFinite)
	}
	if err != nil || o.penalty == nil {
		return cost, err
	}
	take(o.penaltyX, x, o.penalised)
	penalty, err := o.penalty.Evaluate(o.penaltyX, o.penaltyDx)
	for i := 0; grad != nil && i < len(o.penalised); i++ {
		grad[o.penalised[i]] += o.penaltyDx[i]
	}
	return cost + penalty, err
}

func take(dst, from []float64, places []int) {
	for i, place := range places {
		dst[i] = from[place]
	}
}

func put(dst, values []float64, places []int) {
	for i, place := range places {
		dst[place] = values[i]
	}
}

// Dot returns the inner product of two vectors over the shared elements, once, and every rank's local ones.
func (o *Objective) Dot(a, b []float64) (float64, error) {
	var sum [1]float64
	if len(a) != o.Dim() || len(b) != o.Dim() {
		return 0, o.team.Combine(sum[:], nil, fmt.Errorf("cluster: vectors of lengths %d and %d, for %d parameters", len(a), len(b), o.Dim()))
	}
	for _, r := range ranks.SplitOf(o).Counted {
		sum[0] += floats.Dot(a[r[0]:r[1]], b[r[0]:r[1]])
	}
	err := o.team.Combine(sum[:], nil, nil)
	return sum[0], err
}

// Rows returns the number of this rank's rows, or 0 if its objective is not [optim.Batched].
// Settings.BatchSize counts the rows of all ranks together.
func (o *Objective) Rows() int {
	if b, ok := o.own.(optim.Batched); ok {
		return b.Rows()
	}
	return 0
}

// SetBatch restricts this rank's cost to some of its rows; nil means all.
func (o *Objective) SetBatch(rows []int) error {
	if b, ok := o.own.(optim.Batched); ok {
		return b.SetBatch(rows)
	}
	return fmt.Errorf("cluster: %T has no mini-batches", o.own)
}

// Locate implements [optim.Locator]. If the rank's objective has no names, the vector is called x.
func (o *Objective) Locate(i int) (name string, index []int) {
	if l, ok := o.own.(optim.Locator); ok {
		return l.Locate(i)
	}
	return "x", []int{i}
}

// Bounds implements [optim.Constrained].
func (o *Objective) Bounds(i int) (low, high float64) {
	if c, ok := o.own.(optim.Constrained); ok {
		return c.Bounds(i)
	}
	return math.Inf(-1), math.Inf(1)
}

// Metric returns one made of the ranks' own, or nil unless all have one.
func (o *Objective) Metric() optim.Metric { return o.metric }

// summedMetric is Σ D H D over the P ranks' metrics H, where D is 1/P for a shared element and 1 for a local one.
// It is symmetric. On the shared elements it is H/P for ranks with like rows, as their Hessians add up.
type summedMetric struct {
	optim.Metric
	of *Objective
}

func (m summedMetric) Apply(v []float64) {
	o := m.of
	share, shared := 1/float64(o.team.Size()), o.message[1:]
	for _, place := range o.shared {
		v[place] *= share
	}
	m.Metric.Apply(v)
	take(shared, v, o.shared)
	floats.Scale(share, shared)
	_ = o.team.Combine(shared, nil, nil) // a team that has broken up says so again at the next evaluation
	put(v, shared, o.shared)
}

func ownMetric(own optim.Objective) optim.Metric {
	if p, ok := own.(optim.Preconditioned); ok {
		return p.Metric()
	}
	return nil
}
