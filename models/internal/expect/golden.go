package expect

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"
)

// Numbers is a JSON number or array of any depth, flattened. A null is NaN.
type Numbers []float64

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Numbers) UnmarshalJSON(text []byte) error {
	for _, word := range strings.FieldsFunc(string(text), func(r rune) bool { return strings.ContainsRune("[], \n", r) }) {
		value, err := strconv.ParseFloat(strings.Replace(word, "null", "NaN", 1), 64)
		if err != nil {
			return err
		}
		*n = append(*n, value)
	}
	return nil
}

// JSON reads a file.
func JSON[T any](t testing.TB, path string) (content T) {
	t.Helper()
	NoError(t, json.Unmarshal(Must(os.ReadFile(path))(t), &content))
	return content
}
