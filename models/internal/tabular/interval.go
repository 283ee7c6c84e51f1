package tabular

import (
	"cmp"
	"fmt"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Level is the probability that a central interval holds.
type Level float64

// NewLevel checks a user's level, in which 0 means 0.9.
func NewLevel(level float64) (Level, error) {
	if level = cmp.Or(level, 0.9); !(level > 0 && level < 1) {
		return 0, fmt.Errorf("the level of an interval must be between 0 and 1, not %g", level)
	}
	return Level(level), nil
}

// Tail is the probability below the interval.
func (l Level) Tail() float64 { return (1 - float64(l)) / 2 }

// Reach is half the width of a Gaussian's interval, in standard deviations.
func (l Level) Reach() float64 { return -distuv.UnitNormal.Quantile(l.Tail()) }
