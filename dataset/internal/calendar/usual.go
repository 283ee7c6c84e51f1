package calendar

import (
	"math"
	"slices"
	"strconv"
)

// slack is the share of a step by which a distance may be off. It allows for
// jitter, and for the 23-hour day when the clocks change.
const slack = 0.05

// minUnitsPerStep is the smallest step, in units of the times' last digit, at
// which rounding can be told from a skipped step.
const minUnitsPerStep = 2.5

// usualDistances sorts the distances, and returns the largest group that are about
// equal. Where many steps are skipped, a common group of shorter ones is preferred.
func usualDistances(distances []float64) []float64 {
	slices.Sort(distances)
	var shortest, usual []float64
	for from, to := 0, 0; to < len(distances); from++ {
		for to < len(distances) && distances[to] <= distances[from]*(1+2*slack) {
			to++
		}
		if from == 0 {
			shortest = distances[:to]
		}
		if to-from > len(usual) {
			usual = distances[from:to]
		}
	}
	if len(shortest) >= 3 && 2*len(shortest) >= len(usual) {
		return shortest
	}
	return usual
}

// withRounded adds to a group of sorted distances those one unit of the last digit
// away, if they are common: 1/12 written with two decimals steps by 0.08 and 0.09.
func withRounded(group, distances []float64, unit float64) []float64 {
	median := group[len(group)/2]
	from, _ := slices.BinarySearch(distances, median-1.01*unit)
	to, _ := slices.BinarySearch(distances, median+1.01*unit)
	if added := to - from - len(group); added >= max(3, len(group)/10) && distances[from] > minUnitsPerStep*unit {
		return distances[from:to]
	}
	return group
}

// typical returns the step behind a sorted group of distances: their mean, with
// as few digits as the rounding of the times leaves room for.
func typical(group []float64) float64 {
	n, median := len(group), group[len(group)/2]
	if group[n/10] == group[n-1-n/10] {
		group, n = []float64{median}, 1 // the few others are jitter, not rounding
	}
	mean := median
	for _, d := range group {
		mean += (d - median) / float64(n)
	}
	doubt := max((group[n-1]-group[0])/float64(n), 1e-9*mean)
	if median == math.Trunc(median) && math.Abs(median-mean) <= doubt {
		return median
	}
	for digits := 1; ; digits++ {
		if short, _ := strconv.ParseFloat(strconv.FormatFloat(mean, 'g', digits, 64), 64); math.Abs(short-mean) <= doubt || digits == 17 {
			return short
		}
	}
}
