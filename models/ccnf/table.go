package ccnf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset"
)

// Columns gives the columns of a table their roles. Only Targets is needed.
type Columns struct {
	Targets  []string // an empty cell is a missing label
	Features []string // nil: every column without another role, sorted by name
	Ignore   []string

	Sequence string   // "": the table is one sequence
	Time     string   // for lags; "": rows are in order
	Node     string   // the names that edge files use
	Grid     []string // none, or the columns that hold each node's row and column
}

// schema is what a model remembers of its table.
type schema struct {
	Encoder     *dataset.Encoder `json:"encoder"`
	Layout      dataset.Layout   `json:"layout"`
	Node        string           `json:"node,omitempty"`
	Grid        []string         `json:"grid,omitempty"`
	Coordinates []string         `json:"coordinates,omitempty"` // of all knn and rbf types
}

// check validates a schema that was read from a file. It may be nil.
func (s *schema) check(features int) error {
	if s != nil && (s.Encoder == nil || max(s.Encoder.Width(), 1) != features || len(s.Grid) != 0 && len(s.Grid) != 2) {
		return errors.New("its columns do not match its weights")
	}
	return nil
}

// Columns returns the roles that the columns had in training. It is empty but
// for the targets if the model was not fitted to a table.
func (m *Model) Columns() Columns {
	columns := Columns{Targets: m.Targets()}
	if s := m.schema; s != nil {
		columns.Features, columns.Grid = s.Encoder.Columns(), slices.Clone(s.Grid)
		columns.Sequence, columns.Time, columns.Node = s.Layout.Sequence, s.Layout.Time, s.Node
	}
	return columns
}

// FitTable is [Fit] for a table, with any number of targets, which are fitted
// side by side. The model remembers the columns, and the edges of any files.
func FitTable(ctx context.Context, table *dataset.Table, columns Columns, config Config) (*Model, *Result, error) {
	job, _, err := tableJob(table, columns, config)
	if err != nil {
		return nil, nil, err
	}
	return job.fit(ctx)
}

func tableJob(t *dataset.Table, columns Columns, config Config) (*job, *frame, error) {
	if err := config.check(); err != nil {
		return nil, nil, err
	}
	s, targets, err := newSchema(t, columns, config.CCRF)
	if err != nil {
		return nil, nil, err
	}
	types := config.edgeTypes()
	for k := range types.all {
		if err := s.resolve(&types.all[k], t, targets); err != nil {
			return nil, nil, fmt.Errorf("edges %q: %w", types.all[k], err)
		}
	}
	f, err := s.frame(t, types)
	if err != nil {
		return nil, nil, err
	}
	s.Layout = f.series.Layout
	for k := range types.all {
		if err := f.loadLinks(&types.all[k]); err != nil {
			return nil, nil, err
		}
	}
	config.Similarity, config.Sparsity = types.all[:types.similarity], types.all[types.similarity:]
	j := &job{config: config, sequences: f.sequences, names: targets, schema: s, notes: f.notes}
	for _, name := range targets {
		y, err := f.labels(name)
		if err != nil {
			return nil, nil, err
		}
		j.labels = append(j.labels, y)
	}
	return j, f, nil
}

// newSchema checks the roles, and returns the targets as the table spells them.
func newSchema(t *dataset.Table, c Columns, ccrf bool) (s *schema, targets []string, err error) {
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
		slices.SortFunc(c.Features, func(a, b string) int { return compareNames(strings.ToLower(a), strings.ToLower(b)) })
	}
	s = &schema{Layout: dataset.Layout{Sequence: c.Sequence, Time: c.Time}, Node: c.Node, Grid: slices.Clone(c.Grid)}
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

// resolve checks that the table has what an edge type needs, and numbers its coordinates.
func (s *schema) resolve(e *Edges, t *dataset.Table, targets []string) error {
	r := &e.rule
	switch err := r.check(); {
	case err != nil:
		return err
	case r.onGrid() && len(s.Grid) == 0:
		return errors.New("name the two columns that place each node on the grid with Columns.Grid")
	case r.listed() && s.Node == "":
		return errors.New("name the column that holds the nodes' names with Columns.Node")
	case r.Kind == ownKind:
		return errors.New("a table has no edges of its own: use Links, with a sequence for each link")
	case !r.spatial():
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
