package ccnf

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func csvTable(t *testing.T, lines ...string) *dataset.Table {
	t.Helper()
	return expect.Must(dataset.Read(strings.NewReader(strings.Join(lines, "\n")), "data.csv", nil))(t)
}

func edgeFile(t *testing.T, lines ...string) Edges {
	t.Helper()
	path := filepath.Join(t.TempDir(), "edges.csv")
	expect.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return expect.Must(ParseEdges("file:" + path))(t)
}

// chainLines writes sequences as a header and rows; z is another target, minus y.
func chainLines(sequences []Sequence) []string {
	lines := []string{"id,t,a,b,y,z"}
	for q, s := range sequences {
		for i, y := range s.Y {
			lines = append(lines, fmt.Sprintf("s%02d,%d,%v,%v,%v,%v", q, 2000+10*i, s.X.At(i, 0), s.X.At(i, 1), y, -y))
		}
	}
	return lines
}

var chainColumns = Columns{Targets: []string{"y", "z"}, Sequence: "id", Time: "t"}

func fittedTable(t *testing.T, table *dataset.Table, columns Columns, config Config) (*Model, *Result) {
	t.Helper()
	model, result, err := FitTable(t.Context(), table, columns, config)
	expect.NoError(t, err)
	return model, result
}

func TestTablesGiveWhatSequencesGive(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	train := hideSome(rng, chains(1, 12), 0.1)
	want, _ := fitted(t, train, small)
	model, _ := fittedTable(t, csvTable(t, chainLines(train)...), chainColumns, small)

	// The rows are shuffled, and the fourth step is skipped.
	s := hideSome(rng, chains(2, 1), 0.5)[0]
	lines := slices.Delete(chainLines([]Sequence{s}), 4, 5)
	steps := slices.Delete(sequence.Indices(len(s.Y)), 3, 4)
	s = Sequence{X: expect.Must(csvTable(t, lines...).Matrix([]string{"a", "b"}, nil))(t), Y: sequence.Take(s.Y, steps), Steps: steps}
	order := rng.Perm(len(steps))
	table := csvTable(t, append(lines[:1:1], sequence.Take(lines[1:], order)...)...)
	for given, predict := range map[bool]func(Sequence) (*Prediction, error){false: want.Predict, true: want.PredictGiven} {
		got, p := expect.Must(model.PredictTable(t.Context(), table, PredictOptions{Given: given}))(t), expect.Must(predict(s))(t)
		expect.Near(t, "mean", got.Estimates[0].Mean, sequence.Take(p.Mean, order), 0)
		expect.Near(t, "sd", got.Estimates[0].SD, sequence.Take(p.SD, order), 0)
		if names := strings.Join(got.Table.Names(), " "); names != "id t y_mean y_sd y_lo y_hi z_mean z_sd z_lo z_hi" {
			t.Errorf("the columns are %s", names)
		}
		floats.Scale(-1, got.Estimates[1].Mean)
		expect.Near(t, "minus the second target", got.Estimates[1].Mean, got.Estimates[0].Mean, 0.08)
	}

	draws := expect.Must(model.SampleTable(t.Context(), table, SampleOptions{Samples: 3, Seed: 5, Given: true}))(t).Table
	expect.Near(t, "samples", expect.Must(draws.Matrix([]string{"y_1", "y_2", "y_3"}, nil))(t).RawRowView(0), expect.Must(want.Sample(s, 3, 5))(t).RawRowView(order[0]), 0)
	scored := expect.Must(model.ScoreTable(t.Context(), table, ScoreOptions{}))(t).Scores[0]
	expect.Near(t, "log-likelihood", []float64{scored.LogLikelihood * float64(scored.Labels)}, []float64{expect.Must(want.LogLikelihood(s))(t)}, 1e-12)

	_, err := model.Predict(s)
	expect.Error(t, err, "choose one with Target")
	expect.Near(t, "one target's mean", expect.Must(expect.Must(model.Target("y"))(t).Predict(s))(t).Mean, expect.Must(want.Predict(s))(t).Mean, 0)
}

// mapLines is two years of a 4 × 5 grid with a hole, whose nodes also have names and coordinates.
func mapLines() []string {
	lines := []string{"year,name,row,col,east,north,soil,rain,crop"}
	for i := range 40 {
		if row, col := i%20/5, i%5; i%20 != 7 {
			rain := math.Sin(float64(i * i))
			lines = append(lines, fmt.Sprintf("%d,0%d,%d,%d,%.2f,%.2f,%s,%.3f,%.3f", 2020+i/20, 100+i%20, row, col,
				float64(col)+rain/4, float64(row), []string{"clay", "sand"}[i%3%2], rain, 3+rain+math.Cos(float64(row+col+i/20))))
		}
	}
	return lines
}

var mapColumns = Columns{Targets: []string{"crop"}, Sequence: "year", Node: "name", Grid: []string{"row", "col"}}

// mapConfig has every type of edge.
func mapConfig(t *testing.T, file Edges) Config {
	t.Helper()
	return Config{
		Similarity: []Edges{GridAxes(), GridDiagonals(), file, expect.Must(ParseEdges("knn:2:North,east"))(t), expect.Must(ParseEdges("rbf:0.6:east"))(t), Lag(1)},
		Sparsity:   []Edges{GridRays(2, 3)},
		Gates:      2, Quick: true, Iterations: 20, Mean: SmoothedMean,
	}
}

var mapEdges = []string{"from,to,weight,year", "0100,0119,2,", "0119,0100,2,", "0101,0110,0.5,2021"}

func TestEdgeFiles(t *testing.T) {
	table := csvTable(t, mapLines()...)
	config := Config{Similarity: []Edges{edgeFile(t, mapEdges...)}, Gates: 2, Quick: true, Iterations: 5}
	model, _ := fittedTable(t, table, mapColumns, config)
	expect.NoError(t, os.Remove(config.Similarity[0].File()))
	joined := func(table *dataset.Table, options PredictOptions) (rows []int, notes string) {
		p := expect.Must(model.PredictTable(t.Context(), table, options))(t)
		sd := p.Estimates[0].SD
		return slices.DeleteFunc(sequence.Indices(len(sd)), func(i int) bool { return sd[i] > slices.Max(sd)*(1-1e-9) }), fmt.Sprint(p.Notes)
	}
	if rows, _ := joined(table, PredictOptions{}); !slices.Equal(rows, []int{0, 18, 19, 20, 28, 37}) {
		t.Errorf("the remembered edges join the rows %v", rows)
	}
	if rows, notes := joined(table.Take(sequence.Indices(37)[19:]), PredictOptions{}); !slices.Equal(rows, []int{1, 9}) || !strings.Contains(notes, "2 of the 3 edges") {
		t.Errorf("without node 0119 they join the rows %v; notes %s", rows, notes)
	}
	replaced := PredictOptions{EdgeFiles: []string{edgeFile(t, "To;From;wieght", "0102;0103;5").File()}}
	if rows, notes := joined(table, replaced); !slices.Equal(rows, []int{2, 3, 21, 22}) || !strings.Contains(notes, "wieght") {
		t.Errorf("new edges join the rows %v; notes %s", rows, notes)
	}
	if rows, _ := joined(table, PredictOptions{EdgeFiles: []string{edgeFile(t, "0102,0104", "0104,0102").File()}}); !slices.Equal(rows, []int{2, 4, 21, 23}) {
		t.Errorf("edges with no header join the rows %v", rows)
	}
}

func TestNotesTellOfEdgesThatDoNotApply(t *testing.T) {
	table := csvTable(t, mapLines()...)
	file := edgeFile(t, "from,to,year", "0100,0101,2020", "0100,0101,1999", "0102,0103,", "0100,0119,2021")
	config := Config{Similarity: []Edges{file, Lag(19)}, Gates: 2, Quick: true, Iterations: 1}
	model, result := fittedTable(t, table.Take(sequence.Indices(37)), mapColumns, config)
	expect.Notes(t, result.Notes, `line 3: the training data have no sequence "1999" with the nodes "0100" and "0101". Edges skipped for this reason: 2 of 4.`,
		"crop has fewer than 50 labels", "lag:19 join no nodes")

	filled := csvTable(t, append(mapLines(), "2021,0107,1,2,2,1,clay,0,3")...)
	other := edgeFile(t, "from,to", "0100,0101", "0100,zz")
	draws := expect.Must(model.SampleTable(t.Context(), filled, SampleOptions{EdgeFiles: []string{other.File()}}))(t)
	expect.Notes(t, draws.Notes, "1 of the 2 edges in "+other.String(), "lag:19 join nodes of data.csv, but joined none in training")
	if names := strings.Join(draws.Table.Names(), " "); names != "year name row col crop_1" {
		t.Errorf("the columns are %s", names)
	}
}

func TestAConstantFeatureHasNoImportance(t *testing.T) {
	model, _ := fittedTable(t, csvTable(t, "k,x,y", "7,1,1", "7,2,2", "7,3,4"), Columns{Targets: []string{"y"}}, Config{Iterations: 2})
	if features := model.Inspect().Targets[0].Features; features[0] != (FeatureInspection{Name: "k"}) || features[1].Importance <= 0 {
		t.Errorf("got %v", features)
	}
}

func TestOrderOfNodesDoesNotMatter(t *testing.T) {
	lines, config := mapLines(), mapConfig(t, edgeFile(t, mapEdges...))
	config.Similarity = config.Similarity[:5]
	var outputs [2]bytes.Buffer
	for i := range outputs {
		model, _ := fittedTable(t, csvTable(t, lines...), mapColumns, config)
		p := expect.Must(model.PredictTable(t.Context(), csvTable(t, mapLines()...), PredictOptions{}))(t)
		expect.NoError(t, p.Table.WriteCSV(&outputs[i]))
		if !slices.Equal(p.Coordinates, []string{"north", "east"}) {
			t.Errorf("the coordinates are %q", p.Coordinates)
		}
		slices.Reverse(lines[2:])
	}
	if outputs[0].String() != outputs[1].String() || !strings.HasPrefix(outputs[0].String(), "year,name,row,col,crop_mean,crop_sd,crop_lo,crop_hi\n2020,0100,0,0,") {
		t.Errorf("got\n%v\nand\n%v", &outputs[0], &outputs[1])
	}
}

func TestOrderOfRowsAndColumnsDoesNotMatter(t *testing.T) {
	table := csvTable(t, chainLines(chains(1, 8))...)
	columns := table.Take(rand.New(rand.NewPCG(1, 1)).Perm(table.Len())).Columns()
	slices.Reverse(columns)
	config := Config{Similarity: chainLags, Gates: 2, Iterations: 2, Penalty: Penalty{Theta: new(1.0)}}
	want, _ := fittedTable(t, table, chainColumns, config)
	got, _ := fittedTable(t, expect.Must(dataset.New(columns...))(t), chainColumns, config)
	if !reflect.DeepEqual(got.targets, want.targets) {
		t.Errorf("shuffled:\n%v\nin order:\n%v", got.Inspect(), want.Inspect())
	}
}

func TestTableWithoutFeatures(t *testing.T) {
	model, _ := fittedTable(t, csvTable(t, "t,y", "1,1", "2,2", "3,3", "4,4", "5,5", "6,6"), Columns{Targets: []string{"y"}, Time: "t"},
		Config{Similarity: []Edges{Lag(1)}})
	p := expect.Must(model.PredictTable(t.Context(), csvTable(t, "t,y", "1,5", "2,", "3,6"), PredictOptions{Given: true}))(t)
	expect.Between(t, "the label between 5 and 6", p.Estimates[0].Mean[1], 5, 6)
}

func TestTablesRefuseBadInput(t *testing.T) {
	good := []string{"s,t,n,r,c,x,y", "a,1,p,0,0,1.5,1", "a,2,q,0,1,2.5,2", "a,3,u,1,0,0.5,4"}
	columns := Columns{Targets: []string{"y"}, Sequence: "s", Time: "t", Node: "n", Grid: []string{"r", "c"}}
	fit := func(lines []string, columns Columns, edges ...Edges) error {
		_, _, err := FitTable(t.Context(), csvTable(t, lines...), columns, Config{Similarity: edges, Iterations: 1})
		return err
	}
	for row, want := range map[string]string{
		"a,4,q,1,1,1,1": `node "q" is repeated in sequence "a"`, "a,4,v,0,1,1,1": "grid cell (0, 1) is repeated", "a,2,v,1,1,1,1": "line 3",
		"a,4,v,1,1,1e200,1": `column "x": 1e+200 is past the limit`, "a,4,v,1,1,1,oops": "oops",
		"a,4,v,1.5,1,1,1": `column "r"`, "a,4,,1,1,1,1": `column "n"`,
	} {
		expect.Error(t, fit(append(good, row), columns), "line 5", want)
	}
	for want, lines := range map[string][]string{
		`line 3: an edge goes to node "zz", which no sequence has`: {"from,to", "p,q", "q,zz"},
		`line 2: the edge between "p" and "q" has weight -1`:       {"from,to,weight", "p,q,-1"},
		`line 3: nodes "q" and "p" are listed with two weights`:    {"from,to,weight", "p,q,1", "q,p,2"},
		`line 3, column "weight"`:                                  {"from,to,weight", "p,q,1", "q,u,"},
		"needs the columns from and to":                            {"form,to,weight", "p,q,1"},
	} {
		expect.Error(t, fit(good, columns, edgeFile(t, lines...)), "edges.csv", want)
	}
	plain := Columns{Targets: []string{"y"}, Features: []string{"x"}}
	expect.Error(t, fit([]string{"x,y", "1,3", "2,3"}, plain), `target "y" is constant`)
	expect.Error(t, fit(good, plain, GridAxes()), "Columns.Grid")
	expect.Error(t, fit(good, plain, edgeFile(t, "from,to")), "Columns.Node")
	expect.Error(t, fit(good, plain, expect.Must(ParseEdges("knn:1:y"))(t)), `"y" is a target`)
	expect.Error(t, fit(append(good, "a,4,v,1,,1,1"), plain, expect.Must(ParseEdges("rbf:1:r,c"))(t)), `line 5, column "c": the value is missing`)
	expect.Error(t, fit(good, plain, KNN(1, 0)), "go by name")
	expect.Error(t, fit(good, Columns{}), "no target")
	expect.Error(t, fit(good, Columns{Targets: []string{"y"}, Features: []string{"y"}}), `"y"`)
	expect.Error(t, fit(good, Columns{Targets: []string{"y"}, Grid: []string{"r"}}), "two columns")

	model, _ := fittedTable(t, csvTable(t, good...), plain, Config{Iterations: 1})
	_, err := model.PredictTable(t.Context(), csvTable(t, "x,w", "1,2"), PredictOptions{Given: true})
	expect.Error(t, err, "known labels", `"y"`)
	_, err = model.PredictTable(t.Context(), csvTable(t, "w,y", "1,2"), PredictOptions{})
	expect.Error(t, err, `"x"`)
	_, err = model.WithLinks(nil)
	expect.Error(t, err, "none to replace")
	expect.Must(model.PredictTable(t.Context(), csvTable(t, "x,y", "1,unknown"), PredictOptions{}))(t)
}

func TestNotesTellWhenAllLabelsOrNoneAreGiven(t *testing.T) {
	model, _ := fittedTable(t, csvTable(t, "x,y", "1,1", "2,3"), Columns{Targets: []string{"y"}}, Config{Iterations: 1})
	notes := func(rows ...string) []string {
		return expect.Must(model.PredictTable(t.Context(), csvTable(t, append([]string{"x,y"}, rows...)...), PredictOptions{Given: true}))(t).Notes
	}
	expect.Notes(t, notes("1,1", "2,"))
	expect.Notes(t, notes("1,", "2,"), `column "y" is empty`)
	expect.Notes(t, notes("1,1", "2,2"), "no empty cell to predict")
}

func TestAStrayEdgePointsToAnotherSpelling(t *testing.T) {
	table := csvTable(t, "n,x,y", "01001,1,1", "2.0,2,2", "Kent,3,4")
	for stray, want := range map[string]string{"1001": `there is "01001"`, "2": `there is "2.0"`, "kent": `there is "Kent"`} {
		config := Config{Similarity: []Edges{edgeFile(t, "from,to", "Kent,"+stray)}}
		_, _, err := FitTable(t.Context(), table, Columns{Targets: []string{"y"}, Node: "n"}, config)
		expect.Error(t, err, want)
	}
}

// macOS writes an accent as a character of its own.
func TestEdgesFindASequenceWithAnAccent(t *testing.T) {
	const name = "Jose\u0301"
	table := csvTable(t, "s,n,x,y", name+",p,1,1", name+",q,2,2")
	config := Config{Similarity: []Edges{edgeFile(t, "from,to,s", "p,q,"+name)}, Quick: true, Iterations: 1}
	model, _ := fittedTable(t, table, Columns{Targets: []string{"y"}, Sequence: "s", Node: "n"}, config)
	expect.Near(t, "the mean degree", model.features.Degrees, []float64{1}, 0)
}
