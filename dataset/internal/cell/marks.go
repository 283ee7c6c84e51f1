package cell

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// Marks are what a user says stands for a missing value. The zero value has none.
type Marks struct {
	words   []string
	numbers []float64
}

// ParseMarks reads a comma-separated list. A mark that is a number stands for every spelling of it.
func ParseMarks(list string) (Marks, error) {
	var m Marks
	items, err := SplitList(list)
	for _, item := range items {
		m.words = append(m.words, item)
		v, ok := ParseNumber(item, '.')
		if !ok {
			v, ok = ParseNumber(item, ',')
		}
		if ok {
			m.numbers = append(m.numbers, v)
		}
	}
	return m, err
}

// HasWord reports whether text is one of the marks, in any letter case.
func (m Marks) HasWord(text string) bool {
	return slices.ContainsFunc(m.words, func(word string) bool { return strings.EqualFold(word, text) })
}

// HasNumber reports whether v is one of the marks.
func (m Marks) HasNumber(v float64) bool { return slices.Contains(m.numbers, v) }

// HasNumbers reports whether any mark is a number.
func (m Marks) HasNumbers() bool { return len(m.numbers) > 0 }

// SplitList cuts a list at its commas. An item with a comma in it has quotes, as in CSV.
func SplitList(list string) ([]string, error) {
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	r := csv.NewReader(strings.NewReader(list))
	r.TrimLeadingSpace = true
	items, err := r.Read()
	if err != nil {
		return nil, fmt.Errorf("%s is not a comma-separated list: a quote is out of place", Quote(list))
	}
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items, nil
}

// JoinList undoes [SplitList].
func JoinList(items []string) string {
	var list strings.Builder
	w := csv.NewWriter(&list)
	_ = w.WriteAll([][]string{items}) // a strings.Builder cannot fail
	return strings.TrimSuffix(list.String(), "\n")
}
