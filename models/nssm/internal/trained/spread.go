package trained

import (
	"errors"
	"slices"
)

// A Spread is the factor by which forecasts are widened about their mean, as a broken line over the steps ahead.
type Spread []Knot

// A Knot is a corner of that line.
type Knot struct {
	Lead   int
	Factor float64
}

// At returns the factor for so many steps ahead.
func (s Spread) At(lead int) float64 {
	i, _ := slices.BinarySearchFunc(s, lead, func(k Knot, lead int) int { return k.Lead - lead })
	switch {
	case len(s) == 0:
		return 1
	case i == 0 || i == len(s):
		return s[min(i, len(s)-1)].Factor
	}
	a, b := s[i-1], s[i]
	return a.Factor + (b.Factor-a.Factor)*float64(lead-a.Lead)/float64(b.Lead-a.Lead)
}

func (s Spread) check() error {
	for i, k := range s {
		if !(k.Factor > 0) || (i > 0 && k.Lead <= s[i-1].Lead) {
			return errors.New("the calibration of forecasts is out of order")
		}
	}
	return nil
}
