package cell

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var missingWords = []string{"NA", "N/A", "NaN", "-NaN", "#N/A", "#NA", "<NA>", "NaT", "null"}

// IsMissing reports whether text is empty, or a word such as NA.
func IsMissing(text string) bool {
	if text == "" || len(text) > 4 || IsDigit(text[len(text)-1]) {
		return text == ""
	}
	return slices.ContainsFunc(missingWords, func(word string) bool { return strings.EqualFold(word, text) })
}

// IsDigit reports whether b is one of 0 to 9.
func IsDigit(b byte) bool { return '0' <= b && b <= '9' }

// IsNumber reports whether text is a number under either decimal mark.
func IsNumber(text string) bool {
	_, ok := ParseNumber(text, '.')
	if !ok {
		_, ok = ParseNumber(text, ',')
	}
	return ok
}

// ParseNumber reads a decimal number, whose thousands may be grouped. One that
// is too large comes back as an infinity.
func ParseNumber(text string, decimal rune) (float64, bool) {
	if v, ok := parseShort(text, decimal); ok {
		return v, true
	}
	plain := true
	for i := range len(text) {
		switch b := text[i]; {
		case IsDigit(b), b == '-', b == '+', b == 'e', b == 'E', b == '.' && decimal == '.':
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

// parseShort reads the usual number, of up to 15 digits and no exponent. Its digits and its power
// of ten are exact in a float64, so their quotient is rounded correctly (Clinger, 1990).
func parseShort(text string, decimal rune) (float64, bool) {
	const mostDigits = 15
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || len(digits) > mostDigits || !IsDigit(digits[0]) {
		return 0, false
	}
	n, mark := int64(0), -1
	for i := range len(digits) {
		if b := digits[i]; IsDigit(b) {
			n = 10*n + int64(b-'0')
		} else if rune(b) == decimal && mark < 0 {
			mark = i
		} else {
			return 0, false
		}
	}
	v := float64(n)
	if mark >= 0 {
		v /= math.Pow10(len(digits) - 1 - mark)
	}
	if len(digits) < len(text) {
		return -v, true
	}
	return v, true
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

// FormatNumber gives the shortest text that reads back exactly, and none for NaN.
func FormatNumber(v float64) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return ""
	case math.IsInf(v, 1):
		return "Inf"
	case size == 0 || 1e-5 <= size && size < 1e16:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
