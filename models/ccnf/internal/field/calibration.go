package field

import "math"

// Calibration holds the factors on a prediction's sd by its depth: its distance, in edges, from the nearest
// given label. They are for the depths 1, 2, 4, 8, …. The zero value changes nothing.
type Calibration struct {
	Factors []float64
	Reach   int // the greatest depth at which validation held out a label
}

// knot places a depth between two of the factors: it has the share 1 − above of the first, and above of the next.
func knot(depth int) (first int, above float64) {
	whole, above := math.Modf(math.Log2(float64(depth)))
	return int(whole), above
}

// At interpolates the factors. Past the last it stays at that one.
func (c Calibration) At(depth int) float64 {
	first, above := knot(depth)
	last := len(c.Factors) - 1
	return (1-above)*c.Factors[min(first, last)] + above*c.Factors[min(first+1, last)]
}

// Calibrator gathers held-out errors by depth. The zero value is ready.
type Calibrator struct {
	labels, squares []float64 // by knot
	reach           int
}

// Add counts an error, in units of its predicted sd, at a depth of at least 1.
func (c *Calibrator) Add(depth int, z float64) {
	first, above := knot(depth)
	for len(c.labels) < first+2 {
		c.labels, c.squares = append(c.labels, 0), append(c.squares, 0)
	}
	for i, share := range []float64{1 - above, above} {
		c.labels[first+i] += share
		c.squares[first+i] += share * z * z
	}
	c.reach = max(c.reach, depth)
}

// Calibration returns the root mean square error at each knot. Errors within a depth of each other go
// together, so n labels at depth d count as n/d². The knot before, or at first 1, counts as prior labels.
func (c *Calibrator) Calibration(prior float64) Calibration {
	out, variance := Calibration{Reach: c.reach}, 1.0
	for i, labels := range c.labels {
		each := math.Pow(4, -float64(i))
		variance = (c.squares[i]*each + prior*variance) / (labels*each + prior)
		out.Factors = append(out.Factors, math.Sqrt(variance))
	}
	return out
}
