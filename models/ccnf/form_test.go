package ccnf

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// gappyChain has a smooth level under noisy labels, and gaps of 12 nodes.
func gappyChain(n int) (s Sequence, truth []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	s.X = fieldtest.RandomMatrix(rng, n, 1)
	level, slope := 0.0, 0.0
	for i := range n {
		slope = 0.9*slope + 0.05*rng.NormFloat64()
		level = 0.95*level + slope
		truth = append(truth, level+math.Tanh(s.X.At(i, 0))+0.2*rng.NormFloat64())
		if s.Y = append(s.Y, truth[i]); i%50 >= 30 && i%50 < 42 {
			s.Y[i] = math.NaN()
		}
	}
	return s, truth
}

func TestIntervalsHoldInsideGaps(t *testing.T) {
	expect.SkipIfShort(t)
	s, truth := gappyChain(1500)
	config := Config{Similarity: []Edges{Lag(1)}, Gates: 2, Iterations: 30, Penalty: Penalty{Theta: new(1.0)}, Neighbourhood: Off, Mean: EdgeFreeMean}
	model, result := fitted(t, []Sequence{s}, config)
	if r := result.Targets[0]; !r.Form.Residual || !r.Form.LabelNoise || r.Reach < 6 {
		t.Errorf("got\n%v", result)
	}
	expect.Between(t, "coverage", coverage(t, []Sequence{{Y: truth}}, []Sequence{s}, model.PredictGiven), 0.83, 0.96)
	expect.Notes(t, expect.Must(model.PredictGiven(s))(t).Notes)
	copy(s.Y[100:], tabular.Missing(300))
	expect.Notes(t, expect.Must(model.PredictGiven(s))(t).Notes, "further from any label than was validated")
}

func TestAChoiceOfFormResumes(t *testing.T) {
	s, _ := gappyChain(100)
	total, config := 0, Config{Similarity: []Edges{Lag(1)}, Gates: 2, Iterations: 6, Penalty: Penalty{Theta: new(1.0)}, Mean: FieldMean}
	config.Progress = func(p Progress) { total = p.Iteration }
	want, _ := fitted(t, []Sequence{s}, config)
	config.Checkpoint, config.Resume = filepath.Join(t.TempDir(), "checkpoint.npz"), true
	interrupted(t, []Sequence{s}, config, total/2)
	if got, _ := fitted(t, []Sequence{s}, config); !reflect.DeepEqual(got.targets, want.targets) {
		t.Errorf("resumed:\n%v\nunbroken:\n%v", got.Inspect(), want.Inspect())
	}
	config.Curvature = Off
	_, _, err := Fit(t.Context(), []Sequence{s}, config)
	expect.Error(t, err, "other settings")
}

func TestEveryPartIsSavedInANewerFormat(t *testing.T) {
	lines, path := mapLines(), filepath.Join(t.TempDir(), "model.npz")
	lines[3] = strings.NewReplacer("clay", "", "sand", "").Replace(lines[3])
	table, columns := csvTable(t, lines...), mapColumns
	config := Config{Similarity: []Edges{expect.Must(ParseEdges("knn:3:north,east"))(t)}, Gates: 2, Quick: true, Iterations: 5, CheckGradient: true}
	for choice, wanted := range map[Choice]int{Off: 0, On: 7} {
		config.Residual, config.Curvature, config.LabelNoise = choice, choice, choice
		config.DistanceWeights, config.Indicators, config.Neighbourhood = choice, choice, choice
		columns.Log = map[Choice][]string{On: {"crop"}}[choice]
		model, result := fittedTable(t, table, columns, config)
		expect.NoError(t, model.Save(path))
		if parts, kind := len(result.Targets[0].Form.names()), expect.Must(archive.KindOf(path))(t); kind.Version != 2 || parts != wanted {
			t.Errorf("version %d, with the form %v", kind.Version, result.Targets[0].Form)
		}
		loaded := expect.Must(Load(path))(t)
		want, got := expect.Must(model.PredictTable(t.Context(), table, PredictOptions{}))(t), expect.Must(loaded.PredictTable(t.Context(), table, PredictOptions{}))(t)
		if !reflect.DeepEqual(got.Estimates, want.Estimates) || !reflect.DeepEqual(loaded.Inspect(), model.Inspect()) {
			t.Errorf("loaded:\n%v\nsaved:\n%v", loaded.Inspect(), model.Inspect())
		}
	}
}

func TestTheLogScale(t *testing.T) {
	rng, lines := rand.New(rand.NewPCG(1, 1)), []string{"x,y,logged"}
	for range 200 {
		x := rng.NormFloat64()
		z := x + 0.3*rng.NormFloat64()
		lines = append(lines, fmt.Sprintf("%v,%v,%v", x, math.Exp(z), z))
	}
	table, config := csvTable(t, lines...), Config{Gates: 2, Quick: true, Iterations: 15}
	scored := func(target string, log ...string) *Evaluation {
		model, _ := fittedTable(t, table, Columns{Targets: []string{target}, Features: []string{"x"}, Log: log}, config)
		return expect.Must(model.ScoreTable(t.Context(), table, ScoreOptions{}))(t)
	}
	got, byHand := scored("y", "y"), scored("logged")
	ours, theirs := got.Prediction.Estimates[0], byHand.Prediction.Estimates[0]
	lognormal := distuv.LogNormal{Mu: theirs.Mean[0], Sigma: theirs.SD[0]}
	expect.Near(t, "the first row", []float64{ours.Mean[0], ours.SD[0], ours.Lo[0], ours.Hi[0]},
		[]float64{lognormal.Mean(), lognormal.StdDev(), lognormal.Quantile(0.05), lognormal.Quantile(0.95)}, 0.02)
	expect.Near(t, "the log-likelihood", []float64{got.Scores[0].LogLikelihood},
		[]float64{byHand.Scores[0].LogLikelihood - stat.Mean(byHand.Prediction.Truth[0], nil)}, 0.01)

	model, _ := fittedTable(t, table, Columns{Targets: []string{"y"}, Features: []string{"x"}, Log: []string{"none"}}, config)
	expect.Notes(t, expect.Must(model.PredictTable(t.Context(), table, PredictOptions{}))(t).Notes, `Columns.Log = "y"`)
	_, _, err := FitTable(t.Context(), table, Columns{Targets: []string{"logged"}, Log: []string{"logged"}}, config)
	expect.Error(t, err, "line", "is negative")
}

func TestTheLogScaleIsChosenWhereItPredictsBetter(t *testing.T) {
	rng, lines := rand.New(rand.NewPCG(1, 1)), []string{"x,factor,term,signed"}
	for range 300 {
		x, noise := rng.NormFloat64(), rng.NormFloat64()
		lines = append(lines, fmt.Sprintf("%v,%v,%v,%v", x, math.Exp(x+0.3*noise), 0.5+8/(1+math.Exp(3-2*x))+0.49*math.Tanh(noise), math.Exp(x+0.3*noise)-1))
	}
	table := csvTable(t, lines...)
	for _, c := range []struct {
		target        string
		log           []string
		plain         bool
		tried, chosen bool
	}{
		{target: "factor", tried: true, chosen: true},
		{target: "factor", log: []string{"none"}},
		{target: "factor", plain: true},
		{target: "term", tried: true}, // as skewed, but its noise is the same at every level
		{target: "signed"},
	} {
		config := Config{Gates: 3, Iterations: 100, Penalty: Penalty{Theta: new(0.1)}, Plain: c.plain}
		model, result := fittedTable(t, table, Columns{Targets: []string{c.target}, Features: []string{"x"}, Log: c.log}, config)
		r := result.Targets[0]
		tried := slices.ContainsFunc(r.Candidates, func(c Candidate) bool { return c.Form.Log })
		if tried != c.tried || r.Form.Log != c.chosen || (model.Columns().Log != nil) != c.chosen {
			t.Errorf("%+v: got %v", c, r.Candidates)
		}
	}
}

func TestIntervalsCountTheDoubtInAFilledFeature(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	table := func(missing float64) *dataset.Table {
		lines := []string{"a,b,y"}
		for range 800 {
			a := rng.NormFloat64()
			b := 100 * (0.6*a + 0.8*rng.NormFloat64())
			cell := fmt.Sprint(b)
			if rng.Float64() < missing {
				cell = ""
			}
			lines = append(lines, fmt.Sprintf("%v,%s,%v", a, cell, a+b/100+0.5*rng.NormFloat64()))
		}
		return csvTable(t, lines...)
	}
	for _, inTraining := range []float64{0, 0.3} {
		model, _ := fittedTable(t, table(inTraining), Columns{Targets: []string{"y"}}, Config{Gates: 2, Iterations: 30, Penalty: Penalty{Theta: new(1.0)}})
		for missing, want := range map[float64]float64{0: 0.5, 1: math.Hypot(0.5, 0.8)} {
			p := expect.Must(model.PredictTable(t.Context(), table(missing), PredictOptions{}))(t)
			expect.Between(t, fmt.Sprintf("the sd with %v missing, after %v", missing, inTraining), stat.Mean(p.Estimates[0].SD, nil), 0.85*want, 1.15*want)
		}
	}
}

func TestMissingFeaturesAndUnseenCategories(t *testing.T) {
	rng, lines := rand.New(rand.NewPCG(1, 1)), []string{"a,twice,soil,y", "1,,clay,1"}
	for i := range 150 {
		a := rng.NormFloat64()
		lines = append(lines, fmt.Sprintf("%v,%v,%s,%v", a, 2*a+0.01*rng.NormFloat64(), []string{"clay", "sand"}[i%2], a+0.1*rng.NormFloat64()))
	}
	model, result := fittedTable(t, csvTable(t, lines...), Columns{Targets: []string{"y"}}, Config{Gates: 2, Quick: true, Iterations: 20})
	expect.Notes(t, result.Notes[:1], `line 2, column "twice": the value is missing, and was filled`)
	p := expect.Must(model.PredictTable(t.Context(), csvTable(t, "a,twice,soil", "1.5,3,clay", "1.5,,clay", ",3,clay", "1.5,3,", "1.5,3,claj"), PredictOptions{}))(t)
	mean := p.Estimates[0].Mean
	expect.Near(t, "the means", mean, slices.Repeat(mean[:1], 5), 0.06)
	expect.Notes(t, p.Notes, `"clay"`, `column "a"`, `column "soil"`, `column "twice"`)
}

func TestTinyScalesAreNotConstant(t *testing.T) {
	evaluate := func(unit float64) []float64 {
		lines := []string{"x,y"}
		for i := range 24 {
			lines = append(lines, fmt.Sprintf("%v,%v", unit*math.Sin(float64(i)), unit*(math.Sin(float64(i))+math.Cos(float64(i*i))/5)))
		}
		table, columns := csvTable(t, lines...), Columns{Targets: []string{"y"}}
		config := Config{Similarity: []Edges{expect.Must(ParseEdges("knn:2:x"))(t)}, Gates: 2, Quick: true, Iterations: 4, DistanceWeights: On}
		model, _ := fittedTable(t, table, columns, config)
		expect.Must(json.Marshal(model.Inspect()))(t)
		var figures []float64
		for _, s := range expect.Must(CrossValidateTable(t.Context(), table, columns, config, CrossValidateOptions{Folds: 2}))(t).Scores {
			figures = append(figures, s.RMSE/unit, s.Pearson, s.LogLikelihood+math.Log(unit), s.Coverage)
		}
		return figures
	}
	expect.Near(t, "the scores at 1e-160", evaluate(1e-160), evaluate(1), 1e-6)
}
