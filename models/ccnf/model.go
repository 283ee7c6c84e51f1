package ccnf

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Model is a fitted CCNF, for one target or for several. It never changes, and
// is safe for concurrent use. All that goes in and out is in the user's units.
type Model struct {
	types    edges.Types
	features field.Features
	targets  []*target
	schema   *frame.Schema // nil unless it was fitted to a table

	borrowedFiller bool // features.Filler was made on loading, and is not saved
}

// target is the part of a model for one column.
type target struct {
	field.Target
	NonNegative bool // no training label was below 0
	Importance  []float64
	Training    TargetResult

	server field.Server
}

var errNotFitted = errors.New("the model is empty: fit one, or load one")

// Targets returns the names of the targets. That of [Fit] is "y".
func (m *Model) Targets() []string {
	var names []string
	for _, t := range m.targets {
		names = append(names, t.Name)
	}
	return names
}

// Target returns the model of one target alone.
func (m *Model) Target(name string) (*Model, error) {
	i := tabular.IndexOf(m.Targets(), name)
	if i < 0 {
		return nil, fmt.Errorf("the model has no target %q, only %q", name, m.Targets())
	}
	single := *m
	single.targets = m.targets[i : i+1]
	return &single, nil
}

// WithLinks returns the same model on a new graph: the lists replace, in
// order, those of its first types that came from [Links] or from a file.
func (m *Model) WithLinks(lists ...[]Link) (*Model, error) {
	replacements := make([]edges.Type, len(lists))
	for i, links := range lists {
		replacements[i].Links = linkListOf(links)
		if err := replacements[i].Links.Check(edges.LinkNumber); err != nil {
			return nil, fmt.Errorf("list %d: %w", i, err)
		}
	}
	return m.withLists(replacements)
}

// withLists replaces the links of the first listed types, and their sources where the new ones have any.
func (m *Model) withLists(lists []edges.Type) (*Model, error) {
	changed, used := *m, 0
	changed.types.All = slices.Clone(m.types.All)
	for k, e := range changed.types.All {
		if e.Rule.Listed() && used < len(lists) {
			if changed.types.All[k] = lists[used]; lists[used].Rule.Source == "" {
				changed.types.All[k].Rule = e.Rule
			}
			used++
		}
	}
	if used == 0 && len(lists) > 0 {
		return nil, errors.New("the model was trained with no edge file or list of links, so there is none to replace")
	}
	if used < len(lists) {
		return nil, fmt.Errorf("there are %d new edge files or lists, but the model was trained with %d", len(lists), used)
	}
	return &changed, nil
}
