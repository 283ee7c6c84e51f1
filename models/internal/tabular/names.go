// Package tabular is what the models' tables share: how names match and sort, how a column is standardised,
// the columns of results, and the level of an interval.
package tabular

import (
	"cmp"
	"slices"
	"strings"
)

// CompareKeys orders the names of sequences and nodes. Shorter ones come first, so that 9 is before 10.
// Random starts and folds follow such an order, since a file's own order must not change a model.
func CompareKeys(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }

// CompareColumns is [CompareKeys] for the names of columns, whose letter case means nothing.
func CompareColumns(a, b string) int { return CompareKeys(strings.ToLower(a), strings.ToLower(b)) }

// IndexOf finds a column's name, in any letter case, or returns −1.
func IndexOf(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// UnusedName lengthens a name of ours until it differs from all the user's.
func UnusedName(name string, taken []string) string {
	for IndexOf(taken, name) >= 0 {
		name += "_"
	}
	return name
}
