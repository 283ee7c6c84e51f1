package optim

import (
	"math"
	"math/rand/v2"
)

const (
	// epsilon is the relative spacing of float64 values.
	epsilon = 0x1p-52
	// coarsestNudge is the largest relative step tried on a cost that does not
	// change, as one that is computed in float32 does not.
	coarsestNudge = 1e-6
	// mostNoise is the share of the cost that can be put down to rounding.
	mostNoise = 1e-6
)

// noise is the change of cost that rounding hides at some point.
type noise struct {
	seen float64
	// Rounding errors can stay in step over a nudge, and go unseen. They are possible
	// up to what a sum of squares would suffer from the last digits of its terms.
	possible float64
}

// noise nudges the parameters in their last digits, and sees how far the cost strays
// from what the slopes predict.
func (r *run) noise(rng *rand.Rand) (noise, error) {
	direction := r.space.vector()
	// stiffness is the cost of changing the parameters by their own size, as the curvature has it.
	var strayed, stiffness float64
	nudge := 2 * epsilon
	for pairs := 0; pairs < 3; {
		for i, x := range r.at.x {
			direction[i] = x * (1 + rng.Float64()) * randomSign(rng)
		}
		slope := r.dot(r.at.grad, direction)
		// Noise shows on both sides, and a jump on one.
		stray, bend, changed := math.Inf(1), math.Inf(1), false
		for _, length := range []float64{nudge, -nudge} {
			at, err := r.sample(direction, length)
			if err != nil {
				return noise{}, err
			}
			if changed = changed || at.cost != r.at.cost; finite(at.cost) && finite(at.slope) {
				stray = min(stray, math.Abs(at.cost-r.at.cost-length*(slope+at.slope)/2))
				bend = min(bend, math.Abs((at.slope-slope)/length)/2)
			}
		}
		if !changed && nudge < coarsestNudge/64 {
			nudge *= 64
			continue
		}
		if pairs++; finite(stray) && finite(bend) {
			strayed, stiffness = max(strayed, stray), max(stiffness, bend)
		}
	}
	cost := math.Abs(r.at.cost)
	// The parameters' own rounding costs this much, even at an exact minimum.
	spacing := stiffness * epsilon * epsilon
	seen := max(epsilon*cost, spacing, min(strayed, max(mostNoise*cost, spacing/epsilon)))
	return noise{seen, max(seen, min(math.Sqrt(spacing)*math.Sqrt(cost), mostNoise*cost)/4)}, nil
}

func randomSign(rng *rand.Rand) float64 { return float64(2*rng.IntN(2) - 1) }
