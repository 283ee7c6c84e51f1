package profile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
)

// decoratedNumber matches a number with a currency, a percent sign or an accountant's minus.
var decoratedNumber = regexp.MustCompile(`^(?:[-+(]*\p{Sc}[\pZ-]*[\d.,\pZ]+\)?|[-+]?\d[\d.,\pZ]*[\p{Sc}%-]|\([\d.,]+\)|[-+]?\d+[.,]\d+\pZ*[\pL°/]+)$`)

// IsDecorated reports whether text is a number with a unit, a currency or an accountant's minus.
func IsDecorated(text string) bool { return decoratedNumber.MatchString(text) }

// IsText reports whether most of a column's cells are words, or it has identifiers such as 01001.
func IsText(c Column) bool {
	var words, numbers int
	padded, whole := false, true
	for row := range c.Len() {
		switch text := c.Text(row); {
		case c.Missing(row):
		case !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' }):
			numbers++
			padded = padded || len(text) > 1 && text[0] == '0'
		case cell.IsNumber(text):
			numbers++
			whole = false
		default:
			words++
		}
		if !whole && 2*numbers >= c.Len() {
			break
		}
	}
	return words > numbers || padded && whole && words == 0
}

// CategoryKey is the same for spellings of one category. Letter case matters only in short codes, such as Aa and aa.
func CategoryKey(text string) string {
	if text = norm.NFC.String(text); utf8.RuneCountInString(text) <= 2 {
		return text
	}
	return strings.TrimSuffix(cell.Fold(text), ".")
}

// Categories returns the most common spelling of each category, or nil if the column is numbers after all.
func Categories(c Column) ([]string, error) {
	const leaveOut = "leave it out with Columns.Ignore, or list the features"
	counts, cells, first := map[string]int{}, 0, -1
	for row := range c.Len() {
		if text := c.Text(row); !c.Missing(row) {
			if counts[text]++; len(counts) > limit.Categories {
				break
			}
			if cells++; first < 0 {
				first = row
			}
		}
	}
	spellings := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	if hasStrayWords(spellings) {
		return nil, nil
	}
	most := func(is func(string) bool) bool {
		return is(c.Text(first)) && 2*countFunc(spellings, is) > len(spellings)
	}
	switch example := cell.Quote(c.Text(first)); {
	case most(func(text string) bool {
		return calendar.IsDate(text) && (len(counts) > 48 || len(counts) == cells || !calendar.IsTimeOfDay(text))
	}):
		return nil, errorAt(c, first, "%s is a date or a time, which cannot be a feature; name the column with Columns.Time, or %s", example, leaveOut)
	case most(decoratedNumber.MatchString):
		return nil, errorAt(c, first, "%s is not a plain number; remove the units or signs from the column", example)
	case len(counts) > limit.Categories:
		return nil, errorAt(c, first, "the column is text, such as %s, with more than the limit of %d categories; %s", example, limit.Categories, leaveOut)
	case len(counts) == cells && cells >= 20:
		return nil, errorAt(c, first, "the column is text, such as %s, that differs in every row and cannot be a feature; %s", example, leaveOut)
	}
	byKey := map[string]string{}
	for _, text := range slices.Backward(spellings) {
		byKey[CategoryKey(text)] = norm.NFC.String(text)
	}
	var categories []string
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		categories = append(categories, byKey[key])
	}
	return categories, nil
}

// hasStrayWords reports whether distinct cells are those of a column of numbers,
// however many rows hold a word such as "?" or a number spelt as (2.5).
func hasStrayWords(spellings []string) bool {
	numbers := countFunc(spellings, cell.IsNumber)
	fractions := countFunc(spellings, func(text string) bool { return cell.IsNumber(text) && strings.ContainsAny(text, ".,") })
	return 0 < numbers && numbers < len(spellings) && (fractions >= 3 || 2*(numbers+countFunc(spellings, decoratedNumber.MatchString)) > len(spellings))
}

func countFunc(texts []string, is func(string) bool) (n int) {
	for _, text := range texts {
		if is(text) {
			n++
		}
	}
	return n
}
