package fit

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/seawhip/seawhip/internal/ranks"
)

func TestOneRanksTimeLimitIsTheStatusOfAll(t *testing.T) {
	for range 5 {
		errs := ranks.Simulate(3, func(team *ranks.Team) error {
			var settings Settings
			if team.Rank() == 2 {
				settings.TimeLimit = 20 * time.Millisecond
			}
			_, err := Train(ranks.With(t.Context(), team), settings, func(ctx context.Context, run *Run) error {
				_, err := Map(ctx, run.Cores.AtMost(1), 3, func(ctx context.Context, _ int) (int, error) {
					<-ctx.Done()
					return 0, ctx.Err()
				})
				status, err := run.Outcome(err)
				if status != TimeLimit {
					t.Errorf("rank %d has the status %v", team.Rank(), status)
				}
				return err
			})
			return err
		})
		if err := errors.Join(errs...); err != nil {
			t.Error(err)
		}
	}
}

func TestOneRanksInterruptionStopsEveryJobAndSkipsNone(t *testing.T) {
	errs := ranks.Simulate(3, func(team *ranks.Team) error {
		ctx, cancel := context.WithCancel(ranks.With(t.Context(), team))
		defer cancel()
		if team.Rank() == 1 {
			time.AfterFunc(10*time.Millisecond, cancel)
		}
		cores := NewCores().AtMost(1)
		got, err := MapAll(ctx, cores, 7, func(ctx context.Context, i int) (int, error) {
			<-ctx.Done()
			return i, nil
		})
		if turns := cores.Turns(ctx, 7); turns != 3 || !slices.Equal(got, []int{0, 1, 2, 3, 4, 5, 6}) {
			t.Errorf("rank %d got %v, in %d turns", team.Rank(), got, turns)
		}
		return err
	})
	if err := errors.Join(errs...); err != nil {
		t.Error(err)
	}
}
