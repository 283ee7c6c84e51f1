package ccnf

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Model is a fitted CCNF, for one target or for several. It never changes, and
// is safe for concurrent use. All that goes in and out is in the user's units.
type Model struct {
	types    edgeTypes
	degrees  []float64 // each type's mean degree in training
	features featureScaling
	targets  []*target
	schema   *schema // nil unless it was fitted to a table
}

// target is the part of a model that predicts one column.
type target struct {
	Name    string        `json:"name"`
	Scaling targetScaling `json:"scaling"`
	// Spread is the factor on the field's marginal sd when no label is given.
	Spread     float64      `json:"spread"`
	Importance []float64    `json:"importance"`
	Training   TargetResult `json:"training"`

	field *weights
	mean  *weights // nil: the field's own
}

// predictor returns the weights whose mean predicts when no label is given.
func (t *target) predictor() *weights {
	if t.mean != nil {
		return t.mean
	}
	return t.field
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
	i := slices.IndexFunc(m.targets, func(t *target) bool { return strings.EqualFold(t.Name, name) })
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
	replacements := make([]Edges, len(lists))
	for i, links := range lists {
		replacements[i].links = newLinkList(slices.Clone(links))
		if err := replacements[i].links.check(linkNumber); err != nil {
			return nil, fmt.Errorf("list %d: %w", i, err)
		}
	}
	return m.withLists(replacements)
}

// withLists replaces the links of the first listed types, and their sources where the new ones have any.
func (m *Model) withLists(lists []Edges) (*Model, error) {
	changed, used := *m, 0
	changed.types.all = slices.Clone(m.types.all)
	for k, e := range changed.types.all {
		if e.rule.listed() && used < len(lists) {
			if changed.types.all[k] = lists[used]; lists[used].rule.Source == "" {
				changed.types.all[k].rule = e.rule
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
