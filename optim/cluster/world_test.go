package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/infer"
	"github.com/seawhip/seawhip/internal/mpi"
	"github.com/seawhip/seawhip/internal/ranks"
)

// launched is the world under mpiexec. Without one, goroutines are the ranks.
var launched *World

func TestMain(m *testing.M) {
	if err := Run(func(w *World) error {
		if launched = w; m.Run() != 0 {
			return errors.New("a test failed")
		}
		return nil
	}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func onRanks(t *testing.T, test func(*World) error) {
	t.Helper()
	var errs []error
	if launched.Size() > 1 {
		errs = append(errs, test(launched))
	} else {
		errs = ranks.Simulate(3, func(team *ranks.Team) error { return test((*World)(team)) })
	}
	if err := errors.Join(errs...); err != nil {
		t.Error(err)
	}
}

func last(w *World) bool { return w.Rank() == w.Size()-1 }

func mentions(err error, text string) error {
	if err == nil || !strings.Contains(err.Error(), text) {
		return fmt.Errorf("got %q, want %q", fmt.Sprint(err), text)
	}
	return nil
}

func TestDeal(t *testing.T) {
	type chain struct{ draws []float64 }
	onRanks(t, func(w *World) error {
		// The results are long enough for MPI to send them in several steps.
		chains, err := Deal(t.Context(), w, 9, func(_ context.Context, i int) (*chain, error) { return &chain{make([]float64, i<<14)}, nil })
		for i, c := range chains {
			if len(c.draws) != i<<14 {
				t.Errorf("chain %d has %d draws", i, len(c.draws))
			}
		}
		_, failed := Deal(t.Context(), w, 9, func(_ context.Context, i int) (int, error) {
			if i == 5 {
				return 0, os.ErrClosed
			}
			return i, nil
		})
		if len(chains) != 9 || !errors.Is(failed, os.ErrClosed) {
			t.Error(len(chains), failed)
		}
		return err
	})
}

func TestDealtChainsHaveTheDrawsOfOneProcess(t *testing.T) {
	chain := func(ctx context.Context, i int) (*graph.Array, error) {
		x := graph.New().Param(graph.NewScalar("x", 0))
		posterior, err := infer.Sample(ctx, x.Square(), &infer.SampleSettings{Chains: 1, Warmup: 50, Draws: 50, Seed: uint64(i)})
		if err != nil {
			return nil, err
		}
		return posterior.Draws(x)
	}
	onRanks(t, func(w *World) error {
		chains, err := Deal(t.Context(), w, 4, chain)
		for i, got := range chains {
			if want, err := chain(t.Context(), i); err != nil || !slices.Equal(got.Data(), want.Data()) {
				t.Errorf("chain %d differs: %v", i, err)
			}
		}
		return err
	})
}

func TestWithoutMPISeveralRanksAreRefused(t *testing.T) {
	if mpi.Linked {
		t.Skip("built with MPI")
	}
	for _, name := range []string{"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "4")
			if err := mentions(Run(func(*World) error { return nil }), "-tags mpi"); err != nil {
				t.Error(err)
			}
			t.Setenv("SEAWHIP_MPI", "off")
			if err := Run(func(w *World) error { return w.Agree(os.ErrClosed) }); !errors.Is(err, os.ErrClosed) {
				t.Error(err)
			}
		})
	}
}

// BenchmarkAdd times one small sum. Under mpiexec all ranks must make as many, so give -test.benchtime a count.
func BenchmarkAdd(b *testing.B) {
	values := make([]float64, 50)
	for b.Loop() {
		if err := launched.Add(values); err != nil {
			b.Fatal(err)
		}
	}
}
