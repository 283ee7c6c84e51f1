// Classifier trains an MLP to tell three spirals apart, on mini-batches with early
// stopping. It then saves the weights, loads them into a new network, and tests that.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

const classes = 3

func main() {
	dir, err := os.MkdirTemp("", "classifier")
	if err != nil {
		log.Fatal(err)
	}
	result, accuracy, err := run(context.Background(), filepath.Join(dir, "spirals.npz"))
	_ = os.RemoveAll(dir) // a leftover temporary file does no harm
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v\nthe loaded network gets %.1f%% of new points right\n", result, 100*accuracy)
}

func run(ctx context.Context, path string) (result *optim.Result, accuracy float64, err error) {
	trained := newNetwork(1)
	if result, err = train(ctx, trained); err != nil {
		return nil, 0, err
	}
	if err := trained.Params().Save(path); err != nil {
		return nil, 0, err
	}
	loaded := newNetwork(2)
	if err := loaded.Params().Load(path); err != nil {
		return nil, 0, err
	}
	accuracy, err = test(loaded)
	return result, accuracy, err
}

func newNetwork(seed uint64) *layers.MLP {
	return layers.NewMLP("spirals", []int{2, 32, 32, classes}, (*graph.Node).ReLU, seed)
}

func train(ctx context.Context, network *layers.MLP) (*optim.Result, error) {
	points, labels := spirals(600, 1)
	g := graph.New()
	x, y := g.Data("points", points), g.Data("labels", labels)
	crossEntropy := network.Apply(x).LogSoftmax(1).Mul(y).Sum(1).Mean().Neg()
	objective, err := graph.Compile(crossEntropy)
	if err != nil {
		return nil, err
	}

	// The same node, fed other rows, gives the validation score.
	heldPoints, heldLabels := spirals(300, 2)
	validate := func() (float64, error) {
		score, err := crossEntropy.Eval(graph.Feed{x: heldPoints, y: heldLabels})
		if err != nil {
			return 0, err
		}
		return score.Float(), nil
	}
	return optim.Minimize(ctx, objective, &optim.Adam{Rate: 0.01, WeightDecay: 0.01}, &optim.Settings{
		BatchSize:     50,
		Epochs:        500,
		EarlyStopping: &optim.EarlyStopping{Validate: validate, Patience: 15},
	})
}

// test returns the share of new points that the network gets right.
func test(network *layers.MLP) (float64, error) {
	const n = 1000
	points, labels := spirals(n, 3)
	out, err := network.Apply(graph.New().Data("points", points)).Eval(nil)
	if err != nil {
		return 0, err
	}
	scores, right := out.Dense(), 0.0
	for i := range n {
		right += labels.At(i, floats.MaxIdx(scores.RawRowView(i)))
	}
	return right / n, nil
}

// spirals returns noisy points on interleaved arms, and their one-hot labels.
func spirals(n int, seed uint64) (points, labels *mat.Dense) {
	random := rand.New(rand.NewPCG(seed, 0))
	points, labels = mat.NewDense(n, 2, nil), mat.NewDense(n, classes, nil)
	for i := range n {
		class, radius := i%classes, 0.1+2*random.Float64()
		angle := 2*math.Pi*float64(class)/classes + 2.5*radius + 0.4*random.NormFloat64()
		points.SetRow(i, []float64{radius * math.Cos(angle), radius * math.Sin(angle)})
		labels.Set(i, class, 1)
	}
	return points, labels
}
