package nssm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
)

// A Filter follows one sequence as it arrives, in constant time and memory a step.
// It is not safe for concurrent use; a model may have any number of them.
type Filter struct {
	model   *Model
	scaling *series.Scaling
	// opening holds the first rows, while they still change a scaling that is the sequence's own.
	opening         *series.Series
	states          *ssm.EnsembleFilter
	longRun         *mixture.Density
	outputs, inputs []float64 // of the last step, in standard units

	// These serve alarms. The threshold is 0 while it is being found.
	watch     *ssm.Watch
	lag       int
	threshold float64
	last      distances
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
	// Strength is 0 but from [Model.NewAlarmFilter]. It is then the step's distance from its forecasts,
	// as a multiple of the threshold: above 1 is an alarm.
	Strength float64
}

var errOverflow = errors.New("the model's arithmetic overflowed: the data are too far from those that it was trained on")

// NewFilter returns a filter that has seen nothing yet.
func (m *Model) NewFilter() *Filter {
	f := m.newFilter(&m.trained.Scaling)
	if f.scaling.Local() {
		f.opening = &series.Series{X: dense.New(0, m.Outputs()), U: dense.New(0, m.Inputs())}
	}
	return f
}

func (m *Model) newFilter(scaling *series.Scaling) *Filter {
	return &Filter{
		model: m, scaling: scaling, states: m.ensemble.NewFilter(), longRun: mixture.NewDensity(m.trained.LongRun),
		outputs: make([]float64, len(m.trained.Scaling.Active)), inputs: make([]float64, m.Inputs()),
	}
}

// Observe takes the next step's outputs, with NaN for missing ones, and its inputs. A missing input keeps its last value.
// A step that is refused leaves the filter as it was.
func (f *Filter) Observe(outputs, inputs []float64) (Score, error) {
	m := f.model
	if err := m.checkSingle(); err != nil {
		return Score{}, err
	}
	if len(outputs) != m.Outputs() || len(inputs) != m.Inputs() {
		return Score{}, fmt.Errorf("step %d has %d outputs and %d inputs, but the model has %d and %d",
			f.Steps()+1, len(outputs), len(inputs), m.Outputs(), m.Inputs())
	}
	score := m.newScore()
	err := f.score(&score, outputs, inputs)
	return score, err
}

func (m *Model) newScore() Score {
	return Score{SurpriseShares: make([]float64, m.Outputs()), NoveltyShares: make([]float64, m.Outputs())}
}

func (f *Filter) score(score *Score, outputs, inputs []float64) error {
	if err := f.model.channels.CheckRow(outputs, inputs); err != nil {
		return fmt.Errorf("step %d: %w", f.Steps()+1, err)
	}
	if f.opening != nil && f.Steps() == 0 {
		f.scaling = f.model.trained.Scaling.For(dense.View(outputs, 1, len(outputs)))
	}
	shares, err := f.step(outputs, inputs)
	if err != nil {
		return err
	}
	f.longRun.Cost(f.outputs)
	score.Surprise = f.scaling.RestoreShares(score.SurpriseShares, shares, outputs)
	score.Novelty = f.scaling.RestoreShares(score.NoveltyShares, f.longRun.Shares(), outputs)
	if f.watch != nil {
		f.judge(score)
	}
	if sum := score.Surprise + score.Novelty + score.Strength; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fmt.Errorf("step %d: %w", f.Steps(), errOverflow)
	}
	return f.rescale(outputs, inputs)
}

func (f *Filter) step(outputs, inputs []float64) (shares []float64, err error) {
	f.scaling.Outputs(f.outputs, outputs)
	if f.scaling.Inputs(f.inputs, inputs); f.watch != nil {
		f.last.sudden, f.last.lasting = f.watch.Look(f.outputs, f.inputs)
	}
	if shares, err = f.states.Step(f.outputs, f.inputs); err != nil {
		return nil, fmt.Errorf("step %d: %w", f.Steps(), err)
	}
	return shares, nil
}

// A sequence's own level and scale are measured again each time that it has doubled, up to this many rows.
const openingRows = 512

// rescale adds a row to the opening, and now and then filters that again in units of its own.
func (f *Filter) rescale(outputs, inputs []float64) error {
	past := f.opening
	if past == nil {
		return nil
	}
	n := past.X.Rows + 1
	past.X, past.U = dense.View(append(past.X.Data, outputs...), n, len(outputs)), dense.View(append(past.U.Data, inputs...), n, len(inputs))
	if past.Lengths = []int{n}; n&(n-1) != 0 {
		return nil
	}
	tame, _ := f.model.withoutSpikes(*past)
	again := f.model.newFilter(f.model.trained.Scaling.For(tame.X))
	if n < openingRows {
		again.opening = past
	}
	if f.watch != nil {
		again.startWatch(f.lag)
	}
	for t := range n {
		if _, err := again.step(past.X.Row(t), past.U.Row(t)); err != nil {
			return err
		}
	}
	again.threshold, again.last = f.threshold, f.last
	*f = *again
	return nil
}

// Steps is the number of steps observed.
func (f *Filter) Steps() int { return f.states.Steps() }

// State returns the leading fit's belief about its hidden state at the last step.
// Before any step it is the long-run distribution.
func (f *Filter) State() (mean []float64, covariance *mat.SymDense) {
	mean, cov := f.states.State()
	return mean, mat.NewSymDense(len(mean), cov.Data)
}

// Scores holds a [Score] for each step of a sequence.
type Scores struct {
	Surprise, Novelty []float64
	// The shares are steps × outputs.
	SurpriseShares, NoveltyShares *mat.Dense
}

// Score passes a sequence through a new [Filter]. No step's scores depend on a later step.
func (m *Model) Score(ctx context.Context, sequence Sequence) (*Scores, error) {
	data, err := m.channels.Read(series.Sequence(sequence))
	if err := cmp.Or(m.checkSingle(), err); err != nil {
		return nil, err
	}
	scores, _, err := m.NewFilter().scoreAll(ctx, data.X, data.U)
	return scores, err
}

func (f *Filter) scoreAll(ctx context.Context, x, u dense.Matrix) (_ *Scores, strengths []float64, err error) {
	all := &Scores{
		Surprise: make([]float64, x.Rows), Novelty: make([]float64, x.Rows),
		SurpriseShares: mat.NewDense(x.Rows, x.Cols, nil), NoveltyShares: mat.NewDense(x.Rows, x.Cols, nil),
	}
	strengths = make([]float64, x.Rows)
	for t := range x.Rows {
		score := Score{SurpriseShares: all.SurpriseShares.RawRowView(t), NoveltyShares: all.NoveltyShares.RawRowView(t)}
		if err := errors.Join(ctx.Err(), f.score(&score, x.Row(t), u.Row(t))); err != nil {
			return nil, nil, err
		}
		all.Surprise[t], all.Novelty[t], strengths[t] = score.Surprise, score.Novelty, score.Strength
	}
	return all, strengths, nil
}
