package layers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

// fieldAt returns a Kalman field as a matrix, at a row if it has rows.
func fieldAt(t *testing.T, field *graph.Node, row, rows, columns int) *mat.Dense {
	if field.HasRows() {
		field = field.Index(0, row)
	}
	return mat.NewDense(rows, columns, nodeValues(t, field))
}

// denseGaussian returns the joint distribution of one sequence's outputs, and then of its last
// state. Each is a linear function of the start and the noises, which are independent.
func denseGaussian(t *testing.T, k layers.Kalman, n, m, sequence, first, steps int) *distmv.Normal {
	size := steps * (n + m)
	noise, reach, centre := mat.NewDense(size, size, nil), mat.NewDense(steps*m+n, size, nil), make([]float64, 0, size)
	block := func(a *mat.Dense, i, j, rows, columns int) *mat.Dense {
		return a.Slice(i, i+rows, j, j+columns).(*mat.Dense)
	}
	addNoise := func(to *mat.Dense, at int, cov *mat.Dense) {
		order, _ := cov.Dims()
		block(noise, at, at, order, order).Copy(cov)
		for i := range order {
			to.Set(i, at+i, 1)
		}
	}
	state, mean := block(reach, steps*m, 0, n, size), fieldAt(t, k.StartMean, sequence, n, 1)
	addNoise(state, 0, fieldAt(t, k.StartCov, sequence, n, n))
	for step := range steps {
		row, output := first+step, block(reach, step*m, 0, m, size)
		if step > 0 {
			a := fieldAt(t, k.Transition, row-1, n, n)
			state.Mul(a, mat.DenseCopyOf(state))
			addNoise(state, step*(n+m), fieldAt(t, k.ProcessCov, row-1, n, n))
			mean.Mul(a, mat.DenseCopyOf(mean))
			mean.Add(mean, fieldAt(t, k.Drift, row-1, n, 1))
		}
		c, expected := fieldAt(t, k.Loadings, row, m, n), mat.NewDense(m, 1, nil)
		output.Mul(c, mat.DenseCopyOf(state))
		addNoise(output, step*(n+m)+n, fieldAt(t, k.NoiseCov, row, m, m))
		expected.Mul(c, mean)
		centre = append(centre, expected.RawMatrix().Data...)
	}
	var cov mat.Dense
	cov.Product(reach, noise, reach.T())
	joint, ok := distmv.NewNormal(append(centre, mean.RawMatrix().Data...), mat.NewSymDense(steps*m+n, cov.RawMatrix().Data), nil)
	if !ok {
		t.Fatal("the joint covariance is not positive definite")
	}
	return joint
}

// randomKalman returns a model of parameters, whose fields have rows if they vary.
func randomKalman(random *rand.Rand, g *graph.Graph, n, m, sequences, steps int, varies bool) layers.Kalman {
	field := func(name string, rows int, shape ...int) *graph.Node {
		p := g.Param(graph.NewParam(name, normalArray(random, 0, 0.6, shape...)))
		if varies {
			return p.Add(g.Data(name, normalArray(random, 0, 0.2, append([]int{rows}, shape...)...)))
		}
		return p
	}
	cov := func(name string, rows, order int) *graph.Node {
		root := field(name, rows, order, order)
		return root.MatMul(root.T()).AddDiagonal(g.Scalar(0.1))
	}
	return layers.Kalman{
		Transition: field("a", steps, n, n), Drift: field("drift", steps, n), ProcessCov: cov("q", steps, n),
		Loadings: field("c", steps, m, n), NoiseCov: cov("r", steps, m),
		StartMean: field("mean", sequences, n), StartCov: cov("cov", sequences, n),
	}
}

func TestKalmanAgainstADenseGaussian(t *testing.T) {
	const steps = 14
	lengths := []int{5, 2, 7}
	for _, c := range []struct {
		n, m   int
		varies bool
	}{{1, 1, false}, {3, 1, true}, {2, 3, false}, {3, 2, true}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			random, g, n, m := rand.New(rand.NewPCG(1, 1)), graph.New(), c.n, c.m
			model, y := randomKalman(random, g, n, m, len(lengths), steps, c.varies), normalArray(random, 0, 1, steps, m)
			for i := range y.Data() {
				if i < m || i%5 == 3 { // the whole first step, and some single outputs
					y.Data()[i] = math.NaN()
				}
			}
			filled, observed := layers.SplitMissing(y)
			f := model.Filter(g.Data("y", filled), g.Data("observed", observed), g.Indices("lengths", lengths))
			first := 0
			for sequence, length := range lengths {
				joint, last := denseGaussian(t, model, n, m, sequence, first, length), first+length-1
				var places []int
				var values []float64
				for i, v := range y.Data()[first*m : (last+1)*m] {
					if !math.IsNaN(v) {
						places, values = append(places, i), append(values, v)
					}
				}
				marginal, _ := joint.MarginalNormal(places, nil)
				checkValues(t, "the likelihood", nodeValues(t, f.LogDensity.Slice(0, first, last+1).Sum()), []float64{marginal.LogProb(values)}, 1e-11)

				checkMoments := func(mean, cov *graph.Node, given, fromEnd, size int) {
					t.Helper()
					rest, _ := joint.ConditionNormal(places[:given], values[:given], nil)
					var all mat.SymDense
					rest.CovarianceMatrix(&all)
					at := rest.Dim() - fromEnd
					checkValues(t, "a mean", nodeValues(t, mean.Index(0, last)), rest.Mean(nil)[at:at+size], 1e-11)
					checkValues(t, "a covariance", nodeValues(t, cov.Index(0, last)), mat.DenseCopyOf(all.SliceSym(at, at+size)).RawMatrix().Data, 1e-11)
				}
				checkMoments(f.Mean, f.Cov, len(places), n, n)
				checkMoments(f.Forecast, f.ForecastCov, len(places)-int(floats.Sum(observed.Data()[last*m:][:m])), n+m, m)
				first += length
			}
			checkDerivatives(t, f.LogDensity.Sum())
		})
	}
}

func TestKalmanTakesDiagonals(t *testing.T) {
	random, g := rand.New(rand.NewPCG(1, 1)), graph.New()
	y, diagonal := g.Data("y", normalArray(random, 0, 1, 6, 2)), func(a, b float64) *graph.Node { return g.Const(graph.NewArray([]float64{a, 0, 0, b}, 2, 2)) }
	full := randomKalman(random, g, 2, 2, 1, 6, false)
	short := full
	full.ProcessCov, full.NoiseCov, full.StartCov, full.StartMean = diagonal(0, 2), diagonal(3, 3), diagonal(4, 4), g.Const(graph.NewArray(nil, 2))
	short.ProcessCov, short.NoiseCov, short.StartCov, short.StartMean = g.Const(graph.Vector([]float64{0, 2})), y.Sum(1).Scale(0).AddConst(3), g.Scalar(4), nil
	checkValues(t, "the densities", nodeValues(t, short.Filter(y, nil, nil).LogDensity), nodeValues(t, full.Filter(y, y, nil).LogDensity), 1e-13)
}

// Durbin and Koopman's estimates, as statsmodels' tests quote them, have an exactly diffuse start.
func TestKalmanOnTheNile(t *testing.T) {
	text, err := os.ReadFile("testdata/nile.csv")
	if err != nil {
		t.Fatal(err)
	}
	volumes := make([]float64, 100)
	for i, line := range strings.Fields(string(text))[1:] {
		if _, err := fmt.Sscanf(line, "%d,%g", new(int), &volumes[i]); err != nil {
			t.Fatal(err)
		}
	}
	g, noise, level := graph.New(), graph.NewScalar("noise", 1e4, graph.Positive), graph.NewScalar("level", 1e4, graph.Positive)
	model := layers.Kalman{Transition: g.Scalar(1), ProcessCov: g.Param(level), Loadings: g.Scalar(1), NoiseCov: g.Param(noise), StartCov: g.Scalar(1e11)}
	objective, err := graph.Compile(model.Filter(g.Data("volume", graph.Vector(volumes)), nil, nil).LogDensity.Slice(0, 1, graph.End).Sum().Neg())
	if err == nil {
		_, err = optim.Minimize(t.Context(), objective, nil, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	if r, q := noise.Value().Float(), level.Value().Float(); math.Abs(r-15099) > 1 || math.Abs(q-1469.1) > 0.2 {
		t.Errorf("the variances are %v and %v, want 15099 and 1469.1", r, q)
	}
}

func TestKalmanMistakes(t *testing.T) {
	type node = *graph.Node
	for want, spoil := range map[string]func(k *layers.Kalman, y node) (_, observed node){
		"Kalman.NoiseCov is nil":            func(k *layers.Kalman, y node) (_, _ node) { k.NoiseCov = nil; return y, nil },
		"Kalman.Transition is nil":          func(k *layers.Kalman, y node) (_, _ node) { k.Transition = nil; return y, nil },
		"Kalman.Loadings needs shape [2 3]": func(k *layers.Kalman, y node) (_, _ node) { k.Loadings = k.Loadings.T(); return y, nil },
		"must have shape (steps rows)":      func(_ *layers.Kalman, y node) (_, _ node) { return y.T(), nil },
		"observed must have the shape":      func(_ *layers.Kalman, y node) (_, _ node) { return y, y.Sum(1) },
		"not positive definite":             func(k *layers.Kalman, y node) (_, _ node) { k.NoiseCov = y.Graph().Scalar(-99); return y, nil },
	} {
		g := graph.New()
		model := randomKalman(rand.New(rand.NewPCG(1, 1)), g, 3, 2, 1, 4, false)
		y, observed := spoil(&model, g.Data("y", graph.NewArray(nil, 4, 2)))
		checkRefused(t, model.Filter(y, observed, nil).LogDensity, want)
	}
}
