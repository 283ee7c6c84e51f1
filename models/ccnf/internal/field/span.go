package field

import (
	"math"
	"slices"
)

// Span is the range of each scaled feature over the labelled rows. Past it a feature's effect may go on, stop or turn,
// and validation cannot tell which, so the mean is in doubt by as much as it would usually change over that distance.
// The zero value doubts nothing.
type Span struct {
	Low, High []float64
	Slope     []float64 // of the mean, in the model's units: the root mean square over the training rows
}

// widestBeyond bounds that doubt, as an sd, by about the range of the training labels.
const widestBeyond = 1.0 / 3

// NewSpan measures a prepared batch over all the ranks. It leaves the slopes to the caller.
func NewSpan(b *Batch, y []float64) Span {
	own := Span{Low: slices.Repeat([]float64{math.Inf(1)}, b.Features()), High: slices.Repeat([]float64{math.Inf(-1)}, b.Features())}
	return Pool(b, own.withLabelled(b, 0, y), func(s, other Span) Span {
		s.take(other.Low)
		s.take(other.High)
		return s
	})
}

func (s Span) take(row []float64) {
	for j, v := range row {
		s.Low[j], s.High[j] = min(s.Low[j], v), max(s.High[j], v)
	}
}

// withLabelled returns a span that also has the rows of the labels y, which begin at the row first.
func (s Span) withLabelled(b *Batch, first int, y []float64) Span {
	s.Low, s.High = slices.Clone(s.Low), slices.Clone(s.High)
	for i, label := range y {
		if !math.IsNaN(label) {
			s.take(b.row(first + i))
		}
	}
	return s
}

// WithSlopes returns the span with, for each feature, at least the slope that it has in some weights.
// Where it varies slowly its neighbours' mean goes with it, so that counts too.
func (s Span) WithSlopes(f *Features, form Form, importance []float64, scaling TargetScaling) Span {
	slopes := make([]float64, len(s.Low))
	copy(slopes, s.Slope)
	for j, slope := range importance[:len(slopes)] {
		if form.Neighbourhood {
			slope = math.Hypot(slope, importance[f.Width(Form{Indicators: form.Indicators})+j])
		}
		slopes[j] = max(slopes[j], slope/scaling.Width)
	}
	s.Slope = slopes
	return s
}

// EachBeyond visits each feature of the part's rows that lies outside the span, with its distance from that in sds.
// Edges correct the mean where labels are given, so the span of a sequence takes in its own; given may be nil.
func (p *Part) EachBeyond(s Span, given []float64, visit func(row, feature int, excess float64)) {
	if s.Slope == nil {
		return
	}
	row := 0
	for _, i := range p.sequences {
		first, end, own := p.batch.Starts[i], p.batch.Starts[i+1], s
		if given != nil && len(p.batch.Types.All) > 0 {
			own = s.withLabelled(p.batch, first, given[row:][:end-first])
		}
		for at := first; at < end; at, row = at+1, row+1 {
			for j, v := range p.batch.row(at) {
				if v < own.Low[j] || v > own.High[j] {
					visit(row, j, max(own.Low[j]-v, v-own.High[j]))
				}
			}
		}
	}
}

// beyond returns, by row, the sd that features outside the target's span add. It is nil if there is none.
func (p *Part) beyond(t *Target, given []float64, rows int) (sds []float64) {
	p.EachBeyond(t.Span, given, func(row, j int, excess float64) {
		if sds == nil {
			sds = make([]float64, rows)
		}
		if slope := t.Span.Slope[j]; slope > 0 {
			sds[row] = min(math.Hypot(sds[row], slope*excess), widestBeyond)
		}
	})
	return sds
}
