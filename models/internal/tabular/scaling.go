package tabular

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Varies reports whether a spread is more than the rounding of values near centre.
func Varies(spread, centre float64) bool { return spread > 1e-14*math.Abs(centre) }

// Spread returns the mean and the standard deviation of some values, of which none is missing.
// If they differ by rounding alone it returns the first, and 0.
func Spread(values []float64) (centre, sd float64) {
	// A power of two rounds nothing, and keeps the squares of tiny or huge values in range.
	_, exponent := math.Frexp(floats.Norm(values, math.Inf(1)))
	scaled := make([]float64, len(values))
	for i, v := range values {
		scaled[i] = math.Ldexp(v, -exponent)
	}
	centre, sd = stat.PopMeanStdDev(scaled, nil)
	centre, sd = math.Ldexp(centre, exponent), math.Ldexp(sd, exponent)
	if !Varies(sd, centre) {
		return values[0], 0
	}
	return centre, sd
}

// Missing returns n missing values.
func Missing(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// CountPresent counts the values that are not missing.
func CountPresent(values []float64) (n int) {
	for _, v := range values {
		if !math.IsNaN(v) {
			n++
		}
	}
	return n
}

// AnyPresent reports whether a value is not missing.
func AnyPresent(values []float64) bool {
	return slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) })
}
