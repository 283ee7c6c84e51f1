package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

const features = 8

// regression returns a robust regression's cost on some rows of a table, and its penalty. With offsets, each row has a parameter too.
func regression(from, to int, offsets bool) (cost, penalty *graph.Node) {
	xs, ys := make([]float64, 0, (to-from)*features), make([]float64, to-from)
	for row := from; row < to; row++ {
		rng := rand.New(rand.NewPCG(uint64(row), 1))
		for range features {
			xs = append(xs, rng.NormFloat64())
		}
		ys[row-from] = xs[len(xs)-1] - 2*xs[len(xs)-2] + rng.NormFloat64()
	}
	g := graph.New()
	w := g.Param(graph.NewParam("w", graph.Vector(slices.Repeat([]float64{0.1}, features))))
	r := g.Data("y", graph.Vector(ys)).Sub(g.Data("x", graph.NewArray(xs, to-from, features)).MatMul(w))
	if !offsets {
		return r.Square().AddConst(1).Sqrt().Sum(), w.Square().Sum()
	}
	u := g.Param(graph.NewParam("u", graph.Vector(make([]float64, to-from))))
	return r.Sub(u.AsRows()).Square().AddConst(1).Sqrt().Sum().Add(u.Square().Sum()), w.Square().Sum()
}

func split(w *World, rows int, offsets bool) (*Objective, error) {
	from, to := w.Part(rows)
	cost, penalty := regression(from, to, offsets)
	own, err := graph.Compile(cost)
	if err != nil {
		return nil, err
	}
	options := &SumOptions{}
	if options.Penalty, err = graph.Compile(penalty); err != nil {
		return nil, err
	}
	if offsets {
		options.Local = []string{"u"}
	}
	return Sum(w, own, options)
}

func whole(rows int, offsets bool) (*graph.Objective, error) {
	cost, penalty := regression(0, rows, offsets)
	return graph.Compile(cost.Add(penalty))
}

// ownPart picks a rank's elements from a vector of the whole.
func ownPart(w *World, part, all optim.Locator, v []float64, dim, rows int) []float64 {
	from, _ := w.Part(rows)
	byName := map[string][]float64{}
	for i := range v {
		name, _ := all.Locate(i)
		byName[name] = append(byName[name], v[i])
	}
	picked := make([]float64, dim)
	for i := range picked {
		name, index := part.Locate(i)
		if picked[i] = byName[name][index[0]]; name == "u" {
			picked[i] = byName[name][from+index[0]]
		}
	}
	return picked
}

func TestASplitCostMatchesOneProcess(t *testing.T) {
	const rows = 101
	onRanks(t, func(w *World) error {
		o, err := split(w, rows, true)
		one, other := whole(rows, true)
		if err = errors.Join(err, other); err != nil {
			return err
		}
		x, want, got := make([]float64, one.Dim()), make([]float64, one.Dim()), make([]float64, o.Dim())
		for i := range x {
			x[i] = math.Sin(float64(i))
		}
		wantCost, err1 := one.Evaluate(x, want)
		cost, err2 := o.Evaluate(ownPart(w, o, one, x, o.Dim(), rows), got)
		alone, err3 := o.Evaluate(ownPart(w, o, one, x, o.Dim(), rows), nil)
		dot, err4 := o.Dot(got, got)
		if !floats.EqualApprox([]float64{cost, alone, dot}, []float64{wantCost, wantCost, floats.Dot(want, want)}, 1e-10) ||
			!floats.EqualApprox(got, ownPart(w, o, one, want, o.Dim(), rows), 1e-10) {
			t.Errorf("cost %v and %v, want %v; gradient %v, want part of %v", cost, alone, wantCost, got, want)
		}
		return errors.Join(err1, err2, err3, err4)
	})
}

// The same steps need the same inner products.
func TestEveryMethodTakesTheStepsOfOneProcess(t *testing.T) {
	const rows = 40
	for _, offsets := range []bool{false, true} {
		for _, method := range []optim.Method{&optim.LBFGS{}, &optim.ConjugateGradient{}, &optim.Adam{Rate: 0.1, ClipNorm: 1}, &optim.SGD{ClipNorm: 2}} {
			onRanks(t, func(w *World) error {
				o, err := split(w, rows, offsets)
				one, other := whole(rows, offsets)
				if err = errors.Join(err, other); err != nil {
					return err
				}
				_, err = optim.Minimize(t.Context(), o, method, &optim.Settings{Iterations: 6})
				_, other = optim.Minimize(t.Context(), one, method, &optim.Settings{Iterations: 6})
				got, want := make([]float64, o.Dim()), make([]float64, one.Dim())
				o.Position(got)
				if one.Position(want); !floats.EqualApprox(got, ownPart(w, o, one, want, o.Dim(), rows), 1e-9) {
					t.Errorf("%T, offsets %t: at %v, want part of %v", method, offsets, got, want)
				}
				return errors.Join(err, other)
			})
		}
	}
}

func TestRunsReachTheMinimumOfOneProcess(t *testing.T) {
	const rows = 41
	for _, c := range []struct {
		offsets   bool
		method    optim.Method
		settings  optim.Settings
		tolerance float64
	}{
		{false, nil, optim.Settings{}, 1e-10},
		{true, nil, optim.Settings{}, 1e-9},
		{false, &optim.Adam{Rate: 0.1}, optim.Settings{BatchSize: 20, Epochs: 25}, 0.05},
	} {
		onRanks(t, func(w *World) error {
			o, err := split(w, rows, c.offsets)
			one, other := whole(rows, c.offsets)
			if err = errors.Join(err, other); err != nil {
				return err
			}
			got, err := optim.Minimize(t.Context(), o, c.method, &c.settings)
			want, other := optim.Minimize(t.Context(), one, nil, nil)
			if err = errors.Join(err, other); err == nil && (math.Abs(got.Cost/want.Cost-1) > c.tolerance || got.Status.Converged() != (c.method == nil)) {
				t.Errorf("got %v, want %v", got, want)
			}
			return err
		})
	}
}

// valley is slow to minimise. On the last rank it is not finite past a wall.
func valley(w *World, wall float64) optim.Objective {
	return optim.Func([]float64{-1.2, 1}, func(x, grad []float64) float64 {
		if last(w) && x[1] > wall {
			return math.NaN()
		}
		a, b := x[1]-x[0]*x[0], 1-x[0]
		grad[0], grad[1] = -400*a*x[0]-2*b, 200*a
		return 100*a*a + b*b
	})
}

func TestRanksAgreeOnWhatOneOfThemDecides(t *testing.T) {
	at := func(iteration int, act func() error) func(optim.Progress) error {
		return func(p optim.Progress) error {
			if p.Iteration == iteration {
				return act()
			}
			return nil
		}
	}
	decisions := map[optim.Status]func(s *optim.Settings, interrupt func()){
		optim.TimeLimit: func(s *optim.Settings, _ func()) { s.TimeLimit = time.Nanosecond },
		optim.Cancelled: func(s *optim.Settings, interrupt func()) {
			s.Callback = at(3, func() error { interrupt(); return nil })
		},
		optim.Stopped: func(s *optim.Settings, _ func()) { s.Callback = at(3, func() error { return optim.ErrStop }) },
		optim.Failed:  func(s *optim.Settings, _ func()) { s.Callback = at(3, func() error { return os.ErrClosed }) },
	}
	for _, want := range slices.Sorted(maps.Keys(decisions)) { // in one order on all ranks
		onRanks(t, func(w *World) error {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			settings := &optim.Settings{Iterations: 100}
			if last(w) {
				decisions[want](settings, interrupt)
			}
			o, err := Sum(w, valley(w, math.Inf(1)), nil)
			if err != nil {
				return err
			}
			result, err := optim.Minimize(ctx, o, nil, settings)
			if result == nil || result.Status != want || errors.Is(err, os.ErrClosed) != (want == optim.Failed) {
				t.Errorf("rank %d: %v, %v; want %s", w.Rank(), result, err, want)
			}
			return nil
		})
	}
}

func TestAStepThatOneRankRejectsIsShortenedOnAll(t *testing.T) {
	onRanks(t, func(w *World) error {
		o, err := Sum(w, valley(w, 1.3), nil) // the first step goes to 1.41
		if err != nil {
			return err
		}
		result, err := optim.Minimize(t.Context(), o, nil, nil)
		if err == nil && result.Cost > 1e-12 {
			t.Error(result)
		}
		return err
	})
}

func TestRanksThatDisagreeAreRefused(t *testing.T) {
	path := filepath.Join(os.TempDir(), "never-written.npz")
	onRanks(t, func(w *World) error {
		_, sizes := Sum(w, optim.Func(make([]float64, 1+w.Rank()), nil), nil)
		_, name := Sum(w, valley(w, 2), &SumOptions{Local: []string{"states"}})
		o, err := split(w, 9, true)
		if err != nil {
			return err
		}
		_, limits := optim.Minimize(t.Context(), o, nil, &optim.Settings{Iterations: 1 + w.Rank()})
		_, file := optim.Minimize(t.Context(), o, nil, &optim.Settings{CheckpointFile: path})
		return errors.Join(mentions(sizes, "are [x (2)], but rank 0's are [x (1)]"), mentions(name, `"states"`),
			mentions(limits, "but rank 1 has"), mentions(file, "CheckpointFile of its own"))
	})
}

func TestResumingGivesTheBitsOfAnUnbrokenRun(t *testing.T) {
	folder := t.TempDir()
	onRanks(t, func(w *World) error {
		path := filepath.Join(folder, fmt.Sprint(w.Rank()))
		run := func(settings optim.Settings) (x []float64, err error) {
			o, err := split(w, 30, true)
			if err == nil {
				_, err = optim.Minimize(t.Context(), o, nil, &settings)
				x = make([]float64, o.Dim())
				o.Position(x)
			}
			return x, err
		}
		want, err1 := run(optim.Settings{Iterations: 8})
		_, err2 := run(optim.Settings{Iterations: 4, CheckpointFile: path})
		state, err3 := optim.LoadState(path)
		got, err4 := run(optim.Settings{Iterations: 8, Resume: state})
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		return errors.Join(err1, err2, err3, err4)
	})
}

// bowl has the exact metric of its cost, Σ c x² / 2.
type bowl struct {
	optim.Objective
	curvatures []float64
}

func (b bowl) Metric() optim.Metric { return b }
func (bowl) Update([]float64)       {}
func (b bowl) Apply(v []float64)    { floats.Div(v, b.curvatures) }

func TestLikeRanksHaveTheMetricOfTheirSum(t *testing.T) {
	onRanks(t, func(w *World) error {
		o, err := Sum(w, bowl{optim.Func(make([]float64, 2), nil), []float64{2, 5}}, &SumOptions{LocalElements: []int{0}})
		if err != nil {
			return err
		}
		v := []float64{1, 1}
		if o.Metric().Apply(v); !floats.EqualApprox(v, []float64{0.5, 0.2 / float64(w.Size())}, 1e-15) {
			t.Error(v)
		}
		return nil
	})
}
