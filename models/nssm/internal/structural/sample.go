package structural

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A sample is the values that a fit sees. Each sequence is divided by the size of its own steps,
// as a filter's factor on the variances will do.
type sample struct {
	y       []float64
	u       dense.Matrix
	lengths []int
	scales  []float64 // of each sequence, in standard units
	// step is a typical step's size once the seasons are out, and spread that of the values, in standard units.
	step, spread float64
}

// newSample takes the end of each sequence of some outputs, up to so many rows in all, less the waves in removed.
func newSample(data series.Series, outputs []int, seasons, removed []Harmonic, mostRows int) sample {
	var s sample
	var inputs []float64
	filled, spans := data.Interpolated(), data.Spans()
	count := len(spans) * len(outputs)
	taken := min(count, max(mostRows/data.TypicalLength(), len(outputs)))
	for i := range taken {
		at := mixture.SpreadOut(i, taken, count)
		rows, k := spans[at%len(spans)], outputs[at/len(spans)]
		y, whole := column(data.X, rows, k), column(filled, rows, k)
		plain := slices.Clone(y)
		remove(plain, whole, seasons)
		remove(y, whole, removed)
		skipped := max(len(y)-mostRows/taken, 0)
		present := slices.DeleteFunc(slices.Clone(y), math.IsNaN)
		if tabular.CountPresent(y[skipped:]) < 2 {
			continue
		}
		s.spread = max(s.spread, floats.Norm(present, math.Inf(1)))
		s.y, s.lengths, s.scales = append(s.y, y[skipped:]...), append(s.lengths, len(y)-skipped), append(s.scales, stepSize(plain))
		inputs = append(inputs, data.U.Span(rows.From+skipped, rows.To).Clone().Data...)
	}
	s.u, s.spread = dense.View(inputs, len(s.y), data.U.Cols), cmp.Or(s.spread, 1)
	if len(s.scales) > 0 {
		s.step = series.Median(s.scales)
	}
	return s
}

// changes returns each row's inputs less those of the row before, and zeros where a sequence starts.
func (s sample) changes() dense.Matrix {
	changes := dense.New(s.u.Rows, s.u.Cols)
	for _, rows := range (series.Series{Lengths: s.lengths}).Spans() {
		for t := rows.From + 1; t < rows.To; t++ {
			floats.SubTo(changes.Row(t), s.u.Row(t), s.u.Row(t-1))
		}
	}
	return changes
}

func column(a dense.Matrix, rows series.Span, k int) []float64 {
	return a.Block(rows.From, k, rows.Len(), 1).Clone().Data
}

// stepSize is the root mean square of the changes from one value to the next, about their mean, for one step of a random walk.
func stepSize(y []float64) float64 {
	var changes []float64
	last := -1
	for t, v := range y {
		if !math.IsNaN(v) {
			if last >= 0 {
				changes = append(changes, (v-y[last])/math.Sqrt(float64(t-last)))
			}
			last = t
		}
	}
	if len(changes) < 3 {
		return math.Abs(floats.Sum(changes))
	}
	return stat.PopStdDev(changes, nil)
}

// weights returns for each row the inverse of its sequence's factor on the variances, and whether its density counts.
// The first value of a sequence only sets the level.
func (s sample) weights(least float64) (precision, counts []float64) {
	for i, rows := range (series.Series{Lengths: s.lengths}).Spans() {
		// A few values say little of a sequence's scale, so the typical one counts as some more.
		const borrowed = 4
		n, seen := float64(tabular.CountPresent(s.y[rows.From:rows.To])), false
		ratio := math.Pow(max(s.scales[i], least)/max(s.step, least), 2)
		for _, v := range s.y[rows.From:rows.To] {
			precision, counts = append(precision, (n+borrowed)/(n*ratio+borrowed)), append(counts, 0)
			if !math.IsNaN(v) {
				if seen {
					counts[len(counts)-1] = 1
				}
				seen = true
			}
		}
	}
	return precision, counts
}
