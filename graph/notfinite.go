package graph

import (
	"fmt"
	"slices"
	"sync"

	"github.com/seawhip/seawhip/graph/internal/engine"
	"github.com/seawhip/seawhip/graph/internal/op"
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
