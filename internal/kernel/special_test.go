package kernel

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
)

// The twins are the oracles of these cases, over many arguments. TestSpecialFunctionsMatchMpmath checks both on fewer.
var specialCases = []elementwiseCase{
	unaryCase("Sin", Sin, sinOf, 3),
	unaryCase("Cos", Cos, func(x float64) float64 { return shiftedSine(x, 1) }, 3),
	unaryCase("Erf", Erf, math.Erf, 2),
	unaryCase("Lgamma", Lgamma, lgammaOf, 7),
	unaryCase("PowConst", func(dst, a []float64) { PowConst(dst, a, -7) }, func(x float64) float64 { return powOf(x, -7) }, 1),
	{"Pow", 2, func(dst, a, b, _ []float64) { Pow(dst, a, b) }, func(a, b, _ float64) float64 { return powOf(a, b) }, 2},
}

func TestSpecialFunctionsMatchMpmath(t *testing.T) {
	text, err := os.ReadFile("testdata/reference.txt")
	if err != nil {
		t.Fatal(err)
	}
	columns := map[string][3][]float64{}
	for line := range strings.Lines(string(text)) {
		var name string
		var x, y, want float64
		if _, err := fmt.Sscan(line, &name, &x, &y, &want); err != nil {
			t.Fatal(err)
		}
		c := columns[name]
		columns[name] = [3][]float64{append(c[0], x), append(c[1], y), append(c[2], want)}
	}
	atEachLevel(t, func(t *testing.T) {
		for _, c := range specialCases {
			tolerance, ok := map[string]float64{"Sin": 2, "Cos": 2, "Erf": 2, "Lgamma": 4, "Pow": 2}[c.name]
			if !ok {
				continue
			}
			x, y, want := columns[c.name][0], columns[c.name][1], columns[c.name][2]
			if len(x) == 0 {
				t.Fatalf("%s has no reference values", c.name)
			}
			got, worst := make([]float64, len(x)), 0.0
			c.run(got, x, y, nil)
			for i := range got {
				distance := ulps(got[i], want[i])
				if c.name == "Lgamma" && x[i] < -2 { // the reflection formula subtracts terms of this size
					distance = math.Abs(got[i]-want[i]) / (0x1p-52 * max(1, math.Abs(want[i]), lgammaOf(1-x[i])))
				}
				if worst = max(worst, distance); !(distance <= tolerance) {
					t.Errorf("%s(%v, %v) is %v, want %v (%.1f ulps)", c.name, x[i], y[i], got[i], want[i], distance)
				}
			}
			t.Logf("%s: largest error %.1f ulps", c.name, worst)
		}
	})
}

func sameValue(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func TestSpecialFunctionsAtSpecialValues(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	atEachLevel(t, func(t *testing.T) {
		check := func(name string, run func(dst, a []float64), want func(float64) float64, x ...float64) {
			x = append(x, 0, negativeZero, inf, -inf, nan)
			got := make([]float64, len(x))
			run(got, x)
			for i := range x {
				if !sameValue(got[i], want(x[i])) {
					t.Errorf("%s(%v) is %v, want %v", name, x[i], got[i], want(x[i]))
				}
			}
		}
		check("Sin", Sin, math.Sin, math.Pi/2, -0x1p-1060, 1e-9)
		check("Cos", Cos, math.Cos, math.Pi, -0x1p-1060, 1e-9)
		check("Erf", Erf, math.Erf, 6, -6, 1e300)
		check("Lgamma", Lgamma, func(x float64) float64 { y, _ := math.Lgamma(x); return y }, 1, 2, -1, -7, -1e300, math.MaxFloat64)
	})
}

// Every one of these powers is special, out of range or exact.
func TestPowAtSpecialValues(t *testing.T) {
	var x, y []float64
	for _, base := range []float64{0, 1, 4, 0x1p-1060, 0x1p1000, math.Inf(1), math.NaN()} {
		for _, exponent := range []float64{0, 0.5, 1, 2, 3, 511, 1<<51 + 1, 1 << 60, math.MaxFloat64, math.Inf(1), math.NaN()} {
			x, y = append(x, base, base, -base, -base), append(y, exponent, -exponent, exponent, -exponent)
		}
	}
	atEachLevel(t, func(t *testing.T) {
		got := make([]float64, len(x))
		Pow(got, x, y)
		for i := range x {
			if want := math.Pow(x[i], y[i]); !sameValue(got[i], want) {
				t.Errorf("Pow(%v, %v) is %v, want %v", x[i], y[i], got[i], want)
			}
		}
	})
}

func TestPowersThatFitAreExact(t *testing.T) {
	var x, y, want []float64
	for base := -999.0; base < 1000; base++ {
		for n, power := 1.0, base; n < 54 && math.Abs(power) < 1<<53; n, power = n+1, power*base {
			x, y, want = append(x, base, base*base), append(y, n, n/2), append(want, power, math.Abs(power))
		}
	}
	for _, base := range normals(newRand(), 2000) {
		x, y, want = append(x, base), append(y, 1), append(want, base)
	}
	atEachLevel(t, func(t *testing.T) {
		got := make([]float64, len(x))
		Pow(got, x, y)
		if i := firstDifference(got, want); i >= 0 {
			t.Errorf("Pow(%v, %v) is %v, want %v", x[i], y[i], got[i], want[i])
		}
	})
}
