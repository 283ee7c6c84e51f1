package graph

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seawhip/seawhip/graph/internal/engine"
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/optim"
)

// A notFinite looks for the op at fault only when its text is wanted. A line search
// rejects many such points, and never asks why.
type notFinite struct {
	what   string
	roots  []*op.Node
	values map[*op.Source][]float64

	once sync.Once
	text string
}

func (e *notFinite) Unwrap() error { return optim.ErrNotFinite }

func (e *notFinite) Error() string {
	e.once.Do(func() {
		e.text = fmt.Sprintf("the %s is %v: %s", e.what, optim.ErrNotFinite, engine.Diagnose(e.roots, e.values))
	})
	return e.text
}

// A finiteCheck looks through results, long ones in parallel.
type finiteCheck struct {
	values []float64
	failed atomic.Bool
}

const finiteBlock = 1 << 14

func (c *finiteCheck) all(results [][]float64, pool *parallel.Pool) bool {
	for _, values := range results {
		if len(values) <= finiteBlock {
			if len(values) == 1 && math.IsNaN(0*values[0]) || len(values) > 1 && !kernel.AllFinite(values) {
				return false
			}
			continue
		}
		c.values = values
		if pool.Run(c, (len(values)+finiteBlock-1)/finiteBlock); c.failed.Swap(false) {
			return false
		}
	}
	return true
}

func (c *finiteCheck) Do(block, _ int) {
	if !kernel.AllFinite(c.values[block*finiteBlock : min((block+1)*finiteBlock, len(c.values))]) {
		c.failed.Store(true)
	}
}

// snapshot keeps the values that a node is computed from.
func snapshot(root *op.Node) map[*op.Source][]float64 {
	values := map[*op.Source][]float64{}
	for _, n := range op.Sorted(root) {
		if n.Source != nil && n.Source.Kind == op.Parameter {
			values[n.Source] = slices.Clone(n.Source.Values)
		} else if n.Source != nil {
			values[n.Source] = n.Source.Values
		}
	}
	return values
}
