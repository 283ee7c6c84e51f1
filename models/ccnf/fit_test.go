package ccnf

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// small keeps a search short: only the mean is left to choose.
var small = Config{Similarity: chainLags, Gates: 3, Iterations: 15, Penalty: Penalty{Theta: new(1.0)}, Seed: 1, Plain: true}

func coverage(t *testing.T, sequences, asked []Sequence, predict func(Sequence) (*Prediction, error)) float64 {
	t.Helper()
	inside, labels := 0.0, 0.0
	for q, s := range sequences {
		lo, hi, err := expect.Must(predict(asked[q]))(t).Interval(0)
		expect.NoError(t, err)
		for i, y := range s.Y {
			if math.IsNaN(asked[q].Y[i]) {
				inside, labels = inside+fieldtest.One(lo[i] <= y && y <= hi[i]), labels+1
			}
		}
	}
	return inside / labels
}

func TestFitRecoversAKnownModel(t *testing.T) {
	expect.SkipIfShort(t)
	rng := rand.New(rand.NewPCG(1, 1))
	test := chains(2, 200)
	for name, train := range map[string][]Sequence{"all labels": chains(1, 300), "missing labels": hideSome(rng, chains(1, 400), 0.3)} {
		t.Run(name, func(t *testing.T) {
			model, result := fitted(t, train, Config{Similarity: chainLags, Gates: 4, Penalty: Penalty{Theta: new(1.0)}})
			learned := model.Inspect().Targets[0]
			expect.Between(t, "Σα", learned.Alpha, 85, 115)
			expect.Between(t, "β for lag 1", learned.Edges[0].Weight, 130, 170)
			expect.Between(t, "β for lag 2", learned.Edges[1].Weight, 38, 62)
			expect.Between(t, "coverage", coverage(t, test, hideSome(rng, test, 1), model.Predict), 0.87, 0.93)
			expect.Between(t, "coverage given labels", coverage(t, test, hideSome(rng, test, 0.4), model.PredictGiven), 0.87, 0.93)
			if got := result.Targets[0]; got.Mean != FieldMean || got.Validation != "sequence" {
				t.Errorf("the data are a CCNF's, but:\n%v", result)
			}
		})
	}
}

func TestFitRecoversSparsityOnOneGrid(t *testing.T) {
	expect.SkipIfShort(t)
	const side = 40
	rng := rand.New(rand.NewPCG(2, 2))
	s := Sequence{X: fieldtest.RandomMatrix(rng, side*side, 2)}
	for i := range side * side {
		s.Cells = append(s.Cells, [2]int{i / side, i % side})
	}
	config := Config{Similarity: []Edges{GridAxes()}, Sparsity: []Edges{GridRays(2, 2)}, Gates: 3, Quick: true}
	truth := &Model{
		types: config.edgeTypes(), features: unitFeatures,
		targets: []*target{{Target: field.Target{Scaling: field.TargetScaling{Width: 1, Floor: -0.6}, Field: &field.Weights{
			Theta: fieldtest.KnownChain.Theta, Bias: fieldtest.KnownChain.Bias, Alpha: []float64{600, 400}, Beta: []float64{400}, Gamma: []float64{50},
		}}}},
	}
	s.Y = mat.Col(nil, 0, expect.Must(truth.Sample(s, 1, 1))(t))
	model, _ := fitted(t, []Sequence{s}, config)
	learned := model.Inspect().Targets[0]
	expect.Between(t, "β", learned.Edges[0].Weight, 320, 480)
	expect.Between(t, "γ", learned.Edges[1].Weight, 35, 65)
}

// Errors that drift slowly call for strong edges, which blur a mean that jumps from node to node.
func TestValidationMayPreferAnotherMean(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	var sequences []Sequence
	for range 40 {
		s, drift := Sequence{X: fieldtest.RandomMatrix(rng, 20, 1)}, 0.3*rng.NormFloat64()
		for i := range 20 {
			s.Y = append(s.Y, math.Tanh(s.X.At(i, 0))+drift+0.02*rng.NormFloat64())
		}
		sequences = append(sequences, s)
	}
	config := Config{Similarity: []Edges{Lag(1)}, Gates: 2, Iterations: 30, Penalty: Penalty{Theta: new(1.0)}, Plain: true}
	model, result := fitted(t, sequences[:30], config)
	if mean := result.Targets[0].Mean; mean == FieldMean || !strings.Contains(result.String(), "use the "+mean.String()) {
		t.Fatalf("got\n%v", result)
	}
	config.Mean = FieldMean
	ownMean, _ := fitted(t, sequences[:30], config)
	var misses [2]float64
	for _, s := range sequences[30:] {
		for i, m := range []*Model{model, ownMean} {
			misses[i] += math.Pow(floats.Distance(expect.Must(m.Predict(s))(t).Mean, s.Y, 2), 2)
		}
	}
	expect.Between(t, "the chosen mean's share of the field's error", misses[0]/misses[1], 0, 0.95)
	asked := hideSome(rng, sequences[30:], 0.3)[0]
	expect.Near(t, "mean given labels", expect.Must(model.PredictGiven(asked))(t).Mean, expect.Must(ownMean.PredictGiven(asked))(t).Mean, 0)
}

// On one chain whose features and errors both drift, a node's neighbours give away its label.
func TestIntervalsFromOneChainHoldOnTheNext(t *testing.T) {
	expect.SkipIfShort(t)
	rng := rand.New(rand.NewPCG(8, 8))
	drifting := func(n int) []Sequence {
		x, y, state := mat.NewDense(n, 5, nil), make([]float64, n), make([]float64, 6)
		for i := range n {
			for j := range state {
				state[j] = 0.95*state[j] + 0.31*rng.NormFloat64()
			}
			x.SetRow(i, state[:5])
			y[i] = state[0] + state[5]
		}
		return []Sequence{{X: x, Y: y}}
	}
	model, _ := fitted(t, drifting(1000), Config{Similarity: []Edges{Lag(1)}, Gates: 8, Iterations: 40, Penalty: Penalty{Theta: new(0.1)}})
	test := drifting(10000)
	// The chain is worth some 25 independent labels, so the bounds are wide. Single held-out nodes give about 0.5.
	expect.Between(t, "coverage", coverage(t, test, hideSome(rng, test, 1), model.Predict), 0.75, 0.97)
}

func TestSearchFindsThePenalty(t *testing.T) {
	expect.SkipIfShort(t)
	// Validation on 100 labels is itself noisy, so one sample in six may mislead it.
	var forNoise, forWave []float64
	for seed := range uint64(6) {
		rng := rand.New(rand.NewPCG(seed, seed))
		noise := Sequence{X: fieldtest.RandomMatrix(rng, 100, 20), Y: fieldtest.RandomMatrix(rng, 1, 100).RawRowView(0)}
		wave := Sequence{X: fieldtest.RandomMatrix(rng, 200, 1)}
		for i := range 200 {
			wave.Y = append(wave.Y, math.Sin(3*wave.X.At(i, 0))+0.1*rng.NormFloat64())
		}
		_, result := fitted(t, []Sequence{noise}, Config{Gates: 3, Iterations: 20})
		if forNoise = append(forNoise, result.Targets[0].Penalty); result.Targets[0].Validation != "node" {
			t.Errorf("one sequence was validated by %q", result.Targets[0].Validation)
		}
		_, result = fitted(t, []Sequence{wave}, Config{Gates: 8, Iterations: 60})
		forWave = append(forWave, result.Targets[0].Penalty)
	}
	slices.Sort(forNoise)
	expect.Between(t, "the second lowest penalty for pure noise", forNoise[1], 50, math.Inf(1))
	expect.Between(t, "the highest penalty for a clear wave", slices.Max(forWave), 0, 1)
}

func TestCCRFTrustsTheBetterPredictor(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	s := Sequence{X: fieldtest.RandomMatrix(rng, 2000, 2)}
	for i := range 2000 {
		y, row := 500+20*rng.NormFloat64(), s.X.(*mat.Dense).RawRowView(i)
		s.Y, row[0], row[1] = append(s.Y, y), y+row[0], y+2*row[1]
	}
	model, _ := fitted(t, []Sequence{s}, Config{CCRF: true})
	learned := model.Inspect()
	expect.Between(t, "the better predictor's share", learned.Targets[0].Features[0].Importance, 0.77, 0.83)
	expect.Between(t, "sd", expect.Must(model.Predict(s))(t).SD[0], 0.85, 0.94) // 1/√(1 + ¼)
	if learned.Model != "ccrf" {
		t.Errorf("the model is a %s", learned.Model)
	}
}

func TestRestartsDiffer(t *testing.T) {
	model, result := fitted(t, chains(1, 10), Config{Gates: 1, Restarts: 4, Quick: true, Iterations: 1})
	if biases := slices.Compact(slices.Sorted(slices.Values(model.targets[0].Field.Bias))); len(biases) != 4 || result.Targets[0].Fits != 4 {
		t.Errorf("four restarts gave the biases %v", biases)
	}
}

func TestEachPenaltyShrinksItsWeights(t *testing.T) {
	sizes := func(p Penalty) []float64 {
		model, _ := fitted(t, chains(1, 30), Config{Similarity: chainLags, Gates: 2, Quick: true, Penalty: p})
		w := model.targets[0].Field
		return []float64{floats.Norm(w.Alpha, 2), floats.Norm(w.Beta, 2), floats.Norm(w.Theta, 2)}
	}
	plain := sizes(Penalty{Theta: new(0.0)})
	for i, p := range []Penalty{{Alpha: new(10.0)}, {Beta: new(10.0)}, {Theta: new(1e4)}} {
		expect.Between(t, "the share that a penalty leaves", sizes(p)[i]/plain[i], 0, 0.2)
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	sequences := chains(1, 20)
	changed := slices.Clone(sequences)
	for q, s := range sequences {
		// The third feature is constant.
		x := mat.NewDense(len(s.Y), 3, nil)
		changed[q] = Sequence{X: x}
		for i, y := range s.Y {
			x.SetRow(i, []float64{1e6 + 1e3*s.X.At(i, 0), 1e-9 * s.X.At(i, 1), 0.1})
			changed[q].Y = append(changed[q].Y, 1e8*y-3e9)
		}
	}
	config := Config{Similarity: chainLags, Gates: 1, Quick: true, Iterations: 200, Penalty: Penalty{Theta: new(1.0)}}
	a, _ := fitted(t, sequences, config)
	b, _ := fitted(t, changed, config)
	changed[0].X.(*mat.Dense).Set(0, 2, 1e9)
	want, got := expect.Must(a.Predict(sequences[0]))(t), expect.Must(b.Predict(changed[0]))(t)
	for i := range got.Mean {
		got.Mean[i], got.SD[i] = (got.Mean[i]+3e9)/1e8, got.SD[i]/1e8
	}
	expect.Near(t, "mean", got.Mean, want.Mean, 1e-4)
	expect.Near(t, "sd", got.SD, want.SD, 1e-4)
}

func TestSeedDecidesTheModelOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	sequences := chains(1, 12)
	serial, _ := fitted(t, sequences, small)
	runtime.GOMAXPROCS(4)
	config, last := small, Progress{}
	config.Progress = func(p Progress) {
		if p.Iteration != last.Iteration+1 || p.Done < last.Done || p.Done > 1 {
			t.Errorf("progress went from %+v to %+v", last, p)
		}
		last = p
	}
	if parallel, _ := fitted(t, sequences, config); !reflect.DeepEqual(serial.targets, parallel.targets) {
		t.Error("the model depends on the number of cores")
	}
	config = small
	config.Seed++
	if other, _ := fitted(t, sequences, config); reflect.DeepEqual(serial.targets[0].Field, other.targets[0].Field) {
		t.Error("the seed does not matter")
	}
}

func TestAwkwardDataGiveFiniteAnswers(t *testing.T) {
	expect.SkipIfShort(t)
	exact := Sequence{X: mat.NewDense(30, 1, floats.Span(make([]float64, 30), 0, 1)), Y: floats.Span(make([]float64, 30), 0, 1)}
	spike := Sequence{X: exact.X, Y: make([]float64, 30)}
	spike.Y[3] = 1e9
	var singles, levels []Sequence
	for i := range 25 {
		singles = append(singles, Sequence{X: mat.NewDense(1, 1, []float64{float64(i)}), Y: []float64{float64(i % 3)}})
		levels = append(levels, Sequence{X: mat.NewDense(4, 1, nil), Y: slices.Repeat([]float64{float64(i)}, 4)})
	}
	for name, sequences := range map[string][]Sequence{
		"two nodes": {{X: mat.NewDense(2, 1, []float64{1, 2}), Y: []float64{0, 1}}},
		"no noise":  {exact}, "one spike": {spike}, "no edges": singles, "constant sequences": levels,
		"a sequence without labels": {exact, {X: exact.X}},
	} {
		for _, config := range []Config{{CCRF: true}, {Gates: 2, Penalty: Penalty{Theta: new(0.0)}}} {
			config.Similarity, config.Iterations = []Edges{Lag(1)}, 60
			model, result, err := Fit(t.Context(), sequences, config)
			if err == nil {
				_, err = model.Predict(sequences[0])
			}
			if err == nil {
				_, unwritable := json.Marshal(result)
				_, err = json.Marshal(model.Inspect())
				err = errors.Join(err, unwritable)
			}
			if err != nil {
				t.Errorf("%s, CCRF %v: %v", name, config.CCRF, err)
			}
		}
	}
}

func TestCheckGradient(t *testing.T) {
	_, result := fitted(t, chains(1, 5), Config{Similarity: chainLags, Quick: true, Iterations: 1, CheckGradient: true})
	if report := result.Targets[0].Gradient; report == nil || !report.OK() || len(report.Rows) == 0 {
		t.Errorf("got the report %v", report)
	}
}

func TestFitRefusesBadInput(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 7})
	good := Sequence{X: x, Y: []float64{1, 2, 3}, Edges: [][]Edge{nil}}
	own := Config{Similarity: []Edges{Own(0)}}
	with := func(edges ...Edges) Config { return Config{Sparsity: edges} }
	for want, c := range map[string]struct {
		second Sequence
		config Config
	}{
		"sequence 1: it has no nodes":                 {},
		"sequence 1: it has 1 features, want 2":       {second: Sequence{X: mat.NewDense(3, 1, nil)}},
		`sequence "b": its X has 3 rows, but Y has 1`: {second: Sequence{Name: "b", X: x, Y: []float64{1}}},
		"sequence 1, node 1: feature 0 is NaN":        {second: Sequence{X: mat.NewDense(2, 2, []float64{0, 0, math.NaN(), 0})}},
		"sequence 1, node 0: feature 1 is +Inf":       {second: Sequence{X: mat.NewDense(1, 2, []float64{0, math.Inf(1)})}},
		"sequence 1, node 2: the label is -Inf":       {second: Sequence{X: x, Y: []float64{0, 0, math.Inf(-1)}}},
		"node 2 is at step 4, after step 4":           {second: Sequence{X: x, Steps: []int{0, 4, 4}}},
		"cell [0 1] is repeated: nodes 0 and 2":       {second: Sequence{X: x, Cells: [][2]int{{0, 1}, {1, 1}, {0, 1}}}},
		`node "a" is repeated`:                        {second: Sequence{X: x, Nodes: []string{"a", "a", "b"}}},
		"Sequence.Edges has 0 lists":                  {Sequence{X: x}, own},
		`sequence 1, edges "own:0": edge 0 joins`:     {Sequence{X: x, Edges: [][]Edge{{{From: 0, To: 3, Weight: 1}}}}, own},
		"nodes 0 and 1 with weight -2":                {Sequence{X: x, Edges: [][]Edge{{{From: 0, To: 1, Weight: -2}}}}, own},
		"nodes 0 and 1 with two weights":              {Sequence{X: x, Edges: [][]Edge{{{From: 0, To: 1, Weight: 1}, {From: 1, Weight: 2}}}}, own},
		`link 0: an edge goes to node "7"`:            {good, with(Links("a", []Link{{"0", "7", 1, ""}}))},
		`link 1: nodes "1" and "0" are listed`:        {good, with(Links("a", []Link{{"0", "1", 1, ""}, {"1", "0", 2, "b"}}))},
		"Sequence.Cells":                              {good, with(GridAxes())},
		"no column 2 among the 2":                     {good, with(KNN(1, 2))},
		"use FitTable":                                {good, with(expect.Must(ParseEdges("file:x"))(t))},
		"not an edge type":                            {good, with(Edges{})},
		"1001 gates":                                  {good, Config{Gates: 1001}},
		"-1 restarts":                                 {good, Config{Restarts: -1}},
		"the CCRF has no gates":                       {good, Config{CCRF: true, Gates: 2}},
		"penalty on beta is -1":                       {good, Config{Penalty: Penalty{Beta: new(-1.0)}}},
		"needs the checkpoint":                        {good, Config{Resume: true}},
	} {
		_, _, err := Fit(t.Context(), []Sequence{good, c.second}, c.config)
		expect.Error(t, err, want)
	}
	for want, sequences := range map[string][]Sequence{
		"no sequences": nil, "has no labels": {{X: x}}, "is constant (2)": {{X: x, Y: []float64{2, math.NaN(), 2}}},
	} {
		_, _, err := Fit(t.Context(), sequences, Config{})
		expect.Error(t, err, want)
	}
	_, _, err := Fit(t.Context(), []Sequence{{X: mat.NewDense(2, 6000, nil), Y: []float64{0, 1}}}, Config{Gates: 1000})
	expect.Error(t, err, "limit of 50000000 weights")
}

// A random graph has no small separators, so its factor is nearly dense.
func TestFitRefusesAFactorThatIsTooLarge(t *testing.T) {
	expect.SkipIfShort(t)
	const n = 80_000
	rng := rand.New(rand.NewPCG(6, 6))
	s := Sequence{X: fieldtest.RandomMatrix(rng, n, 1), Y: fieldtest.RandomMatrix(rng, 1, n).RawRowView(0), Edges: make([][]Edge, 1)}
	for i := range 5 * n {
		s.Edges[0] = append(s.Edges[0], Edge{From: i % n, To: rng.IntN(n), Weight: 1})
	}
	if _, _, err := Fit(t.Context(), []Sequence{s}, Config{Similarity: []Edges{Own(0)}}); !errors.Is(err, graph.ErrTooDense) {
		t.Errorf("got %v", err)
	}
}

func TestNotesTellOfFewLabelsAndOfWeightsLeftOut(t *testing.T) {
	config := Config{Quick: true, Iterations: 1}
	_, result := fitted(t, chains(1, 6), config)
	expect.Notes(t, result.Notes, "y has fewer than 50 labels for each feature")

	config.Similarity = []Edges{Links("list", []Link{{From: "0", To: "1"}})}
	_, result = fitted(t, chains(1, 7), config)
	expect.Notes(t, result.Notes, "Weight is left at 0")
}
