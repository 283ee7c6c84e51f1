// Package start makes the first guess at an NSSM: its states from a window of steps, and its weights by regression.
package start

import (
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/models/internal/cdhmm"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
)

// Policy holds the constants of a start. The search gives their values, and the reasons.
type Policy struct {
	// Regimes is the contest among HMMs of the states, in blocks of RegimeBlock steps, that starts a fit with regimes.
	Regimes     cdhmm.Contest
	RegimeBlock int

	MostChannels int     // of the outputs, and of the inputs, that a sketch keeps
	Forgotten    float64 // the autocorrelation at which memory ends
	// CollinearPenalty is the ridge on the past in a predictive embedding, and on the hidden units in the first regression.
	CollinearPenalty Penalty
	LinearPenalty    float64
	LeastNoise       float64
}

// A Penalty is PerRow times the number of rows, counting Rows more than there are.
type Penalty struct {
	PerRow float64
	Rows   int
}

func (p Penalty) on(rows int) float64 { return p.PerRow * float64(rows+p.Rows) }

// A Sketch is the training data as the starts see it: complete, and with a bounded number of channels.
type Sketch struct {
	Dwell regimes.Dwell // for a fit with regimes
	series.Series
	// Spectrum holds the variances of the outputs' principal components, largest first.
	Spectrum []float64

	data   series.Series
	policy Policy
}

// NewSketch takes data in standard units.
func NewSketch(data series.Series, policy Policy) *Sketch {
	s := &Sketch{Series: data, data: data, policy: policy}
	s.X, s.Spectrum = regression.Principal(data.Interpolated(), policy.MostChannels)
	if data.U.Cols > policy.MostChannels {
		s.U, _ = regression.Principal(data.U, policy.MostChannels)
	}
	return s
}

// Memory is the lag, at most the given one, by which the outputs have lost most of their autocorrelation.
func (s *Sketch) Memory(most int) int {
	for lag := 1; lag < most; lag += 1 + lag/8 {
		var product, power float64
		for _, rows := range s.Spans() {
			if n := (rows.Len() - lag) * s.X.Cols; n > 0 {
				early, late := s.X.Data[rows.From*s.X.Cols:][:n], s.X.Data[(rows.From+lag)*s.X.Cols:][:n]
				product += kernel.Dot(early, late)
				power += (kernel.Dot(early, early) + kernel.Dot(late, late)) / 2
			}
		}
		if product <= s.policy.Forgotten*power {
			return lag
		}
	}
	return most
}
