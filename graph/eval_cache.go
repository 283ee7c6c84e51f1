package graph

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seawhip/seawhip/graph/internal/engine"
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

const (
	keptCalls = 64
	// With more elements than this, planning is a small part of a call, and the plan's memory is better freed.
	maxKeptElements = 1 << 22
)

// An evaluatorCache keeps the plans of recent calls of Eval. It is safe for concurrent use.
type evaluatorCache struct {
	calls atomic.Pointer[[]*evalCall] // the newest first; never changed in place
}

// An evalCall is some nodes, and the number of rows that each fed source has.
type evalCall struct {
	roots []*op.Node
	fed   []*op.Source
	rows  []int
	idle  sync.Pool // of *evaluator
}

// An evaluator serves one call at a time.
type evaluator struct {
	call    *evalCall // nil if it is not to be kept
	sources []*op.Source
	roots   []*op.Node
	plan    *engine.Plan
	results [][]float64
}

// take returns an evaluator that reads the fed values.
func (c *evaluatorCache) take(roots []*op.Node, fed standIns) (*evaluator, error) {
	var calls []*evalCall
	if kept := c.calls.Load(); kept != nil {
		calls = *kept
	}
	if i := slices.IndexFunc(calls, func(call *evalCall) bool { return call.matches(roots, fed) }); i >= 0 {
		e, ok := calls[i].idle.Get().(*evaluator)
		if !ok {
			return calls[i].newEvaluator(fed)
		}
		for j, source := range calls[i].fed {
			e.sources[j].Values = fed[source].source.Values
		}
		return e, nil
	}
	call := &evalCall{roots: roots}
	for source, values := range fed {
		call.fed, call.rows = append(call.fed, source), append(call.rows, values.shape.Dims[0])
	}
	e, err := call.newEvaluator(fed)
	if err == nil && e.call != nil { // if another goroutine adds a call meanwhile, one of the two is planned again
		calls = append([]*evalCall{call}, calls[:min(len(calls), keptCalls-1)]...)
		c.calls.Store(&calls)
	}
	return e, err
}

func (call *evalCall) matches(roots []*op.Node, fed standIns) bool {
	if len(fed) != len(call.fed) || !slices.Equal(roots, call.roots) {
		return false
	}
	for i, source := range call.fed {
		if values, ok := fed[source]; !ok || values.shape.Dims[0] != call.rows[i] {
			return false
		}
	}
	return true
}

func (call *evalCall) newEvaluator(fed standIns) (*evaluator, error) {
	roots, err := substitute(call.roots, fed)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if err := engine.CheckSize(root); err != nil {
			return nil, err
		}
	}
	e := &evaluator{call: call, roots: roots, results: make([][]float64, len(roots))}
	for _, source := range call.fed {
		e.sources = append(e.sources, fed[source].source)
	}
	if slices.ContainsFunc(op.Sorted(roots...), func(n *op.Node) bool { return n.Source == nil && n.Shape.Size() > maxKeptElements }) {
		e.call = nil
	}
	e.plan, err = engine.New(roots, parallel.NewPool(0), engine.Once)
	return e, err
}

func (e *evaluator) release() {
	if e.call != nil {
		e.call.idle.Put(e)
	}
}
