package trained

import (
	"context"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
)

// Regimes is the number of the leading fit's, or 0.
func (m *Model) Regimes() int {
	if p := m.Members[0].Posterior; p != nil {
		return p.Regimes
	}
	return 0
}

// Chain is that of the leading fit, which must have regimes. Each fit numbers them in its own way.
func (m *Model) Chain() regimes.Markov { return m.Members[0].Posterior.Switching.Chain.Markov() }

// RegimeCosts returns the cost of each step of some sequences, in the user's units, in each of the leading fit's regimes.
func (m *Model) RegimeCosts(ctx context.Context, raw series.Series) (dense.Matrix, error) {
	leading, costs := m.Describe(m.Members[0]), dense.New(raw.X.Rows, m.Regimes())
	for _, rows := range raw.Spans() {
		data := m.Scaling.Standard(raw.Part(rows))
		part, err := leading.RegimeCosts(ctx, data.X, data.U)
		if err != nil {
			return costs, err
		}
		costs.Span(rows.From, rows.To).CopyFrom(part)
	}
	return costs, nil
}

// Segment finds the regimes of some sequences, in the user's units.
func (m *Model) Segment(ctx context.Context, raw series.Series) (regimes.Segmentation, error) {
	costs, err := m.RegimeCosts(ctx, raw)
	if err != nil {
		return regimes.Segmentation{}, err
	}
	return m.Chain().Segment(costs, raw.Lengths)
}
