package dataset

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var missingWords = []string{"NA", "N/A", "NaN", "-NaN", "#N/A", "#NA", "<NA>", "NaT", "null"}

func isMissing(text string) bool {
	if text == "" || len(text) > 4 || isDigit(text[len(text)-1]) {
		return text == ""
	}
	return slices.ContainsFunc(missingWords, func(word string) bool { return strings.EqualFold(word, text) })
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isNumber reports whether text is a number under either decimal mark.
func isNumber(text string) bool {
	_, ok := parseNumber(text, '.')
	if !ok {
		_, ok = parseNumber(text, ',')
	}
	return ok
}

// parseNumber reads a decimal number, whose thousands may be grouped. One that
// is too large comes back as an infinity.
func parseNumber(text string, decimal rune) (float64, bool) {
	plain := true
	for i := range len(text) {
		switch b := text[i]; {
		case isDigit(b), b == '-', b == '+', b == 'e', b == 'E', b == '.' && decimal == '.':
		case b == '.', b == ',', b == ' ', b == '\'', b >= utf8.RuneSelf:
			plain = false
		default:
			return parseInfinity(text)
		}
	}
	if !plain {
		var buffer [32]byte
		text = string(appendPlain(buffer[:0], text, decimal))
	}
	if text == "" {
		return 0, false
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

func parseInfinity(text string) (float64, bool) {
	word := strings.TrimLeft(text, "+-")
	return math.Inf(1), strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity")
}

// appendPlain rewrites a number with a decimal point and no grouping. It returns
// nil unless the groups are of three digits, after a first of one to three.
func appendPlain(plain []byte, text string, decimal rune) []byte {
	digits, whole, groupMark := 0, true, rune(0)
	for _, r := range text {
		switch {
		case '0' <= r && r <= '9':
			digits++
		case r == '−' || r == '-' || r == '+' || r == 'e' || r == 'E' || r == decimal:
			if whole && groupMark != 0 && digits != 3 {
				return nil
			}
			whole = whole && len(plain) == 0 && r != decimal
			switch r {
			case '−':
				r = '-'
			case decimal:
				r = '.'
			}
		case whole && groupMark == r && digits == 3,
			whole && groupMark == 0 && 1 <= digits && digits <= 3 && plain[len(plain)-digits] != '0' && strings.ContainsRune(".,'’ \u00a0\u202f\u2009", r):
			digits, groupMark = 0, r
			continue
		default:
			return nil
		}
		plain = append(plain, byte(r))
	}
	if whole && groupMark != 0 && digits != 3 {
		return nil
	}
	return plain
}

// readFloats writes the numbers of the given rows (nil: all) to dst, stride apart.
func (c *Column) readFloats(dst []float64, stride int, rows []int) error {
	decimal, err := c.decimalMark()
	if err != nil {
		return err
	}
	for k := range c.count(rows) {
		row := rowAt(rows, k)
		v, ok := c.store.number(c.stored(row), decimal)
		if !ok || math.IsInf(v, 0) {
			return c.notANumber(row, ok)
		}
		dst[k*stride] = v
	}
	return nil
}

func (s *store) number(i int, decimal rune) (float64, bool) {
	switch {
	case i < 0:
		return math.NaN(), true
	case s.numbers != nil:
		return s.numbers[i*s.stride], true
	}
	text := s.text(i)
	if isMissing(text) {
		return math.NaN(), true
	}
	return parseNumber(text, decimal)
}

func (c *Column) notANumber(row int, infinite bool) error {
	text := c.Text(row)
	switch {
	case infinite:
		return c.errorAt(row, "%s is infinite; correct it, or leave the cell empty if the value is missing", quote(text))
	case isNumber(text):
		return c.errorAt(row, "%s has another decimal mark than the column is read with; correct it, or use %s", quote(text), decimalHint)
	case isDate(text):
		return c.errorAt(row, "%s is a date or a time, not a number; name the column with --time, or leave it out with --ignore", quote(text))
	case c.isText() && !strings.ContainsAny(text, "0123456789"):
		return c.errorAt(row, "%s is not a number: the column is text; give it a role that takes text, or leave it out with --ignore", quote(text))
	}
	return c.errorAt(row, "%s is not a number", quote(text))
}

// count returns the length of a list of rows in which nil stands for all.
func (c *Column) count(rows []int) int {
	if rows == nil {
		return c.Len()
	}
	return len(rows)
}

func rowAt(rows []int, k int) int {
	if rows == nil {
		return k
	}
	return rows[k]
}
