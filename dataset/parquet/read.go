// Package parquet lets package dataset read and write Parquet files. Import it for that effect:
//
//	import _ "github.com/seawhip/seawhip/dataset/parquet"
//
// Numbers, booleans, decimals, text, dates and times are read. Nested columns are left out, with a note.
package parquet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/format"
	"github.com/seawhip/seawhip/dataset/internal/limit"

	pq "github.com/parquet-go/parquet-go"
)

func init() { format.ReadParquet, format.WriteParquet = read, write }

// pandasIndex is the name under which pandas saves an index that has none.
const pandasIndex = "__index_level_"

func read(r *io.SectionReader) (t *format.Table, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			t, err = nil, fmt.Errorf("the Parquet file is damaged (%v)", fault)
		}
	}()
	file, err := pq.OpenFile(r, r.Size(), pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("the Parquet file is truncated or damaged: %w", err)
	}
	columns := file.Root().Columns()
	t = &format.Table{Rows: int(min(file.NumRows(), limit.Rows+1))}
	size := 8 * int64(t.Rows) * int64(len(columns))
	if err := limit.Check(t.Rows, len(columns), size); err != nil {
		return nil, err
	}
	zones := pandasZones(file)
	for _, c := range columns {
		if !c.Leaf() || c.Repeated() {
			t.Notes = append(t.Notes, fmt.Sprintf("left out the column %s, which holds lists or records", cell.Quote(c.Name())))
			continue
		}
		var column format.Column
		d, err := newDecoder(file, c, zones[c.Name()])
		if err == nil {
			column, err = readColumn(c, d, t.Rows, &size)
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", cell.Quote(c.Name()), err)
		}
		column.Name, column.Unnamed = strings.TrimSpace(c.Name()), strings.HasPrefix(c.Name(), pandasIndex)
		if c.Name() == pandasIndex+"0__" && file.Root().Column("index") == nil {
			column.Name = "index"
		}
		t.Columns = append(t.Columns, column)
	}
	if t.Rows <= 0 || t.Columns == nil {
		return nil, errors.New("there are no rows of data")
	}
	return t, nil
}

// pandasZones returns the zones that pandas recorded for columns of instants. Parquet itself has only UTC.
func pandasZones(file *pq.File) map[string]*time.Location {
	var about struct {
		Columns []struct {
			Name     string `json:"field_name"`
			Metadata struct{ Timezone string }
		}
	}
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &about) // without it, the times are right all the same
	zones := map[string]*time.Location{}
	for _, c := range about.Columns {
		zones[c.Name], _ = calendar.LoadZone(c.Metadata.Timezone)
	}
	return zones
}

// readColumn adds the bytes of any text to size.
func readColumn(c *pq.Column, d decoder, rows int, size *int64) (format.Column, error) {
	column, n := format.Column{Stride: 1}, 0
	if d.number == nil {
		column.Texts = new(cell.Texts)
	} else {
		column.Numbers = make([]float64, 0, max(rows, 0))
	}
	err := eachValue(c, func(v pq.Value) error {
		switch n++; {
		case n > rows:
			return errRowCount
		case d.number != nil && v.IsNull():
			column.Numbers = append(column.Numbers, math.NaN())
		case d.number != nil:
			column.Numbers = append(column.Numbers, d.number(v))
		case v.IsNull():
			column.Texts.Add("")
		default:
			text := d.text(v)
			column.Texts.Add(text)
			*size += int64(len(text))
		}
		return limit.Check(0, 0, *size)
	})
	if err == nil && n < rows {
		err = errRowCount
	}
	return column, err
}

var errRowCount = errors.New("the file is damaged: the column has another number of rows than the table")

func eachValue(c *pq.Column, take func(pq.Value) error) error {
	pages := c.Pages()
	defer pages.Close() //nolint:errcheck // only read
	buffer := make([]pq.Value, 1<<10)
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for values := page.Values(); err == nil; {
			var n int
			n, err = values.ReadValues(buffer)
			for _, v := range buffer[:n] {
				if err := take(v); err != nil {
					return err
				}
			}
		}
		if pq.Release(page); !errors.Is(err, io.EOF) {
			return err
		}
	}
}
