package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
)

// Concat returns the rows of tables one after another, in the first table's columns, which the others
// must have too. Each keeps its own decimal mark, and its rows keep their places in messages.
func Concat(tables ...*Table) (*Table, error) {
	if len(tables) == 0 || slices.Contains(tables, nil) {
		return nil, errors.New("there must be at least one table to join, and none may be nil")
	}
	first := tables[0]
	from := &origin{options: first.origin.options, missing: first.origin.missing, parts: slices.Clone(tables)}
	from.options.Decimal = 0
	joined := &Table{origin: from, sequence: first.sequence}
	var sources []string
	rows := 0
	for _, t := range tables {
		for _, run := range t.empty {
			joined.empty = append(joined.empty, emptyRun{rows + run.before, run.count})
		}
		sources, rows = append(sources, t.Source()), rows+t.Len()
	}
	from.name = strings.Join(sources, " and ")
	if err := limit.Check(rows, 0, 0); err != nil {
		return nil, fmt.Errorf("%s: %w", from.name, err)
	}
	var columns []*Column
	for _, c := range first.columns {
		var texts cell.Texts
		for _, t := range tables {
			part, err := t.columnNamed(c.name)
			if err != nil {
				return nil, err
			}
			part.addWithPoints(&texts)
		}
		columns = append(columns, &Column{name: c.name, unnamed: c.unnamed, store: textStore(&texts, from)})
	}
	return joined, joined.setColumns(columns)
}

// addWithPoints copies the cells. In a column of numbers, those with a comma or with grouped thousands are spelt plainly.
func (c *Column) addWithPoints(texts *cell.Texts) {
	values, err := c.asKey().Floats()
	mark, _ := c.decimalMark()
	for row := range c.Len() {
		text := c.Text(row)
		if err == nil && (strings.Contains(text, ",") || mark == ',' && strings.Contains(text, ".")) {
			text = cell.FormatNumber(values[row])
		}
		texts.Add(text)
	}
}
