package ccnf

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// scaledChain returns knownChain as a model of 100 + 10 y, a sequence, and its true distribution.
func scaledChain(t *testing.T) (*Model, Sequence, *distmv.Normal) {
	t.Helper()
	model := &Model{
		types: (&Config{Similarity: chainLags}).edgeTypes(), features: unitFeatures,
		targets: []*target{{Target: field.Target{Scaling: field.TargetScaling{Origin: 100, Width: 10}, Spread: 1, Field: fieldtest.KnownChain}}},
	}
	s := chains(3, 1)[0]
	d := fieldtest.NewDense(fieldtest.KnownChain, s.X, 0, [][]Edge{fieldtest.ChainEdges(len(s.Y), 1), fieldtest.ChainEdges(len(s.Y), 2)})
	mean, covariance := d.Mean(nil), &mat.SymDense{}
	for i := range mean {
		mean[i], s.Y[i] = 100+10*mean[i], 100+10*s.Y[i]
	}
	d.CovarianceMatrix(covariance)
	covariance.ScaleSym(100, covariance)
	normal, _ := distmv.NewNormal(mean, covariance, nil)
	return model, s, normal
}

func deviations(normal *distmv.Normal) (sd []float64) {
	for i := range normal.Dim() {
		sd = append(sd, normal.MarginalNormalSingle(i, nil).Sigma)
	}
	return sd
}

func TestPredictionsMatchDenseAlgebra(t *testing.T) {
	model, s, normal := scaledChain(t)
	p := expect.Must(model.Predict(s))(t)
	expect.Near(t, "mean", p.Mean, normal.Mean(nil), 1e-10)
	expect.Near(t, "sd", p.SD, deviations(normal), 1e-10)
	lo, hi, err := p.Interval(0.8)
	expect.NoError(t, err)
	first := normal.MarginalNormalSingle(0, nil)
	expect.Near(t, "interval", []float64{first.CDF(lo[0]), first.CDF(hi[0])}, []float64{0.1, 0.9}, 1e-10)
	expect.Near(t, "log-likelihood", []float64{expect.Must(model.LogLikelihood(s))(t)}, []float64{normal.LogProb(s.Y)}, 1e-10)
	expect.Near(t, "all known", expect.Must(model.PredictGiven(s))(t).Mean, s.Y, 0)
	expect.Near(t, "none known", expect.Must(model.PredictGiven(Sequence{X: s.X}))(t).Mean, p.Mean, 1e-12)

	s = hideSome(rand.New(rand.NewPCG(1, 1)), []Sequence{s}, 0.5)[0]
	missing := sequence.MissingRows(s.Y)
	known := slices.DeleteFunc(sequence.Indices(len(s.Y)), func(i int) bool { return math.IsNaN(s.Y[i]) })
	conditional, _ := normal.ConditionNormal(known, sequence.Take(s.Y, known), nil)
	marginal, _ := normal.MarginalNormal(known, nil)
	p = expect.Must(model.PredictGiven(s))(t)
	expect.Near(t, "conditional mean", sequence.Take(p.Mean, missing), conditional.Mean(nil), 1e-10)
	expect.Near(t, "conditional sd", sequence.Take(p.SD, missing), deviations(conditional), 1e-10)
	expect.Near(t, "known means", sequence.Take(p.Mean, known), sequence.Take(s.Y, known), 0)
	expect.Near(t, "known sds", sequence.Take(p.SD, known), make([]float64, len(known)), 0)
	expect.Near(t, "marginal likelihood", []float64{expect.Must(model.LogLikelihood(s))(t)}, []float64{marginal.LogProb(sequence.Take(s.Y, known))}, 1e-10)

	draws := expect.Must(model.Sample(s, 20000, 1))(t)
	var all, got, want mat.SymDense
	stat.CovarianceMatrix(&all, draws.T(), nil)
	got.SubsetSym(&all, missing)
	conditional.CovarianceMatrix(&want)
	if !mat.EqualApprox(&got, &want, 0.01) {
		t.Errorf("the samples have covariance\n%.3f\nwant\n%.3f", mat.Formatted(&got), mat.Formatted(&want))
	}
	for i, mean := range p.Mean {
		expect.Between(t, "a sample mean", stat.Mean(draws.RawRowView(i), nil), mean-0.015, mean+0.015)
	}
	if !mat.Equal(draws, expect.Must(model.Sample(s, 20000, 1))(t)) || mat.Equal(draws, expect.Must(model.Sample(s, 20000, 2))(t)) {
		t.Error("the samples do not follow the seed")
	}
}

// Sparsity pulls towards the target's own zero, wherever the gates' range lies.
func TestSparsityKeepsZero(t *testing.T) {
	s := chains(3, 1)[0]
	for i := range s.Y {
		s.Y[i] = 40*s.Y[i] - 50
	}
	model, _ := fitted(t, []Sequence{s}, Config{Sparsity: []Edges{Lag(2)}, Gates: 2, Iterations: 1})
	trained, x := model.targets[0], mat.DenseCopyOf(s.X)
	model.features.Scaling.Apply(graph.NewArray(x.RawMatrix().Data, len(s.Y), 2))
	want := fieldtest.NewDense(trained.Field, x, trained.Scaling.Floor, [][]Edge{fieldtest.ChainEdges(len(s.Y), 2)}).Mean(nil)
	floats.Scale(trained.Scaling.Width, want)
	got := expect.Must(model.Predict(s))(t).Mean
	expect.Near(t, "mean", got, want, 1e-10)
	expect.Between(t, "the mean of a negative target", stat.Mean(got, nil), slices.Min(s.Y), slices.Max(s.Y))
}

func TestModelAppliesToANewGraph(t *testing.T) {
	model, s, normal := scaledChain(t)
	var lists [2][]Link
	for k := range lists {
		for _, e := range fieldtest.ChainEdges(len(s.Y), k+1) {
			lists[k] = append(lists[k], Link{From: strconv.Itoa(e.From), To: strconv.Itoa(e.To), Weight: 1})
		}
	}
	model.types.All = []edges.Type{Links("near", nil).kind, Links("far", nil).kind}
	before := expect.Must(model.Predict(s))(t)
	expect.Near(t, "mean", expect.Must(expect.Must(model.WithLinks(lists[0], lists[1]))(t).Predict(s))(t).Mean, normal.Mean(nil), 1e-10)
	expect.Near(t, "the first model's mean", expect.Must(model.Predict(s))(t).Mean, before.Mean, 0)
	_, err := model.WithLinks(nil, nil, nil)
	expect.Error(t, err, "3 new edge files or lists", "trained with 2")
}

func TestModelIsSafeForConcurrentUse(t *testing.T) {
	model, s, normal := scaledChain(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if p, err := model.Predict(s); err != nil {
				t.Error(err)
			} else {
				expect.Near(t, "mean", p.Mean, normal.Mean(nil), 1e-10)
			}
		})
	}
	group.Wait()
}

func TestPredictRefusesBadInput(t *testing.T) {
	model, s, _ := scaledChain(t)
	_, err := model.Predict(Sequence{X: mat.NewDense(2, 3, nil)})
	expect.Error(t, err, "3 features, want 2")
	_, err = new(Model).Predict(s)
	expect.Error(t, err, "the model is empty")
	for _, samples := range []int{0, math.MaxInt} {
		_, err = model.Sample(s, samples, 1)
		expect.Error(t, err, "the limits are")
	}
	for _, level := range []float64{90, 1, -0.1, math.NaN()} {
		_, _, err = expect.Must(model.Predict(s))(t).Interval(level)
		expect.Error(t, err, "between 0 and 1")
	}
	_, err = model.PredictTable(t.Context(), nil, PredictOptions{})
	expect.Error(t, err, "fitted to matrices")
}

func TestIntervalRefusesTooFewStandardDeviations(t *testing.T) {
	p := Prediction{Mean: []float64{1, 2}, SD: []float64{1}}
	_, _, err := p.Interval(0)
	expect.Error(t, err, "2 means but 1 standard deviations")
}
