// Package engine runs graphs of primitives.
//
// It rewrites the graph (pieces.go, simplify.go, fuse.go, fold.go) within the
// rule of literal.go, divides it into whole-array
// steps and stretches of row-local ops (schedule.go), turns each stretch into
// instructions on one tile of rows (order.go, lower.go), and assigns memory
// (memory.go). A run then allocates nothing, and its bits do not depend on the
// number of threads.
package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A Plan computes some nodes from the current values of their sources.
// It is not safe for concurrent use.
type Plan struct {
	steps   []step
	results []result
	err     error
	pool    *parallel.Pool
	flush   bool // denormal numbers may count as zero

	setup  *Plan       // computes what depends on no parameter
	folded [][]float64 // the setup's results
	blocks []*block    // data, kept in tile layout
	fresh  bool        // setup and blocks reflect the data

	// A plan is made again if its sequences change their lengths.
	roots     []*op.Node
	mode      Mode
	divisions []*division
}

// A step is one whole-array op, some small ones, a stretch or a relay.
type step interface {
	run() error
}

// A result is a slot that is either pointed at the caller's memory or copied there.
type result struct {
	slot   slot
	direct bool
}

// A Mode says how a plan will be used.
type Mode int

const (
	// Once prepares nothing ahead. Every root is computed as written, and denormal numbers are kept.
	Once Mode = iota
	// Repeated is for a cost and then its gradients. The plan prepares the data once, and
	// must be told when it changes.
	Repeated
)

// New returns a plan for the roots, or an error if an array is too large to store.
func New(roots []*op.Node, pool *parallel.Pool, mode Mode) (*Plan, error) {
	rewritten, ds, err := rewriteScans(roots, mode)
	if err != nil {
		return nil, err
	}
	var p *Plan
	if mode == Once {
		all := optimize(rewritten, len(rewritten))
		p = assemble(all, wideFewRows(all).isTiled, pool, false, ds)
	} else {
		varying, constants, values := fold(optimize(rewritten, 1))
		p = assemble(varying, wideFewRows(varying).isTiled, pool, true, ds)
		p.setup, p.folded, p.flush = assemble(constants, isTiled, pool, false, nil), values, !seesDenormals(roots)
		p.err = cmp.Or(p.err, p.setup.err)
		p.setup.roots = constants
	}
	if p.err != nil {
		return nil, p.err
	}
	p.roots, p.mode, p.divisions = roots, mode, slices.Collect(maps.Values(ds))
	return p, nil
}

// optimize rewrites roots of which the first are values, and the rest gradients.
func optimize(roots []*op.Node, values int) []*op.Node {
	return fuse(simplify(joinPieces(roots), values), values)
}

// CheckSize reports an array that is too large to store.
func CheckSize(n *op.Node) error { return checkSize(n, float64(n.Shape.Size())) }

func checkSize(n *op.Node, elements float64) error {
	if elements > op.MaxSize {
		return fmt.Errorf("%v: shape %v needs memory for %.0f elements, which is past the limit of %.0f", n.Site, n.Shape, elements, float64(op.MaxSize))
	}
	return nil
}

// DataChanged tells the plan that its data sources hold other values.
func (p *Plan) DataChanged() { p.fresh = false }

// Run writes each root into the slice at its position.
func (p *Plan) Run(results [][]float64) error { return p.run(results, p.flush) }

// RunWithDenormals runs the plan again with denormal numbers, if the last run may have lost some.
func (p *Plan) RunWithDenormals(results [][]float64) error {
	if !p.flush {
		return p.err
	}
	return p.run(results, false)
}

func (p *Plan) run(results [][]float64, flush bool) error {
	if slices.ContainsFunc(p.divisions, (*division).isStale) {
		remade, err := New(p.roots, p.pool, p.mode)
		if err != nil {
			return err
		}
		*p = *remade
	}
	if p.setup != nil && !p.fresh {
		if err := p.setup.Run(p.folded); err != nil {
			return err
		}
		for _, b := range p.blocks {
			b.fill()
		}
		p.fresh = true
	}
	for i, r := range p.results {
		if r.direct {
			*r.slot = results[i]
		}
	}
	// As a job, the steps see the same floating-point mode as the pool's workers.
	p.pool.KeepDenormals(!flush)
	p.pool.Run((*sequence)(p), 1)
	if p.err != nil {
		return p.err
	}
	for i, r := range p.results {
		if !r.direct {
			copy(results[i], *r.slot)
		}
	}
	return nil
}

// A sequence is a plan's steps as one task.
type sequence Plan

func (s *sequence) Do(_, _ int) {
	defer op.Recover(&s.err)
	s.err = nil
	for i := 0; i < len(s.steps) && s.err == nil; i++ {
		s.err = s.steps[i].run()
		if s.err != nil && isFused(s.steps[i]) {
			s.err = explain(s.err, s.roots)
		}
	}
}

// isFused reports whether a step's error does not say which op failed.
func isFused(s step) bool {
	switch s.(type) {
	case *stretch, *relay:
		return true
	}
	return false
}

// A whole is a step that runs one primitive on whole arrays.
type whole struct {
	node     *op.Node
	kernel   op.Kernel
	dst      slot
	in       []slot
	operands [][]float64
}

// prepare returns the kernel of a whole-array node.
func prepare(n *op.Node, pool *parallel.Pool) (op.Kernel, error) {
	switch p := n.Prim.(type) {
	case op.Scan:
		return prepareScan(p, n, pool)
	case op.EachRow: // which may hold a scan
		row, err := prepare(p.Row(n.InShapes()), nil)
		return p.Repeat(row, n.InShapes(), n.Shape), err
	}
	if isLargeProduct(n) {
		return prepareProduct(n, pool), nil
	}
	return n.Prim.Prepare(n.InShapes(), n.Shape, pool), nil
}

func (w *whole) findOperands() [][]float64 {
	for i, s := range w.in {
		w.operands[i] = *s
	}
	return w.operands
}

func (w *whole) run() error {
	if err := w.kernel(*w.dst, w.findOperands()); err != nil {
		return fmt.Errorf("%v: %w", w.node.Site, findStep(w.node, w.operands, err))
	}
	return nil
}

// usersOf lists, for each node, the nodes that read it, once for each reading.
func usersOf(nodes []*op.Node) map[*op.Node][]*op.Node {
	users := make(map[*op.Node][]*op.Node, len(nodes))
	for _, n := range nodes {
		for _, in := range n.In {
			users[in] = append(users[in], n)
		}
	}
	return users
}
