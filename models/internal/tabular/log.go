package tabular

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/dataset"
)

// A Log models a column that is not negative on the scale z = log(y + Offset), so that zeros are allowed.
// The zero value is the column's own scale.
type Log struct{ Offset float64 }

// NewLog finds the offset for some training values, among which NaN is missing. It is far below the small values
// if none is zero. Otherwise it is half of them, so that a zero is a step below the others and no outlier. The more
// zeros, the more values count as small, up to half: a long step down to many zeros would be most of the variance.
// It fails if a value is negative or none is positive.
func NewLog(values []float64) (Log, error) {
	const small, withoutZeros, withZeros = 0.05, 1e-3, 0.5
	if i := slices.IndexFunc(values, func(v float64) bool { return v < 0 }); i >= 0 {
		return Log{}, fmt.Errorf("it has the negative value %g, and so no logarithm", values[i])
	}
	positive := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !(v > 0) })
	if len(positive) == 0 {
		return Log{}, errors.New("it has no positive value, and so no logarithm")
	}
	slices.Sort(positive)
	share, zeros := withoutZeros, 1-float64(len(positive))/float64(CountPresent(values))
	if zeros > 0 {
		share = withZeros
	}
	return Log{share * stat.Quantile(min(max(zeros, small), 0.5), stat.Empirical, positive, nil)}, nil
}

// On reports whether the scale is logarithmic.
func (l Log) On() bool { return l.Offset > 0 }

// Apply takes a value to the model's scale. A later table may have a negative one, which counts as zero.
func (l Log) Apply(y float64) float64 {
	if !l.On() {
		return y
	}
	return math.Log(max(y, 0) + l.Offset)
}

// LogSlope is log dz/dy, which a log density on the model's scale gains in the user's units.
func (l Log) LogSlope(y float64) float64 {
	if !l.On() {
		return 0
	}
	return -l.Apply(y)
}

// largestLog keeps the square of a restored value finite.
const largestLog = 340

// Restore takes a draw or a quantile back to the user's units, where it is never negative.
func (l Log) Restore(z float64) float64 {
	if !l.On() {
		return z
	}
	return max(math.Exp(min(z, largestLog))-l.Offset, 0)
}

// Moments returns the mean and the sd in the user's units of a Gaussian on the model's scale.
func (l Log) Moments(mean, sd float64) (float64, float64) {
	if !l.On() {
		return mean, sd
	}
	variance := min(sd*sd, largestLog)
	centre := mean + variance/2
	return l.Restore(centre), math.Exp(min(centre, largestLog)) * math.Sqrt(math.Expm1(variance))
}

// LogColumns reads a Columns.Log, which names some of the modelled columns, or is "none". It reports for each
// whether it is to be logged, and returns nil for an empty list, which leaves the choice to validation.
func LogColumns(table *dataset.Table, asked, modelled []string) ([]bool, error) {
	if len(asked) == 0 {
		return nil, nil
	}
	logged := make([]bool, len(modelled))
	if len(asked) == 1 && strings.EqualFold(asked[0], "none") && IndexOf(modelled, "none") < 0 {
		return logged, nil
	}
	names, err := table.Select(asked...)
	if err != nil {
		return nil, fmt.Errorf("Columns.Log: %w", err)
	}
	for _, name := range names {
		k := IndexOf(modelled, name)
		if k < 0 {
			return nil, fmt.Errorf("Columns.Log: %q is not among the columns that are predicted, %q", name, modelled)
		}
		logged[k] = true
	}
	return logged, nil
}
