package fit

import (
	"context"
	"errors"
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
