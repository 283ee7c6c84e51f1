// Cluster fits one regression to groups of rows that no rank holds all of. The slope and the noise are shared, and
// each group's intercept is local to its rank. Then it deals out independent refits, for the slope's standard error.
//
//	go run ./examples/cluster
//	CC=mpicc go build -tags mpi -o fit ./examples/cluster && mpiexec -n 3 ./fit
//
// Both print the same.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
	"github.com/seawhip/seawhip/optim/cluster"
)

const groups, rowsInGroup, refits = 60, 20, 12

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := cluster.Run(func(world *cluster.World) error { return run(ctx, world, os.Stdout) })
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, world *cluster.World, out io.Writer) error {
	slope, err := fit(ctx, world, 0, 2)
	if err != nil {
		return err
	}
	// A parametric bootstrap. Each job is a whole fit on one rank, so its world is nil.
	slopes, err := cluster.Deal(ctx, world, refits, func(ctx context.Context, i int) (float64, error) {
		return fit(ctx, nil, uint64(1+i), slope)
	})
	if err == nil && world.Rank() == 0 {
		fmt.Fprintf(out, "slope %.4f ± %.4f\n", slope, stat.StdDev(slopes, nil))
	}
	return err
}

// fit simulates this rank's groups with some slope, and returns the slope that all groups together give.
func fit(ctx context.Context, world *cluster.World, seed uint64, trueSlope float64) (float64, error) {
	from, to := world.Part(groups)
	xs, ys := simulate(from, to, seed, trueSlope)
	slope, sd := graph.NewScalar("slope", 0), graph.NewScalar("sd", 1, graph.Positive)
	intercepts := graph.NewParam("intercepts", graph.NewArray(nil, to-from, 1))

	g := graph.New()
	mean := g.Data("x", xs).Mul(g.Param(slope)).Add(g.Param(intercepts).AsRows())
	r := g.Data("y", ys).Sub(mean).Div(g.Param(sd))
	own, err := graph.Compile(r.Square().Scale(0.5).Add(g.Param(sd).Log()).Sum())
	penalty, penaltyErr := graph.Compile(g.Param(slope).Square().Scale(0.5))
	if err := errors.Join(err, penaltyErr); err != nil {
		return 0, err
	}
	objective, err := cluster.Sum(world, own, &cluster.SumOptions{Local: []string{"intercepts"}, Penalty: penalty})
	if err != nil {
		return 0, err
	}
	result, err := optim.Minimize(ctx, objective, nil, nil)
	if err == nil && !result.Status.Converged() {
		err = errors.New(result.String())
	}
	return slope.Value().Float(), err
}

// simulate returns a row of the matrices for each group.
func simulate(from, to int, seed uint64, slope float64) (xs, ys *graph.Array) {
	var x, y []float64
	for group := from; group < to; group++ {
		rng := rand.New(rand.NewPCG(seed, uint64(group)))
		intercept := rng.NormFloat64()
		for range rowsInGroup {
			v := rng.NormFloat64()
			x, y = append(x, v), append(y, intercept+slope*v+0.5*rng.NormFloat64())
		}
	}
	return graph.NewArray(x, to-from, rowsInGroup), graph.NewArray(y, to-from, rowsInGroup)
}
