package graph_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/archive"
)

func identities(count, side int) *graph.Array {
	a := graph.NewArray(nil, count, side, side)
	for i := range count * side {
		a.Data()[i*side+i%side] = 1
	}
	return a
}

// constrained lists a parameter for each constraint, with the elements that can vary freely.
func constrained() map[*graph.Param]func(i int) bool {
	all, rising := func(int) bool { return true }, graph.NewArray([]float64{1, 2, 3, 1, 4, 9}, 2, 3)
	shares := graph.NewArray([]float64{.1, .2, .3, .4, .25, .25, .25, .25}, 2, 4)
	return map[*graph.Param]func(int) bool{
		graph.NewParam("free", rising):                                       all,
		graph.NewParam("lower", rising, graph.LowerBound(-2)):                all,
		graph.NewParam("upper", rising, graph.UpperBound(10)):                all,
		graph.NewParam("interval", rising, graph.Interval(-1, 12)):           all,
		graph.NewParam("ordered", rising, graph.Ordered):                     all,
		graph.NewParam("single", graph.Vector([]float64{-1}), graph.Ordered): all,
		graph.NewParam("positive", rising, graph.PositiveOrdered):            all,
		graph.NewParam("simplex", shares, graph.Simplex):                     func(i int) bool { return i%4 < 3 },
		graph.NewParam("cov", identities(2, 3), graph.CholeskyCovariance):    func(i int) bool { return i%3 <= i/3%3 },
		graph.NewParam("corr", identities(2, 4), graph.CholeskyCorrelation):  func(i int) bool { return i%4 < i/4%4 },
	}
}

func TestConstraintsInvertAndKnowTheirJacobians(t *testing.T) {
	for p, varies := range constrained() {
		t.Run(p.Name(), func(t *testing.T) {
			g, random := graph.New(), rand.New(rand.NewPCG(1, 2))
			o, err := graph.Compile(g.Param(p).Sum())
			if err != nil {
				t.Fatal(err)
			}
			x, back := make([]float64, o.Dim()), make([]float64, o.Dim())
			for i := range x {
				x[i] = random.NormFloat64()
			}
			jacobian := mat.NewDense(len(x), len(x), nil)
			fd.Jacobian(jacobian, func(y, x []float64) {
				o.SetPosition(x)
				y = y[:0]
				for i, v := range p.Value().Data() {
					if varies(i) {
						y = append(y, v)
					}
				}
			}, x, &fd.JacobianSettings{Formula: fd.Central})
			o.SetPosition(x)
			want, _ := mat.LogDet(jacobian)
			if got, err := g.LogJacobian(p).Eval(nil); err != nil || math.Abs(got.Float()-want) > 1e-7 {
				t.Errorf("the log-Jacobian is %v (%v), want %v", got, err, want)
			}
			if err := p.Set(p.Value()); err != nil {
				t.Fatal(err)
			}
			if o.Position(back); !floats.EqualApprox(back, x, 1e-12) {
				t.Errorf("raw values %v came back as %v", x, back)
			}
		})
	}
}

func TestOnlyNewConstraintsRaiseTheFileVersion(t *testing.T) {
	for p := range constrained() {
		path, want := filepath.Join(t.TempDir(), "p.npz"), p.Value()
		if err := (graph.Params{p}).Save(path); err != nil {
			t.Fatal(err)
		}
		_, _, err := archive.Load[struct{}](path, archive.Kind{Name: "params", Version: 1})
		if old := slices.Contains([]string{"free", "lower", "interval"}, p.Name()); old != (err == nil) {
			t.Errorf("%s: a reader of version 1 says %v", p.Name(), err)
		}
		o, _ := graph.Compile(graph.New().Param(p).Sum())
		o.SetPosition(slices.Repeat([]float64{0.3}, o.Dim()))
		if err := (graph.Params{p}).Load(path); err != nil || !slices.Equal(p.Value().Data(), want.Data()) {
			t.Errorf("%s: loaded %v (%v), want %v", p.Name(), p.Value(), err, want)
		}
		if err := (graph.Params{graph.NewParam(p.Name(), want)}).Load(path); (err == nil) != (p.Name() == "free") {
			t.Errorf("%s: loading with no constraint says %v", p.Name(), err)
		}
	}
}

func TestBadStartsOfJointConstraints(t *testing.T) {
	vector := func(v ...float64) *graph.Array { return graph.Vector(v) }
	square := func(v ...float64) *graph.Array { return graph.NewArray(v, 2, 2) }
	for want, p := range map[string]*graph.Param{
		"sum to 1, not 1.1":                 graph.NewParam("p", vector(.5, .6), graph.Simplex),
		"[0] is 0, and must be positive":    graph.NewParam("p", vector(0, 1), graph.Simplex),
		"length 2 or more":                  graph.NewScalar("p", 1, graph.Simplex),
		"[1] is 1, and must be above":       graph.NewParam("p", vector(1, 1), graph.Ordered),
		"[0] is -1, and must be positive":   graph.NewParam("p", vector(-1, 1), graph.PositiveOrdered),
		"square matrix":                     graph.NewParam("p", vector(1, 1), graph.CholeskyCovariance),
		"not the matrix itself":             graph.NewParam("p", square(1, .5, .5, 1), graph.CholeskyCovariance),
		"length to 1, not 2":                graph.NewParam("p", square(1, 0, 0, 2), graph.CholeskyCorrelation),
		"must be < 1, and the value is 1.5": graph.NewScalar("p", 1.5, graph.UpperBound(1)),
	} {
		if _, err := graph.Compile(graph.New().Param(p).Sum()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v for %v, want %q", err, p, want)
		}
	}
}
