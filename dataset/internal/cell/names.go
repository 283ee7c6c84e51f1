package cell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Fold returns what names have in common that differ in case, spacing or Unicode form.
func Fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(name))), " ")
}

// Suggest offers the known name nearest to a misspelt one, or else lists some.
func Suggest(name string, known []string, what string) string {
	const longest, listed = 200, 12
	name = Fold(name)
	best, bestDistance := "", max(2, len(name)/2)+1
	for _, candidate := range known {
		key := Fold(candidate)
		if len(key) > longest || len(name) > longest {
			continue
		}
		if d := levenshtein.ComputeDistance(name, key); d < bestDistance && isSlip(name, key, d) {
			best, bestDistance = candidate, d
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %s?", Quote(best))
	}
	var list []string
	for _, candidate := range known[:min(len(known), listed)] {
		list = append(list, Quote(candidate))
	}
	if len(known) > listed {
		list = append(list, fmt.Sprintf("and %d more", len(known)-listed))
	}
	return fmt.Sprintf("the %s are %s", what, strings.Join(list, ", "))
}

// isSlip reports whether names that many edits apart are one word mistyped, as
// tmep and temp are. Site and date are as near, but they are two words.
func isSlip(a, b string, edits int) bool {
	letters := func(s string) []rune { return slices.Sorted(slices.Values([]rune(s))) }
	longest := max(len(a), len(b))
	return edits == 1 && longest > 1 || 2*edits < longest || slices.Equal(letters(a), letters(b))
}

// DefaultName names a column, counted from 0, that has no name.
func DefaultName(j int) string { return "x" + strconv.Itoa(j+1) }
