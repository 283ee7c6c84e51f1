package nssm_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/nssm"
)

// wave is a noisy sine wave between 10 and 30, with a period of 20 steps.
func wave(steps int) *mat.Dense {
	random := rand.New(rand.NewPCG(1, 1))
	x := mat.NewDense(steps, 1, nil)
	for t := range steps {
		x.Set(t, 0, 20+10*math.Sin(2*math.Pi*float64(t)/20)+0.3*random.NormFloat64())
	}
	return x
}

func fitWave() *nssm.Model {
	model, _, err := nssm.Fit(context.Background(), []nssm.Sequence{{Outputs: wave(120)}}, nssm.Config{Quick: true, Iterations: 400})
	if err != nil {
		log.Fatal(err)
	}
	return model
}

func ExampleFit() {
	ctx := context.Background()
	model, result, err := nssm.Fit(ctx, []nssm.Sequence{{Outputs: wave(120)}}, nssm.Config{Quick: true, Iterations: 400})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, "and beats the mean:", result.Error < result.MeanError/2)

	forecast, err := model.Continue(ctx, 0, nssm.Horizon{Steps: 20})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("next crest %.0f, next trough %.0f\n", forecast.Mean.At(5, 0), forecast.Mean.At(15, 0))
	// Output:
	// finished and beats the mean: true
	// next crest 30, next trough 10
}

func ExampleModel_Smooth() {
	model, x := fitWave(), wave(60)
	for t := 20; t < 30; t++ {
		x.Set(t, 0, math.NaN())
	}
	smoothed, err := model.Smooth(context.Background(), nssm.Sequence{Outputs: x}, 0.9)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the missing crest: %.0f\n", smoothed.Mean.At(25, 0))
	// Output: the missing crest: 30
}

func ExampleFilter() {
	filter, x := fitWave().NewFilter(), wave(51)
	x.Set(50, 0, 28) // within the usual range, but not at this point of the wave
	for t := range 51 {
		score, err := filter.Observe(x.RawRowView(t), nil)
		if err != nil {
			log.Fatal(err)
		}
		if score.Surprise > 20 {
			fmt.Printf("step %d is a surprise; novel: %t\n", t, score.Novelty > 20)
		}
	}
	// Output: step 50 is a surprise; novel: false
}
