package ccnf_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/models/ccnf"
	"github.com/seawhip/seawhip/optim/cluster"
)

var siteColumns = ccnf.Columns{Targets: []string{"y"}, Sequence: "run", Time: "step"}

// sites writes the sequences of some sites. Each site has a category and a range of x to itself.
func sites(runs int, which ...int) string {
	text := "run,step,site,x,y\n"
	for _, site := range which {
		rng, drift := rand.New(rand.NewPCG(uint64(site), 3)), 0.0
		for i := range runs * 20 {
			x := float64(site) + rng.NormFloat64()
			drift = 0.8*drift + 0.05*rng.NormFloat64()
			text += fmt.Sprintf("%d,%d,site%d,%.4f,%.4f\n", site*runs+i/20, i%20, site, x, math.Tanh(x-1)+float64(site%2)+drift)
		}
	}
	return text
}

func onThreeRanks(t *testing.T, fit func(*cluster.World) (*ccnf.Model, *ccnf.Result, error)) (models [3]*ccnf.Model, results [3]*ccnf.Result, errs []error) {
	t.Helper()
	errs = ranks.Simulate(3, func(team *ranks.Team) (err error) {
		models[team.Rank()], results[team.Rank()], err = fit((*cluster.World)(team))
		return err
	})
	return models, results, errs
}

func fitSites(ctx context.Context, w *cluster.World, text string, columns ccnf.Columns, config ccnf.Config) (*ccnf.Model, *ccnf.Result, error) {
	table, err := dataset.Read(strings.NewReader(text), fmt.Sprintf("part-%d.csv", w.Rank()), nil)
	if err != nil {
		return nil, nil, err
	}
	config.Similarity = []ccnf.Edges{ccnf.Lag(1)}
	return ccnf.FitParts(ctx, w, table, columns, config)
}

func savedBytes(t *testing.T, m *ccnf.Model) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	err := m.Save(path)
	data, readErr := os.ReadFile(path)
	if err = errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRanksThatShareASearchAllGetTheModelOfOneProcess(t *testing.T) {
	columns, config := siteColumns, ccnf.Config{Gates: 3, Iterations: 5, Penalty: ccnf.Penalty{Theta: new(1.0)}}
	columns.Targets = []string{"y", "x"}
	want, _, err := fitSites(t.Context(), nil, sites(3, 0, 1), columns, config)
	models, _, errs := onThreeRanks(t, func(w *cluster.World) (*ccnf.Model, *ccnf.Result, error) {
		return fitSites(w.Share(t.Context()), nil, sites(3, 0, 1), columns, config)
	})
	if err = errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	for rank, m := range models {
		if !bytes.Equal(savedBytes(t, m), savedBytes(t, want)) {
			t.Errorf("rank %d has another model", rank)
		}
	}
}

func TestPartsGiveTheCostsOfTheWhole(t *testing.T) {
	config := ccnf.Config{Quick: true, Iterations: 5}
	_, want, err := fitSites(t.Context(), nil, sites(4, 0, 1, 2), siteColumns, config)
	_, results, errs := onThreeRanks(t, func(w *cluster.World) (*ccnf.Model, *ccnf.Result, error) {
		return fitSites(t.Context(), w, sites(4, w.Rank()), siteColumns, config)
	})
	if err = errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	for i, cost := range want.Targets[0].Curve {
		if got := results[2].Targets[0].Curve[i]; math.Abs(got-cost) > 1e-10 {
			t.Errorf("iteration %d: cost %v, want %v", i+1, got, cost)
		}
	}
}

func TestASearchOnPartsResumesToOneModelOnAllRanks(t *testing.T) {
	for _, runs := range []int{2, 6} { // folds of nodes, and of sequences
		path := filepath.Join(t.TempDir(), "state")
		search := func(stopAt int, resume bool) [3]*ccnf.Model {
			models, results, errs := onThreeRanks(t, func(w *cluster.World) (*ccnf.Model, *ccnf.Result, error) {
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				return fitSites(ctx, w, sites(runs, w.Rank()), siteColumns, ccnf.Config{
					Gates: 3, Iterations: 4, Penalty: ccnf.Penalty{Theta: new(1.0)}, Checkpoint: path, Resume: resume,
					Progress: func(p ccnf.Progress) {
						if w.Rank() == 1 && p.Iteration == stopAt {
							interrupt()
						}
					},
				})
			})
			if err := errors.Join(errs...); err != nil || (results[0].Status == ccnf.Cancelled) != (stopAt > 0) {
				t.Fatal(results[0], err)
			}
			return models
		}
		want := savedBytes(t, search(-1, false)[0])
		search(30, false)
		for rank, m := range search(-1, true) {
			if !bytes.Equal(savedBytes(t, m), want) {
				t.Errorf("%d runs: rank %d has another model", runs, rank)
			}
		}
	}
}

func TestPartsThatDisagreeAreRefusedByName(t *testing.T) {
	third := sites(2, 2)
	for want, text := range map[string]string{
		`part-2.csv has the column "z", which part-0.csv lacks`:          strings.Replace(third, ",x,", ",z,", 1),
		`column "site" is text in part-1.csv, but numbers in part-2.csv`: strings.ReplaceAll(third, "site2", "2"),
		`sequence "0" is in both part-0.csv and part-2.csv`:              sites(2, 0),
		`part-2.csv has 3 labels`:                                        strings.Join(strings.Split(third, "\n")[:4], "\n"),
		`in part-2.csv; set one with Columns.Step`:                       "run,step,site,x,y\n9,0,site2,1,2\n9,2,site2,2,3\n9,4,site2,3,1\n",
	} {
		_, _, errs := onThreeRanks(t, func(w *cluster.World) (*ccnf.Model, *ccnf.Result, error) {
			return fitSites(t.Context(), w, []string{sites(2, 0), sites(2, 1), text}[w.Rank()], siteColumns, ccnf.Config{})
		})
		for rank, err := range errs {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("rank %d: got %v, want %s", rank, err, want)
			}
		}
	}
}
