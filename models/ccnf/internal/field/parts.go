package field

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/ranks"
)

// A batch with a team is one rank's part of the data, and what is measured on it is pooled with the others'. Without
// one, all here leave their arguments as they are. Pooling fails only if the team has broken up, which the next cost reports.

// A pooled sample has about this many rows, or fewer if they would have more cells. That measures a correlation to under 0.01.
const pooledRows, pooledCells = 20_000, 1 << 21

// Total returns the sum of a figure over the ranks.
func (b *Batch) Total(own float64) float64 {
	sum := [1]float64{own}
	_ = b.Team.Combine(sum[:], nil, nil)
	return sum[0]
}

// Anywhere reports whether something holds on any rank.
func (b *Batch) Anywhere(holds bool) bool {
	if holds {
		return b.Total(1) > 0
	}
	return b.Total(0) > 0
}

// Pool merges the ranks' values.
func Pool[T any](b *Batch, own T, merge func(a, b T) T) T {
	all, err := ranks.Reduce(b.Team, own, func(a, b T) (T, error) { return merge(a, b), nil })
	if err != nil {
		return own
	}
	return all
}

// Common returns rank 0's value. Another processor might have rounded it otherwise.
func Common[T any](b *Batch, own T) T {
	first, err := ranks.First(b.Team, own)
	if err != nil {
		return own
	}
	return first
}

// means averages some figures over the ranks, by their rows.
func (b *Batch) means(own []float64) []float64 {
	if b.Team.Size() > 1 {
		floats.Scale(float64(b.Rows())/b.Total(float64(b.Rows())), own)
		_ = b.Team.Combine(own, nil, nil)
	}
	return own
}

// sampled picks this rank's share of a pooled sample from so many rows. The golden ratio's steps keep in time with no period of the data.
func (b *Batch) sampled(rows, width int) (picked []int) {
	share := float64(min(pooledRows, pooledCells/width)) / b.Total(float64(rows))
	for row := range rows {
		if _, place := math.Modf(float64(row) * math.Phi); place < share {
			picked = append(picked, row)
		}
	}
	return picked
}

func (b *Batch) gatherRows(values []float64, width int, rows []int) []float64 {
	var own []float64
	for _, row := range rows {
		own = append(own, values[row*width:][:width]...)
	}
	return Pool(b, own, func(a, b []float64) []float64 { return append(a, b...) })
}

// sample returns rows of x from all the ranks.
func (b *Batch) sample(x *graph.Array) *graph.Array {
	if b.Team.Size() == 1 {
		return x
	}
	rows, width := x.Dims()
	values := b.gatherRows(x.Data(), width, b.sampled(rows, width))
	return graph.NewArray(values, len(values)/width, width)
}

// LabelSample returns features and labels from all the ranks, with each one's least and greatest label among them.
func (b *Batch) LabelSample(y []float64) (*graph.Array, []float64) {
	if b.Team.Size() == 1 {
		return b.X, y
	}
	var labelled []int
	for row, v := range y {
		if !math.IsNaN(v) {
			labelled = append(labelled, row)
		}
	}
	low, high := extremes(y)
	rows := []int{slices.Index(y, low), slices.Index(y, high)}
	for _, i := range b.sampled(len(labelled), b.Features()) {
		rows = append(rows, labelled[i])
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	y = b.gatherRows(y, 1, rows)
	return graph.NewArray(b.gatherRows(b.X.Data(), b.Features(), rows), len(y), b.Features()), y
}

// moments are those of each feature, over some rows.
type moments struct {
	rows       float64
	centre, sd []float64
}

// merge follows Chan, Golub and LeVeque, with no square that could overflow.
func (m moments) merge(other moments) moments {
	share := other.rows / (m.rows + other.rows)
	for j := range m.centre {
		gap := other.centre[j] - m.centre[j]
		within := math.Hypot(math.Sqrt(1-share)*m.sd[j], math.Sqrt(share)*other.sd[j])
		m.centre[j], m.sd[j] = m.centre[j]+share*gap, math.Hypot(within, math.Sqrt(share*(1-share))*gap)
	}
	m.rows += other.rows
	return m
}

// scaling measures the filled features of all the ranks.
func (b *Batch) scaling(ccrf bool) FeatureScaling {
	s := NewFeatureScaling(b.X, ccrf)
	if b.Team.Size() == 1 || ccrf {
		return s
	}
	own := moments{float64(b.Rows()), s.Centre, make([]float64, len(s.Centre))}
	for j, factor := range s.Factor {
		if factor != 0 {
			own.sd[j] = 1 / factor
		}
	}
	all := Pool(b, own, moments.merge)
	for j, sd := range all.sd {
		if s.Centre[j], s.Factor[j] = all.centre[j], 0; Varies(sd, all.centre[j]) {
			s.Factor[j] = 1 / sd
		}
	}
	return s
}
