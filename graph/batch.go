package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A dataLeaf is one data node as an objective sees it.
type dataLeaf struct {
	built   *op.Source // in the user's graph
	all     standIn    // all the rows: those, or what SetData gave
	batch   op.Source
	current *op.Source // what the plans read
}

func newDataLeaf(n *op.Node) *dataLeaf {
	return &dataLeaf{built: n.Source, all: standIn{n.Source, n.Shape}, current: &op.Source{Name: n.Source.Name, Kind: op.Data}}
}

// SetData gives the objective other data, with any number of rows. Data nodes that
// the feed does not name keep their values. On an error nothing changes.
func (o *Objective) SetData(feed Feed) error {
	fed, err := o.graph.checkFeed(feed)
	if err != nil {
		return err
	}
	choose := func(d *dataLeaf) standIn {
		if values, ok := fed[d.built]; ok {
			return values
		}
		return d.all
	}
	if err := o.useData(choose); err != nil {
		return err
	}
	for _, d := range o.data {
		d.all = choose(d)
	}
	o.order = nil
	return nil
}

// Rows returns the number of rows in the cost's first data node, or 0 if it has none.
func (o *Objective) Rows() int {
	if len(o.data) == 0 {
		return 0
	}
	return o.data[0].all.shape.Dims[0]
}

// SetBatch restricts every data node to the given rows; nil means all of them.
// The data nodes must all have the same number of rows. If the cost depends on their
// order, as through [Node.Lag], the rows must be consecutive.
func (o *Objective) SetBatch(rows []int) error {
	if rows == nil {
		return o.useData(func(d *dataLeaf) standIn { return d.all })
	}
	if err := o.checkBatch(rows); err != nil {
		return err
	}
	return o.useData(func(d *dataLeaf) standIn { return d.take(&d.batch, rows) })
}

// take copies some rows into a source.
func (d *dataLeaf) take(into *op.Source, rows []int) standIn {
	width := d.all.shape.Width()
	into.Values = slices.Grow(into.Values[:0], len(rows)*width)
	for _, row := range rows {
		into.Values = append(into.Values, d.all.source.Values[row*width:(row+1)*width]...)
	}
	return standIn{into, d.all.shape.With(0, len(rows))}
}

func (o *Objective) checkBatch(rows []int) error {
	if len(rows) == 0 {
		return errors.New("the batch is empty")
	}
	for _, d := range o.data {
		if n := d.all.shape.Dims[0]; n != o.Rows() {
			return fmt.Errorf("batches need data of one length, but %q has %d rows and %q has %d", o.data[0].built.Name, o.Rows(), d.built.Name, n)
		}
	}
	if i := slices.IndexFunc(rows, func(row int) bool { return row < 0 || row >= o.Rows() }); i >= 0 {
		return fmt.Errorf("the batch asks for row %d of %d", rows[i], o.Rows())
	}
	for i, row := range rows {
		if row != rows[0]+i {
			return o.checkShuffling(len(rows))
		}
	}
	return nil
}
