package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/nssm/internal/heldout"
)

// demerit ranks the snapshots of a search. Nothing foretells a change of regime, so forecasts hardly tell a switching fit
// that has the regimes right from one that has not, and its cost does. More training must answer to the forecasts.
func (t *task) demerit(validationError, cost float64) float64 {
	if t.Regimes > 0 && t.From == nil && validationError < heldout.Failed {
		return cost
	}
	return validationError
}

func (t *task) compare(a, b *Snapshot) int {
	return cmp.Compare(t.demerit(a.Error, a.Summary.Terms.Total()), t.demerit(b.Error, b.Summary.Terms.Total()))
}

// describeRegimes prices a change, and segments the training data with the finished model, as a user would.
func (t *task) describeRegimes(o *Outcome) error {
	m := o.Model
	if m.Regimes() == 0 {
		return nil
	}
	costs, err := m.RegimeCosts(context.Background(), t.raw)
	if err != nil {
		return err
	}
	if t.Dwell > 0 {
		leading := *m.Members[0] // which a checkpoint may share
		leading.Posterior = leading.Posterior.Clone()
		if leading.Posterior.Switching.Chain.Price, err = t.Dwell.Price(m.Chain(), costs, t.raw.Lengths, t.raw.X.Cols); err != nil {
			return err
		}
		m.Members = slices.Replace(slices.Clone(m.Members), 0, 1, &leading)
	}
	found, err := m.Chain().Segment(costs, t.raw.Lengths)
	if err != nil {
		return err
	}
	m.Described = m.Chain().Describe(found, t.raw.X, t.raw.Lengths, nil)
	o.Report.Notes = append(o.Report.Notes, regimes.Notes(found, t.raw.Lengths, m.Described, t.Dwell)...)
	return nil
}
