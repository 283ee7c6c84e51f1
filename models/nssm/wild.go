package nssm

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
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

// places gathers where the wild values are. It is safe for concurrent use.
type places struct {
	mutex sync.Mutex
	list  []string
}

func (p *places) add(output, place string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.list = append(p.list, output+" at "+place)
}

func (p *places) note() []string {
	const listed = 5
	if len(p.list) == 0 {
		return nil
	}
	slices.SortFunc(p.list, tabular.CompareKeys)
	note := "Wild values, taken as missing: " + strings.Join(p.list[:min(len(p.list), listed)], "; ")
	if len(p.list) > listed {
		note += fmt.Sprintf("; and %d more", len(p.list)-listed)
	}
	return []string{note + "."}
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
