package infer_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"strconv"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/infer"
)

type nistProblem struct {
	Name, Formula string
	Starts        [][]float64
	Certified, SD []float64
	RSS           float64
	X, X2, Y      []float64
	LogY          bool `json:"log_y"`
}

func (p *nistProblem) residuals(start []float64) node {
	m := newModel()
	m.named["x"], m.named["pi"] = m.column(p.X...), m.Scalar(math.Pi)
	if p.X2 != nil {
		m.named["x2"] = m.column(p.X2...)
	}
	for i, v := range start {
		m.scalar(fmt.Sprint("b", i+1), v)
	}
	y := m.column(p.Y...)
	if p.LogY {
		y = y.Log()
	}
	return y.Sub(m.formula(must(parser.ParseExpr(p.Formula))))
}

func (m *model) formula(e ast.Expr) node {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return m.formula(e.X)
	case *ast.UnaryExpr:
		return m.formula(e.X).Neg()
	case *ast.BinaryExpr:
		ops := map[token.Token]func(a, b node) node{token.ADD: node.Add, token.SUB: node.Sub, token.MUL: node.Mul, token.QUO: node.Div}
		return ops[e.Op](m.formula(e.X), m.formula(e.Y))
	case *ast.CallExpr:
		if len(e.Args) == 2 {
			return m.formula(e.Args[0]).PowNode(m.formula(e.Args[1]))
		}
		return map[string]func(node) node{"exp": node.Exp, "sin": node.Sin, "cos": node.Cos, "atan": node.Atan}[e.Fun.(*ast.Ident).Name](m.formula(e.Args[0]))
	case *ast.BasicLit:
		return m.Const(graph.Scalar(must(strconv.ParseFloat(e.Value, 64))))
	}
	return m.named[e.(*ast.Ident).Name]
}

func digits(got, want float64) float64 { return -math.Log10(math.Abs(got/want - 1)) }

func TestNIST(t *testing.T) {
	for _, p := range readJSON[[]nistProblem]("../../optim/testdata/nist.json") {
		for k, start := range p.Starts {
			r := must(infer.LeastSquares(t.Context(), p.residuals(start), nil))
			values, errors, wanted := 16.0, 16.0, 6.0
			for i, e := range r.Estimates {
				values, errors = min(values, digits(e.Value, p.Certified[i])), min(errors, digits(e.StdErr, p.SD[i]))
			}
			if p.RSS < 1e-20 { // the residuals are a few hundred roundings of the data
				wanted = 2.5
			}
			t.Logf("%-9s %d: %.1f digits, and %.1f in the errors", p.Name, k+1, values, errors)
			if !(values >= 6 && errors >= wanted) || len(r.Warnings) > 0 {
				t.Errorf("%s from start %d: %.1f and %.1f digits\n%v", p.Name, k+1, values, errors, r)
			}
		}
	}
}
