package cell

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestParseNumber(t *testing.T) {
	bad := math.NaN()
	for text, want := range map[string][2]float64{ // with a point, and with a comma
		"1.234": {1.234, 1234}, "0.234": {0.234, bad}, "1234.567": {1234.567, bad}, "-1,234,567": {-1234567, bad},
		"1,23": {bad, 1.23}, ",5": {bad, 0.5}, "1'234.5": {1234.5, bad}, "1,5e−3": {bad, 0.0015}, "1 234": {1234, 1234},
		"1 23": {bad, bad}, "1.234,567.8": {bad, bad}, "1,234 567": {bad, bad}, "31.01.2020": {bad, bad}, "1_000": {bad, bad},
		"-": {bad, bad}, ".": {bad, bad}, "1-2": {bad, bad}, "é": {bad, bad},
	} {
		for i, decimal := range ".," {
			if got, ok := ParseNumber(text, decimal); ok == math.IsNaN(want[i]) || ok && got != want[i] {
				t.Errorf("%q with %q: got %v, %v, want %v", text, decimal, got, ok, want[i])
			}
		}
	}
}

func TestShortNumbersAgreeWithStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		text := strconv.FormatFloat(rng.NormFloat64()*math.Pow10(rng.IntN(16)-2), 'f', rng.IntN(14), 64)
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := ParseNumber(text, '.'); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s is %v", text, got)
		}
	}
}
