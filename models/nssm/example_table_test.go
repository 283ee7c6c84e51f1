package nssm_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/nssm"
)

func ExampleFitTable() {
	// A tide of height 2 and period 12, measured with noise. A file would come from dataset.ReadFile.
	random := rand.New(rand.NewPCG(1, 2))
	hours, levels := make([]float64, 120), make([]float64, 120)
	for t := range hours {
		hours[t], levels[t] = float64(t), 5+2*math.Cos(2*math.Pi*float64(t)/12)+0.1*random.NormFloat64()
	}
	table, err := dataset.New(dataset.Numbers("hour", hours), dataset.Numbers("level", levels))
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	model, _, err := nssm.FitTable(ctx, table, nssm.Columns{Time: "hour"}, nssm.Config{Quick: true, States: 2, Hidden: 4, Iterations: 300})
	if err != nil {
		log.Fatal(err)
	}
	forecast, _, err := model.ForecastTable(ctx, nil, nssm.ForecastOptions{Steps: 7})
	if err != nil {
		log.Fatal(err)
	}
	values, err := forecast.Matrix([]string{"hour", "level_mean"}, []int{0, 3, 6})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(forecast.Names())
	for row := range 3 {
		fmt.Printf("%.0f\n", values.RawRowView(row))
	}
	// Output:
	// [hour level_mean level_sd level_lo level_hi]
	// [120 7]
	// [123 5]
	// [126 3]
}
