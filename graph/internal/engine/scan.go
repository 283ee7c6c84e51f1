package engine

import (
	"cmp"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

func prepareScan(p op.Scan, n *op.Node, pool *parallel.Pool) (op.Kernel, error) {
	p.Body, _ = p.BodyFor(n.InShapes())
	sequences := n.In[op.LengthsOperand].Shape.Size()
	if sequences == 1 || op.Contains(p.Body.Results, op.IsSerial) {
		pool = nil
	}
	s := &scan{backward: p.Backward, pool: pool, sequences: make([]op.Sequence, sequences), workers: make([]scanWorker, pool.Workers())}
	s.errs = make([]error, min(sequences, maxScanTasks))
	step := optimize(p.Body.Results, p.Carries())
	for i := range s.workers {
		var err error
		if s.workers[i].registerLoop, err = newRegisterLoop(p, step); err != nil {
			return nil, err
		}
	}
	return s.run, nil
}

const maxScanTasks = 256

// A scan shares out sequences among workers, each of which runs one at a time.
type scan struct {
	backward  bool
	pool      *parallel.Pool
	workers   []scanWorker
	sequences []op.Sequence
	errs      []error // by task

	dst  []float64
	args [][]float64
}

type scanWorker struct {
	*registerLoop
	loaded bool // the registers hold what the body has captured
}

func (s *scan) run(dst []float64, in [][]float64) error {
	if err := op.CheckLengths(in[op.LengthsOperand], len(in[op.StepsOperand])); err != nil {
		return err
	}
	op.EachSequence(in[op.LengthsOperand], s.backward, func(one op.Sequence) { s.sequences[one.Index] = one })
	s.dst, s.args = dst, in[op.FirstArgument:]
	for i := range s.workers {
		s.workers[i].loaded = false
	}
	clear(s.errs)
	s.pool.Run(s, len(s.errs))
	return cmp.Or(s.errs...)
}

// Do runs one task's share of the sequences.
func (s *scan) Do(task, worker int) {
	w, share := &s.workers[worker], (len(s.sequences)+len(s.errs)-1)/len(s.errs)
	if !w.loaded {
		w.loadCaptured(s.args)
		w.loaded = true
	}
	for i := task * share; i < min((task+1)*share, len(s.sequences)) && s.errs[task] == nil; i++ {
		s.errs[task] = w.run(s.dst, s.args, s.sequences[i])
	}
}
