package engine

import (
	"cmp"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A step of a tile costs about as much as this many steps on registers.
const minLanes = 12

func usesLanes(sequences int) bool { return sequences >= minLanes }

// prepare returns the kernel of a whole-array node.
func prepare(n *op.Node, pool *parallel.Pool) (op.Kernel, error) {
	switch p := n.Prim.(type) {
	case op.Scan:
		return prepareScan(p, n, pool)
	case op.EachRow: // which may hold a scan
		row, err := prepare(p.Row(n.InShapes()), nil)
		return p.Repeat(row, n.InShapes(), n.Shape), err
	}
	return n.Prim.Prepare(n.InShapes(), n.Shape, pool), nil
}

func prepareScan(p op.Scan, n *op.Node, pool *parallel.Pool) (op.Kernel, error) {
	p.Body, _ = p.BodyFor(n.InShapes())
	sequences := n.In[op.LengthsOperand].Shape.Size()
	if sequences == 1 || op.Contains(p.Body.Results, op.IsSerial) {
		pool = nil
	}
	s := &scan{backward: p.Backward, pool: pool, sequences: make([]op.Sequence, 0, sequences), tasks: make([][]op.Sequence, 0, sequences)}
	s.workers = make([]scanWorker, pool.Workers())
	s.errs = make([]error, sequences)
	step := optimize(p.Body.Results, p.Carries())
	for i := range s.workers {
		w := &s.workers[i]
		var err error
		if w.registers, err = newRegisterLoop(p, step); err == nil && usesLanes(sequences) {
			w.lanes, err = newLaneLoop(p)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.run, nil
}

// A scan shares out sequences: side by side on the lanes of a tile where enough are of a like
// length, and otherwise one at a time. That depends on the lengths alone, and not on the threads.
type scan struct {
	backward  bool
	pool      *parallel.Pool
	workers   []scanWorker
	sequences []op.Sequence // the longest first
	tasks     [][]op.Sequence
	errs      []error // by task

	dst  []float64
	args [][]float64
}

type scanWorker struct {
	registers *registerLoop
	lanes     *laneLoop
	loaded    bool // the registers hold what the body has captured
}

func (s *scan) run(dst []float64, in [][]float64) error {
	if err := op.CheckLengths(in[op.LengthsOperand], len(in[op.StepsOperand])); err != nil {
		return err
	}
	s.divide(in[op.LengthsOperand])
	s.dst, s.args = dst, in[op.FirstArgument:]
	for i := range s.workers {
		s.workers[i].loaded = false
	}
	clear(s.errs)
	s.pool.Run(s, len(s.tasks))
	return cmp.Or(s.errs...)
}

func (s *scan) divide(lengths []float64) {
	s.sequences, s.tasks = s.sequences[:0], s.tasks[:0]
	op.EachSequence(lengths, s.backward, func(one op.Sequence) { s.sequences = append(s.sequences, one) })
	slices.SortFunc(s.sequences, func(a, b op.Sequence) int { return cmp.Or(b.Length-a.Length, a.Index-b.Index) })
	for rest := s.sequences; len(rest) > 0; {
		count, steps := min(len(rest), lanes), 0
		for _, one := range rest[:count] {
			steps += one.Length
		}
		if !usesLanes(steps / rest[0].Length) {
			count = 1
		}
		s.tasks, rest = append(s.tasks, rest[:count]), rest[count:]
	}
}

// Do runs one task. If a tile fails, its sequences run again one by one, to find the step.
func (s *scan) Do(task, worker int) {
	w, sequences := &s.workers[worker], s.tasks[task]
	if len(sequences) > 1 && w.lanes.run(s.dst, s.args, sequences) == nil {
		return
	}
	if !w.loaded {
		w.registers.loadCaptured(s.args)
		w.loaded = true
	}
	for i := 0; i < len(sequences) && s.errs[task] == nil; i++ {
		s.errs[task] = w.registers.run(s.dst, s.args, sequences[i])
	}
}

// startOf returns a sequence's row of a carry's start, which may be shared by all.
func startOf(start []float64, size int, s op.Sequence) []float64 {
	if len(start) == size {
		return start
	}
	return start[s.Index*size:][:size]
}
