package search

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/fit"
)

// simulate runs a default search of short chains on a machine of so many cores, under a clock
// that each iteration advances by its counted work. Building graphs and scoring folds take no time on it.
func simulate(t *testing.T, chains, length, cores int) (outcomes []Outcome, elapsed time.Duration) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	rng, sequences := rand.New(rand.NewPCG(1, 1)), make([]sequence.Sequence, chains)
	for i := range sequences {
		s, drift := &sequences[i], 0.0
		s.X = fieldtest.RandomMatrix(rng, length, 2)
		for row := range length {
			drift = 0.8*drift + 0.2*rng.NormFloat64()
			s.Y = append(s.Y, math.Sin(s.X.At(row, 0))+drift)
		}
	}
	types := edges.Types{All: []edges.Type{{Rule: edges.Rule{Kind: edges.Lag, K: 1}}}, Similarity: 1}
	synctest.Test(t, func(t *testing.T) {
		data := Data{Batch: expect.Must(field.NewBatch(sequences, 0, types, false))(t), Names: []string{"y"}, Logs: []bool{false}}
		data.Labels = append(data.Labels, expect.Must(sequence.Labels(sequences))(t))
		expect.Must(fit.Train(t.Context(), fit.Settings{}, func(ctx context.Context, run *fit.Run) error {
			runtime.GOMAXPROCS(1) // the run has its cores. A thread that spins would stop the clock.
			s := expect.Must(New(run, data, Options{}))(t)
			s.cores = cores
			s.iterated = func(setting Setting) { time.Sleep(time.Duration(s.budget.evaluation(setting))) }
			start := time.Now()
			err := s.Run(ctx, func() {})
			outcomes, elapsed = s.Outcomes(), time.Since(start)
			return err
		}))(t)
	})
	return outcomes, elapsed
}

func TestManyCoresGiveTheSameModelSooner(t *testing.T) {
	expect.SkipIfShort(t)
	for _, c := range []struct {
		name           string
		chains, length int
	}{{"one chain", 1, 150}, {"many chains", 15, 10}} {
		want, serial := simulate(t, c.chains, c.length, 1)
		got, shared := simulate(t, c.chains, c.length, 16)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: 16 cores give another model", c.name)
		}
		t.Logf("%s: 16 cores are %.1f times as fast", c.name, serial.Seconds()/shared.Seconds())
		expect.Between(t, c.name+": the speed-up", serial.Seconds()/shared.Seconds(), 8, 16)
	}
}
