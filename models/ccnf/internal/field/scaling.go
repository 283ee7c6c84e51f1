package field

import (
	"fmt"
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// FeatureScaling standardises the features: (x − Centre) · Factor. A constant
// feature has Factor 0, so whatever value it takes later does no harm.
type FeatureScaling struct {
	Centre []float64
	Factor []float64
}

// NewFeatureScaling measures the cells of x that are present. The CCRF's features are left as
// they are: they predict the target, and so take its scaling.
func NewFeatureScaling(x *graph.Array, ccrf bool) FeatureScaling {
	rows, width := x.Dims()
	s := FeatureScaling{Centre: make([]float64, width), Factor: make([]float64, width)}
	column := make([]float64, 0, rows)
	for j := range width {
		column = column[:0]
		for i := 0; i < rows && !ccrf; i++ {
			if v := x.Data()[i*width+j]; !math.IsNaN(v) {
				column = append(column, v)
			}
		}
		if ccrf {
			s.Factor[j] = 1
		} else if len(column) > 0 {
			var sd float64
			if s.Centre[j], sd = tabular.Spread(column); Varies(sd, s.Centre[j]) {
				s.Factor[j] = 1 / sd
			}
		}
	}
	return s
}

// Varies is [tabular.Varies] for a spread that can be divided by.
func Varies(spread, centre float64) bool { return tabular.Varies(spread, centre) && spread > 1e-300 }

// Apply standardises x in place.
func (s FeatureScaling) Apply(x *graph.Array) {
	for row := x.Data(); len(row) > 0; row = row[len(s.Centre):] {
		for j, centre := range s.Centre {
			row[j] = (row[j] - centre) * s.Factor[j]
		}
	}
}

// TargetScaling maps labels to the model's units, (y − Origin) / Width, in
// which each gate ranges from Floor to Floor + 1. Sparsity edges pull towards
// 0, so with them Origin is 0; without them Floor is.
type TargetScaling struct {
	Origin float64
	Width  float64
	Floor  float64
	Log    tabular.Log // y is first put on this scale
}

// NewTargetScaling puts the labels in the middle of a gate's range, of which they span labelShare.
func NewTargetScaling(y []float64, labelShare float64, keepZero bool, log tabular.Log) TargetScaling {
	low, high := extremes(y)
	low, high = log.Apply(low), log.Apply(high)
	width := (high - low) / labelShare
	bottom := (low + high - width) / 2
	if keepZero {
		return TargetScaling{Width: width, Floor: bottom / width, Log: log}
	}
	return TargetScaling{Origin: bottom, Width: width, Log: log}
}

// Scaled returns y in the model's units.
func (s TargetScaling) Scaled(y []float64) []float64 {
	out := make([]float64, len(y))
	for i, v := range y {
		out[i] = (s.Log.Apply(v) - s.Origin) / s.Width
	}
	return out
}

// Restore returns v in the user's units.
func (s TargetScaling) Restore(v float64) float64 { return s.Log.Restore(s.Origin + s.Width*v) }

// Moments returns, in the user's units, the mean and the sd of a Gaussian in the model's.
func (s TargetScaling) Moments(mean, sd float64) (float64, float64) {
	return s.Log.Moments(s.Origin+s.Width*mean, sd*s.Width)
}

// LogSlope returns the log of the user's units for each of the model's, at a label in the model's.
func (s TargetScaling) LogSlope(v float64) float64 {
	return math.Log(s.Width) - s.Log.LogSlope(s.Restore(v))
}

// LabelRange returns the least and the greatest label, and refuses a target with nothing to learn.
func LabelRange(name string, y []float64) (low, high float64, err error) {
	low, high = extremes(y)
	if low > high {
		return 0, 0, fmt.Errorf("target %q has no labels", name)
	}
	if !Varies(high-low, low) {
		return 0, 0, fmt.Errorf("target %q is constant (%v), so there is nothing to learn", name, low)
	}
	return low, high, nil
}

func extremes(y []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range y {
		if !math.IsNaN(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}
