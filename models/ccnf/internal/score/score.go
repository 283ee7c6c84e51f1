// Package score compares predictions with held-out labels, and holds the baseline to compare them with.
package score

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// HeldOut is the predictions of some labels, and their joint log density.
type HeldOut struct {
	dataset.Estimate
	LogLikelihood float64
}

// HoldOut predicts and scores the labels y that are not among those given, which may be nil.
func HoldOut(p *field.Part, t *field.Target, y, given []float64, level tabular.Level) (*HeldOut, error) {
	prediction, err := p.PredictEither(t, given)
	if err != nil {
		return nil, err
	}
	logLikelihood, err := p.LogLikelihood(t, y, given)
	return &HeldOut{prediction.Estimate(t.Name, level), logLikelihood}, err
}

// NewHeldOut returns so many rows, none of them predicted yet.
func NewHeldOut(name string, rows int) *HeldOut {
	missing := tabular.Missing
	return &HeldOut{Estimate: dataset.Estimate{Name: name, Mean: missing(rows), SD: missing(rows), Lo: missing(rows), Hi: missing(rows)}}
}

// Merge takes over one fold: its row i goes to rows[i], unless that is negative.
func (h *HeldOut) Merge(fold *HeldOut, rows []int) {
	h.LogLikelihood += fold.LogLikelihood
	for i, row := range rows {
		if row >= 0 {
			h.Mean[row], h.SD[row], h.Lo[row], h.Hi[row] = fold.Mean[i], fold.SD[i], fold.Lo[i], fold.Hi[i]
		}
	}
}

// Figures says how well some labels were predicted. ccnf.Score describes them.
type Figures struct {
	Labels                                                  int
	RMSE, Pearson, SequencePearson, LogLikelihood, Coverage float64
}

// Of compares h with the labels of the sequences that begin at starts.
func Of(h *HeldOut, y []float64, starts []int) Figures {
	var s Figures
	var labels, means []float64
	varying := 0
	for i, end := range starts[1:] {
		first := len(labels)
		for row := starts[i]; row < end; row++ {
			if math.IsNaN(y[row]) {
				continue
			}
			if labels, means = append(labels, y[row]), append(means, h.Mean[row]); h.Lo[row] <= y[row] && y[row] <= h.Hi[row] {
				s.Coverage++
			}
		}
		if standardised(labels[first:]) != nil {
			s.SequencePearson += pearson(labels[first:], means[first:])
			varying++
		}
	}
	n := float64(len(labels))
	s.Labels, s.RMSE, s.Coverage, s.LogLikelihood = len(labels), floats.Distance(labels, means, 2)/math.Sqrt(n), s.Coverage/n, h.LogLikelihood/n
	s.Pearson, s.SequencePearson = pearson(labels, means), s.SequencePearson/float64(max(varying, 1))
	return s
}

// standardised returns nil if the values differ by no more than rounding.
func standardised(values []float64) []float64 {
	if len(values) < 2 {
		return nil
	}
	centre, sd := tabular.Spread(values)
	if sd == 0 {
		return nil
	}
	return field.TargetScaling{Origin: centre, Width: sd}.Scaled(values)
}

func pearson(a, b []float64) float64 {
	if a, b = standardised(a), standardised(b); a == nil || b == nil {
		return 0
	}
	return floats.Dot(a, b) / float64(len(a))
}
