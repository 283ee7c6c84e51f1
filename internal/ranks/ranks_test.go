package ranks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

var errTrouble = errors.New("trouble")

func TestCombine(t *testing.T) {
	for size := 1; size <= 7; size++ {
		errs := Simulate(size, func(team *Team) error {
			sums, maxima := []float64{1, float64(team.Rank())}, []float64{float64(team.Rank())}
			if err := team.Combine(sums, maxima, nil); err != nil {
				return err
			}
			order, err := Gather(team, team.Rank())
			if n := float64(size); sums[0] != n || sums[1] != n*(n-1)/2 || maxima[0] != n-1 || len(order) != size || !slices.IsSorted(order) {
				t.Errorf("%d ranks: %v, %v, %v", size, sums, maxima, order)
			}
			return err
		})
		if err := errors.Join(errs...); err != nil {
			t.Error(err)
		}
	}
}

func TestNoRankIsLeftWaiting(t *testing.T) {
	for want, stray := range map[string]func(*Team) error{
		"trouble":          func(*Team) error { return errTrouble },
		"program returned": func(*Team) error { return nil },
		"out of step":      func(team *Team) error { return team.Combine(make([]float64, 1), nil, nil) },
		"same order":       func(team *Team) error { _, err := Gather(team, 1); return err },
	} {
		for odd := range 5 {
			for rank, err := range Simulate(5, func(team *Team) error {
				if team.Rank() == odd {
					return stray(team)
				}
				return team.Agree(nil)
			}) {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("rank %d strays, and rank %d has %v, not %q", odd, rank, err, want)
				}
			}
		}
	}
}

func dealt(ctx context.Context, slots *semaphore.Weighted, n int, do func(context.Context, int) (int, error)) ([]int, error) {
	results := make([]int, n)
	return results, Deal(ctx, Jobs[int]{Count: n, Slots: slots, Do: do, Keep: func(i, result int) { results[i] += result }})
}

func TestEachJobIsDoneOnceAndKnownToAll(t *testing.T) {
	var done atomic.Int64
	errs := Simulate(4, func(team *Team) error {
		slots := semaphore.NewWeighted(int64(1 + team.Rank()%2))
		return Together(With(t.Context(), team), func(ctx context.Context) error {
			var group errgroup.Group
			for branch := range 3 {
				ctx := With(ctx, From(ctx).Branch())
				group.Go(func() error {
					for n := range 10 {
						results, err := dealt(ctx, slots, n, func(ctx context.Context, i int) (int, error) {
							done.Add(int64(From(ctx).Size()))
							return 100*branch + i, nil
						})
						for i, result := range results {
							if err != nil || result != 100*branch+i {
								return errors.Join(err, fmt.Errorf("branch %d has %v", branch, results))
							}
						}
					}
					return nil
				})
			}
			return group.Wait()
		})
	})
	if err := errors.Join(errs...); err != nil || done.Load() != 3*45 {
		t.Error(done.Load(), err)
	}
}

func TestJobsGoToTheRanksThatAreFree(t *testing.T) {
	const n = 20
	var done atomic.Int64
	rest := make(chan struct{})
	errs := Simulate(3, func(team *Team) error {
		by, err := dealt(With(t.Context(), team), semaphore.NewWeighted(1), n, func(_ context.Context, i int) (int, error) {
			if i == 0 {
				<-rest
			} else if done.Add(1) == n-1 {
				close(rest)
			}
			return team.Rank(), nil
		})
		if slices.Contains(by[1:], by[0]) {
			t.Errorf("the ranks were %v", by)
		}
		return err
	})
	if err := errors.Join(errs...); err != nil {
		t.Error(err)
	}
}

// Each rank gets a job that ends only with the context, but for one that fails or is interrupted.
func TestAStopOnOneRankStopsAll(t *testing.T) {
	for trial := range 24 {
		odd, want := trial%3, []error{errTrouble, context.Canceled}[trial%2]
		var begun atomic.Int64
		all := make(chan struct{})
		for rank, err := range Simulate(3, func(team *Team) error {
			ctx, interrupt := context.WithCancel(With(t.Context(), team))
			defer interrupt()
			partial, err := dealt(ctx, semaphore.NewWeighted(1), 3, func(ctx context.Context, _ int) (int, error) {
				if begun.Add(1) == 3 {
					close(all)
				}
				if <-all; team.Rank() == odd && errors.Is(want, errTrouble) {
					return 1, errTrouble
				} else if team.Rank() == odd {
					interrupt()
				}
				<-ctx.Done()
				return 1, ctx.Err()
			})
			if team.Rank() == 0 && !slices.Equal(partial, []int{1, 1, 1}) {
				t.Errorf("rank 0 kept %v", partial)
			}
			return err
		}) {
			if !errors.Is(err, want) {
				t.Errorf("rank %d stops, and rank %d has %v, not %v", odd, rank, err, want)
			}
		}
	}
}
