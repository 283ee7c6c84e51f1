// Mixed fits a growth line whose start and slope vary from tray to tray, first by the Laplace
// approximation and then by sampling. Its argument is a CSV file such as seedlings.csv, which is
// simulated: the line is 40 + 12·week, the trays' sds are 5 and 2 with a correlation of 0.4, and the noise is 3.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/dist"
	"github.com/seawhip/seawhip/graph/infer"
)

type model struct {
	effects     *graph.Param
	cost, prior *graph.Node // negative log densities: of the heights with the effects, and of the rest
}

func read(path string) (*model, error) {
	table, err := dataset.ReadFile(path, nil)
	if err != nil {
		return nil, err
	}
	numbers, err := table.Matrix([]string{"week", "height"}, nil)
	if err != nil {
		return nil, err
	}
	column, err := table.Column("tray")
	if err != nil {
		return nil, err
	}
	trays, tray, err := column.Levels()
	if err != nil {
		return nil, err
	}

	g := graph.New()
	week, height := g.Data("week", numbers.ColView(0)), g.Data("height", numbers.ColView(1))
	line := g.Param(graph.NewParam("line", graph.NewArray(nil, 2)))
	sd := g.Param(graph.NewParam("sd", graph.Vector([]float64{1, 1}), graph.Positive))
	corr := g.Param(graph.NewParam("corr", mat.NewDiagDense(2, []float64{1, 1}), graph.CholeskyCorrelation))
	noise := g.Param(graph.NewScalar("noise", 1, graph.Positive))
	m := &model{effects: graph.NewParam("tray", graph.NewArray(nil, len(trays), 2))}

	lines := g.Param(m.effects)
	own := lines.Gather(g.Indices("tray", tray))
	heights := dist.Normal(own.Index(1, 0).Add(own.Index(1, 1).Mul(week)), noise).LogProb(height)
	variation := dist.MultivariateNormalCholesky(line, corr.Mul(sd.ExpandDims(1))).LogProb(lines)
	m.cost = heights.Sum().Add(variation.Sum()).Neg()
	m.prior = dist.Exponential(0.1).LogProb(sd).Sum().Add(dist.LKJCholesky(2).LogProb(corr)).Neg()
	return m, nil
}

func (m *model) estimate(ctx context.Context) (*infer.Result, *infer.Posterior, error) {
	fit, err := infer.Fit(ctx, m.cost, &infer.FitSettings{Random: graph.Params{m.effects}})
	if err != nil {
		return nil, nil, err
	}
	// The chains start near the estimates, where Fit has left the parameters.
	posterior, err := infer.Sample(ctx, m.cost.Add(m.prior), nil)
	return fit, posterior, err
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: mixed seedlings.csv")
	}
	m, err := read(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fit, posterior, err := m.estimate(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	posterior.Summaries = posterior.Summaries[:len(fit.Estimates)] // the trays come last
	fmt.Printf("%v\n%v", fit, posterior)
}
