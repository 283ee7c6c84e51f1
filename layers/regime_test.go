package layers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

type chainProblem struct {
	start        []float64
	moves, costs *mat.Dense
	lengths      []int
}

func randomRegimes(random *rand.Rand, n int, forbid bool, lengths ...int) chainProblem {
	draw := func(count int, scale float64) (values []float64) {
		for range count {
			values = append(values, scale*random.NormFloat64())
		}
		return values
	}
	steps := 0
	for _, length := range lengths {
		steps += length
	}
	c := chainProblem{draw(n, 1), mat.NewDense(n, n, draw(n*n, 1)), mat.NewDense(steps, n, draw(steps*n, 3)), lengths}
	for i := 1; i < n && forbid; i++ {
		c.start[i] = -1e30
		c.moves.Set(i, i-1, -1e30)
	}
	return c
}

// chainAnswer holds log Z, γ and N.
type chainAnswer [3][]float64

func (c chainProblem) byLayer(t *testing.T, connected bool) chainAnswer {
	g := graph.New()
	chain := layers.RegimeChain{Start: g.Const(graph.Vector(c.start)), Moves: g.Const(c.moves), Connected: connected}
	r := chain.Filter(g.Data("costs", c.costs), g.Indices("lengths", c.lengths))
	v, err := graph.Eval(nil, r.LogDensity.Sum(), r.Smoothed, r.Moves, r.Filtered)
	if err != nil {
		t.Fatal(err)
	}
	if last, n := len(v[1].Data()), len(c.start); !floats.EqualApprox(v[3].Data()[last-n:], v[1].Data()[last-n:], 1e-10) {
		t.Error("the last step's filtered and smoothed probabilities differ")
	}
	return chainAnswer{v[0].Data(), v[1].Data(), v[2].Data()}
}

// byAllPaths also returns the likeliest.
func (c chainProblem) byAllPaths() (a chainAnswer, likeliest []int) {
	steps, n := c.costs.Dims()
	a = chainAnswer{{0}, make([]float64, steps*n), make([]float64, n*n)}
	path, most := make([]int, steps), 0.0
	for code := range int(math.Pow(float64(n), float64(steps))) {
		logWeight, t := 0.0, 0
		var moves []int
		for _, length := range c.lengths {
			for i := range length {
				if path[t], code = code%n, code/n; i == 0 {
					logWeight += c.start[path[t]]
				} else {
					logWeight, moves = logWeight+c.moves.At(path[t-1], path[t]), append(moves, path[t-1]*n+path[t])
				}
				logWeight -= c.costs.At(t, path[t])
				t++
			}
		}
		weight := math.Exp(logWeight)
		if a[0][0] += weight; weight > most {
			most, likeliest = weight, slices.Clone(path)
		}
		for t, regime := range path {
			a[1][t*n+regime] += weight
		}
		for _, move := range moves {
			a[2][move] += weight
		}
	}
	floats.Scale(1/a[0][0], a[1])
	floats.Scale(1/a[0][0], a[2])
	a[0][0] = math.Log(a[0][0])
	return a, likeliest
}

// byForwardBackward is the textbook's algorithm, in logarithms.
func (c chainProblem) byForwardBackward() chainAnswer {
	steps, n := c.costs.Dims()
	a := chainAnswer{{0}, make([]float64, steps*n), make([]float64, n*n)}
	alpha, beta, terms, from := mat.NewDense(steps, n, nil), mat.NewDense(steps, n, nil), make([]float64, n), 0
	for _, length := range c.lengths {
		to := from + length
		floats.SubTo(alpha.RawRowView(from), c.start, c.costs.RawRowView(from))
		for t := from + 1; t < to; t++ {
			for j := range n {
				alpha.Set(t, j, floats.LogSumExp(floats.AddTo(terms, alpha.RawRowView(t-1), mat.Col(nil, j, c.moves)))-c.costs.At(t, j))
			}
		}
		logZ := floats.LogSumExp(alpha.RawRowView(to - 1))
		for t := to - 1; t >= from; t-- {
			for i := range n {
				if t < to-1 {
					for j := range n {
						terms[j] = c.moves.At(i, j) - c.costs.At(t+1, j) + beta.At(t+1, j)
						a[2][i*n+j] += math.Exp(alpha.At(t, i) + terms[j] - logZ)
					}
					beta.Set(t, i, floats.LogSumExp(terms))
				}
				a[1][t*n+i] = math.Exp(alpha.At(t, i) + beta.At(t, i) - logZ)
			}
		}
		a[0][0], from = a[0][0]+logZ, to
	}
	return a
}

func (a chainAnswer) compare(t *testing.T, want chainAnswer) {
	t.Helper()
	for i, name := range []string{"log Z", "γ", "N"} {
		if !floats.EqualApprox(a[i], want[i], 1e-8) {
			t.Errorf("%s is off by %g", name, floats.Distance(a[i], want[i], math.Inf(1)))
		}
	}
}

func TestRegimeChainIsTheSumOverAllPaths(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 12 {
		c := randomRegimes(random, 1+trial/4, trial%4 == 3, 4, 1, 2)
		want, likeliest := c.byAllPaths()
		c.byLayer(t, trial%2 == 0).compare(t, want)
		if path, err := layers.Viterbi(c.start, c.moves, c.costs, c.lengths); err != nil || !slices.Equal(path, likeliest) {
			t.Errorf("the path is %v (%v), want %v", path, err, likeliest)
		}
	}
}

func TestRegimeChainMatchesForwardBackward(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, lengths := range [][]int{{700}, slices.Repeat([]int{3, 20, 1, 9}, 20)} {
		for _, forbid := range []bool{false, true} {
			c := randomRegimes(random, 6, forbid, lengths...)
			c.costs.Scale(200, c.costs) // so that multiplied probabilities would underflow past a forbidden move
			c.byLayer(t, !forbid).compare(t, c.byForwardBackward())
		}
	}
}

func TestRegimeLayersRefuseMistakes(t *testing.T) {
	c := randomRegimes(rand.New(rand.NewPCG(3, 3)), 2, false, 3)
	filter := func(chain func(g *graph.Graph) layers.RegimeChain) error {
		g := graph.New()
		_, err := chain(g).Filter(g.Data("costs", c.costs), nil).Smoothed.Eval(nil)
		return err
	}
	viterbi := func(start []float64, lengths []int) error {
		_, err := layers.Viterbi(start, c.moves, c.costs, lengths)
		return err
	}
	dirichlet := func(prior mat.Matrix) error {
		_, err := layers.NewDirichlet("p", prior)
		return err
	}
	for want, err := range map[string]error{
		"needs both": filter(func(*graph.Graph) layers.RegimeChain { return layers.RegimeChain{} }),
		"the costs have 2 regimes, but RegimeChain": filter(func(g *graph.Graph) layers.RegimeChain {
			return layers.RegimeChain{Start: g.Scalar(0), Moves: g.Const(c.moves)}
		}),
		"by Const": filter(func(g *graph.Graph) layers.RegimeChain {
			return layers.RegimeChain{Start: g.Const(graph.Vector(c.start)), Moves: g.Data("moves", c.moves)}
		}),
		"the start has 1":  viterbi([]float64{0}, nil),
		"add up to the 3":  viterbi(c.start, []int{1, 1}),
		"must be positive": viterbi(c.start, []int{}),
		"row 0":            viterbi([]float64{math.NaN(), 0}, nil),
		"not all 0":        dirichlet(mat.NewDense(2, 2, []float64{1, 1, 0, 0})),
		"not negative":     dirichlet(graph.Vector([]float64{-1, 2})),
		"vector or a":      dirichlet(nil),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
