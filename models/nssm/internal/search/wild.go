package search

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
)

// unexplainedSpikes leaves out the spikes that an input accounts for, such as a rare promotion's.
func unexplainedSpikes(raw series.Series) ([]series.Cell, error) {
	spikes := raw.Spikes()
	if raw.U.Cols == 0 || spikes == nil {
		return spikes, nil
	}
	// An input acts on its own step and on the next.
	u := dense.New(raw.U.Rows, 2*raw.U.Cols)
	for k := range raw.U.Cols {
		centre, sd := tabular.Spread(series.Present(raw.U, k))
		for t := 0; t < u.Rows && sd > 0; t++ {
			u.Row(t)[2*k], u.Row(t)[2*k+1] = (raw.U.At(t, k)-centre)/sd, (raw.U.At(max(t-1, 0), k)-centre)/sd
		}
	}
	var kept []series.Cell
	for k := range raw.X.Cols {
		if !slices.ContainsFunc(spikes, func(c series.Cell) bool { return c.Output == k }) {
			continue
		}
		x := raw.X.Block(0, k, u.Rows, 1).Clone()
		floats.AddConst(-series.Median(series.Present(x, 0)), x.Data)
		rest, err := series.Series{X: x, U: u}.Unexplained(0)
		if err != nil {
			return nil, err
		}
		for _, c := range (series.Series{X: rest, Lengths: raw.Lengths}).Spikes() {
			if c.Output = k; slices.Contains(spikes, c) {
				kept = append(kept, c)
			}
		}
	}
	return kept, nil
}

// setAside takes wild values out of the data. What follows from the data must then be set up again.
func (t *task) setAside(cells []series.Cell) {
	t.raw = t.raw.Without(cells)
	for _, c := range cells {
		t.wild = append(t.wild, series.Cell{Row: t.rows[c.Row], Output: c.Output})
	}
}

// beyondGate finds the wild values that only a model shows, as those that a season's swings hide.
func (t *task) beyondGate(m *trained.Member) (cells []series.Cell, err error) {
	e := ssm.Ensemble{t.model.Describe(m)}
	for _, rows := range t.all.Spans() {
		part := t.all.Part(rows)
		found, err := e.Wild(context.Background(), part.X, part.U)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			cells = append(cells, series.Cell{Row: rows.From + c[0], Output: t.model.Scaling.Active[c[1]]})
		}
	}
	return cells, nil
}
