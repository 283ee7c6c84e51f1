package ccnf

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// surveyLines is a table of sites on a line, with every kind of key. Every third label is to be predicted.
func surveyLines(rows func(i int) bool, hide bool) []string {
	lines := []string{"day,site,row,col,east,x,y"}
	for i := range 30 {
		y := fmt.Sprint(3 + math.Sin(float64(i)/3) + math.Cos(float64(i*i))/2)
		if hide && i%3 == 0 {
			y = ""
		}
		if rows(i) {
			lines = append(lines, fmt.Sprintf("2024-03-%02d,s%d,%d,%d,%v,%v,%s", i+1, i, i/6, i%6, float64(i)+math.Sin(float64(i))/3, math.Cos(float64(i*i)), y))
		}
	}
	return lines
}

func TestKnownRowsGiveWhatOneTableGives(t *testing.T) {
	all, isNew := func(int) bool { return true }, func(i int) bool { return i%3 == 0 }
	whole, known := csvTable(t, surveyLines(all, true)...), csvTable(t, surveyLines(func(i int) bool { return !isNew(i) }, false)...)
	asked, newRows := csvTable(t, surveyLines(isNew, false)...), slices.DeleteFunc(sequence.Indices(30), func(i int) bool { return !isNew(i) })
	for spec, columns := range map[string]Columns{"lag:1": {Time: "day"}, "grid:axes": {Grid: []string{"row", "col"}}, "knn:3:east": {}, "rbf:1:east": {Node: "site"}} {
		columns.Targets, columns.Features = []string{"y"}, []string{"x"}
		config := Config{Similarity: []Edges{expect.Must(ParseEdges(spec))(t)}, Gates: 2, Quick: true, Iterations: 10, Residual: On, LabelNoise: On, Neighbourhood: On}
		// With every label in training no feature is out of range, so the densities below are the field's own.
		model, _ := fittedTable(t, csvTable(t, surveyLines(all, false)...), columns, config)
		want := expect.Must(model.PredictTable(t.Context(), whole, PredictOptions{Given: true}))(t).Estimates[0]
		// The whole table has the new rows too, unlabelled.
		for _, known := range []*dataset.Table{known, whole} {
			got := expect.Must(model.PredictTable(t.Context(), asked, PredictOptions{Known: known}))(t).Estimates[0]
			expect.Near(t, spec, slices.Concat(got.Mean, got.SD), slices.Concat(sequence.Take(want.Mean, newRows), sequence.Take(want.SD, newRows)), 1e-9)
		}
		draws := expect.Must(model.SampleTable(t.Context(), asked, SampleOptions{Known: known, Samples: 400}))(t).Table
		first := expect.Must(draws.Matrix(draws.Names()[len(draws.Names())-400:], nil))(t).RawRowView(0)
		expect.Between(t, spec+": the mean draw", stat.Mean(first, nil), want.Mean[0]-want.SD[0]/5, want.Mean[0]+want.SD[0]/5)

		// p(new | known) = p(all) / p(known)
		total := func(table *dataset.Table, options ScoreOptions) float64 {
			s := expect.Must(model.ScoreTable(t.Context(), table, options))(t).Scores[0]
			return s.LogLikelihood * float64(s.Labels)
		}
		expect.Near(t, spec+": the log-likelihood", []float64{total(asked, ScoreOptions{Known: known})},
			[]float64{total(csvTable(t, surveyLines(all, false)...), ScoreOptions{}) - total(whole, ScoreOptions{})}, 1e-8)

		for table, twins := range map[*dataset.Table]bool{known: false, asked: spec == "knn:3:east"} {
			if notes := fmt.Sprint(expect.Must(model.PredictTable(t.Context(), asked, PredictOptions{Known: table}))(t).Notes); strings.Contains(notes, "its own label") != twins {
				t.Errorf("%s: the notes are %s", spec, notes)
			}
		}
		notes := fmt.Sprint(expect.Must(model.PredictTable(t.Context(), asked, PredictOptions{}))(t).Notes)
		if strings.Contains(notes, "PredictOptions.Known") == (spec == "lag:1") {
			t.Errorf("%s: without known rows the notes are %s", spec, notes)
		}
	}
}

func TestScoringGivenTheOthers(t *testing.T) {
	table := csvTable(t, surveyLines(func(int) bool { return true }, false)...)
	columns := Columns{Targets: []string{"y"}, Features: []string{"x"}, Time: "day"}
	model, _ := fittedTable(t, table, columns, Config{Similarity: []Edges{Lag(1)}, Gates: 2, Quick: true, Iterations: 20, Residual: On})
	rmse := func(given bool) float64 {
		return expect.Must(model.ScoreTable(t.Context(), table, ScoreOptions{Given: given}))(t).Scores[0].RMSE
	}
	expect.Between(t, "the share of the error that neighbours leave", rmse(true)/rmse(false), 0.001, 0.7)

	_, err := model.ScoreTable(t.Context(), table, ScoreOptions{Known: table})
	expect.Error(t, err, "leaves none to score")
	_, err = model.PredictTable(t.Context(), table, PredictOptions{Known: csvTable(t, "day,x", "2024-04-01,1")})
	expect.Error(t, err, "has no known labels")
	p := expect.Must(model.PredictTable(t.Context(), table, PredictOptions{Known: csvTable(t, "day,x,y", "2024-02-29,1,3")}))(t)
	expect.Notes(t, p.Notes, "29 row(s) lie further from any label than was validated, up to 30 edges away")
}
