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
	starts  []int      // the first row of each sequence and then the number of rows, if batches are sequences of its rows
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
	o.units, o.order = nil, nil
	return nil
}

// Rows returns the number of rows in the cost's first data node, or 0 if it has none. If the
// cost has a [Scan] whose Lengths are data, it returns the number of sequences.
func (o *Objective) Rows() int { return o.batchUnits().count }

// SetBatch restricts every data node to the given rows; nil means all of them.
// The data nodes must all have the same number of rows. If the cost depends on their
// order, as through [Node.Lag], the rows must be consecutive.
//
// If the cost has a [Scan] whose Lengths are data, a batch is whole sequences. Each data
// node must then have a row for each step, or for each sequence.
func (o *Objective) SetBatch(rows []int) error {
	if rows == nil {
		return o.useData(func(d *dataLeaf) standIn { return d.all })
	}
	if err := o.checkBatch(rows); err != nil {
		return err
	}
	return o.useData(func(d *dataLeaf) standIn { return d.take(&d.batch, rows) })
}

// take copies some rows, or sequences, into a source.
func (d *dataLeaf) take(into *op.Source, units []int) standIn {
	width, rows := d.all.shape.Width(), 0
	into.Values = slices.Grow(into.Values[:0], len(units)*width)
	for _, unit := range units {
		from, to := unit, unit+1
		if d.starts != nil {
			from, to = d.starts[unit], d.starts[unit+1]
		}
		into.Values, rows = append(into.Values, d.all.source.Values[from*width:to*width]...), rows+to-from
	}
	return standIn{into, d.all.shape.With(0, rows)}
}

func (o *Objective) checkBatch(rows []int) error {
	units := o.batchUnits()
	if len(rows) == 0 {
		return errors.New("the batch is empty")
	}
	if units.err != nil {
		return units.err
	}
	if i := slices.IndexFunc(rows, func(row int) bool { return row < 0 || row >= units.count }); i >= 0 {
		return fmt.Errorf("the batch asks for %s %d of %d", units.name, rows[i], units.count)
	}
	for i, row := range rows {
		if row != rows[0]+i {
			return o.checkShuffling(len(rows))
		}
	}
	return nil
}

// batchUnits are the rows or the sequences of the data.
type batchUnits struct {
	name    string
	count   int
	lengths []*dataLeaf // of the scans, if the units are sequences
	err     error       // why the data cannot be divided so
}

func (o *Objective) batchUnits() *batchUnits {
	if o.units != nil {
		return o.units
	}
	u := &batchUnits{name: "row"}
	for _, n := range op.Sorted(o.cost) {
		if _, ok := n.Prim.(op.Scan); ok {
			if i := slices.IndexFunc(o.data, func(d *dataLeaf) bool { return d.built == n.In[op.LengthsOperand].Source }); i >= 0 {
				u.name, u.lengths = "sequence", append(u.lengths, o.data[i])
			}
		}
	}
	for _, d := range o.data {
		first := slices.Concat(u.lengths, o.data[:1])[0]
		u.count = first.all.shape.Dims[0]
		if err := u.divide(d, first); u.err == nil {
			u.err = err
		}
	}
	o.units = u
	return u
}

// divide finds where each unit starts in a data node.
func (u *batchUnits) divide(d, first *dataLeaf) error {
	rows := d.all.shape.Dims[0]
	if d.starts = nil; rows == u.count {
		return nil
	}
	for _, lengths := range u.lengths {
		values, starts := lengths.all.source.Values, []int{0}
		if len(values) != u.count || op.CheckLengths(values, rows) != nil {
			continue
		}
		for i, length := range values {
			starts = append(starts, starts[i]+int(length))
		}
		if d.starts != nil && !slices.Equal(d.starts, starts) {
			return fmt.Errorf("batches cannot tell which scan's Lengths divide %q, as two add up to its %d rows", d.built.Name, rows)
		}
		d.starts = starts
	}
	switch {
	case d.starts != nil:
		return nil
	case u.lengths != nil:
		return fmt.Errorf("batches need data with a row for each step or each sequence of %q, but %q has %d rows", first.built.Name, d.built.Name, rows)
	}
	return fmt.Errorf("batches need data of one length, but %q has %d rows and %q has %d", first.built.Name, u.count, d.built.Name, rows)
}
