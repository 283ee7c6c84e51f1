package ccnf

import (
	"fmt"
	"math"

	"github.com/seawhip/seawhip/graph"
)

// featureScaling standardises the features: (x − Centre) · Factor. A constant
// feature has Factor 0, so whatever value it takes later does no harm.
type featureScaling struct {
	Centre []float64 `json:"centre"`
	Factor []float64 `json:"factor"`
}

// newFeatureScaling measures the columns of x. The CCRF's features are left as
// they are: they predict the target, and so take its scaling.
func newFeatureScaling(x *graph.Array, ccrf bool) featureScaling {
	rows, width := x.Dims()
	s := featureScaling{Centre: make([]float64, width), Factor: make([]float64, width)}
	squares := make([]float64, width)
	for i := 0; i < rows && !ccrf; i++ {
		// Welford's recurrence: exact for a constant, and without cancellation.
		weight := 1 / float64(i+1)
		for j, v := range x.Data()[i*width:][:width] {
			step := v - s.Centre[j]
			s.Centre[j] += step * weight
			squares[j] += step * (v - s.Centre[j])
		}
	}
	for j, square := range squares {
		if sd := math.Sqrt(square / float64(rows)); ccrf {
			s.Factor[j] = 1
		} else if varies(sd, s.Centre[j]) {
			s.Factor[j] = 1 / sd
		}
	}
	return s
}

// varies reports whether a spread is more than the rounding of values near centre.
func varies(spread, centre float64) bool { return spread > max(1e-14*math.Abs(centre), 1/maxMagnitude) }

func (s featureScaling) apply(x *graph.Array) {
	for row := x.Data(); len(row) > 0; row = row[len(s.Centre):] {
		for j, centre := range s.Centre {
			row[j] = (row[j] - centre) * s.Factor[j]
		}
	}
}

// labelShare is the part of a gate's range that the training labels span, in
// its middle. The mean is an average of the gates, so with labels that fill
// the range the gates would all have to saturate together to reach an extreme.
const labelShare = 1.0 / 3

// targetScaling maps labels to the model's units, (y − Origin) / Width, in
// which each gate ranges from Floor to Floor + 1. Sparsity edges pull towards
// 0, so with them Origin is 0; without them Floor is.
type targetScaling struct {
	Origin float64 `json:"origin"`
	Width  float64 `json:"width"`
	Floor  float64 `json:"floor"`
}

func newTargetScaling(name string, y []float64, keepZero bool) (targetScaling, error) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range y {
		if !math.IsNaN(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	if low > high {
		return targetScaling{}, fmt.Errorf("target %q has no labels", name)
	}
	if !varies(high-low, low) {
		return targetScaling{}, fmt.Errorf("target %q is constant (%v), so there is nothing to learn", name, low)
	}
	width := (high - low) / labelShare
	bottom := (low + high - width) / 2
	if keepZero {
		return targetScaling{Width: width, Floor: bottom / width}, nil
	}
	return targetScaling{Origin: bottom, Width: width}, nil
}

func (s targetScaling) scaled(y []float64) []float64 {
	out := make([]float64, len(y))
	for i, v := range y {
		out[i] = (v - s.Origin) / s.Width
	}
	return out
}

func (s targetScaling) restore(v float64) float64 { return s.Origin + s.Width*v }
