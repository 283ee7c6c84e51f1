package optim

import "math"

// A Schedule returns the factor on the learning rate, given the number of
// iterations done. It must depend on nothing else for a run to resume exactly.
// A factor that is negative or not finite ends the run with an error.
type Schedule func(iteration int) float64

// Cosine falls from 1 to floor along half a cosine wave, and then stays there.
func Cosine(iterations int, floor float64) Schedule {
	return func(i int) float64 {
		if i >= iterations {
			return floor
		}
		return floor + (1-floor)*(1+math.Cos(math.Pi*float64(i)/float64(iterations)))/2
	}
}

// Exponential halves smoothly every halfLife iterations.
func Exponential(halfLife int) Schedule {
	return func(i int) float64 { return math.Exp2(-float64(i) / float64(halfLife)) }
}

// Staircase is multiplied by factor after each stretch of the given length.
func Staircase(length int, factor float64) Schedule {
	return func(i int) float64 { return math.Pow(factor, math.Floor(float64(i)/float64(length))) }
}

// Warmup rises evenly to 1 over some iterations. The schedule then, which may be
// nil, starts where it ends.
func Warmup(iterations int, then Schedule) Schedule {
	return func(i int) float64 {
		switch {
		case i < iterations:
			return float64(i+1) / float64(iterations)
		case then == nil:
			return 1
		default:
			return then(i - iterations)
		}
	}
}
