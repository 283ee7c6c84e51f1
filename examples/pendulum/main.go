// Pendulum fits a state-space model whose physics is known and whose constants
// are not. From noisy readings of the angle alone it recovers the pendulum's
// stiffness g/L and its damping, the noise of the sensor, and the velocity that
// was never measured.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

const (
	dt            = 0.05 // seconds between readings
	swings, steps = 3, 200
)

// pendulum obeys θ″ = −stiffness · sin θ − damping · θ′.
type pendulum struct{ stiffness, damping, sensorSD float64 }

var truth = pendulum{stiffness: 9.81 / 1.5, damping: 0.3, sensorSD: 0.05}

// simulate releases the pendulum from several angles, in a light random wind.
// It returns the readings, and the true angle and velocity.
func simulate(p pendulum, seed uint64) (readings, states *mat.Dense) {
	const substeps = 50
	random := rand.New(rand.NewPCG(seed, 0))
	readings, states = mat.NewDense(swings*steps, 1, nil), mat.NewDense(swings*steps, 2, nil)
	for swing := range swings {
		angle, velocity := 2.5-0.6*float64(swing), 0.0
		for t := swing * steps; t < (swing+1)*steps; t++ {
			states.SetRow(t, []float64{angle, velocity})
			readings.Set(t, 0, angle+p.sensorSD*random.NormFloat64())
			for range substeps {
				velocity -= dt / substeps * (p.stiffness*math.Sin(angle) + p.damping*velocity)
				angle += dt / substeps * velocity
			}
			velocity += 0.01 * random.NormFloat64()
		}
	}
	return readings, states
}

// physics takes one step from the previous state (θ, θ′). It returns the mean
// of the next state with its variance from the constants, and the Jacobian.
func physics(g *graph.Graph, previous *graph.Node, constants layers.Moments) (layers.Moments, *graph.Node) {
	coast := g.Const(mat.NewDense(2, 2, []float64{1, dt, 0, 1}))
	push := g.Const(graph.Vector([]float64{-dt * dt, -dt})) // what a unit of braking does to the state

	angle, velocity := previous.Slice(1, 0, 1), previous.Slice(1, 1, 2)
	forces := graph.Concat(1, angle.Sin(), velocity)
	slopes := graph.Concat(1, angle.Cos(), velocity.Scale(0).AddConst(1)).Mul(constants.Mean)
	next := layers.Moments{
		Mean: previous.MatMul(coast.T()).Add(forces.MatMul(constants.Mean).ExpandDims(1).Mul(push)),
		Var:  forces.Square().MatMul(constants.Var).ExpandDims(1).Mul(push.Square()),
	}
	return next, coast.Add(push.ExpandDims(1).Mul(slopes.ExpandDims(1)))
}

// fit returns the pendulum that explains the readings, and its states.
func fit(ctx context.Context, readings *mat.Dense) (pendulum, *mat.Dense, error) {
	start := mat.NewDense(swings*steps, 2, nil)
	start.SetCol(0, mat.Col(nil, 0, readings))
	chain, err := layers.NewMarkovChain("states", start, -5, []int{steps, steps, steps})
	if err != nil {
		return pendulum{}, nil, err
	}
	constants := layers.NewGaussian("constants", graph.Vector([]float64{1, 1}), -4)
	sensor := layers.NewGaussian("sensor log sd", graph.Scalar(-2), -4)
	process := layers.NewGaussian("process log sd", graph.Vector([]float64{-3, -1}), -4)

	g := graph.New()
	s := chain.Moments(g)
	angle := layers.Moments{Mean: s.State.Mean.Slice(1, 0, 1), Var: s.State.Var.Slice(1, 0, 1)}
	readingError := layers.Moments{Mean: g.Data("readings", readings)}.SquaredError(angle)
	stepError := s.TransitionError(physics(g, s.Previous.Mean, constants.Moments(g)))

	cost := layers.GaussianCost(readingError, sensor.Moments(g)).Sum().
		Add(layers.GaussianCost(stepError, process.Moments(g)).Mul(s.Link).Sum()).
		Add(s.StartCost(3)).
		Sub(chain.Entropy(g))
	for _, z := range []*layers.Gaussian{constants, sensor, process} {
		cost = cost.Add(layers.FixedGaussianCost(z.Moments(g).Square(), 10).Sum()).Sub(z.Entropy(g))
	}
	objective, err := graph.Compile(cost)
	if err != nil {
		return pendulum{}, nil, err
	}
	if _, err := optim.Minimize(ctx, objective, &optim.LBFGS{MaxStep: 2}, &optim.Settings{Iterations: 1000}); err != nil {
		return pendulum{}, nil, err
	}
	found := constants.Means()
	return pendulum{found[0], found[1], math.Exp(sensor.Means()[0])}, chain.Mean.Value().Dense(), nil
}

// rmse compares one column of two matrices.
func rmse(a, b *mat.Dense, column int) float64 {
	var difference mat.VecDense
	difference.SubVec(a.ColView(column), b.ColView(column))
	return difference.Norm(2) / math.Sqrt(float64(difference.Len()))
}

func main() {
	readings, states := simulate(truth, 1)
	found, estimates, err := fit(context.Background(), readings)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("            found   true")
	fmt.Printf("stiffness  %6.3f %6.3f\n", found.stiffness, truth.stiffness)
	fmt.Printf("damping    %6.3f %6.3f\n", found.damping, truth.damping)
	fmt.Printf("sensor sd  %6.3f %6.3f\n", found.sensorSD, truth.sensorSD)
	fmt.Printf("RMSE of the angle: %.3f (the readings': %.3f)\n", rmse(estimates, states, 0), rmse(readings, states, 0))
	fmt.Printf("RMSE of the unmeasured velocity: %.3f\n", rmse(estimates, states, 1))
}
