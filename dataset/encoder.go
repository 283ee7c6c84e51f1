package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
)

// An Encoder turns columns into a matrix of features. It can be saved as JSON,
// so that later tables are encoded as the training table was.
type Encoder struct {
	Features []Feature `json:"features"`
}

// A Feature is a column of numbers, or of text with one 0/1 matrix column for each category.
type Feature struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"` // sorted; none for numbers
}

// decoratedNumber matches a number with a currency, a percent sign or an accountant's minus.
var decoratedNumber = regexp.MustCompile(`^(?:[-+(]*\p{Sc}[\pZ-]*[\d.,\pZ]+\)?|[-+]?\d[\d.,\pZ]*[\p{Sc}%-]|\([\d.,]+\)|[-+]?\d+[.,]\d+\pZ*[\pL°/]+)$`)

// NewEncoder returns an encoder for the named columns of t.
//
// A column is text if most of its cells are words, or if it has identifiers such
// as 01001. Otherwise it is numbers, and Encode reports any word in it. Dates, and
// text that never repeats, are errors: no later row would share a category.
func NewEncoder(t *Table, names []string) (*Encoder, error) {
	columns, err := t.lookUp(names)
	if err != nil {
		return nil, err
	}
	e := &Encoder{Features: make([]Feature, len(columns))}
	for j, c := range columns {
		e.Features[j].Name = c.name
		if c.isText() {
			if e.Features[j].Categories, err = c.categories(); err != nil {
				return nil, err
			}
		}
	}
	return e, nil
}

func (c *Column) isText() bool {
	if c.store.numbers != nil {
		return false
	}
	var words, numbers int
	padded, whole := false, true
	for row := range c.Len() {
		switch text := c.Text(row); {
		case cell.IsMissing(text):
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

// categoryKey is the same for spellings of one category. Letter case matters only in short codes, such as Aa and aa.
func categoryKey(text string) string {
	if text = norm.NFC.String(text); utf8.RuneCountInString(text) <= 2 {
		return text
	}
	return strings.TrimSuffix(fold(text), ".")
}

// categories returns the most common spelling of each category, or nil if the column is numbers after all.
func (c *Column) categories() ([]string, error) {
	const leaveOut = "leave it out with Columns.Ignore, or list the features"
	counts, cells, first := map[string]int{}, 0, -1
	for row := range c.Len() {
		if text := c.Text(row); !cell.IsMissing(text) {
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
		return nil, c.errorAt(first, "%s is a date or a time, which cannot be a feature; name the column with Columns.Time, or %s", example, leaveOut)
	case most(decoratedNumber.MatchString):
		return nil, c.errorAt(first, "%s is not a plain number; remove the units or signs from the column", example)
	case len(counts) > limit.Categories:
		return nil, c.errorAt(first, "the column is text, such as %s, with more than the limit of %d categories; %s", example, limit.Categories, leaveOut)
	case len(counts) == cells && cells >= 20:
		return nil, c.errorAt(first, "the column is text, such as %s, that differs in every row and cannot be a feature; %s", example, leaveOut)
	}
	byKey := map[string]string{}
	for _, text := range slices.Backward(spellings) {
		byKey[categoryKey(text)] = norm.NFC.String(text)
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

// Width returns the number of columns in the matrix.
func (e *Encoder) Width() int {
	width := 0
	for _, f := range e.Features {
		width += max(1, len(f.Categories))
	}
	return width
}

// Names returns a name for each column of the matrix, such as temp or season=winter.
func (e *Encoder) Names() []string {
	var names []string
	for _, f := range e.Features {
		if len(f.Categories) == 0 {
			names = append(names, f.Name)
		}
		for _, category := range f.Categories {
			names = append(names, f.Name+"="+category)
		}
	}
	return names
}

// Columns returns the names of the columns that a table must have.
func (e *Encoder) Columns() []string {
	var names []string
	for _, f := range e.Features {
		names = append(names, f.Name)
	}
	return names
}

// Encode returns the features of the given rows, or of all if rows is nil. A missing
// value or an unknown category is an error, but row −1 and the empty rows of a
// [Series] become NaN. The matrix is nil if it would be empty.
func (e *Encoder) Encode(t *Table, rows []int) (*mat.Dense, error) {
	columns, err := t.lookUp(e.Columns())
	if err != nil {
		return nil, err
	}
	width := e.Width()
	m, err := t.newMatrix(rows, width)
	if m == nil {
		return nil, err
	}
	dst := m.RawMatrix().Data
	for j, f := range e.Features {
		encode := f.encodeCategories
		if len(f.Categories) == 0 {
			encode = encodeNumbers
		}
		if err := encode(columns[j], dst, width, rows); err != nil {
			return nil, err
		}
		dst = dst[max(1, len(f.Categories)):]
	}
	return m, nil
}

func encodeNumbers(c *Column, dst []float64, stride int, rows []int) error {
	if err := c.readFloats(dst, stride, rows); err != nil {
		return err
	}
	for k := range c.count(rows) {
		if row := rowAt(rows, k); math.IsNaN(dst[k*stride]) && c.stored(row) >= 0 {
			return c.missingAt(row)
		}
	}
	return nil
}

func (f Feature) encodeCategories(c *Column, dst []float64, stride int, rows []int) error {
	byKey, byText := map[string]int{}, map[string]int{}
	for i, category := range f.Categories {
		byKey[categoryKey(category)] = i
	}
	for k := range c.count(rows) {
		row, out := rowAt(rows, k), dst[k*stride:][:len(f.Categories)]
		if c.stored(row) < 0 {
			for i := range out {
				out[i] = math.NaN()
			}
			continue
		}
		text := c.Text(row)
		i, known := byText[text]
		if !known {
			if cell.IsMissing(text) {
				return c.missingAt(row)
			}
			if i, known = byKey[categoryKey(text)]; !known {
				return fmt.Errorf("%s: the category %s was not in the training data; %s", c.Place(row), cell.Quote(text), suggest(text, f.Categories, "categories"))
			}
			byText[text] = i
		}
		out[i] = 1
	}
	return nil
}
