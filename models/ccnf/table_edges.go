package ccnf

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/seawhip/seawhip/dataset"
)

// loadLinks reads a type's file, if it has one, and checks its links for training.
func (f *frame) loadLinks(e *Edges) (err error) {
	place := e.linkPlace
	switch e.rule.Kind {
	case fileKind:
		e.links, place, err = f.readLinks(e.rule.Source)
	case linksKind:
		err = e.links.check(place)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	f.notes = append(f.notes, e.links.noteIdle(f.sequences, place)...)
	return e.links.checkNodes(f.sequences, place)
}

// readLinks reads an edge file, and returns with it the place of each link.
func (f *frame) readLinks(path string) (*linkList, func(i int) string, error) {
	t, err := readEdgeTable(path, f.table.Options())
	if err != nil {
		return nil, nil, err
	}
	f.notes = append(f.notes, t.Notes()...)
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
	links := make([]Link, t.Len())
	for i := range links {
		links[i] = Link{From: starts[i], To: ends[i], Weight: weights[i]}
	}
	if name := f.series.Layout.Sequence; name != "" && t.Has(name) {
		used = append(used, name)
		owners := column(name)
		for i := range links {
			links[i].Sequence = norm.NFC.String(owners.Text(i)) // as a sequence's key is
		}
	}
	if unused, err := t.Rest(used...); err == nil && len(unused) > 0 {
		f.notes = append(f.notes, fmt.Sprintf("%s: the columns %q are not used; an edge file has from, to, weight and the sequence column.", path, unused))
	}
	list := newLinkList(links)
	return list, t.Place, list.check(t.Place)
}

// readEdgeTable reads a file with the options of the data, but for the header:
// an edge file often has one where the data have none.
func readEdgeTable(path string, options dataset.Options) (*dataset.Table, error) {
	header := options.Header
	options.Header, options.Array = dataset.DetectHeader, ""
	t, err := dataset.ReadFile(path, &options)
	if header == dataset.DetectHeader || err == nil && t.Has("from") {
		return t, err
	}
	options.Header = header
	return dataset.ReadFile(path, &options)
}
