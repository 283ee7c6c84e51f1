package search

import (
	"context"

	"github.com/seawhip/seawhip/models/internal/regimes"
)

// describeRegimes segments the training data with the finished model, as a user would.
func (t *task) describeRegimes(o *Outcome) error {
	m := o.Model
	if m.Regimes() == 0 {
		return nil
	}
	found, err := m.Segment(context.Background(), t.raw)
	if err != nil {
		return err
	}
	m.Described = m.Chain().Describe(found, t.raw.X, t.raw.Lengths, nil)
	o.Report.Notes = append(o.Report.Notes, regimes.Notes(found, t.raw.Lengths, m.Described, 0, "the HMM can be told about how long")...)
	return nil
}
