package ccnf

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/internal/expect"
)

var quick = Config{Similarity: chainLags, Gates: 3, Quick: true, Iterations: 40}

func TestCrossValidationEqualsFittingEachFoldByHand(t *testing.T) {
	sequences := chains(1, 30)
	lines := chainLines(sequences)
	lines[0] += ",part"
	for i, line := range lines[1:] {
		lines[i+1] += fmt.Sprintf(",%v", line < "s10")
	}
	columns := Columns{Targets: []string{"y"}, Ignore: []string{"z"}, Sequence: "id", Time: "t"}
	e := expect.Must(CrossValidateTable(t.Context(), csvTable(t, lines...), columns, quick, CrossValidateOptions{FoldColumn: "part"}))(t)

	var means, labels []float64
	logLikelihood := 0.0
	for _, fold := range [][2][]Sequence{{sequences[10:], sequences[:10]}, {sequences[:10], sequences[10:]}} {
		model, _ := fitted(t, fold[0], quick)
		for _, s := range fold[1] {
			means, labels = append(means, expect.Must(model.Predict(s))(t).Mean...), append(labels, s.Y...)
			logLikelihood += expect.Must(model.LogLikelihood(s))(t)
		}
	}
	n, ours := float64(len(labels)), e.Scores[0]
	expect.Near(t, "out-of-fold means", e.Prediction.Estimates[0].Mean, means, 1e-10)
	expect.Near(t, "scores", []float64{ours.RMSE, ours.LogLikelihood}, []float64{floats.Distance(means, labels, 2) / math.Sqrt(n), logLikelihood / n}, 1e-10)
	for i, method := range []string{"edge-free", "ridge"} {
		if s := e.Scores[i+1]; s.Method != method || s.RMSE < 1.2*ours.RMSE || s.LogLikelihood > ours.LogLikelihood {
			t.Errorf("the data are a CCNF's, but:\n%v", e)
		}
	}
	expect.Must(json.Marshal(e))(t)
	if table := expect.Must(e.Table())(t); table.Len() != 3 || !strings.HasPrefix(e.String(), "2 folds of whole sequences") {
		t.Errorf("got %d rows, and\n%v", table.Len(), e)
	}

	lines[3] = strings.Replace(lines[3], "true", "false", 1)
	_, err := CrossValidateTable(t.Context(), csvTable(t, lines...), columns, quick, CrossValidateOptions{FoldColumn: "part"})
	expect.Error(t, err, "line 4", `sequence "s00"`, "never split")
}

func TestCrossValidationOfOneGraphIsByNode(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	s := Sequence{X: fieldtest.RandomMatrix(rng, 400, 1)}
	for i := range 400 {
		s.Y = append(s.Y, math.Sin(float64(i)/8)+0.1*rng.NormFloat64())
	}
	e := expect.Must(CrossValidate(t.Context(), hideSome(rng, []Sequence{s}, 0.05), quick, CrossValidateOptions{Folds: 4}))(t)
	if !e.ByNode || e.Folds != 4 {
		t.Errorf("got\n%v", e)
	}
	expect.Between(t, "RMSE given the neighbours", e.Scores[0].RMSE, 0.1, 0.2) // under the noise would mean a leak
	expect.Between(t, "RMSE without edges", e.Scores[1].RMSE, 0.65, 0.8)
	expect.Between(t, "ridge's log-likelihood", e.Scores[2].LogLikelihood, -1.2, -1)
}

func TestCrossValidationTellsOfItsFits(t *testing.T) {
	sequences := chains(1, 4)
	e := expect.Must(CrossValidate(t.Context(), sequences, quick, CrossValidateOptions{Folds: 2}))(t)
	expect.Notes(t, e.Notes, "In at least one fold: y has fewer than 50 labels")

	ended := Config{Similarity: []Edges{Lag(99), Links("list", []Link{{"0", "1", 1, ""}, {"1", "2", 1, "other"}})}, TimeLimit: 1}
	e = expect.Must(CrossValidate(t.Context(), sequences, ended, CrossValidateOptions{Folds: 2}))(t)
	expect.Notes(t, e.Notes, `link 1: the training data have no sequence "other"`, "lag:99 join no nodes", "ended 4 of the 4 fits early")
	if !strings.HasSuffix(e.String(), "\n"+e.Notes[2]) {
		t.Errorf("got\n%v", e)
	}
}

func TestCrossValidationRefusals(t *testing.T) {
	sequences := chains(1, 3)
	for want, folds := range map[string]CrossValidateOptions{"4 folds of 3 sequences with labels: ask for 2 to 3": {Folds: 4}, "1 folds": {Folds: 1}, "between 0 and 1": {Level: 2}} {
		_, err := CrossValidate(t.Context(), sequences, quick, folds)
		expect.Error(t, err, want)
	}
	_, err := CrossValidate(t.Context(), []Sequence{{X: sequences[0].X}}, quick, CrossValidateOptions{})
	expect.Error(t, err, `target "y" has no labels`)
	_, err = CrossValidateTable(t.Context(), csvTable(t, "x,y,z", "1,1,", "2,2,"), Columns{Targets: []string{"y", "z"}}, quick, CrossValidateOptions{})
	expect.Error(t, err, `target "z" has no labels`)
	for i := range sequences {
		sequences[i].Edges = [][]Edge{{{From: 0, To: 1, Weight: float64(1 - i)}}}
	}
	_, err = CrossValidate(t.Context(), sequences, Config{Similarity: []Edges{Own(0)}, Quick: true}, CrossValidateOptions{})
	expect.Error(t, err, `sequence 2, edges "own:0": edge 0 joins nodes 0 and 1 with weight -1`)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := CrossValidate(ctx, sequences, quick, CrossValidateOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCrossValidationRefusesFoldsThatLeaveNothingToLearn(t *testing.T) {
	table := csvTable(t, "s,part,x,full,lone,flat", "a,9,1,1,1,1", "a,9,2,2,2,2", "b,4,3,3,,5", "b,4,4,4,,5")
	for _, c := range []struct {
		targets, column, want string
	}{
		{"lone", "", "only one of the 2 sequences has labels"},
		{"full lone", "", `all the labels of target "lone" are in fold`},
		{"lone", "part", `all the labels of target "lone" are in fold "9"`},
		{"flat", "part", `outside fold "9" target "flat" is constant (5)`},
		{"full", "Full", `"Full" is a target`},
	} {
		columns := Columns{Targets: strings.Fields(c.targets), Features: []string{"x"}, Sequence: "s"}
		config := Config{Quick: true, Progress: func(Progress) { t.Error("a fit began") }}
		_, err := CrossValidateTable(t.Context(), table, columns, config, CrossValidateOptions{FoldColumn: c.column})
		expect.Error(t, err, c.want)
	}
}
