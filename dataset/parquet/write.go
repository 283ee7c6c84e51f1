package parquet

import (
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/format"

	pq "github.com/parquet-go/parquet-go"
)

// groupRows bounds the rows that the writer holds in memory.
const groupRows = 1 << 20

// orderedGroup keeps columns in the table's order, where a Group sorts them by name.
type orderedGroup struct {
	pq.Group
	order map[string]int
}

func (g orderedGroup) Fields() []pq.Field {
	return slices.SortedFunc(slices.Values(g.Group.Fields()), func(a, b pq.Field) int { return g.order[a.Name()] - g.order[b.Name()] })
}

func write(w io.Writer, t *format.Table) error {
	root := orderedGroup{pq.Group{}, map[string]int{}}
	encoders := make([]func(row int) pq.Value, len(t.Columns))
	for j, c := range t.Columns {
		var node pq.Node
		node, encoders[j] = newEncoder(c)
		root.Group[c.Name], root.order[c.Name] = pq.Optional(node), j
	}
	writer := pq.NewWriter(w, pq.NewSchema("table", root), pq.Compression(&pq.Snappy), pq.MaxRowsPerRowGroup(groupRows))
	rows := []pq.Row{make(pq.Row, len(t.Columns))}
	for row := range t.Rows {
		for j, encode := range encoders {
			v, defined := encode(row), 1
			if v.IsNull() {
				defined = 0
			}
			rows[0][j] = v.Level(0, defined, j)
		}
		if _, err := writer.WriteRows(rows); err != nil {
			return err
		}
	}
	return writer.Close()
}

func newEncoder(c format.Column) (pq.Node, func(row int) pq.Value) {
	if c.Texts == nil {
		return pq.Leaf(pq.DoubleType), func(row int) pq.Value {
			if math.IsNaN(c.Numbers[row]) {
				return pq.NullValue()
			}
			return pq.DoubleValue(c.Numbers[row])
		}
	}
	node, integers := pq.Encoded(pq.String(), &pq.RLEDictionary), arePlainIntegers(c.Texts)
	if integers {
		node = pq.Int(64)
	}
	return node, func(row int) pq.Value {
		text := c.Texts.At(row)
		if text == "" {
			return pq.NullValue()
		} else if integers {
			n, _ := strconv.ParseInt(text, 10, 64)
			return pq.Int64Value(n)
		}
		return pq.ByteArrayValue([]byte(text))
	}
}

// arePlainIntegers reports whether the cells would read back as they are, which 01001 would not.
func arePlainIntegers(texts *cell.Texts) bool {
	for row := range texts.Len() {
		text := texts.At(row)
		if n, _ := strconv.ParseInt(text, 10, 64); text != "" && strconv.FormatInt(n, 10) != text {
			return false
		}
	}
	return texts.Filled()
}
