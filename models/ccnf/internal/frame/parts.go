package frame

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A heading is what one rank's table has for features.
type heading struct {
	source   string
	features []dataset.Feature
	empty    []bool // by feature: it has no value, and so may be of either kind
}

func (h heading) names() []string { return (&dataset.Encoder{Features: h.features}).Columns() }

// Pool gives the schema the categories of all the ranks' tables, and refuses tables whose features differ.
func (s *Schema) Pool(team *ranks.Team, t *dataset.Table) error {
	if team.Size() == 1 {
		return nil
	}
	own := heading{source: t.Source(), features: s.Encoder.Features}
	for _, f := range own.features {
		column, err := t.Column(f.Name)
		if err != nil {
			return err
		}
		own.empty = append(own.empty, !slices.ContainsFunc(sequence.Indices(t.Len()), func(row int) bool { return !column.Missing(row) }))
	}
	all, err := ranks.Gather(team, own)
	if err != nil {
		return err
	}
	for _, h := range all {
		for _, pair := range [][2]heading{{h, all[0]}, {all[0], h}} {
			others := pair[1].names()
			if j := slices.IndexFunc(pair[0].features, func(f dataset.Feature) bool { return !slices.Contains(others, f.Name) }); j >= 0 {
				return fmt.Errorf("%s has the column %q, which %s lacks", pair[0].source, pair[0].features[j].Name, pair[1].source)
			}
		}
	}
	pooled := slices.Clone(own.features)
	for j := range pooled {
		if pooled[j].Categories, err = pooledCategories(all, j); err != nil {
			return err
		}
	}
	s.Encoder.Features = pooled
	return nil
}

// pooledCategories returns nil for a feature that is numbers.
func pooledCategories(all []heading, j int) ([]string, error) {
	var text, numbers string // a table of each kind
	var spellings []string
	for _, h := range all {
		if f := h.features[j]; f.Categories != nil {
			text, spellings = h.source, append(spellings, f.Categories...)
		} else if !h.empty[j] {
			numbers = h.source
		}
	}
	name := all[0].features[j].Name
	switch {
	case text == "":
		return nil, nil
	case numbers != "":
		return nil, fmt.Errorf("column %q is text in %s, but numbers in %s", name, text, numbers)
	}
	// The encoder knows which spellings are one category. Each stands twice, since text that never repeats is refused.
	t, err := dataset.New(dataset.Texts(name, slices.Repeat(spellings, 2)))
	if err != nil {
		return nil, err
	}
	e, err := dataset.NewEncoder(t, []string{name})
	if err != nil {
		return nil, fmt.Errorf("all parts together: %w", err)
	}
	return e.Features[0].Categories, nil
}

// An outline is one rank's sequences, without their values.
type outline struct {
	source string
	step   dataset.Step
	keys   []string
	nodes  [][]string // by sequence, if any edges are listed
}

// Meet refuses ranks whose tables share a sequence or differ in their step. It learns the others' nodes, which a list of edges may name.
func (f *Frame) Meet(team *ranks.Team, types edges.Types) error {
	if team.Size() == 1 {
		return nil
	}
	own := outline{source: f.Table.Source(), step: f.Series.Layout.Step}
	listed := slices.ContainsFunc(types.All, func(e edges.Type) bool { return e.Rule.Listed() })
	for _, s := range f.Sequences {
		if own.keys = append(own.keys, s.Name); listed {
			own.nodes = append(own.nodes, s.Nodes)
		}
	}
	all, err := ranks.Gather(team, own)
	if err != nil {
		return err
	}
	homes := map[string]string{}
	for rank, o := range all {
		if f.lags && o.step != all[0].step {
			return fmt.Errorf("the time step is %v in %s, but %v in %s; set one with Columns.Step", all[0].step, all[0].source, o.step, o.source)
		}
		for i, key := range o.keys {
			if home, found := homes[key]; found && f.Series.Layout.Sequence != "" {
				return fmt.Errorf("sequence %q is in both %s and %s; a sequence must lie in one part", key, home, o.source)
			}
			if homes[key] = o.source; listed && rank != team.Rank() {
				f.elsewhere = append(f.elsewhere, sequence.Sequence{Name: key, Nodes: o.nodes[i], X: mat.NewVecDense(len(o.nodes[i]), nil)})
			}
		}
	}
	return nil
}

// CheckPart refuses a rank's table that has too few labels to take its share.
func (f *Frame) CheckPart(target string, y []float64, fewest int) error {
	if n := tabular.CountPresent(y); n < fewest {
		return fmt.Errorf("%s has %d labels of %q, and each part needs at least %d", f.Table.Source(), n, target, fewest)
	}
	return nil
}
