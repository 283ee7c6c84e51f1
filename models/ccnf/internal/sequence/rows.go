package sequence

import (
	"math"
	"slices"
)

// Indices returns 0, 1, …, n−1.
func Indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Repeated finds the first key that stands twice, at i and j.
func Repeated[K comparable](keys []K) (i, j int, found bool) {
	seen := make(map[K]int, len(keys))
	for j, key := range keys {
		if i, found := seen[key]; found {
			return i, j, true
		}
		seen[key] = j
	}
	return 0, 0, false
}

// Take returns the values at some rows, or nil if there are no values.
func Take[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = values[row]
	}
	return taken
}

// MissingRows lists the labels that are missing.
func MissingRows(y []float64) []int {
	return slices.DeleteFunc(Indices(len(y)), func(i int) bool { return !math.IsNaN(y[i]) })
}
