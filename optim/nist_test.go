package optim_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/num/dual"

	"github.com/seawhip/seawhip/optim"
)

// A nistProblem is one of NIST's reference problems of nonlinear least squares.
type nistProblem struct {
	Name, Formula string
	Starts        [][]float64
	Certified     []float64
	RSS           float64
	X, X2, Y      []float64
	LogY          bool `json:"log_y"`
}

// A term is a formula's value on a row, and its derivative by one parameter.
type term func(b []float64, by, row int) dual.Number

func (p *nistProblem) compile(e ast.Expr) term {
	constant := func(v float64) term { return func([]float64, int, int) dual.Number { return dual.Number{Real: v} } }
	binary := func(f func(a, b dual.Number) dual.Number, x, y term) term {
		return func(b []float64, by, row int) dual.Number { return f(x(b, by, row), y(b, by, row)) }
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return p.compile(e.X)
	case *ast.UnaryExpr:
		return binary(dual.Sub, constant(0), p.compile(e.X))
	case *ast.BinaryExpr:
		return binary(map[token.Token]func(a, b dual.Number) dual.Number{
			token.ADD: dual.Add, token.SUB: dual.Sub, token.MUL: dual.Mul,
			token.QUO: func(a, b dual.Number) dual.Number { return dual.Mul(a, dual.Inv(b)) },
		}[e.Op], p.compile(e.X), p.compile(e.Y))
	case *ast.CallExpr:
		x := p.compile(e.Args[0])
		if len(e.Args) == 2 {
			return binary(power, x, p.compile(e.Args[1]))
		}
		f := map[string]func(dual.Number) dual.Number{"exp": dual.Exp, "sin": dual.Sin, "cos": dual.Cos, "atan": dual.Atan}[e.Fun.(*ast.Ident).Name]
		return func(b []float64, by, row int) dual.Number { return f(x(b, by, row)) }
	case *ast.BasicLit:
		v, _ := strconv.ParseFloat(e.Value, 64)
		return constant(v)
	}
	name := e.(*ast.Ident).Name
	if column := map[string][]float64{"x": p.X, "x2": p.X2}[name]; column != nil {
		return func(_ []float64, _, row int) dual.Number { return dual.Number{Real: column[row]} }
	}
	if name == "pi" {
		return constant(math.Pi)
	}
	i := int(name[1] - '1')
	return func(b []float64, by, _ int) dual.Number {
		if by == i {
			return dual.Number{Real: b[i], Emag: 1}
		}
		return dual.Number{Real: b[i]}
	}
}

func power(a, b dual.Number) dual.Number {
	out := dual.Number{Real: math.Pow(a.Real, b.Real)}
	if a.Emag != 0 {
		out.Emag = a.Emag * b.Real * math.Pow(a.Real, b.Real-1)
	}
	if b.Emag != 0 {
		out.Emag += b.Emag * out.Real * math.Log(a.Real)
	}
	return out
}

func (p *nistProblem) objective(t *testing.T, start []float64) optim.Objective {
	formula, err := parser.ParseExpr(p.Formula)
	if err != nil {
		t.Fatal(err)
	}
	model := p.compile(formula)
	return optim.Func(slices.Clone(start), func(b, grad []float64) (cost float64) {
		for row, y := range p.Y {
			if p.LogY {
				y = math.Log(y)
			}
			var fitted dual.Number
			for by := range b {
				fitted = model(b, by, row)
				grad[by] += 2 * (fitted.Real - y) * fitted.Emag
			}
			cost += (fitted.Real - y) * (fitted.Real - y)
		}
		return cost
	})
}

// digits returns the number of right digits in the worst parameter.
func (p *nistProblem) digits(b []float64) float64 {
	worst := 1e-11
	for i, want := range p.Certified {
		worst = max(worst, math.Abs(b[i]/want-1))
	}
	return -math.Log10(worst)
}

func nistProblems(t *testing.T) (problems []*nistProblem) {
	text, err := os.ReadFile("testdata/nist.json")
	if err == nil {
		err = json.Unmarshal(text, &problems)
	}
	if err != nil {
		t.Fatal(err)
	}
	return problems
}

func TestNIST(t *testing.T) {
	solved, evaluations := 0, 0
	for _, p := range nistProblems(t) {
		for _, start := range p.Starts {
			objective := p.objective(t, start)
			result := minimize(t, objective, nil, nil)
			evaluations += result.Evaluations
			if digits := p.digits(position(objective)); digits >= 6 && result.Status.Converged() {
				solved++
			} else {
				t.Logf("%s from %v has %.1f digits: %v", p.Name, start, digits, result)
			}
			if !result.Status.Converged() {
				continue
			}
			if result.Cost > 1.01*p.RSS+1e-24 {
				t.Errorf("%s from %v: %v, and the minimum is %v", p.Name, start, result, p.RSS)
			}
			if again := minimize(t, objective, nil, nil); !again.Status.Converged() {
				t.Errorf("%s, run again: %v", p.Name, again)
			}
		}
		for _, method := range searchMethods(0, false) {
			if result := minimize(t, p.objective(t, p.Certified), method, nil); !result.Status.Converged() {
				t.Errorf("%T on %s, from the certified values: %v", method, p.Name, result)
			}
		}
	}
	// Which minimum a far start leads to can depend on a machine's rounding.
	if t.Logf("solved %d runs in %d evaluations", solved, evaluations); solved < 49 {
		t.Errorf("solved %d of the 54 runs to six digits", solved)
	}
}
