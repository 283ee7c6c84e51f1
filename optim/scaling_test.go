package optim_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/optim"
)

// A loss returns its value and slope at a fitted value z.
type loss func(z, y float64) (value, slope float64)

func squared(z, y float64) (value, slope float64)  { return (z - y) * (z - y), 2 * (z - y) }
func absolute(z, y float64) (value, slope float64) { return math.Abs(z - y), math.Copysign(1, z-y) }

// logistic takes the sign of y as the class.
func logistic(z, y float64) (value, slope float64) {
	sign := -math.Copysign(1, y)
	return max(sign*z, 0) + math.Log1p(math.Exp(-math.Abs(z))), sign / (1 + math.Exp(-sign*z))
}

// linearModel is the summed loss of x·w, from w = 0.
func linearModel(x *mat.Dense, y []float64, l loss) optim.Objective {
	return optim.Func(make([]float64, x.RawMatrix().Cols), func(w, grad []float64) (cost float64) {
		for i, target := range y {
			value, slope := l(floats.Dot(x.RawRowView(i), w), target)
			cost += value
			floats.AddScaled(grad, slope, x.RawRowView(i))
		}
		return cost
	})
}

// A design describes random columns, after one of ones. Each is moved by up to
// offset times its spread, and has a unit of its own within decades of 1.
type design struct {
	columns                int
	decades, offset, noise float64
	redundant              bool // the last column is a mix of the first two
}

// draw returns the columns, standard ones that span the same space, and targets.
func (d design) draw() (raw, standard *mat.Dense, y []float64) {
	rng, rows := rand.New(rand.NewPCG(uint64(d.columns), 1)), 40+3*d.columns
	raw, standard, y = mat.NewDense(rows, d.columns, nil), mat.NewDense(rows, d.columns, nil), make([]float64, rows)
	for j := range d.columns {
		unit, offset := math.Pow(10, d.decades*(2*rng.Float64()-1)), d.offset*rng.Float64()
		weight := rng.NormFloat64() / math.Sqrt(float64(d.columns))
		for i := range rows {
			z := rng.NormFloat64()
			x := unit * (z + offset)
			if j == 0 {
				x, z, y[i] = 1, 1, d.noise*z
			} else if d.redundant && j == d.columns-1 {
				x, z = 0.7+3*raw.At(i, 1), 0
			}
			raw.Set(i, j, x)
			standard.Set(i, j, z)
			y[i] += weight * z
		}
	}
	return raw, standard, y
}

func wantMinimum(t *testing.T, objective optim.Objective, method optim.Method, want float64) {
	t.Helper()
	for _, when := range []string{"first", "again"} {
		result := minimize(t, objective, method, nil)
		if !result.Status.Converged() || result.Value > result.Threshold || math.Abs(result.Cost-want) > 1e-7*want+1e-15 {
			t.Errorf("%T, %s: %v; want a cost of %.8g", method, when, result, want)
		}
	}
}

func TestLineThroughTimestamps(t *testing.T) {
	for _, step := range []float64{86400, 60} {
		x := mat.NewDense(4, 2, []float64{1, 1.7e9, 1, 1.7e9 + step, 1, 1.7e9 + 2*step, 1, 1.7e9 + 3*step})
		for _, method := range searchMethods(0, false) {
			wantMinimum(t, linearModel(x, []float64{1, 3, 2, 4}, squared), method, 1.8)
		}
	}
}

func TestLongley(t *testing.T) {
	text, err := os.ReadFile("testdata/longley.csv")
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	x := mat.NewDense(len(records)-1, 7, nil)
	x.Apply(func(i, j int, _ float64) float64 {
		v, _ := strconv.ParseFloat(records[i+1][j], 64)
		return v
	}, x)
	y := mat.Col(nil, 0, x)
	x.SetCol(0, slices.Repeat([]float64{1}, len(y)))
	for _, method := range searchMethods(0, false) {
		objective := linearModel(x, y, squared)
		wantMinimum(t, objective, method, 836424.0555)
		if w := position(objective); !near(w[0], -3482258.63459582, 1e-6) || !near(w[1], 15.0618722713733, 1e-6) {
			t.Errorf("%T ended at %v", method, w)
		}
	}
}

func TestColumnsNeedNoScaling(t *testing.T) {
	for _, d := range []design{
		{3, 8, 1e4, 1, false}, {10, 15, 10, 1, false}, {10, 6, 1e6, 1, false}, {10, 4, 100, 1, true},
		{10, 6, 1e3, 0, false}, {50, 6, 1e3, 1, false}, {50, 0, 0, 1, true}, {120, 6, 0, 1, false},
	} {
		t.Run(fmt.Sprint(d), func(t *testing.T) {
			raw, standard, y := d.draw()
			losses := []loss{squared, logistic}
			if d.noise == 0 {
				losses = losses[:1]
			}
			for _, l := range losses {
				want := minimize(t, linearModel(standard, y, l), nil, &optim.Settings{SkipCurvature: true}).Cost
				if d.columns > 10 && want < 1 {
					continue // the classes are separable
				}
				for _, method := range searchMethods(0, false) {
					wantMinimum(t, linearModel(raw, y, l), method, want)
				}
			}
		})
	}
}

func TestLargeProblemNeedsNoScaling(t *testing.T) {
	objective := newBowl(1500, 1e14)
	if result := minimize(t, objective, nil, nil); !result.Status.Converged() || !near(floats.Min(position(objective)), 1, 1e-8) {
		t.Errorf("%v, with an element at %v", result, floats.Min(position(objective)))
	}
}

func TestValleyAmongManyParametersIsFound(t *testing.T) {
	x := mat.NewDense(4, 2, []float64{1, 1.7e9, 1, 1.7e9 + 86400, 1, 1.7e9 + 2*86400, 1, 1.7e9 + 3*86400})
	for _, dim := range []int{100, 2000} {
		line, rest := linearModel(x, []float64{1, 3, 2, 4}, squared), newBowl(dim, 10)
		wantMinimum(t, optim.Func(make([]float64, 2+dim), func(w, grad []float64) float64 {
			first, _ := line.Evaluate(w[:2], grad[:2])
			second, _ := rest.Evaluate(w[2:], grad[2:])
			return first + second
		}), nil, 1.8)
	}
}

func TestWellScaledProblemIsConfirmedCheaply(t *testing.T) {
	_, x, y := design{columns: 200, noise: 1}.draw()
	if result := minimize(t, linearModel(x, y, squared), nil, nil); !result.Status.Converged() || result.Evaluations > 200 {
		t.Error(result)
	}
}

func TestNoMethodClaimsWhatItHasNotReached(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		for i, l := range []loss{squared, absolute} {
			raw, standard, y := design{5, 4, 1e3, 1, false}.draw()
			want := minimize(t, linearModel(standard, y, l), nil, nil).Cost
			for _, tolerance := range []float64{0, 1e-6} {
				result := minimize(t, linearModel(raw, y, l), method, &optim.Settings{CostTolerance: tolerance})
				if result.Status.Converged() && result.Cost > want*(1+1e-5) {
					t.Errorf("loss %d: %v; the minimum is %v", i, result, want)
				}
			}
		}
	})
}

func TestSurveysResumeBitForBit(t *testing.T) {
	for _, method := range searchMethods(0, false) {
		for _, d := range []design{{4, 6, 1e3, 1, false}, {45, 9, 0, 1, false}} {
			raw, _, y := d.draw()
			testResumption(t, method, func() (optim.Objective, optim.Settings) {
				return linearModel(raw, y, squared), optim.Settings{Iterations: 1000}
			})
		}
	}
}

// Adding one number to all the logits of a feature changes nothing, except by rounding.
func TestRedundantParametersDoNotDrift(t *testing.T) {
	const classes = 3
	for features := 2; features < 40; features += 3 {
		_, x, y := design{columns: features, noise: 3}.draw()
		w := make([]float64, classes*features)
		result := minimize(t, optim.Func(w, func(w, grad []float64) (cost float64) {
			var logits [classes]float64
			for i := range y {
				for k := range logits {
					logits[k] = floats.Dot(x.RawRowView(i), w[k*features:][:features])
				}
				total := floats.LogSumExp(logits[:])
				cost += total - logits[i%classes]
				for k, z := range logits {
					floats.AddScaled(grad[k*features:][:features], math.Exp(z-total), x.RawRowView(i))
				}
				floats.AddScaled(grad[i%classes*features:][:features], -1, x.RawRowView(i))
			}
			return cost
		}), nil, nil)
		if largest := floats.Norm(w, math.Inf(1)); !result.Status.Converged() || largest > 10 {
			t.Errorf("%d features: %v, with a weight of %v", features, result, largest)
		}
	}
}
