package ccnf

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/layers"
)

const (
	usualGates      = 12
	usualIterations = 120
	mostAveraged    = 2 * validationFolds
)

// budget sizes a search from counts alone, never from the clock. Its unit of
// work is about a nanosecond of one core.
type budget struct {
	rows, features float64
	solving        float64 // the work of the sparse algebra in one evaluation
	total          float64
	iterations     int // of one fit, at most
	probed         int // the folds on which a setting is judged
}

func newBudget(c *corpus, types edgeTypes, config *Config) budget {
	b := budget{rows: float64(c.rows()), features: float64(c.features()), iterations: config.Iterations}
	// A chain is a band. Any other graph fills in, which costs more for each edge.
	factoring := 30.0
	if slices.ContainsFunc(types.all, func(e Edges) bool { return e.rule.Kind != lagKind }) {
		factoring = 260
	}
	var last *layers.Topology
	for _, t := range c.topologies {
		for _, edges := range slices.Concat(t.Similarity, t.Sparsity) {
			if b.solving += 2 * float64(len(edges)); t != last {
				b.solving += factoring * float64(len(edges))
			}
		}
		last = t
	}
	// The total grows more slowly than the data, so that small problems get a wide search and large ones
	// few fits. Sparse algebra counts for half: it makes a fit dearer without giving it more to learn.
	usual := b.evaluation(setting{Mean: FieldMean, Gates: usualGates})
	b.total = max(6.5e9*math.Pow((usual-b.solving/2)/1e6, 2.0/3), 5e9)
	evaluations := b.total / usual
	if b.iterations == 0 {
		b.iterations = min(max(int(evaluations/25), 100), 500)
	}
	b.probed = min(max(int(evaluations/usualIterations/24), 1), validationFolds)
	return b
}

// evaluation returns the work of one cost and gradient on all the rows.
func (b *budget) evaluation(s setting) float64 {
	work := b.rows * (10 + 2*b.features + float64(s.Gates)*(2.5+0.13*b.features))
	if s.Mean != EdgeFreeMean {
		work += b.solving
	}
	return work + 30e3
}

// fit returns the work to expect of one fit.
func (b *budget) fit(s setting) float64 {
	return b.evaluation(s) * float64(min(b.iterations, usualIterations))
}
