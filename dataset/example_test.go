package dataset_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/seawhip/seawhip/dataset"
)

func ExampleRead() {
	file := "Rainfall at two stations\n\nStation;Rain\n01001;1,5\n01003;#N/A\n"
	table, err := dataset.Read(strings.NewReader(file), "rain.csv", nil)
	if err != nil {
		log.Fatal(err)
	}
	station, _ := table.Column("station")
	rain, _ := table.Column("rain")
	fmt.Println(station.Text(0))
	fmt.Println(rain.Floats())
	fmt.Println(rain.Complete())
	// Output:
	// 01001
	// [1.5 NaN] <nil>
	// rain.csv, line 5, column "Rain": the value is missing ("#N/A")
}

func ExampleSplit() {
	table, err := dataset.New(dataset.Texts("month", []string{"Feb 2024", "Nov 2023", "Dec 2023"}))
	if err != nil {
		log.Fatal(err)
	}
	series, err := dataset.Split(table, dataset.Layout{Time: "month"})
	if err != nil {
		log.Fatal(err)
	}
	sequence := series.Sequences[0]
	fmt.Println("step:", series.Layout.Step)
	fmt.Println("rows:", sequence.RowsByStep())
	fmt.Println("next:", sequence.Clock.Text(sequence.Len()))
	// Output:
	// step: 1 month
	// rows: [1 2 -1 0]
	// next: Mar 2024
}

func ExampleEncoder() {
	table, err := dataset.Read(strings.NewReader("temp,sky,hires\n21,clear,310\n12,rain,45\n"), "bikes.csv", nil)
	if err != nil {
		log.Fatal(err)
	}
	features, _ := table.Rest("hires")
	encoder, err := dataset.NewEncoder(table, features)
	if err != nil {
		log.Fatal(err)
	}
	x, err := encoder.Encode(table, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(encoder.Names(), x.RawRowView(1))
	// Output: [temp sky=clear sky=rain] [12 0 1]
}

func ExampleResults() {
	keys := []*dataset.Column{dataset.Texts("site", []string{"01001"})}
	table, err := dataset.Results(keys, dataset.Estimate{Name: "y", Mean: []float64{2}, SD: []float64{0.5}, Lo: []float64{1.2}, Hi: []float64{2.8}})
	if err != nil {
		log.Fatal(err)
	}
	if err := table.WriteCSV(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// site,y_mean,y_sd,y_lo,y_hi
	// 01001,2,0.5,1.2,2.8
}
