package nssm

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// A Filter follows one sequence as it arrives, in constant time and memory a step.
// It is not safe for concurrent use; a model may have any number of them.
type Filter struct {
	model           *Model
	trackers        []*tracker
	longRun         *density
	pool            pool
	outputs, inputs []float64 // of the last step, in standard units
	steps           int
}

// A Score tells how unusual one step is, by two negative log densities in the user's units.
// Both are 0 for a step with no outputs.
type Score struct {
	// Surprise is given the earlier steps, and shows sudden change.
	Surprise float64
	// Novelty is under the long-run distribution of the outputs, with no past, and shows lasting change.
	Novelty float64
	// The shares have an entry for each output, 0 for a missing one, and add up to their score.
	SurpriseShares, NoveltyShares []float64
}

var errOverflow = errors.New("the model's arithmetic overflowed: the data are too far from those that it was trained on")

// NewFilter returns a filter that has seen nothing yet.
func (m *Model) NewFilter() *Filter {
	active := len(m.summary.Scaling.Active)
	f := &Filter{
		model: m, longRun: newDensity(m.summary.LongRun), pool: newPool(active),
		outputs: make([]float64, active), inputs: make([]float64, m.Inputs()),
	}
	for _, fit := range m.members {
		f.trackers = append(f.trackers, newTracker(fit))
	}
	return f
}

// Observe takes the next step's outputs, with NaN for missing ones, and its inputs.
// A step that is refused leaves the filter as it was.
func (f *Filter) Observe(outputs, inputs []float64) (Score, error) {
	m := f.model
	if len(outputs) != m.Outputs() || len(inputs) != m.Inputs() {
		return Score{}, fmt.Errorf("step %d has %d outputs and %d inputs, but the model has %d and %d",
			f.steps+1, len(outputs), len(inputs), m.Outputs(), m.Inputs())
	}
	if err := checkRow(outputs, inputs, m.columns); err != nil {
		return Score{}, fmt.Errorf("step %d: %w", f.steps+1, err)
	}
	score := Score{SurpriseShares: make([]float64, len(outputs)), NoveltyShares: make([]float64, len(outputs))}
	return score, f.score(&score, outputs, inputs)
}

func (f *Filter) score(score *Score, outputs, inputs []float64) error {
	scaling := &f.model.summary.Scaling
	f.step(outputs, inputs)
	f.longRun.cost(f.outputs)
	score.Surprise = scaling.restoreShares(score.SurpriseShares, f.pool.shares, outputs)
	score.Novelty = scaling.restoreShares(score.NoveltyShares, f.longRun.pool.shares, outputs)
	if sum := score.Surprise + score.Novelty; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fmt.Errorf("step %d: %w", f.steps, errOverflow)
	}
	return nil
}

func (f *Filter) step(outputs, inputs []float64) {
	scaling := &f.model.summary.Scaling
	scaling.outputs(f.outputs, outputs)
	scaling.inputs(f.inputs, inputs)
	f.pool.reset()
	for _, t := range f.trackers {
		f.pool.add(t.tuning.Weight, t.step(f.outputs, f.inputs), t.pool.shares)
	}
	if anyPresent(f.outputs) {
		f.pool.finish(f.outputs)
	}
	f.steps++
}

// Steps is the number of steps observed.
func (f *Filter) Steps() int { return f.steps }

// State returns the leading fit's belief about its hidden state at the last step.
// Before any step it is the long-run distribution.
func (f *Filter) State() (mean []float64, covariance *mat.SymDense) {
	n, b := f.model.States(), f.trackers[0].belief()
	return b.mean[:n:n], mat.NewSymDense(n, b.cov.block(0, 0, n, n).clone().data)
}

// Scores holds a [Score] for each step of a sequence.
type Scores struct {
	Surprise, Novelty []float64
	// The shares are steps × outputs.
	SurpriseShares, NoveltyShares *mat.Dense
}

// Score passes a sequence through a new [Filter]. No step's scores depend on a later step.
func (m *Model) Score(ctx context.Context, sequence Sequence) (*Scores, error) {
	x, u, err := sequence.read(m.Outputs(), m.Inputs(), m.columns)
	if err != nil {
		return nil, err
	}
	all := &Scores{
		Surprise: make([]float64, x.rows), Novelty: make([]float64, x.rows),
		SurpriseShares: mat.NewDense(x.rows, x.cols, nil), NoveltyShares: mat.NewDense(x.rows, x.cols, nil),
	}
	f := m.NewFilter()
	for t := range x.rows {
		score := Score{SurpriseShares: all.SurpriseShares.RawRowView(t), NoveltyShares: all.NoveltyShares.RawRowView(t)}
		if err := errors.Join(ctx.Err(), f.score(&score, x.row(t), u.row(t))); err != nil {
			return nil, err
		}
		all.Surprise[t], all.Novelty[t] = score.Surprise, score.Novelty
	}
	return all, nil
}
