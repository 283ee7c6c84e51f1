package field

import (
	"math"
	"slices"
)

// Calibration is what held-out labels say of a prediction's sd, in the model's units. The zero value changes nothing.
type Calibration struct {
	// Factors are on the sd, for the depths 1, 2, 4, 8, …. A depth is the number of edges to the nearest given label.
	Factors []float64
	Reach   int // the greatest depth at which validation held out a label

	Map MapCalibration

	Unaided float64 // the root mean square error with no label given; 0: unknown
	Ceiling float64 // on any sd; 0: none

	// The variance that filled features added to the held-out errors: of the field, and with no label given.
	FieldDoubt, UnaidedDoubt float64
}

// MapCalibration is for edges that are drawn on a map. They depend on which other sites are asked for: a lone one is
// joined to labels however far off, and a fine mesh stiffens the field. The distance to a label depends on neither.
type MapCalibration struct {
	Unit   float64
	Errors []float64 // root mean square, at 0, 1, 2, 4, … units from the nearest label; nil without a map
	Reach  float64   // the greatest distance at which validation held out a label
}

// Depth returns a distance as a depth in Errors. Repeated readings on one spot say nothing of a site nearby, so they stand apart.
func (m MapCalibration) Depth(distance float64) float64 {
	if distance == 0 {
		return 1
	}
	return 2 * max(distance/m.Unit, 1)
}

// knot places a depth between two entries of a list: it has the share 1 − above of the first, and above of the next.
func knot(depth float64) (first int, above float64) {
	const farthest = 1 << 30
	whole, above := math.Modf(math.Log2(min(max(depth, 1), farthest)))
	return int(whole), above
}

func atDepth(list []float64, depth float64) float64 {
	first, above := knot(depth)
	last := len(list) - 1
	return (1-above)*list[min(first, last)] + above*list[min(first+1, last)]
}

// At interpolates the factors. Past the last it stays at that one.
func (c Calibration) At(depth int) float64 { return atDepth(c.Factors, float64(depth)) }

func (c Calibration) limit(sd float64) float64 {
	if c.Ceiling > 0 {
		return min(sd, c.Ceiling)
	}
	return sd
}

// Sites at one distance differ, as those between labels do from those at a border. Their typical sd
// is left to the field while it lies within these multiples of the held-out error. Many new sites take it to the lower one.
const narrowestOnMap, widestOnMap = 0.95, 1.4

// onMap scales the sds of some sites so that, at each distance, they are on the whole near the held-out
// errors. Past the last of those the squared error grows with the distance, as in a random walk.
func (c Calibration) onMap(sds, distances []float64) {
	var own Calibrator
	for i, sd := range sds {
		own.Add(c.Map.Depth(distances[i]), 0, sd, 1)
	}
	factors, last := own.typical(), len(c.Map.Errors)-1
	for i, typical := range factors {
		ratio := c.limit(c.Map.Errors[min(i, last)]*math.Pow(math.Sqrt2, float64(max(i-last, 0)))) / typical
		factors[i] = min(max(narrowestOnMap*ratio, 1), widestOnMap*ratio)
	}
	for i, distance := range distances {
		sds[i] *= atDepth(factors, c.Map.Depth(distance))
	}
}

// Calibrator gathers held-out errors by depth. The zero value is ready.
type Calibrator struct {
	knots []knotSums
	reach float64
}

type knotSums struct {
	labels, variances    float64
	independent, squares float64 // labels, and their squared errors in sds
}

func (s *knotSums) add(share float64, other knotSums) {
	*s = knotSums{
		s.labels + share*other.labels, s.variances + share*other.variances,
		s.independent + share*other.independent, s.squares + share*other.squares,
	}
}

// Add counts an error that had this predicted sd. Errors in one gap go together, so one that is so many labels deep counts as 1/labels².
func (c *Calibrator) Add(depth, miss, sd float64, labels int) {
	first, above := knot(depth)
	weight := 1 / float64(labels*labels)
	sums := knotSums{1, sd * sd, weight, weight * (miss / sd) * (miss / sd)}
	c.grow(first + 2)
	c.knots[first].add(1-above, sums)
	c.knots[first+1].add(above, sums)
	c.reach = max(c.reach, depth)
}

func (c *Calibrator) grow(knots int) {
	c.knots = append(c.knots, make([]knotSums, max(knots-len(c.knots), 0))...)
}

// Merge adds another calibrator's errors.
func (c Calibrator) Merge(other Calibrator) Calibrator {
	c.knots, c.reach = slices.Clone(c.knots), max(c.reach, other.reach)
	c.grow(len(other.knots))
	for i, sums := range other.knots {
		c.knots[i].add(1, sums)
	}
	return c
}

// factors returns the root mean square error at each knot, in sds. The knot before, or at first 1, counts as prior labels.
func (c *Calibrator) factors(prior float64) (factors []float64) {
	variance := 1.0
	for _, sums := range c.knots {
		variance = (sums.squares + prior*variance) / (sums.independent + prior)
		factors = append(factors, math.Sqrt(variance))
	}
	return factors
}

// typical returns the root mean square sd at each knot. One without labels has that of the one before, or else of the first with any.
func (c *Calibrator) typical() (sds []float64) {
	known := slices.IndexFunc(c.knots, func(s knotSums) bool { return s.labels > 0 })
	for i, sums := range c.knots {
		if sums.labels > 0 {
			known = i
		}
		sds = append(sds, math.Sqrt(c.knots[known].variances/c.knots[known].labels))
	}
	return sds
}

// Calibration is for errors that were added by their depth in edges.
func (c *Calibrator) Calibration(prior float64) Calibration {
	return Calibration{Factors: c.factors(prior), Reach: int(c.reach)}
}

// Widen raises the factors at the depths in near, which has only sds, by a share of the way to a squared error
// that was measured further out. Where c has errors of its own, they take the place of that guess.
func (c *Calibrator) Widen(factors []float64, near Calibrator, square, share, prior float64) {
	for i, sums := range near.knots[:min(len(near.knots), len(factors))] {
		if sums.labels > 0 {
			variance, unknown := factors[i]*factors[i], prior/(prior+c.knots[i].independent)
			factors[i] = math.Sqrt(variance + unknown*share*max(square*sums.labels/sums.variances-variance, 0))
		}
	}
}

// Errors returns the root mean square error at each knot. It ends where under prior labels lie further, but not before the second.
func (c *Calibrator) Errors(prior float64) []float64 {
	errors, further := c.typical(), 0.0
	for i, factor := range slices.Backward(c.factors(prior)) {
		if errors[i] *= factor; i > 1 && further+c.knots[i].labels < prior {
			errors = errors[:i]
		}
		further += c.knots[i].labels
	}
	return errors
}
