// Package expect holds the assertions that the models' tests share.
package expect

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// NoError ends the test at an error.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must is used as Must(f())(t). It returns f's value, or ends the test with its error.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		NoError(t, err)
		return value
	}
}

// Error asks for an error that has all the parts.
func Error(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Errorf("got the error %v, want one with %q", err, parts)
	}
}

// Notes asks for one note with each part, in order.
func Notes(t testing.TB, notes []string, parts ...string) {
	t.Helper()
	if !slices.EqualFunc(notes, parts, strings.Contains) {
		t.Errorf("got the notes %q, want %q", notes, parts)
	}
}

// Near asks for numbers within an absolute or a relative tolerance.
func Near(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s:\ngot  %v\nwant %v", what, got, want)
	}
}

// Between asks for low ≤ got ≤ high.
func Between(t testing.TB, what string, got, low, high float64) {
	t.Helper()
	if !(low <= got && got <= high) {
		t.Errorf("%s is %v, want %v to %v", what, got, low, high)
	}
}

// SkipIfShort skips a test that takes seconds.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("takes seconds")
	}
}
