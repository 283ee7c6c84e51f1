package ccnf

import (
	"context"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/optim/cluster"
)

// FitParts is [FitTable] for sequences that no rank holds all of. Every rank passes a table of its own, and
// the same columns and settings. Each cost is summed over the ranks, and all get the same model.
//
// The ranks agree on the scaling and the categories. Tables that differ in their features or their time step, or that
// have a sequence in common, are refused by name. Each rank makes its own folds, so the model depends on
// how the sequences are parted, and a checkpoint resumes only on the same parts. An error ends the use of the world.
func FitParts(ctx context.Context, world *cluster.World, part *dataset.Table, columns Columns, config Config) (*Model, *Result, error) {
	team := (*ranks.Team)(world)
	job, _, err := partJob(team, part, columns, config)
	if err != nil {
		return nil, nil, team.Fail(err)
	}
	if team.Size() > 1 {
		ctx = world.Share(ctx)
	}
	return job.fit(ctx)
}
