package nssm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/series"
)

// withoutSpikes takes the spikes out of a sequence, if the model sets wild values aside.
// With inputs, only the model's own gate can tell what they explain.
func (m *Model) withoutSpikes(raw series.Series) (series.Series, []series.Cell) {
	if !m.ensemble.Gated() || m.Inputs() > 0 {
		return raw, nil
	}
	spikes := raw.Spikes()
	return raw.Without(spikes), spikes
}

// negativeNote points to the log scale if an interval in a table of results goes below zero, where its output never did.
func (m *Model) negativeNote(results *dataset.Table) []string {
	var names []string
	for k := range m.trained.NeverNegative {
		never := !slices.ContainsFunc(m.all(), func(part *Model) bool { return part.trained.NeverNegative == nil || !part.trained.NeverNegative[k] })
		name := m.channels.OutputNames[k]
		if lo, err := results.Matrix([]string{name + "_lo"}, nil); never && err == nil && slices.ContainsFunc(lo.RawMatrix().Data, func(v float64) bool { return v < 0 }) {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	return []string{fmt.Sprintf("Some bounds are negative, though the training data never were. To keep them from that, train with Columns.Log = %q.", strings.Join(names, ","))}
}
