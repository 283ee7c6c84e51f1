package frame

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Columns has the fields of ccnf.Columns, which converts to it.
type Columns struct {
	Targets, Features, Ignore []string
	Sequence, Time, Node      string
	Grid                      []string
	TimeFormat, TimeZone      string
	Step                      dataset.Step
	Log                       []string
}

// Schema is what a model remembers of its table.
type Schema struct {
	Encoder     *dataset.Encoder
	Layout      dataset.Layout
	Node        string
	Grid        []string
	Coordinates []string // of all knn and rbf types
}

// Check validates a schema that was read from a file. It may be nil.
func (s *Schema) Check(features int) error {
	if s != nil && (s.Encoder == nil || max(s.Encoder.Width(), 1) != features || len(s.Grid) != 0 && len(s.Grid) != 2) {
		return errors.New("its columns do not match its weights")
	}
	return nil
}

// NewSchema checks the roles, and returns the targets as the table spells them.
func NewSchema(t *dataset.Table, c Columns, ccrf bool) (s *Schema, targets []string, err error) {
	switch {
	case t == nil || t.Len() == 0:
		return nil, nil, errors.New("the table has no rows")
	case len(c.Targets) == 0:
		return nil, nil, errors.New("no target: name the column to be predicted")
	case len(c.Grid) != 0 && len(c.Grid) != 2:
		return nil, nil, fmt.Errorf("a grid needs two columns, its rows and its columns, not %q", c.Grid)
	}
	// A key may also be a feature, if it is asked for.
	for _, roles := range []map[string][]string{
		{"target": c.Targets, "ignored": c.Ignore, "sequence": {c.Sequence}, "time": {c.Time}, "node": {c.Node}, "grid": c.Grid},
		{"target": c.Targets, "ignored": c.Ignore, "feature": c.Features},
	} {
		if err := t.CheckRoles(roles); err != nil {
			return nil, nil, err
		}
	}
	if len(c.Features) == 0 {
		if c.Features, err = t.Rest(slices.Concat(c.Targets, c.Ignore, c.Grid, []string{c.Sequence, c.Time, c.Node})...); err != nil {
			return nil, nil, err
		}
		// The random start follows the features' order, and a file's order of columns must not change the model.
		slices.SortFunc(c.Features, tabular.CompareColumns)
	}
	layout := dataset.Layout{Sequence: c.Sequence, Time: c.Time, TimeFormat: c.TimeFormat, TimeZone: c.TimeZone, Step: c.Step, Snap: !c.Step.IsZero()}
	s = &Schema{Layout: layout, Node: c.Node, Grid: slices.Clone(c.Grid)}
	if s.Encoder, err = dataset.NewEncoder(t, c.Features); err != nil {
		return nil, nil, err
	}
	if ccrf && len(s.Encoder.Features) == 0 {
		return nil, nil, errors.New("the CCRF needs at least one feature: a prediction of the target")
	}
	for _, feature := range s.Encoder.Features {
		if ccrf && feature.Categories != nil {
			return nil, nil, fmt.Errorf("column %q is text, but each feature of the CCRF must be a prediction of the target", feature.Name)
		}
	}
	targets, err = t.Select(c.Targets...)
	return s, targets, err
}

// Resolve checks that the table has what an edge type needs, and numbers its coordinates.
func (s *Schema) Resolve(e *edges.Type, t *dataset.Table, targets []string) error {
	r := &e.Rule
	switch err := r.Check(); {
	case err != nil:
		return err
	case r.OnGrid() && len(s.Grid) == 0:
		return errors.New("name the two columns that place each node on the grid with Columns.Grid")
	case r.Listed() && s.Node == "":
		return errors.New("name the column that holds the nodes' names with Columns.Node")
	case r.Kind == edges.Own:
		return errors.New("a table has no edges of its own: use Links, with a sequence for each link")
	case !r.Spatial():
		return nil
	case r.Names == nil:
		return errors.New("a table's columns go by name: use ParseEdges, as in knn:5:x,y")
	}
	names, err := t.Select(r.Names...)
	if err != nil {
		return err
	}
	r.Names, r.Columns = names, nil
	for _, name := range names {
		if slices.Contains(targets, name) {
			return fmt.Errorf("%q is a target, which is not known when predicting", name)
		}
		if !slices.Contains(s.Coordinates, name) {
			s.Coordinates = append(s.Coordinates, name)
		}
		r.Columns = append(r.Columns, slices.Index(s.Coordinates, name))
	}
	return nil
}
