package frame

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
)

// LoadLinks reads a type's file, if it has one, and checks its links for training.
func (f *Frame) LoadLinks(e *edges.Type) (err error) {
	place := e.LinkPlace
	switch e.Rule.Kind {
	case edges.File:
		e.Links, place, err = f.ReadLinks(e.Rule.Source)
	case edges.Links:
		err = e.Links.Check(place)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	all := slices.Concat(f.Sequences, f.elsewhere)
	f.Notes = append(f.Notes, e.Links.NoteIdle(all, place)...)
	return e.Links.CheckNodes(all, place)
}

// ReadLinks reads an edge file, and returns with it the place of each link.
func (f *Frame) ReadLinks(path string) (*edges.LinkList, func(i int) string, error) {
	t, err := readEdgeTable(path, f.Table.Options())
	if err != nil {
		return nil, nil, err
	}
	f.Notes = append(f.Notes, t.Notes()...)
	from, to, weight := "from", "to", "weight"
	if !t.Has(from) && t.Has("x1") {
		from, to, weight = "x1", "x2", "x3"
	}
	used := []string{from, to}
	if _, err := t.Select(used...); err != nil {
		return nil, nil, fmt.Errorf("an edge file needs the columns from and to: %w", err)
	}
	column := func(name string) *dataset.Column {
		c, _ := t.Column(name) // it was looked for
		return c
	}
	starts, errStarts := identifiers(column(from))
	ends, errEnds := identifiers(column(to))
	weights, errWeights := slices.Repeat([]float64{1}, t.Len()), error(nil)
	if t.Has(weight) {
		used = append(used, weight)
		if errWeights = column(weight).Complete(); errWeights == nil {
			weights, errWeights = column(weight).Floats()
		}
	}
	if err := errors.Join(errStarts, errEnds, errWeights); err != nil {
		return nil, nil, err
	}
	links := make([]edges.Link, t.Len())
	for i := range links {
		links[i] = edges.Link{From: starts[i], To: ends[i], Weight: weights[i]}
	}
	if name := f.Series.Layout.Sequence; name != "" && t.Has(name) {
		used = append(used, name)
		owners := column(name)
		for i := range links {
			links[i].Sequence = norm.NFC.String(owners.Text(i)) // as a sequence's key is
		}
	}
	if unused, err := t.Rest(used...); err == nil && len(unused) > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%s: the columns %q are not used; an edge file has from, to, weight and the sequence column.", path, unused))
	}
	list := edges.NewLinkList(links)
	return list, t.Place, list.Check(t.Place)
}

// readEdgeTable reads a file with the options of the data, but for those that describe that one file.
// An edge file often has a header where the data have none.
func readEdgeTable(path string, options dataset.Options) (*dataset.Table, error) {
	header := options.Header
	options.Header, options.Array = dataset.DetectHeader, ""
	var none dataset.Options
	options.Skip, options.Keep, options.Sheet, options.Missing = none.Skip, none.Keep, none.Sheet, none.Missing
	t, err := dataset.ReadFile(path, &options)
	if header == dataset.DetectHeader || err == nil && t.Has("from") {
		return t, err
	}
	options.Header = header
	return dataset.ReadFile(path, &options)
}
