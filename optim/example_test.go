package optim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/seawhip/seawhip/optim"
)

// valley is Rosenbrock's function, whose minimum is at (1, 1).
func valley(x, grad []float64) float64 {
	a, b := 1-x[0], x[1]-x[0]*x[0]
	grad[0], grad[1] = -2*a-400*x[0]*b, 200*b
	return a*a + 100*b*b
}

func ExampleMinimize() {
	x := []float64{-1.2, 1}
	result, err := optim.Minimize(context.Background(), optim.Func(x, valley), &optim.LBFGS{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %.4f\n", result.Status, x)
	// Output: gradient converged at [1.0000 1.0000]
}

func ExampleAdam() {
	x := []float64{-1.2, 1}
	adam := &optim.Adam{Rate: 0.1, ClipNorm: 10, Schedule: optim.Warmup(100, optim.Cosine(3000, 0.01))}
	if _, err := optim.Minimize(context.Background(), optim.Func(x, valley), adam, &optim.Settings{Iterations: 3100}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", x)
	// Output: [1.00 1.00]
}

// A run that is broken off and resumed ends exactly where an unbroken one does.
func ExampleState() {
	run := func(settings *optim.Settings) (x [2]float64) {
		if _, err := optim.Minimize(context.Background(), optim.Func(x[:], valley), nil, settings); err != nil {
			log.Fatal(err)
		}
		return x
	}
	var state *optim.State
	run(&optim.Settings{Callback: func(p optim.Progress) error {
		if p.Iteration < 5 {
			return nil
		}
		state = p.State()
		return optim.ErrStop
	}})
	fmt.Println(run(&optim.Settings{Resume: state}) == run(nil))
	// Output: true
}
