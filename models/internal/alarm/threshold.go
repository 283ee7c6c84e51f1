// Package alarm sets a threshold on how far rows lie from their forecasts, so that a given share of normal rows
// passes it, and groups the rows that do into episodes. docs/monitoring.md describes the method.
package alarm

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	// MostRows is as many held-out rows as are worth filtering: beyond them the tail is extrapolated.
	MostRows = 4096
	// leastRows are needed to say anything of a tail.
	leastRows = 8
	// The tail is fitted to the highest tailRows scores, or to the upper half of fewer. No excess counts for more than
	// mostExcess times the median one, which a true exponential passes once in a thousand.
	tailRows, mostExcess = 30, 10
	// The two distances are made to agree at this quantile.
	matchedShare = 0.9
	// A lag is half the shortest season, within these bounds. The held-out rows must span lagsHeldOut of them.
	leastLag, usualLag, mostLag, lagsHeldOut = 3, 12, 96, 8
)

// Lag is the age, in steps, of the forecasts that show a lasting change.
func Lag(seasons []float64, heldOutRows int) int {
	lag := usualLag
	if len(seasons) > 0 {
		lag = min(max(int(slices.Min(seasons)/2), usualLag), mostLag)
	}
	return max(min(lag, heldOutRows/lagsHeldOut), leastLag)
}

// A Calibration is what normal rows, which the model had not learned from, looked like.
type Calibration struct {
	Lag int
	// LastingWeight puts the lasting distance on the scale of the sudden one.
	LastingWeight float64
	Scores        []float64 // increasing
}

// Calibrate takes the two distances of each held-out row; a lasting one is 0 where there was none.
// It returns nil if the rows are too few.
func Calibrate(lag int, sudden, lasting []float64) *Calibration {
	if len(sudden) < leastRows {
		return nil
	}
	c := &Calibration{Lag: lag, LastingWeight: 1}
	if usual, known := matched(sudden); known > 0 {
		if far, known := matched(lasting); known > 0 {
			// Errors of one forecast are alike, so a calm stretch is no reason to trust forecasts more than they do themselves.
			c.LastingWeight = min(usual/far, 1)
		}
	}
	for i := range sudden {
		c.Scores = append(c.Scores, c.Score(sudden[i], lasting[i]))
	}
	if slices.Sort(c.Scores); c.Check() != nil {
		return nil
	}
	return c
}

func matched(distances []float64) (quantile float64, count int) {
	known := slices.DeleteFunc(slices.Clone(distances), func(d float64) bool { return d == 0 })
	if slices.Sort(known); len(known) == 0 {
		return 0, 0
	}
	return stat.Quantile(matchedShare, stat.Empirical, known, nil), len(known)
}

// Check refuses a calibration, such as one from a file, that makes no sense.
func (c *Calibration) Check() error {
	if c == nil {
		return nil
	}
	n := len(c.Scores)
	if c.Lag < 1 || !(c.LastingWeight > 0) || n < leastRows || !slices.IsSorted(c.Scores) || !(c.Scores[0] >= 0 && c.Scores[n/2-1] > 0) || math.IsInf(c.Scores[n-1], 0) {
		return errors.New("the calibration of alarms makes no sense")
	}
	return nil
}

// Score is what the threshold applies to.
func (c *Calibration) Score(sudden, lasting float64) float64 {
	return max(sudden, c.LastingWeight*lasting)
}

// CheckRate refuses a share of normal rows that is none, or no minority.
func CheckRate(rate float64) error {
	if !(rate > 0 && rate < 0.5) {
		return fmt.Errorf("the share of normal rows that raise an alarm must be above 0 and below 0.5, such as 0.001, not %g", rate)
	}
	return nil
}

// Threshold is the score that a share of normal rows pass. Where few of the sample do, it comes from an exponential tail.
// That tail's scale is uncertain too, and averaging over it gives Lomax's distribution: the mean rate is then the one asked for.
func (c *Calibration) Threshold(rate float64) float64 {
	n := len(c.Scores)
	tail, passing := min(tailRows, n/2), rate*float64(n+1)
	if passing >= float64(tail+1) {
		return c.Scores[n-int(math.Round(passing))]
	}
	base, highest := c.Scores[n-1-tail], c.Scores[n-tail:]
	most, excess := mostExcess*(highest[tail/2]-base), 0.0
	for _, score := range highest {
		excess += min(score-base, most)
	}
	return base + excess*math.Expm1(math.Log(float64(tail+1)/passing)/float64(tail))
}

// Note warns of a threshold that lies far beyond the sample.
func (c *Calibration) Note(rate float64) []string {
	if n := len(c.Scores); rate*float64(n) < 1 {
		return []string{fmt.Sprintf("The threshold is extrapolated from %d held-out rows, too few to show a rate of %g. The true rate may be several times higher or lower.", n, rate)}
	}
	return nil
}
