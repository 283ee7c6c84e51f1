package ssm

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
)

// A Box is a range in each dimension.
type Box struct {
	Centre []float64
	Radius []float64
}

const (
	// Unobserved states are held within this multiple of the range that training visited.
	fenceMargin = 1.5
	// Data may push the fence out by this factor at most.
	maxWidening = 1000
)

// BoxAround is the box around the rows of points. A column that never moves gets a radius of 1.
func BoxAround(points dense.Matrix) Box {
	low, high := slices.Clone(points.Row(0)), slices.Clone(points.Row(0))
	for i := range points.Rows {
		for k, v := range points.Row(i) {
			low[k], high[k] = min(low[k], v), max(high[k], v)
		}
	}
	b := Box{Centre: make([]float64, points.Cols), Radius: make([]float64, points.Cols)}
	for k := range low {
		b.Centre[k], b.Radius[k] = (low[k]+high[k])/2, (high[k]-low[k])/2
		if b.Radius[k] == 0 {
			b.Radius[k] = 1
		}
	}
	return b
}

// Include widens b to hold another box.
func (b Box) Include(other Box) {
	for k := range other.Centre {
		low := min(b.Centre[k]-b.Radius[k], other.Centre[k]-other.Radius[k])
		high := max(b.Centre[k]+b.Radius[k], other.Centre[k]+other.Radius[k])
		b.Centre[k], b.Radius[k] = (low+high)/2, (high-low)/2
	}
}

// excess is the factor, at least 1, by which the box must grow to hold a point.
func (b Box) excess(point []float64) float64 {
	factor := 1.0
	for k, v := range point {
		factor = max(factor, math.Abs(v-b.Centre[k])/b.Radius[k])
	}
	return min(factor, maxWidening)
}

func (b Box) fence(k int, widening float64) (low, high float64) {
	reach := fenceMargin * widening * b.Radius[k]
	return b.Centre[k] - reach, b.Centre[k] + reach
}

// Check refuses what is not a box in n dimensions.
func (b Box) Check(n int) error {
	if len(b.Centre) != n || len(b.Radius) != n || slices.ContainsFunc(b.Radius, func(r float64) bool { return !(r > 0) }) {
		return fmt.Errorf("a range does not have %d positive widths", n)
	}
	return nil
}
