// Package score compares predictions with held-out labels, and holds the baseline to compare them with.
package score

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Figures says how well some labels were predicted. ccnf.Score describes them.
type Figures struct {
	Labels                                                  int
	RMSE, Pearson, SequencePearson, LogLikelihood, Coverage float64
}

// Of compares h with the labels of the sequences that begin at starts.
func Of(h *field.HeldOut, y []float64, starts []int, level tabular.Level) Figures {
	reach := level.Reach()
	var s Figures
	var labels, means []float64
	varying := 0
	for i, end := range starts[1:] {
		first := len(labels)
		for row := starts[i]; row < end; row++ {
			if math.IsNaN(y[row]) {
				continue
			}
			labels, means = append(labels, y[row]), append(means, h.Mean[row])
			miss := y[row] - h.Mean[row]
			if s.RMSE += miss * miss; math.Abs(miss) <= reach*h.SD[row] {
				s.Coverage++
			}
		}
		if spread(labels[first:]) {
			s.SequencePearson += pearson(labels[first:], means[first:])
			varying++
		}
	}
	n := float64(len(labels))
	s.Labels, s.RMSE, s.Coverage, s.LogLikelihood = len(labels), math.Sqrt(s.RMSE/n), s.Coverage/n, h.LogLikelihood/n
	s.Pearson, s.SequencePearson = pearson(labels, means), s.SequencePearson/float64(max(varying, 1))
	return s
}

// spread reports whether the values differ by more than rounding.
func spread(values []float64) bool {
	if len(values) < 2 {
		return false
	}
	mean, sd := stat.PopMeanStdDev(values, nil)
	return field.Varies(sd, mean)
}

func pearson(a, b []float64) float64 {
	if !spread(a) || !spread(b) {
		return 0
	}
	return stat.Covariance(a, b, nil) / stat.StdDev(a, nil) / stat.StdDev(b, nil)
}
