package dataset

import (
	"cmp"
	"errors"
	"io"
	"iter"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
)

// followedRows is the most rows in one of Follow's tables.
const followedRows = 1 << 12

// Follow reads a text table from a pipe in constant memory. Whenever it would have to wait, it yields the rows that
// have arrived, as a table whose messages give their lines in the whole. An error is the last thing that it yields.
//
// The separator and the header are found from the lines that are there when the first row is. A decimal mark
// or an order of day and month holds from the first table that shows it. No last row is taken for a note.
func Follow(r io.Reader, name string, options *Options) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		f := &follower{name: name, yield: yield}
		if options != nil {
			f.options = *options
		}
		err := f.read(r)
		if f.flush() && err != nil {
			yield(nil, err)
		}
	}
}

// A follower is a sink that hands on its rows in small tables.
type follower struct {
	name    string
	options Options
	missing cell.Marks
	yield   func(*Table, error) bool
	file    *sniff.Table
	sink    *rowSink
	started bool
	stopped bool
}

var errStopped = errors.New("no more rows are wanted")

func (f *follower) read(r io.Reader) error {
	parsed, err := f.options.parse()
	if err != nil {
		return err
	}
	if f.file, err = sniff.Follow(r, cmp.Or(f.name, "the table"), parsed, f.flush); err != nil {
		return err
	}
	f.missing = parsed.Missing
	f.sink = f.newSink()
	return f.file.ReadRows(f)
}

func (f *follower) newSink() *rowSink {
	return newRowSink(f.file, &origin{name: f.name, options: f.options, missing: f.missing})
}

func (f *follower) Empty(count int) error { return f.sink.Empty(count) }

func (f *follower) Row(cells []string, line int) error {
	if f.sink.rows == followedRows && !f.flush() {
		return errStopped
	}
	return f.sink.Row(cells, line)
}

// flush yields the rows that there are, and reports whether more are wanted.
func (f *follower) flush() bool {
	if f.stopped || f.sink == nil || f.sink.rows == 0 {
		return !f.stopped
	}
	t, names := f.sink.table, f.file.Names
	for j := 0; f.file.Names == nil && j < f.file.Width; j++ {
		names = append(names, cell.DefaultName(j))
	}
	var trailing []emptyRun
	if n := len(t.empty); n > 0 && t.empty[n-1].before == f.sink.rows {
		trailing = []emptyRun{{0, t.empty[n-1].count}}
	}
	t.setFileColumns(f.sink.finish(names))
	if f.started {
		t.notes = nil
	} else {
		t.note(f.file.Notes...)
	}
	f.learn(t)
	f.sink, f.started = f.newSink(), true
	f.sink.table.empty = trailing
	f.stopped = !f.yield(t, nil)
	return !f.stopped
}

// learn keeps what a table shows of the decimal mark and of the order of dates, which a later one may leave open.
func (f *follower) learn(t *Table) {
	if f.options.Decimal == 0 {
		if marks := t.origin.allMarks(); marks.commas > 0 && marks.points == 0 {
			f.options.Decimal = ','
		} else if marks.points > 0 && marks.commas == 0 {
			f.options.Decimal = '.'
		}
	}
	for _, c := range t.columns {
		for row := 0; row < c.Len() && f.options.DateOrder == "" && calendar.HasDayOrMonthFirst(c.Text(row)); row++ {
			f.options.DateOrder = DateOrder(calendar.OrderOf(c.Text(row)))
		}
	}
}
