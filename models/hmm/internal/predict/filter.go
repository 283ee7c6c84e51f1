package predict

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

const log2Pi = 1.8378770664093453

// ErrOverflow reports data that the arithmetic cannot hold.
var ErrOverflow = errors.New("the model's arithmetic overflowed: the data are too far from those that it was trained on")

// A Filter follows one sequence.
type Filter struct {
	emitter
	// Costs has the last step's negative log density in each regime.
	Costs []float64

	ahead  []float64 // the log probability of each regime at the next step
	joint  []float64
	misses []float64
	logs   dense.Matrix // of the moves: to × from
	window window
}

// NewFilter returns a filter that has seen nothing yet.
func (s *System) NewFilter() *Filter {
	f := &Filter{emitter: s.newEmitter(), Costs: make([]float64, s.regimes), joint: make([]float64, s.regimes), logs: dense.New(s.regimes, s.regimes)}
	for i := range s.regimes {
		for j, p := range s.Next.Row(i) {
			f.logs.Row(j)[i] = math.Log(p)
		}
	}
	f.window, f.misses = newWindow(s), make([]float64, s.outputs)
	f.reset()
	return f
}

func (f *Filter) reset() {
	f.ahead = f.ahead[:0]
	for _, p := range f.First {
		f.ahead = append(f.ahead, math.Log(p))
	}
	f.window.forget()
}

// Step takes the next row, with NaN for a missing output, and returns its negative log density given the earlier ones.
func (f *Filter) Step(outputs, inputs []float64) (surprise float64) {
	f.emit(f.window.mean[:f.lagged()], inputs, 0, f.regimes)
	present := tabular.CountPresent(outputs)
	unsure := f.window.unsure > 0 || present < len(outputs) && (f.lagged() > 0 || f.correlated())
	for i := range f.Costs {
		means, variances := f.means[i*f.outputs:][:f.outputs], f.variances[i*f.outputs:][:f.outputs]
		if unsure {
			f.Costs[i] = f.window.condition(i, outputs, means, variances)
			continue
		}
		f.Costs[i] = 0
		for k, x := range outputs {
			miss := x - means[k]
			if f.misses[k] = miss; f.correlated() {
				miss = dense.Dot(f.misses[:k+1], f.unmix.Row(i*f.outputs+k))
			}
			if !math.IsNaN(x) {
				f.Costs[i] += f.tails[i*f.outputs+k].cost(miss, variances[k])
			}
		}
	}
	floats.SubTo(f.joint, f.ahead, f.Costs)
	total := floats.LogSumExp(f.joint)
	floats.AddConst(-total, f.joint)
	f.move()
	if unsure {
		f.window.merge(f.joint, outputs)
	} else {
		f.window.push(outputs)
	}
	if present == 0 {
		return 0
	}
	return -total
}

// move works in logarithms, since a regime that can no longer be entered may yet turn out to be the right one.
func (f *Filter) move() {
	for j := range f.ahead {
		into, top, sum := f.logs.Row(j), math.Inf(-1), 0.0
		for i, joint := range f.joint {
			top = max(top, joint+into[i])
		}
		for i, joint := range f.joint {
			if below := joint + into[i] - top; below > -40 {
				sum += math.Exp(below)
			}
		}
		f.ahead[j] = top + math.Log(sum)
	}
}

// Run filters some sequences afresh. It returns each step's surprise, and its cost in each regime.
func (f *Filter) Run(ctx context.Context, data series.Series) (surprises []float64, costs dense.Matrix, err error) {
	surprises, costs = make([]float64, data.X.Rows), dense.New(data.X.Rows, f.regimes)
	for _, rows := range data.Spans() {
		f.reset()
		for t := rows.From; t < rows.To; t++ {
			if err := ctx.Err(); err != nil {
				return nil, costs, err
			}
			surprises[t] = f.Step(data.X.Row(t), data.U.Row(t))
			if sum := surprises[t] + slices.Max(f.Costs); math.IsNaN(sum) || math.IsInf(sum, 0) {
				return nil, costs, fmt.Errorf("step %d: %w", t-rows.From+1, ErrOverflow)
			}
			copy(costs.Row(t), f.Costs)
		}
	}
	return surprises, costs, nil
}
