package gradcheck_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
)

func TestCheckHessian(t *testing.T) {
	// The slope of this sine is right, and its second derivative is a factor out.
	sine := func(factor float64) *graph.Func {
		cosine := &graph.Func{Name: "cosine", Value: math.Cos, Slope: func(x, _ *graph.Node) *graph.Node { return x.Sin().Scale(-factor) }}
		return &graph.Func{Name: "sine", Value: math.Sin, Slope: func(x, _ *graph.Node) *graph.Node { return x.Map(cosine) }}
	}
	for _, size := range []int{3, 500} { // by elements, and by directions
		for _, factor := range []float64{1, 1.001} {
			g, values := graph.New(), make([]float64, size)
			for i := range values {
				values[i] = 2 + math.Sin(float64(i))
			}
			w, bent := g.Param(graph.NewParam("w", graph.Vector(values), graph.Positive)), g.Param(graph.NewScalar("bent", 0.7))
			objective, err := graph.Compile(w.LogSumExp().Mul(bent).Add(bent.Map(sine(factor))))
			if err != nil {
				t.Fatal(err)
			}
			if _, err := gradcheck.Check(objective, nil); err != nil {
				t.Fatal(err)
			}
			report, err := gradcheck.CheckHessian(objective, nil)
			if factor == 1 && err != nil {
				t.Errorf("%d values: %v", size, err)
			}
			if factor != 1 && (!errors.Is(err, gradcheck.ErrMismatch) || !strings.Contains(err.Error(), "the Hessian is wrong") ||
				report.Failed != 1 || report.Rows[0].Parameter != "bent") {
				t.Errorf("%d values: got error %v, want one that blames bent alone", size, err)
			}
		}
	}
	if _, err := gradcheck.CheckHessian(nil, nil); err == nil {
		t.Error("a nil objective passes")
	}
}
