package nssm

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
)

// A course is a set of forecasts within the training data, on which every fit and baseline is judged.
// A falling cost proves little: a fit can denoise well and know nothing of the dynamics.
type course struct {
	x, u    matrix
	origins []origin
	leads   []int // increasing, and closer together near the origin
	// truth has a row for each lead and origin, with NaN where a value is missing or past its sequence's end.
	truth matrix
}

// An origin is the last step that a forecast may see.
type origin struct {
	at       int
	sequence stretch
}

const (
	mostOrigins = 96
	mostLeads   = 16
	// A course samples this many paths from each origin.
	coursePaths = 16
)

// defaultHorizon is half a typical sequence, within a limit. Inputs and slow change keep a system
// predictable for longer, and drift shows only in a long run.
func defaultHorizon(data series, memory int) int {
	most := 256
	if data.inputs == nil {
		most = min(max(8*memory, 64), most)
	}
	return min(max(typicalLength(data)/2, 1), most)
}

// typicalLength is the length of the sequence that holds the median step.
func typicalLength(data series) int {
	steps, _ := data.outputs.Dims()
	seen := 0
	for _, length := range slices.Sorted(slices.Values(data.lengths)) {
		if seen += length; 2*seen >= steps {
			return length
		}
	}
	return 0
}

func newCourse(data series, horizon int) *course {
	c := &course{}
	c.x, c.u = data.views()
	horizon = min(horizon, slices.Max(data.lengths)-1)
	for i := 1; i <= mostLeads; i++ {
		c.leads = append(c.leads, int(math.Ceil(float64(horizon)*math.Pow(float64(i)/mostLeads, 1.5))))
	}
	c.leads[0] = 1
	c.leads = slices.Compact(c.leads)

	// An origin has a few steps behind it, and something to predict at the next one.
	var possible []origin
	for _, rows := range data.stretches() {
		for t := rows.from + min(openingSteps, rows.len()/4); t+1 < rows.to; t++ {
			if anyPresent(c.x.row(t + 1)) {
				possible = append(possible, origin{t, rows})
			}
		}
	}
	n := min(len(possible), mostOrigins)
	for i := range n {
		c.origins = append(c.origins, possible[spreadOut(i, n, len(possible))])
	}
	c.truth = c.table()
	kernel.Fill(c.truth.data, math.NaN())
	for l, lead := range c.leads {
		for i, o := range c.origins {
			if t := o.at + lead; t < o.sequence.to {
				copy(c.truth.row(l*n+i), c.x.row(t))
			}
		}
	}
	return c
}

func (c *course) horizon() int { return c.leads[len(c.leads)-1] }

// table returns zeros in the shape of truth.
func (c *course) table() matrix { return newMatrix(len(c.leads)*len(c.origins), c.x.cols) }

// rmse is the root mean squared error of predictions.
func (c *course) rmse(predicted matrix) float64 {
	var sum, count float64
	for i, x := range c.truth.data {
		if !math.IsNaN(x) {
			sum += square(x - predicted.data[i])
			count++
		}
	}
	if math.IsNaN(sum) || sum > maxMagnitude {
		return maxMagnitude
	}
	return math.Sqrt(sum / max(count, 1))
}

// sources filters up to each origin, skipping what lies too far back to matter.
func (c *course) sources(m *member) []source {
	runUp := 48
	if m.trend != nil {
		runUp = 512
	}
	t, next := newTracker(m), -1
	sources := make([]source, len(c.origins))
	for i, o := range c.origins {
		if from := max(o.sequence.from, o.at-runUp); next <= o.sequence.from || next < from-runUp {
			t.reset()
			next = from
		}
		for ; next <= o.at; next++ {
			t.step(c.x.row(next), c.u.row(next))
		}
		sources[i] = sourceOf(t.belief())
	}
	return sources
}

// An outlook holds the moments of a fit's forecasts on a course, noise included.
type outlook struct{ mean, variance matrix }

func (c *course) outlook(m *member) outlook { return c.run(m, c.sources(m)) }

// run forecasts from every origin. All fits get the same random numbers.
func (c *course) run(m *member, sources []source) outlook {
	n := len(c.origins)
	out := outlook{c.table(), c.table()}
	signal := newMatrix(n, c.x.cols)
	for index := range coursePaths {
		b := newBundle(m, n, 0, index)
		for i, from := range sources {
			b.begin(i, from)
		}
		for step, l := 0, 0; l < len(c.leads); step++ {
			if step > 0 {
				b.advance()
			}
			for i := 0; i < n && c.u.cols > 0; i++ {
				o := c.origins[i]
				b.drive(i, i+1, c.u.row(min(o.at+step, o.sequence.to-1)))
			}
			if step == c.leads[l] {
				emitted := b.emit()
				kernel.Transpose(signal.data, signal.stride, emitted.data, emitted.stride, emitted.rows, n)
				mean, second := out.mean.data[l*len(signal.data):][:len(signal.data)], out.variance.data[l*len(signal.data):][:len(signal.data)]
				kernel.Linear(mean, mean, signal.data, 1, 1.0/coursePaths)
				kernel.ProductAdd(second, signal.data, signal.data, second, 1.0/coursePaths, 1)
				l++
			}
		}
	}
	for i, mean := range out.mean.data {
		out.variance.data[i] = max(out.variance.data[i]-mean*mean, 0) + square(m.noiseSD[i%c.x.cols])
	}
	return out
}
