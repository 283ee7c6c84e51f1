package ccnf_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf"
)

// days returns sequences of 24 hours. The label follows the one feature, plus a level that drifts.
func days(n int) []ccnf.Sequence {
	random := rand.New(rand.NewPCG(1, 1))
	sequences := make([]ccnf.Sequence, n)
	for d := range sequences {
		x, y, level := make([]float64, 24), make([]float64, 24), random.NormFloat64()
		for hour := range x {
			level = 0.9*level + 0.4*random.NormFloat64()
			x[hour] = math.Sin(float64(hour+d) / 4)
			y[hour] = 20 + 5*x[hour] + level
		}
		sequences[d] = ccnf.Sequence{X: mat.NewDense(24, 1, x), Y: y}
	}
	return sequences
}

func ExampleFit() {
	sequences := days(41)
	model, _, err := ccnf.Fit(context.Background(), sequences[:40], ccnf.Config{Similarity: []ccnf.Edges{ccnf.Lag(1)}, Quick: true})
	if err != nil {
		log.Fatal(err)
	}

	today := sequences[40]
	truth := today.Y[12]
	today.Y[12] = math.NaN()
	alone, err := model.Predict(today)
	if err != nil {
		log.Fatal(err)
	}
	given, err := model.PredictGiven(today)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the neighbours' labels narrow the interval:", given.SD[12] < 0.6*alone.SD[12])
	fmt.Println("the truth is within three sds:", math.Abs(given.Mean[12]-truth) < 3*given.SD[12])
	// Output:
	// the neighbours' labels narrow the interval: true
	// the truth is within three sds: true
}

func ExampleFitTable() {
	const plots = `row,col,water,yield
0,0,1.0,2.1
0,1,1.4,2.9
0,2,0.9,2.4
1,0,1.1,2.2
1,1,1.6,
1,2,1.2,2.8
`
	table, err := dataset.Read(strings.NewReader(plots), "plots.csv", nil)
	if err != nil {
		log.Fatal(err)
	}
	columns := ccnf.Columns{Targets: []string{"yield"}, Grid: []string{"row", "col"}}
	model, _, err := ccnf.FitTable(context.Background(), table, columns, ccnf.Config{Similarity: []ccnf.Edges{ccnf.GridAxes()}})
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := model.PredictTable(context.Background(), table, ccnf.PredictOptions{Given: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(prediction.Table.Names(), prediction.Table.Len(), "rows")
	// Output: [row col yield_mean yield_sd yield_lo yield_hi] 6 rows
}

func ExampleCrossValidate() {
	config := ccnf.Config{Similarity: []ccnf.Edges{ccnf.Lag(1)}, Quick: true}
	evaluation, err := ccnf.CrossValidate(context.Background(), days(30), config, ccnf.CrossValidateOptions{Folds: 3})
	if err != nil {
		log.Fatal(err)
	}
	for _, score := range evaluation.Scores {
		fmt.Printf("%s: RMSE %.0f on %d labels\n", score.Method, score.RMSE, score.Labels)
	}
	// Output:
	// ccnf: RMSE 1 on 720 labels
	// edge-free: RMSE 1 on 720 labels
	// ridge: RMSE 1 on 720 labels
}
