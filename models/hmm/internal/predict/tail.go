package predict

import "math"

// A tail makes Student's t of a Gaussian whose noise level is in doubt, as it is in a regime that had few steps.
type tail struct {
	degrees, constant float64
	// excess is how far the noise's variance lies above the square of the t's scale.
	excess float64
}

// mostDegrees is as good as Gaussian, and keeps the difference of two log gammas precise.
const mostDegrees = 1e6

// newTail matches an inverse gamma to the mean and the variance of the noise's log sd, taking ψ′(a) as 1/(a − ½).
func newTail(logSD, doubt, variance float64) tail {
	degrees := min(1+1/(2*doubt), mostDegrees)
	lower, _ := math.Lgamma(degrees / 2)
	upper, _ := math.Lgamma((degrees + 1) / 2)
	return tail{degrees, lower - upper + math.Log(math.Pi*degrees)/2, variance - math.Exp(2*logSD-1/degrees)}
}

// cost is the negative log density of a miss from the mean, given the Gaussian's variance.
func (t tail) cost(miss, variance float64) float64 {
	square := variance - t.excess
	return t.constant + (math.Log(square)+(t.degrees+1)*math.Log1p(miss*miss/(t.degrees*square)))/2
}
